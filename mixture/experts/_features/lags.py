"""A series on the grid, as it was known at each row's issue time."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np
import pandas as pd

from mixture._base.arrays import Floats, Ints
from mixture.experts._features.grid import TimeGrid

_PROFILE_HALF_LIVES = {"day": 4, "week": 2}  # in days, and in weeks


def lag_slots(grid: TimeGrid, origins: Ints) -> dict[str, Ints]:
    """The last known slot, and the last known one at the row's own point of each season."""
    seasonal = {f"last_{name}": cycle_slots(grid.slots, origins, span) for name, span in grid.seasons.items()}
    return {"last": origins - 1, **seasonal}


def cycle_slots(slots: Ints, origins: Ints, span: int) -> Ints:
    """The last known slot that lies a whole number of spans before each of some slots."""
    return slots - ((slots - origins) // span + 1) * span


def values_at(values: Floats | pd.Series, slots: Ints) -> Floats:
    """The values at these slots, and NaN before the grid's start."""
    found = np.asarray(values, float).take(np.maximum(slots, 0))
    found[slots < 0] = np.nan
    return found


def usual(values: Floats, span: int, half_life: float) -> Floats:
    """At each slot, the mean of the values there and whole spans before, with a half-life in spans.

    `values` may have a column for each of several series.
    """
    seen = ~np.isnan(values)
    sums = np.zeros((-(-len(values) // span) * span, 2, *values.shape[1:]))
    sums[: len(values), 0], sums[: len(values), 1] = np.where(seen, values, 0), seen
    kept = 0.5 ** (1 / half_life)
    for earlier, later in pairwise(sums.reshape(len(sums) // span, -1)):
        later += kept * earlier
    totals, counts = sums[: len(values), 0], sums[: len(values), 1]
    return np.divide(totals, counts, out=np.full(values.shape, np.nan), where=counts > 1e-200)


class TargetLags(NamedTuple):
    """The target on the grid with its gaps filled, its running mean over each season, and its profiles."""

    filled: Floats
    means: dict[str, Floats]
    profiles: dict[str, Floats]  # the recent mean at each point of the day, and of the week

    @classmethod
    def of(cls, target: Floats, grid: TimeGrid) -> "TargetLags":
        filled = fill_target(target, grid)
        means = {
            name: pd.Series(filled).rolling(span, min_periods=1).mean().to_numpy()
            for name, span in grid.seasons.items()
        }
        profiles = {
            name: usual(filled, grid.seasons[name], half_life)
            for name, half_life in _PROFILE_HALF_LIVES.items()
            if name in grid.seasons
        }
        return cls(filled, means, profiles)

    def at(self, origins: Ints, grid: TimeGrid) -> dict[str, Floats]:
        """The target at each of the `lag_slots`, with its latest change, mean and profile in each season."""
        slots, last = lag_slots(grid, origins), origins - 1
        lags = {name: values_at(self.filled, each) for name, each in slots.items()}
        lags["before_last"] = values_at(self.filled, last - 1)
        for name, span in grid.seasons.items():
            lags[f"change_{name}"] = lags["last"] - values_at(self.filled, last - span)
            lags[f"mean_{name}"] = values_at(self.means[name], last)
        for name, profile in self.profiles.items():
            lags[f"usual_{name}"] = values_at(profile, slots[f"last_{name}"])
        if "day" in self.profiles:
            lags["change_usual"] = lags["last"] - values_at(self.profiles["day"], last - grid.per_day)
        for hours in (3, 6):
            if grid.count(hours / 24) > 1:
                lags[f"last_{hours}h_before"] = values_at(self.filled, last - grid.count(hours / 24))
        return lags


def fill_target(target: Floats, grid: TimeGrid) -> Floats:
    """Each gap filled from its past: the season before, plus the latest change on it, which fades.

    After three hours, the last day's median change takes over. The values just before a long gap are often
    the first of a fault, which the screen could not yet tell.
    """
    filled, season, day = target.copy(), grid.season, grid.per_day
    fade, length = 0.5 ** (1 / (7 * day)), 0
    for slot in np.flatnonzero(np.isnan(target[1:])) + 1:
        length = length + 1 if np.isnan(target[slot - 1]) else 1
        if slot <= season or np.isnan(filled[slot - 1 - season]):
            filled[slot] = filled[slot - 1]
            continue
        change = filled[slot - 1] - filled[slot - 1 - season]
        if length == day // 8 + 1 and slot >= season + day:
            change = np.nanmedian(filled[slot - day : slot] - filled[slot - day - season : slot - season])
        filled[slot] = filled[slot - season] + fade * change
    return filled
