"""The second-order learner that Online Newton Step and MetaGrad share.

Its weights sum to one, and on each row it is projected on those that forecast within the experts' range.
That set holds the simplex, and the projection has a closed form (Luo and others, 2016). The learner keeps
the offset of its weights from the prior, and sees each expert's distance from the prior's forecast.
"""

import math

import numpy as np

from mixture._base.arrays import Floats
from mixture._kernel.contract import ROUNDING, Row
from mixture._kernel.maths import dot, shrink_covariance
from mixture._kernel.weights import prior_mean

# A learner's rows.
OFFSET = 0  # its weights less the prior
PROJECTED = OFFSET + 1  # scratch: that offset, projected for this row
GAIN = PROJECTED + 1  # scratch: the covariance times the row's distances
COVARIANCE = GAIN + 1  # the inverse of its curvature, from this row on

DIAMETER = math.sqrt(2)  # of the simplex


def learner_rows(size: int) -> int:
    """How many rows of the state a learner takes, for this many experts."""
    return COVARIANCE + size


def start_learner(learner: Floats, size: int) -> None:
    np.fill_diagonal(learner[COVARIANCE : COVARIANCE + size], DIAMETER**2)


def centre(row: Row, distances: Floats) -> tuple[float, float]:
    """Fill in each expert's distance from the prior's forecast, and return the lowest and the highest."""
    mean = prior_mean(row, distances)
    low = high = 0.0
    for k in range(row.prior.size):
        gap = row.experts[k] - mean
        distances[k] = row.awake[k] * gap if abs(gap) > ROUNDING * abs(mean) else 0.0
        low, high = min(low, distances[k]), max(high, distances[k])
    return low, high


def project(learner: Floats, distances: Floats, low: float, high: float, size: int) -> float:
    """Set the projected offset, and return how far it moves the forecast."""
    move = dot(learner[OFFSET], distances, size)
    allowed = min(max(move, low), high)
    for k in range(size):
        learner[PROJECTED, k] = learner[OFFSET, k]
    if move != allowed:
        for k in range(size):
            learner[GAIN, k] = dot(learner[COVARIANCE + k], distances, size)
        spread = dot(learner[GAIN], distances, size)
        if spread > 0:
            for k in range(size):
                learner[PROJECTED, k] -= (move - allowed) / spread * learner[GAIN, k]
    return allowed


def step(learner: Floats, distances: Floats, curvature: float, slope: float, size: int) -> None:
    """Add curvature × d dᵀ to the precision, then step from the projected offset against slope × d."""
    if curvature > 1e-300:
        variance = shrink_covariance(learner[COVARIANCE:], distances, learner[GAIN], 1 / curvature, size)
        for k in range(size):
            learner[OFFSET, k] = learner[PROJECTED, k] - slope / (curvature * variance) * learner[GAIN, k]


def play_offset(offset: Floats, row: Row, weights: Floats) -> float:
    """Play the prior plus an offset, whose sum is taken back from the experts by their prior."""
    moved = dot(offset, row.awake, weights.size)
    prior_mean(row, weights)
    prediction = 0.0
    for k in range(weights.size):
        weights[k] = (1 - moved) * weights[k] + row.awake[k] * offset[k]
        prediction += weights[k] * row.experts[k]
    return prediction
