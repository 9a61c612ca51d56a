"""The exponentially weighted average."""

import math
from dataclasses import dataclass

import numpy as np

from mixture._base.arrays import Floats
from mixture._kernel.contract import NUMBERS, READING, Kernel, Outcome, Row
from mixture._kernel.maths import typical_regret
from mixture._kernel.weights import (
    EXPONENT,
    EXPONENTIAL_ROWS,
    exponential_at_prior,
    exponentiate,
    play_exponential,
)
from mixture.rules._parts.base import KernelRule, forgetting
from mixture.rules._parts.tuning import Tunable, tunable

# The state's rows, after those of `exponential_at_prior`.
REGRET = EXPONENTIAL_ROWS  # each expert's regret so far
VECTORS = REGRET + 1
# Its single numbers, which belong to `learning_rate`.
RATE = READING  # η as it stands, for `parameters` to report
SQUARES = RATE + 1  # Σ r², which gives the grid its unit
ETA, FORGET = range(2)  # `row.parameters`: the rule's tunable fields, in their order


def learning_rate(state: Floats, row: Row, outcome: Outcome, eta: float, forget: float) -> float:
    """`eta` itself, or where it is relative that multiple of 1/√(Σ r²) for a typical regret r."""
    if row.relative:
        squares = (1 - forget) * state[NUMBERS, SQUARES] + typical_regret(outcome.regret, row.awake) ** 2
        eta = eta / math.sqrt(squares) if squares > 0 else 0.0
        state[NUMBERS, RATE], state[NUMBERS, SQUARES] = eta, squares
    return eta


def learn(state: Floats, row: Row, outcome: Outcome) -> None:
    forget = row.parameters[FORGET]
    eta = learning_rate(state, row, outcome, row.parameters[ETA], forget)
    for k in range(row.prior.size):
        total = state[REGRET, k] = (1 - forget * row.awake[k]) * state[REGRET, k] + outcome.regret[k]
        state[EXPONENT, k] = eta * total
    exponentiate(state, row.prior.size)


@dataclass(frozen=True, repr=False)
class EWA(KernelRule):
    """w ∝ π exp(η R), with R an expert's regret so far.

    From Vovk (1990), and Littlestone and Warmuth (1994). Pick it when one mix stays best over time, or to
    compare with the literature.

    Args:
        eta: The learning rate η. A list is tuned over, and None tunes it over the rule's own grid.
        forget: The share of an expert's past regret that is dropped on each row it is awake. A list is
            tuned over, and None tunes it over the rule's own grid.

    >>> from mixture import Mixture, rules
    >>> y, experts = [1, 4, 2], [[0, 4, 2], [1, 5, 9], [2, 6, 7]]
    >>> Mixture(y, experts, rules.EWA(eta=0.1)).coefficients.round(2).tolist()
    [0.88, 0.07, 0.05]
    """

    eta: Tunable = tunable(2.0 ** np.arange(-4, 4), has_unit=True)
    forget: Tunable = forgetting()

    kernel = Kernel(play_exponential, learn)

    def start(self, prior: Floats) -> Floats:
        return exponential_at_prior(VECTORS, prior)
