"""Exponential weights that keep a floor under every expert."""

import math
from dataclasses import dataclass

import numpy as np

from mixture._base.arrays import Floats
from mixture._kernel.contract import NUMBERS, Kernel, Outcome, Row
from mixture._kernel.maths import running_mean, typical
from mixture._kernel.weights import (
    EXPONENT,
    FACTOR,
    SCORE,
    exponential_at_prior,
    exponentiate,
    play_exponential,
)
from mixture.rules._parts.base import KernelRule
from mixture.rules._parts.tuning import Tunable, tunable

RATE, SCALE = 0, 1


def learn(state: Floats, row: Row, outcome: Outcome) -> None:
    eta, alpha, size = row.parameters[0], row.parameters[1], row.prior.size
    if row.relative:
        scale = running_mean(state[NUMBERS], SCALE, typical(outcome.regret, row.awake))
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

    >>> from mixture import Mixture, rules
    >>> mix = Mixture([1, 2, 3], [[0, 4], [1, 5], [2, 6]], rules.FixedShare(eta=0.1, alpha=0.05))
    >>> mix.coefficients.round(2).tolist()
    [0.73, 0.27]
    """

    eta: Tunable = tunable(2.0 ** np.arange(-8, 1, 2), has_unit=True)
    alpha: Tunable = tunable([0, 1e-3, 1e-2, 1e-1], within="[0, 1]")

    kernel = Kernel(play_exponential, learn)

    def start(self, prior: Floats) -> Floats:
        return exponential_at_prior(3, prior)
