"""The forecast that costs nothing, which any other should beat."""

import numpy as np
import pandas as pd

from mixture._base.arrays import Floats, Ints
from mixture._base.clock import DAY, TIME_INDEXES, wall_clock
from mixture._base.leads import distinct_times, time_numbers
from mixture._base.recurrence import WEEK
from mixture._state.snapshot import Snapshot


def naive_forecast(snapshot: Snapshot) -> pd.Series:
    """Last week's value for each row, or last year's where rows are months, under a name that says which.

    It uses only what the row's issue knew, so far ahead it goes back several weeks. Where the rows have no
    such cycle, or have not yet been through one, it is the last known value.
    """
    index = snapshot.data.index
    times, numbers = distinct_times(index), time_numbers(index)
    y = np.full(len(times), np.nan)
    y[numbers] = snapshot.data.y
    latest = np.append(-1, np.maximum.accumulate(numbers))[snapshot.known]  # -1 where nothing was known

    if cycle := _cycle(times):
        name, places, length = cycle
        cycles_back = np.maximum(-((places[latest] - places[numbers]) // length), 1)
        values = _looked_up(y, places, places[numbers] - cycles_back * length)
        values[latest < 0] = np.nan
        if not np.isnan(values + snapshot.data.y).all():
            further = np.mean(cycles_back > 1) > 0.1
            words = f"the last known {name}'s values" if further else f"last {name}'s values"
            return pd.Series(values, index, name=words)
    values = np.where(latest < 0, np.nan, pd.Series(y).ffill().to_numpy()[latest])
    return pd.Series(values, index, name="the last known value")


def usual_step(times: pd.Index) -> float:
    """The median days from one time to the next. NaN without two times."""
    if not isinstance(times, TIME_INDEXES) or len(times) < 2:
        return np.nan
    return float(np.median(np.diff(wall_clock(times)))) / DAY


def _cycle(times: pd.Index) -> tuple[str, Ints, int] | None:
    """The name of the calendar's cycle, each time's place on a scale, and the cycle's length on it."""
    step = usual_step(times)
    if step <= 7:
        return "week", wall_clock(times), WEEK
    if step >= 28:
        return "year", (12 * times.year + times.month).to_numpy(), 12
    return None


def _looked_up(y: Floats, places: Ints, wanted: Ints) -> Floats:
    """The values at some places. Of an hour that comes twice, it is the first."""
    series = pd.Series(y, places)
    return series[~series.index.duplicated()].reindex(wanted).to_numpy(copy=True)
