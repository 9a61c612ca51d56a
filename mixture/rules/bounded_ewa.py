"""The exponentially weighted average of clipped experts."""

from dataclasses import dataclass

import numpy as np

from mixture._base.arrays import Floats
from mixture._kernel.contract import NUMBERS, Kernel, Outcome, Row
from mixture._kernel.stretch import Forecast, Run, Stretch
from mixture._kernel.weights import (
    EXPONENT,
    EXPONENTIAL_ROWS,
    exponential_at_prior,
    exponentiate,
    play_exponential,
)
from mixture.rules._parts.base import KernelRule, positive_or_none

# The state's rows, after those of `exponential_at_prior`.
REGRET = EXPONENTIAL_ROWS  # each clipped expert's regret so far
VECTORS = REGRET + 1
# Its single numbers.
BOUND = 0  # B; zero until it is known
GROWS = BOUND + 1  # whether B follows the largest |y|


def clip(value: float, bound: float) -> float:
    return min(max(value, -bound), bound) if bound > 0 else value


def play(state: Floats, row: Row, weights: Floats) -> float:
    play_exponential(state, row, weights)
    prediction = 0.0
    for k in range(weights.size):
        prediction += weights[k] * clip(row.experts[k], state[NUMBERS, BOUND])
    return prediction


def learn(state: Floats, row: Row, outcome: Outcome) -> None:
    if state[NUMBERS, GROWS]:
        state[NUMBERS, BOUND] = max(state[NUMBERS, BOUND], abs(outcome.y))
    bound = state[NUMBERS, BOUND]
    if bound > 0:
        suffered = (clip(outcome.prediction, bound) - outcome.y) ** 2
        for k in range(row.prior.size):
            state[REGRET, k] += row.awake[k] * (suffered - (clip(row.experts[k], bound) - outcome.y) ** 2)
            state[EXPONENT, k] = state[REGRET, k] / (8 * bound**2)
        exponentiate(state, row.prior.size)


@dataclass(frozen=True, repr=False)
class BoundedEWA(KernelRule):
    """w ∝ π exp(−Σ (f − y)² / (8 B²)), on experts clipped to ±B. The clipping shows as the correction.

    From Kivinen and Warmuth (1999). Where |y| ≤ B, its regret against the best expert is at most 8 B² ln K.
    Without a `bound`, B is the largest |y| so far. Pick it for that guarantee: it learns slowly when errors
    are small beside y. Square loss only.

    Args:
        bound: B, in the unit of y.

    >>> from mixture import Mixture, rules
    >>> y, experts = [1, 4, 2], [[0, 4, 2], [1, 5, 9], [2, 6, 7]]
    >>> Mixture(y, experts, rules.BoundedEWA(bound=5)).coefficients.round(2).tolist()
    [0.34, 0.32, 0.34]
    """

    bound: float | None = None

    kernel = Kernel(play, learn)
    square_only = True

    def __post_init__(self) -> None:
        positive_or_none(self.bound, "bound")

    def start(self, prior: Floats) -> Floats:
        state = exponential_at_prior(VECTORS, prior)
        state[NUMBERS, BOUND], state[NUMBERS, GROWS] = self.bound or 0.0, self.bound is None
        return state

    def forecast(self, rows: Stretch, run: Run) -> Forecast:
        lanes = self.lanes(rows, run)
        predictions, weights = lanes.predictions[:, 0], lanes.weights[:, 0]
        clipped = np.nan_to_num(predictions - np.nansum(weights * rows.experts, axis=1))
        return Forecast(predictions, weights, clipped)
