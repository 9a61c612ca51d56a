"""How far the target may stray before it is a spike: real, but nothing to fit a model to."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
import pandas as pd

from mixture._base.arrays import Floats, Ints
from mixture.experts._features.grid import TimeGrid
from mixture.experts._features.lags import cycle_slots, values_at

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
        extremes = pd.Series(target).groupby(weeks).agg(["min", "max"]).dropna()
        lowest, highest = extremes.to_numpy().T
        bounds = np.tile([-np.inf, np.inf], (len(extremes) + 1, 1))
        for seen in range(_FEWEST, len(bounds)):
            recent, rank = slice(max(seen - _MEMORY, 0), seen), min(_RANK, (seen + 1) // 2)
            low, high = np.sort(lowest[recent])[rank - 1], np.sort(highest[recent])[-rank]
            if low < high:  # in a mostly flat series, spikes are what there is to forecast
                reach = max(3 * (high - low), abs(low), abs(high))
                bounds[seen] = low - reach, high + reach
        earlier = extremes.index.searchsorted(weeks)
        return cls(*bounds[np.maximum(earlier, min(_OPENING, earlier[history]))].T)

    def hold(self, forecasts: pd.DataFrame, known: Ints) -> pd.DataFrame:
        """Forecasts within the fences that each row knew."""
        return forecasts.clip(self.low[known], self.high[known], axis=0)


def lasting_excess(excess: Floats, grid: TimeGrid, origins: Ints) -> Floats:
    """How far beyond the fences each row may be expected, from the `excess` of the rows that it knew.

    It is the median of the last value and the last two at that time of day. So a storm or a new level is
    followed while it lasts, and a lone spike is not.
    """
    on_grid, day_before = grid.on_slots(excess), cycle_slots(grid, origins, grid.per_day)
    third = origins - 1 if grid.per_day > 1 else origins - 3
    latest = [values_at(on_grid, slots) for slots in (day_before, day_before - grid.per_day, third)]
    return np.median(np.nan_to_num(latest), axis=0)
