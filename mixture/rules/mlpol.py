"""Polynomially weighted averages, with a rate for each expert."""

from dataclasses import dataclass

from mixture._base.arrays import Floats
from mixture._kernel.contract import NUMBERS, Kernel, Outcome, Row
from mixture._kernel.maths import larger
from mixture._kernel.weights import SCORE, at_prior, play_convex
from mixture.rules._parts.base import KernelRule, forgetting
from mixture.rules._parts.tuning import Tunable

REGRET, VARIANCE = 1, 2
LARGEST = 0
TINY = 1e-300  # stands in for a test of 0 / 0, which would slow the loop


def learn(state: Floats, row: Row, outcome: Outcome) -> None:
    forget = row.parameters[0]
    largest = (1 - forget) * state[NUMBERS, LARGEST]
    for k in range(row.prior.size):
        largest = larger(largest, outcome.regret[k] ** 2)
    state[NUMBERS, LARGEST] = largest
    for k in range(row.prior.size):
        keep, regret = 1 - forget * row.awake[k], outcome.regret[k]
        total = state[REGRET, k] = keep * state[REGRET, k] + regret
        variance = state[VARIANCE, k] = keep * state[VARIANCE, k] + regret * regret
        state[SCORE, k] = row.prior[k] * larger(total, 0.0) / (variance + largest + TINY)


@dataclass(frozen=True, repr=False)
class MLpol(KernelRule):
    """w ∝ π max(R, 0) / (V + B), with R the regret, V the sum of its squares and B the largest square.

    From Gaillard, Stoltz and van Erven (2014). The default: it has nothing to tune, it is the fastest, and
    it gives poor experts exactly zero.

    >>> from mixture import Mixture, rules
    >>> mix = Mixture([1, 2, 3], [[0, 4], [1, 5], [2, 6]], rules.MLpol())
    >>> mix.coefficients.round(2).tolist()
    [0.84, 0.16]
    """

    forget: Tunable = forgetting()

    kernel = Kernel(play_convex, learn)

    def start(self, prior: Floats) -> Floats:
        return at_prior(3, prior)
