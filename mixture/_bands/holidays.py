"""How much wider a band must be on and around holidays, which are too few for its regressions to learn."""

import numpy as np

from mixture._base.arrays import Floats
from mixture._base.holidays import AFTER, BRIDGE, HOLIDAY, ORDINARY, YEAR_END
from mixture._kernel.calendar import DAILY, day_kinds
from mixture._kernel.running import TOTAL, Mean, RunningMeans

# The kinds of day that share a factor, and that factor before any of them is met.
GUESSES = {(HOLIDAY, BRIDGE): 1.4, (YEAR_END, AFTER): 1.1}
TRUST = 10  # how many such days a guess is worth
RATE = 0.002  # the least share of a row in the mean size of its kind's errors
CLIP = 5.0  # errors count up to this many times the size that was expected


def holiday_factors(means: RunningMeans, sizes: Floats) -> Floats:
    """The factor on each row's width, which is 1 on ordinary days.

    `sizes` are the errors over the width before that. A factor is their root mean square on its days over
    that on ordinary ones, since most holidays go well and a few go badly.
    """
    kinds, squares = day_kinds(means.rows), np.minimum(np.abs(sizes), CLIP) ** 2
    requests = {"usual": Mean(np.where(kinds == ORDINARY, squares, np.nan), RATE)}
    members = {group: np.isin(kinds, group) for group in GUESSES}
    for group, rows in members.items():
        own = np.where(rows, squares, np.nan)
        requests[f"size {group}"] = Mean(own, RATE)
        requests[f"days {group}"] = Mean(~np.isnan(own), among=DAILY, kind=TOTAL)
    past, factors = means(**requests), np.ones(len(kinds))
    for group, rows in members.items():
        found, days = past[f"size {group}"][rows] / past["usual"][rows], past[f"days {group}"][rows]
        blend = (TRUST * GUESSES[group] ** 2 + days * found) / (TRUST + days)
        factors[rows] = np.sqrt(np.where(np.isfinite(blend), blend, GUESSES[group] ** 2))
    return factors
