"""How far the target may stray before it is a spike: real, but nothing to fit a model to."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
import pandas as pd

from mixture._base.arrays import Floats, Ints
from mixture.experts._features.grid import TimeGrid
from mixture.experts._features.lags import cycle_slots, fill_target, values_at

_RANK = 4  # a value is usual once it has come in this many weeks. A storm touches fewer.
_MEMORY, _FEWEST, _OPENING = 52, 3, 8  # weeks


class Fences(NamedTuple):
    """For each row, the bounds that the earlier rows set. They are infinite where those say too little."""

    low: Floats
    high: Floats

    @classmethod
    def absent(cls, rows: int) -> Fences:
        return cls(np.full(rows, -np.inf), np.full(rows, np.inf))

    @classmethod
    def around(cls, target: Floats, grid: TimeGrid, history: int) -> Fences:
        """Fences three widths beyond the usual range, or its size if that is more.

        They move weekly, or on each sparser row. The opening weeks have no past, and take the fences of a
        later week among the first `history` rows.
        """
        weeks = np.maximum.accumulate(grid.slots) // grid.seasons.get("week", 1)
        known = ~np.isnan(target)
        seen_weeks, starts = np.unique(weeks[known], return_index=True)
        lowest, highest = (extreme.reduceat(target[known], starts) for extreme in (np.minimum, np.maximum))
        bounds = np.tile([-np.inf, np.inf], (len(starts) + 1, 1))
        for seen in range(_FEWEST, len(bounds)):
            recent, rank = slice(max(seen - _MEMORY, 0), seen), min(_RANK, (seen + 1) // 2)
            low, high = np.sort(lowest[recent])[rank - 1], np.sort(highest[recent])[-rank]
            if low < high:  # in a mostly flat series, spikes are what there is to forecast
                reach = max(3 * (high - low), abs(low), abs(high))
                bounds[seen] = low - reach, high + reach
        earlier = seen_weeks.searchsorted(weeks)
        return cls(*bounds.take(np.maximum(earlier, min(_OPENING, earlier[history])), axis=0).T)

    def without_spikes(self, target: Floats) -> Floats:
        """The target, with NaN where it lies beyond the fences."""
        return np.where((target < self.low) | (target > self.high), np.nan, target)

    def hold(self, forecasts: pd.DataFrame, known: Ints) -> pd.DataFrame:
        """Forecasts within the fences that each row knew."""
        return clipped(forecasts, self.low[known], self.high[known])


def clipped(table: pd.DataFrame, low: Floats | float, high: Floats | float) -> pd.DataFrame:
    """A table within bounds, which may be by row. The method of pandas takes fifty times as long."""
    return pd.DataFrame(np.clip(table.to_numpy(float).T, low, high).T, table.index, table.columns)


def lasting_excess(observed: Floats, calm: Floats, grid: TimeGrid, slots: Ints, origins: Ints) -> Floats:
    """What to add to the forecasts of some slots while spikes last. `calm` is `observed` without them.

    It is the least that they added to the last known value, and to the last two at that time of day. So a
    storm or a new level is followed from its third day, and a shorter burst is not.
    """
    if np.array_equal(observed, calm, equal_nan=True):
        return np.zeros(len(slots))
    excess = grid.on_slots(observed) - fill_target(grid.on_slots(calm), grid)
    day_before = cycle_slots(slots, origins, grid.per_day)
    sources = origins - 1, day_before, day_before - grid.per_day
    latest = np.nan_to_num([values_at(excess, each) for each in sources])
    return latest.min(axis=0).clip(min=0) + latest.max(axis=0).clip(max=0)
