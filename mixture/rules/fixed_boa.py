"""Bernstein Online Aggregation with one learning rate."""

from dataclasses import dataclass

import numpy as np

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
from mixture.rules._parts.tuning import Tunable, tunable
from mixture.rules.ewa import learning_rate

# The state's rows, after those of `exponential_at_prior`.
REGRET = EXPONENTIAL_ROWS  # each expert's regret so far
VARIANCE = REGRET + 1  # the sum of its squares, for the penalty
VECTORS = VARIANCE + 1
# Its single numbers are those of `learning_rate`.
ETA, FORGET = range(2)  # `row.parameters`: the rule's tunable fields, in their order


def learn(state: Floats, row: Row, outcome: Outcome) -> None:
    forget = row.parameters[FORGET]
    eta = learning_rate(state, row, outcome, row.parameters[ETA], forget)
    for k in range(row.prior.size):
        keep, regret = 1 - forget * row.awake[k], outcome.regret[k]
        total = state[REGRET, k] = keep * state[REGRET, k] + regret
        variance = state[VARIANCE, k] = keep * state[VARIANCE, k] + regret * regret
        state[EXPONENT, k] = eta * (total - eta * variance)
    exponentiate(state, row.prior.size)


@dataclass(frozen=True, repr=False)
class FixedBOA(KernelRule):
    """w ∝ π exp(Σ (η r − η² r²)), with one η for all the experts and r an expert's regret on a row.

    From Wintenberger (2017). Pick it to study the rule as first stated; `BOA` needs no rate.

    Args:
        eta: The learning rate η. A list is tuned over, and None tunes it over the rule's own grid.
        forget: The share of an expert's past regret that is dropped on each row it is awake. A list is
            tuned over, and None tunes it over the rule's own grid.

    >>> from mixture import Mixture, rules
    >>> y, experts = [1, 4, 2], [[0, 4, 2], [1, 5, 9], [2, 6, 7]]
    >>> Mixture(y, experts, rules.FixedBOA(eta=0.1)).coefficients.round(2).tolist()
    [0.92, 0.06, 0.02]
    """

    eta: Tunable = tunable(2.0 ** np.arange(-4, 3), has_unit=True)
    forget: Tunable = forgetting()

    kernel = Kernel(play_exponential, learn)

    def start(self, prior: Floats) -> Floats:
        return exponential_at_prior(VECTORS, prior)
