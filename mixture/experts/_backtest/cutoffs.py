"""The `cutoff` of each forecast: the last time that its issue knew."""

import numpy as np
import pandas as pd

from mixture._base.arrays import Ints
from mixture._base.clock import DAY, on_wall_clock, wall_clock
from mixture.experts._backtest.layout import Layout
from mixture.experts._features.grid import YEAR, TimeGrid
from mixture.experts._features.issues import Issues


def cutoffs_of(times: pd.Index, grid: TimeGrid, issues: Issues, layout: Layout) -> pd.Index:
    """A cutoff is on the grid even where its row is absent, so that series with gaps agree on it."""
    last = layout.known - 1
    origins = issues.origins[issues.latest[layout.rows] - layout.leads]
    absent = np.maximum(origins - 1 - np.maximum.accumulate(grid.slots)[last], 0)
    cutoffs = times[last]
    if absent.any():
        later = steps_after(cutoffs, absent, times, grid)
        cutoffs = cutoffs.where((absent == 0) | (later >= times[layout.known]), later)
    return cutoffs


def steps_after(starts: pd.Index, steps: Ints, times: pd.Index, grid: TimeGrid) -> pd.Index:
    """Some of the times, each moved on by a number of the grid's slots."""
    months = grid.days / (YEAR / 12)
    if isinstance(times, pd.PeriodIndex):
        return starts + steps * (np.diff(times.asi8).min() // times.freq.n)
    if months > 0.9 and np.isclose(months, round(months), rtol=1e-9):
        month = pd.offsets.MonthEnd() if times.is_month_end.all() else pd.DateOffset(months=1)
        moves = zip(starts, steps.tolist(), strict=True)
        later = pd.DatetimeIndex([start + month * round(months * count) for start, count in moves])
    else:
        later = on_wall_clock(wall_clock(starts) + steps * round(grid.days * DAY), times)
    return later.astype(times.dtype)
