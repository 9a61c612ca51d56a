"""Features of the calendar, on the wall clock."""

import numpy as np
import pandas as pd

from mixture._base import clock
from mixture._base.arrays import Floats
from mixture._base.clock import DAY
from mixture.experts._features.grid import YEAR, TimeGrid

YEAR_END = 24  # days from 17 December, when load changes faster than a yearly curve can


def calendar(grid: TimeGrid, history: Floats) -> dict[str, Floats]:
    """The calendar's features by name. `history`, the target on the leading rows, shows the weekend."""
    dates = pd.DatetimeIndex(grid.clock.view("datetime64[us]"))
    day, length = dates.day_of_year.to_numpy() - 1.0, 365.0 + dates.is_leap_year
    angle = 2 * np.pi * day / length
    columns = {
        "trend": grid.slots * grid.days / YEAR,
        "time_of_year": day / length,
        "sin_year": np.sin(angle),
        "cos_year": np.cos(angle),
    }
    if grid.per_day > 1:
        columns["time_of_day"] = grid.clock % DAY / (DAY / 24)
    if "week" in grid.seasons:
        weekday = clock.weekday(grid.clock).astype(float)
        means = pd.Series(history).groupby(weekday[: len(history)]).mean()
        apart = (means - means.median()).abs()
        columns |= {
            "weekday": weekday,
            "weekend": np.isin(weekday, means.index[apart > apart.max() / 3]).astype(float),
        }
    if grid.days <= 7:
        since = np.where(day > 180, day - length, day) + 15
        columns["year_end"] = np.where((since > 0) & (since < YEAR_END), since, 0)
    return columns
