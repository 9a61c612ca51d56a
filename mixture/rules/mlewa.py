"""Exponential weights, with a rate for each expert."""

import math
from dataclasses import dataclass

from mixture._base.arrays import Floats
from mixture._kernel.contract import Kernel, Outcome, Row
from mixture._kernel.weights import (
    EXPONENT,
    exponential_at_prior,
    exponentiate,
    play_exponential,
)
from mixture.rules._parts.base import KernelRule, forgetting
from mixture.rules._parts.tuning import Tunable

REGRET, VARIANCE = 3, 4


def learn(state: Floats, row: Row, outcome: Outcome) -> None:
    forget, complexity = row.parameters[0], math.log(row.prior.size)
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

    >>> from mixture import Mixture, rules
    >>> mix = Mixture([1, 2, 3], [[0, 4], [1, 5], [2, 6]], rules.MLewa())
    >>> mix.coefficients.round(2).tolist()
    [0.75, 0.25]
    """

    forget: Tunable = forgetting()

    kernel = Kernel(play_exponential, learn)

    def start(self, prior: Floats) -> Floats:
        return exponential_at_prior(5, prior)
