"""Bernstein Online Aggregation, free of scale."""

import math
from dataclasses import dataclass

from mixture._base.arrays import Floats
from mixture._kernel.contract import Kernel, Outcome, Row
from mixture._kernel.weights import (
    EXPONENT,
    FACTOR,
    exponential_at_prior,
    exponentiate,
    play_exponential,
    spare_the_untried,
)
from mixture.rules._parts.base import KernelRule, forgetting
from mixture.rules._parts.tuning import Tunable

REGRET, VARIANCE = 3, 4
VECTORS = 5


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
    spare_the_untried(state, state[VARIANCE], prior)


def learn(state: Floats, row: Row, outcome: Outcome) -> None:
    absorb(state, outcome.regret, row.awake, row.prior, row.parameters[0])


@dataclass(frozen=True, repr=False)
class BOA(KernelRule):
    """w ∝ π η exp(η Σ (r − η r²)), with η = 1/√(2.2 Σ r²) for each expert and r its regret on a row.

    From Wintenberger (2017), in the form that opera uses. It has nothing to tune, and its weights move
    smoothly. Pick it for the pinball loss, where the second-order term gives fast rates.

    >>> from mixture import Mixture, rules
    >>> mix = Mixture([1, 2, 3], [[0, 4], [1, 5], [2, 6]], rules.BOA())
    >>> mix.coefficients.round(2).tolist()
    [0.75, 0.25]
    """

    forget: Tunable = forgetting()

    kernel = Kernel(play_exponential, learn)

    def start(self, prior: Floats) -> Floats:
        return exponential_at_prior(VECTORS, prior)
