"""Bernstein Online Aggregation with one learning rate."""

from dataclasses import dataclass

import numpy as np

from mixture._base.arrays import Floats
from mixture._kernel.contract import Kernel, Outcome, Row
from mixture._kernel.weights import EXPONENT, exponential_at_prior, exponentiate, play_exponential
from mixture.rules._parts.base import KernelRule, forgetting
from mixture.rules._parts.tuning import Tunable, tunable
from mixture.rules.ewa import learning_rate

REGRET, VARIANCE = 3, 4


def learn(state: Floats, row: Row, outcome: Outcome) -> None:
    eta, forget = learning_rate(state, row, outcome), row.parameters[1]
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

    >>> from mixture import Mixture, rules
    >>> mix = Mixture([1, 2, 3], [[0, 4], [1, 5], [2, 6]], rules.FixedBOA(eta=0.1))
    >>> mix.coefficients.round(2).tolist()
    [0.74, 0.26]
    """

    eta: Tunable = tunable(2.0 ** np.arange(-4, 3), has_unit=True)
    forget: Tunable = forgetting()

    kernel = Kernel(play_exponential, learn)

    def start(self, prior: Floats) -> Floats:
        return exponential_at_prior(5, prior)
