"""Exponential weights that keep a floor under every expert."""

import math
from dataclasses import dataclass

import numpy as np

from mixture._base.arrays import Floats
from mixture._kernel.contract import NUMBERS, READING, Kernel, Outcome, Row
from mixture._kernel.maths import typical_regret, update_scale
from mixture._kernel.weights import (
    EXPONENT,
    EXPONENTIAL_ROWS,
    FACTOR,
    SCORE,
    exponential_at_prior,
    exponentiate,
    play_exponential,
)
from mixture.rules._parts.base import KernelRule
from mixture.rules._parts.tuning import Tunable, tunable

# The state's rows are those of `exponential_at_prior`. These are its single numbers.
RATE = READING  # η as it stands, for `parameters` to report
SCALE = RATE + 1  # the mean size of a regret, which gives the grid its unit
SCALE_COUNT = SCALE + 1  # how many rows that mean holds
ETA, ALPHA = range(2)  # `row.parameters`: the rule's tunable fields, in their order


def learn(state: Floats, row: Row, outcome: Outcome) -> None:
    eta, alpha, size = row.parameters[ETA], row.parameters[ALPHA], row.prior.size
    if row.relative:
        scale = update_scale(state[NUMBERS], SCALE, SCALE_COUNT, typical_regret(outcome.regret, row.awake))
        eta = state[NUMBERS, RATE] = eta / scale if scale > 0 else 0.0
    for k in range(size):
        if alpha > 0:
            state[FACTOR, k], state[EXPONENT, k] = state[SCORE, k], 0.0
        # Without a floor the exponents add up, so that a score that underflows can still come back.
        state[EXPONENT, k] += eta * outcome.regret[k] if state[FACTOR, k] > 0 else -math.inf
    exponentiate(state, size)
    total = 0.0
    for k in range(size):
        total += state[SCORE, k]
    floor, share = alpha / size, (1 - alpha) / total
    for k in range(size):
        state[SCORE, k] = floor + share * state[SCORE, k]


@dataclass(frozen=True, repr=False)
class FixedShare(KernelRule):
    """After each row, u ∝ w exp(η r), and then w = α/K + (1 − α) u.

    From Herbster and Warmuth (1998). Pick it when the best expert changes over time: α is about the share
    of rows on which it does.

    Args:
        eta: The learning rate η. A list is tuned over, and None tunes it over the rule's own grid.
        alpha: The share α that is spread evenly, from 0 to 1. It is tuned likewise.

    >>> from mixture import Mixture, rules
    >>> y, experts = [1, 4, 2], [[0, 4, 2], [1, 5, 9], [2, 6, 7]]
    >>> Mixture(y, experts, rules.FixedShare(eta=0.1, alpha=0.3)).coefficients.round(2).tolist()
    [0.71, 0.15, 0.13]
    """

    eta: Tunable = tunable(2.0 ** np.arange(-8, 1, 2), has_unit=True)
    alpha: Tunable = tunable([0, 1e-3, 1e-2, 1e-1], within="[0, 1]")

    kernel = Kernel(play_exponential, learn)

    def start(self, prior: Floats) -> Floats:
        return exponential_at_prior(EXPONENTIAL_ROWS, prior)
