"""Features of the calendar, on the wall clock."""

import numpy as np
import pandas as pd

from mixture._base import clock
from mixture._base.arrays import Floats, Ints
from mixture._base.clock import DAY
from mixture.experts._features.grid import YEAR, TimeGrid

YEAR_END_DAYS = 24  # from 17 December, when load changes faster than a yearly curve can


def summer_time(times: pd.Index, grid: TimeGrid) -> dict[str, Floats]:
    """A flag for summer time, where the zone has any: the evening's darkness then jumps by an hour."""
    zone = getattr(times, "tz", None)
    if zone is None or grid.per_day == 1:
        return {}
    # Not from the rows themselves, since the features must not depend on how far those reach.
    months = pd.date_range(times[0], periods=13, freq="720h")  # whole days could land on a skipped hour
    offsets = clock.wall_clock(months) - clock.instants(months)
    if offsets.min() == offsets.max():
        return {}
    return {"summer_time": (grid.clock - clock.instants(times) > offsets.min()).astype(float)}


def calendar(grid: TimeGrid, history: Floats) -> dict[str, Floats]:
    """The calendar's features by name. `history`, the target on the leading rows, shows the weekend."""
    # These go by the date, so each is worked out once for all its rows.
    rows, numbers = pd.factorize(grid.clock // DAY)
    dates = pd.DatetimeIndex((numbers * DAY).view("datetime64[us]"))
    day, length = dates.day_of_year.to_numpy() - 1.0, 365.0 + dates.is_leap_year
    angle = 2 * np.pi * day / length
    columns = {
        "trend": grid.slots * grid.days / YEAR,
        "time_of_year": (day / length)[rows],
        "sin_year": np.sin(angle)[rows],
        "cos_year": np.cos(angle)[rows],
    }
    if grid.per_day > 1:
        columns["time_of_day"] = grid.clock % DAY / (DAY / 24)
    if grid.has_week:
        weekday = clock.weekday(grid.clock)
        columns |= {"weekday": weekday.astype(float), "weekend": _weekend(weekday, history)[weekday]}
    if grid.days <= 7:
        since = np.where(day > 180, day - length, day) + 15
        columns["year_end"] = np.where((since > 0) & (since < YEAR_END_DAYS), since, 0)[rows]
    return columns


def _weekend(weekday: Ints, history: Floats) -> Floats:
    """1 for each day of the week whose mean lies well apart from the others'."""
    known = ~np.isnan(history)
    days, weekend = weekday[: len(history)][known], np.zeros(7)
    if len(seen := np.flatnonzero(np.bincount(days))):
        means = np.bincount(days, history[known])[seen] / np.bincount(days)[seen]
        apart = np.abs(means - np.median(means))
        weekend[seen] = apart > apart.max() / 3
    return weekend
