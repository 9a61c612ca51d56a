"""Bernstein Online Aggregation, free of scale."""

import math
from dataclasses import dataclass

from mixture._base.arrays import Floats
from mixture._kernel.contract import Kernel, Outcome, Row
from mixture._kernel.weights import (
    EXPONENT,
    EXPONENTIAL_ROWS,
    FACTOR,
    exponential_at_prior,
    exponentiate,
    keep_prior_if_no_regret,
    play_exponential,
)
from mixture.rules._parts.base import KernelRule, forgetting
from mixture.rules._parts.tuning import Tunable

# The state's rows, after those of `exponential_at_prior`.
REGRET = EXPONENTIAL_ROWS  # each expert's regret so far, less the penalty
VARIANCE = REGRET + 1  # the sum of its squares, which sets the expert's rate
VECTORS = VARIANCE + 1
FORGET = 0  # `row.parameters`: the rule's tunable fields, in their order


def absorb(state: Floats, regrets: Floats, awake: Floats, prior: Floats, forget: float) -> None:
    """Add one row's regrets, and set the scores."""
    # Short loops vectorise for a few experts, where one long one would not.
    for k in range(prior.size):
        keep, regret = 1 - forget * awake[k], regrets[k]
        state[VARIANCE, k] = keep * state[VARIANCE, k] + regret * regret
        state[REGRET, k] = keep * state[REGRET, k] + regret
    for k in range(prior.size):
        variance = state[VARIANCE, k]
        state[FACTOR, k] = 1 / math.sqrt(2.2 * variance) if variance > 0 else 0.0
    for k in range(prior.size):
        eta, regret = state[FACTOR, k], regrets[k]
        total = state[REGRET, k] = state[REGRET, k] - eta * regret * regret
        state[EXPONENT, k], state[FACTOR, k] = eta * total, prior[k] * eta
    exponentiate(state, prior.size)
    keep_prior_if_no_regret(state, state[VARIANCE], prior)


def learn(state: Floats, row: Row, outcome: Outcome) -> None:
    absorb(state, outcome.regret, row.awake, row.prior, row.parameters[FORGET])


@dataclass(frozen=True, repr=False)
class BOA(KernelRule):
    """w ∝ π η exp(η Σ (r − η r²)), with η = 1/√(2.2 Σ r²) for each expert and r its regret on a row.

    From Wintenberger (2017), in the form that opera uses. It has nothing to tune, and its weights move
    smoothly. Pick it for the pinball loss, where the second-order term gives fast rates.

    Args:
        forget: The share of an expert's past regret that is dropped on each row it is awake. A list is
            tuned over, and None tunes it over the rule's own grid.

    >>> from mixture import Mixture, rules
    >>> y, experts = [1, 4, 2], [[0, 4, 2], [1, 5, 9], [2, 6, 7]]
    >>> Mixture(y, experts, rules.BOA()).coefficients.round(2).tolist()
    [0.8, 0.11, 0.1]
    """

    forget: Tunable = forgetting()

    kernel = Kernel(play_exponential, learn)

    def start(self, prior: Floats) -> Floats:
        return exponential_at_prior(VECTORS, prior)
