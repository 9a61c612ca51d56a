"""Wall-clock time as integers, in microseconds since 1970."""

import functools
from typing import Any

import numpy as np
import pandas as pd

from mixture._base.arrays import Ints

DAY = 86_400_000_000
MONDAY = 4 * DAY  # 5 January 1970
TIME_INDEXES = (pd.DatetimeIndex, pd.PeriodIndex)


def wall_clock(index: pd.Index) -> Ints:
    """What a local clock shows on each row. It runs backwards once a year, in zones with summer time."""
    if isinstance(index, pd.PeriodIndex):
        index = index.to_timestamp()
    return index.tz_localize(None).to_numpy().astype("datetime64[us]", copy=False).view(np.int64)


def weekday(clock: Ints) -> Ints:
    """Monday is 0."""
    return (clock - MONDAY) // DAY % 7


def stamps_of(index: pd.Index) -> Ints:
    """The integers behind a time index, in its own unit."""
    return index.view(np.int64)


@functools.cache
def days_per_stamp(dtype: Any) -> float:
    """The days in one step of the integers behind a time index. Months count at their mean length."""
    if isinstance(dtype, pd.PeriodDtype):
        first = pd.Period("2000", dtype.freq)
        later = pd.Period(ordinal=first.ordinal + 48, freq=dtype.freq)
        return (later.start_time - first.start_time) / pd.Timedelta(days=48)
    return float(np.timedelta64(1, pd.DatetimeIndex([], dtype=dtype).unit) / np.timedelta64(1, "D"))
