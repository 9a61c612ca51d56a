"""Wall-clock time as integers, in microseconds since 1970."""

import itertools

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


def never_backwards(clock: Ints) -> Ints:
    """The running maximum, which holds the clock still through a repeated hour."""
    steps = np.flatnonzero(clock[1:] < clock[:-1]).tolist()
    held = clock.copy() if steps else clock
    for step, stop in itertools.pairwise([*steps, len(clock) - 1]):
        after = held[step + 1 : stop + 1]
        after[: after.searchsorted(held[step])] = held[step]
    return held
