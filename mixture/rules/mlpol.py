"""Polynomially weighted averages, with a rate for each expert."""

from dataclasses import dataclass

from mixture._base.arrays import Floats
from mixture._kernel.contract import NUMBERS, Kernel, Outcome, Row
from mixture._kernel.maths import larger
from mixture._kernel.weights import SCORE, at_prior, play_convex
from mixture.rules._parts.base import KernelRule, forgetting
from mixture.rules._parts.tuning import Tunable

# The state's rows, after the scores.
REGRET = SCORE + 1  # each expert's regret so far
VARIANCE = REGRET + 1  # the sum of its squares, which sets the expert's rate
VECTORS = VARIANCE + 1
# Its single numbers.
LARGEST = 0  # the largest squared regret, B
FORGET = 0  # `row.parameters`: the rule's tunable fields, in their order

TINY = 1e-300  # stands in for a test of 0 / 0, which would slow the loop


def learn(state: Floats, row: Row, outcome: Outcome) -> None:
    forget = row.parameters[FORGET]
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

    Args:
        forget: The share of an expert's past regret that is dropped on each row it is awake. A list is
            tuned over, and None tunes it over the rule's own grid.

    >>> from mixture import Mixture, rules
    >>> y, experts = [1, 4, 2], [[0, 4, 2], [1, 5, 9], [2, 6, 7]]
    >>> Mixture(y, experts, rules.MLpol()).coefficients.round(2).tolist()
    [0.4, 0.27, 0.32]
    """

    forget: Tunable = forgetting()

    kernel = Kernel(play_convex, learn)

    def start(self, prior: Floats) -> Floats:
        return at_prior(VECTORS, prior)
