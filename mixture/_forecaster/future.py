"""The rows to come: their times, and the covariates that they lack."""

from __future__ import annotations

from collections.abc import Hashable

import numpy as np
import pandas as pd

from mixture._base.clock import DAY, instants, wall_clock
from mixture._base.leads import ISSUED, TIME
from mixture._base.recurrence import WEEK
from mixture.experts._backtest.cutoffs import steps_after
from mixture.experts._features.covariates import is_flag
from mixture.experts._features.grid import TimeGrid

_HOUR = DAY // 24


def next_times(times: pd.Index, grid: TimeGrid, steps: int) -> pd.Index:
    """The times in so many steps after the last, less the times of the week that have never had a row."""
    ahead, last = np.arange(1, steps + 1), times[-1:].repeat(steps)
    step = round(grid.days * DAY)
    runs_on = step <= _HOUR or (step <= DAY and (np.diff(wall_clock(times)) % step).any())
    if runs_on and not isinstance(times, pd.PeriodIndex):  # through a change of the clocks
        later = last + pd.to_timedelta(ahead * step, "us")
    else:
        later = steps_after(last, ahead, times, grid)
    clock = wall_clock(times)
    if step <= DAY and clock[-1] - clock[0] >= 2 * WEEK:
        later = later[np.isin(wall_clock(later) % WEEK // step, clock % WEEK // step)]
    return later.astype(times.dtype).rename(times.name)


def lacking(covariates: pd.DataFrame, begin: int, stop: int, slack: int) -> dict[Hashable, pd.Index]:
    """For each covariate that ends too soon for the rows from `begin` to `stop`, the times that it lacks.

    It may end `slack` microseconds early, or as early as its values usually lie apart. A column of marks
    need have none.
    """
    moments, found = instants(covariates.index[:stop]), {}
    for name, column in covariates.iloc[:stop].items():
        given = np.flatnonzero(column.notna())
        if len(given) < 2 or given[-1] == stop - 1:
            continue
        habit = np.median(np.diff(given))
        if is_flag(column.array) and len(given) < given[-1] / 2:
            continue
        bridged = given[-1] >= begin and moments[-1] - moments[given[-1]] <= slack
        if stop - 1 - given[-1] >= habit and not bridged:
            found[name] = covariates.index[max(given[-1] + 1, begin) : stop]
    return found


def lacking_vintages(
    vintages: pd.DataFrame, issued: pd.Timestamp, times: pd.Index
) -> dict[Hashable, pd.Index]:
    """The columns of which no vintage, made by the time of issue, reaches the times. Each has those times."""
    made, reach = (vintages.index.get_level_values(name) for name in (ISSUED, TIME))
    useful = vintages[(made <= issued) & (reach >= times[0])]
    return {name: times for name, column in useful.items() if not column.count()}
