"""Exponential weights, with a rate for each expert."""

import math
from dataclasses import dataclass

from mixture._base.arrays import Floats
from mixture._kernel.contract import Kernel, Outcome, Row
from mixture._kernel.weights import (
    EXPONENT,
    EXPONENTIAL_ROWS,
    exponential_at_prior,
    exponentiate,
    play_exponential,
)
from mixture.rules._parts.base import KernelRule, forgetting
from mixture.rules._parts.tuning import Tunable

# The state's rows, after those of `exponential_at_prior`.
REGRET = EXPONENTIAL_ROWS  # each expert's regret so far
VARIANCE = REGRET + 1  # the sum of its squares, which sets the expert's rate
VECTORS = VARIANCE + 1
FORGET = 0  # `row.parameters`: the rule's tunable fields, in their order


def learn(state: Floats, row: Row, outcome: Outcome) -> None:
    forget, complexity = row.parameters[FORGET], math.log(row.prior.size)
    for k in range(row.prior.size):
        keep, regret = 1 - forget * row.awake[k], outcome.regret[k]
        total = state[REGRET, k] = keep * state[REGRET, k] + regret
        variance = state[VARIANCE, k] = keep * state[VARIANCE, k] + regret * regret
        state[EXPONENT, k] = total / math.sqrt(variance / complexity) if variance * complexity > 0 else 0.0
    exponentiate(state, row.prior.size)


@dataclass(frozen=True, repr=False)
class MLewa(KernelRule):
    """w ∝ π exp(R √(ln K / V)), with R an expert's regret and V the sum of its squares.

    From Gaillard, Stoltz and van Erven (2014). Pick it for exponential weights with nothing to tune.

    Args:
        forget: The share of an expert's past regret that is dropped on each row it is awake. A list is
            tuned over, and None tunes it over the rule's own grid.

    >>> from mixture import Mixture, rules
    >>> y, experts = [1, 4, 2], [[0, 4, 2], [1, 5, 9], [2, 6, 7]]
    >>> Mixture(y, experts, rules.MLewa()).coefficients.round(2).tolist()
    [0.67, 0.11, 0.22]
    """

    forget: Tunable = forgetting()

    kernel = Kernel(play_exponential, learn)

    def start(self, prior: Floats) -> Floats:
        return exponential_at_prior(VECTORS, prior)
