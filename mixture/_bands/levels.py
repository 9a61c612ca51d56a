"""Any quantile, from the few that are issued for each row."""

import math
from decimal import Decimal

import numpy as np

from mixture._base.arrays import Floats

# Saved files hold a column for each of these levels, so a change here needs a new format version.
LEVELS = np.array([0.005, 0.025, 0.05, 0.1, 0.15, 0.25, 0.35, 0.5, 0.65, 0.75, 0.85, 0.9, 0.95, 0.975, 0.995])

# Standardised errors are at first taken to follow a logistic law, whose mean absolute value is near 1.
LOGISTIC_SCALE = 0.7
LOGISTIC_QUANTILES = LOGISTIC_SCALE * np.log(LEVELS / (1 - LEVELS))
LOGISTIC_GAINS = LOGISTIC_SCALE / (LEVELS * (1 - LEVELS))  # one over its density at each of those


def tails(level: float) -> tuple[float, float]:
    """The levels of a central band's two ends, worked out in decimal so that 0.9 gives exactly 0.05."""
    exact = Decimal(repr(float(level)))
    return float((1 - exact) / 2), min(float((1 + exact) / 2), math.nextafter(1, 0))


def quantile(issued: Floats, tau: float, levels: Floats = LEVELS) -> Floats:
    """A quantile from sorted ones (rows × levels), on a line through the two nearest in log-odds.

    It never falls as `tau` rises, and beyond the outer levels it has exponential tails.
    """
    right = int(np.clip(np.searchsorted(levels, tau), 1, len(levels) - 1))
    below, above = issued[:, right - 1], issued[:, right]
    start, end, at = (math.log(p / (1 - p)) for p in (levels[right - 1], levels[right], tau))
    share = (at - start) / (end - start)
    if abs(share) < 1e-12:  # an issued level, whose neighbour may be missing
        return below.copy()
    if abs(share - 1) < 1e-12:
        return above.copy()
    if share > 1:
        return above + (share - 1) * (above - below)
    return np.minimum(below + share * (above - below), above)
