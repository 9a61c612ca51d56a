"""The exponentially weighted average."""

import math
from dataclasses import dataclass

import numpy as np

from mixture._base.arrays import Floats
from mixture._kernel.contract import NUMBERS, Kernel, Outcome, Row
from mixture._kernel.maths import typical
from mixture._kernel.weights import (
    EXPONENT,
    exponential_at_prior,
    exponentiate,
    play_exponential,
)
from mixture.rules._parts.base import KernelRule, forgetting
from mixture.rules._parts.tuning import Tunable, tunable

REGRET = 3
RATE, SQUARES = 0, 1


def learning_rate(state: Floats, row: Row, outcome: Outcome) -> float:
    """The first parameter, or that multiple of 1/√(Σ r²) for a typical regret r."""
    eta, forget = row.parameters[0], row.parameters[1]
    if row.relative:
        squares = (1 - forget) * state[NUMBERS, SQUARES] + typical(outcome.regret, row.awake) ** 2
        eta = eta / math.sqrt(squares) if squares > 0 else 0.0
        state[NUMBERS, RATE], state[NUMBERS, SQUARES] = eta, squares
    return eta


def learn(state: Floats, row: Row, outcome: Outcome) -> None:
    eta, forget = learning_rate(state, row, outcome), row.parameters[1]
    for k in range(row.prior.size):
        total = state[REGRET, k] = (1 - forget * row.awake[k]) * state[REGRET, k] + outcome.regret[k]
        state[EXPONENT, k] = eta * total
    exponentiate(state, row.prior.size)


@dataclass(frozen=True, repr=False)
class EWA(KernelRule):
    """w ∝ π exp(η R), with R an expert's regret so far.

    From Vovk (1990), and Littlestone and Warmuth (1994). Pick it when one mix stays best over time, or to
    compare with the literature.

    >>> from mixture import Mixture, rules
    >>> mix = Mixture([1, 2, 3], [[0, 4], [1, 5], [2, 6]], rules.EWA(eta=0.1))
    >>> mix.coefficients.round(2).tolist()
    [0.74, 0.26]
    """

    eta: Tunable = tunable(2.0 ** np.arange(-4, 4), has_unit=True)
    forget: Tunable = forgetting()

    kernel = Kernel(play_exponential, learn)

    def start(self, prior: Floats) -> Floats:
        return exponential_at_prior(4, prior)
