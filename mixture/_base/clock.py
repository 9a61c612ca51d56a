"""Wall-clock time as integers, in microseconds since 1970."""

import functools
from typing import Any

import numpy as np
import pandas as pd
from numpy.lib.stride_tricks import sliding_window_view

from mixture._base.arrays import Ints

DAY = 86_400_000_000
MONDAY = 4 * DAY  # 5 January 1970
TIME_INDEXES = (pd.DatetimeIndex, pd.PeriodIndex)
STEPS_SEEN = 48  # how many steps between rows tell how long a row lasts
_BATCH = 10_000  # rows whose steps are held in memory at once


def wall_clock(index: pd.Index) -> Ints:
    """What a local clock shows on each row. It runs backwards once a year, in zones with summer time."""
    if isinstance(index, pd.PeriodIndex):
        index = index.to_timestamp()
    naive = index if index.tz is None else index.tz_localize(None)
    return naive.to_numpy().astype("datetime64[us]", copy=False).view(np.int64)


def on_wall_clock(clock: Ints, model: pd.Index) -> pd.DatetimeIndex:
    """The times at which a clock in the model's zone first shows these, or resumes after skipping them."""
    times = pd.DatetimeIndex(clock.view("datetime64[us]"))
    return times.tz_localize(getattr(model, "tz", None), np.ones(len(times), bool), "shift_forward")


def instants(index: pd.Index) -> Ints:
    """Times in an order that no clock change upsets: in UTC where they have a zone."""
    return wall_clock(index if getattr(index, "tz", None) is None else index.tz_convert("UTC"))


def ended_by(issues: Ints, clock: Ints, index: pd.Index | None = None) -> Ints:
    """How many rows have ended by each time of issue. None of those may come after the last row's start.

    The rows start at `clock`. Their `index` tells how long they last only if it holds periods.
    """
    begun = clock.searchsorted(issues)
    # A row ends by the time the next begins, so only the last one begun can still be running.
    doubtful = np.flatnonzero((begun > 0) & (clock[begun] > issues))
    if len(doubtful):
        begun[doubtful] -= ~_has_ended(index, clock, begun[doubtful] - 1, issues[doubtful])
    return begun


def _has_ended(index: pd.Index | None, clock: Ints, rows: Ints, times: Ints) -> np.ndarray:
    """Whether each of some rows has ended by a time that comes before the next row's start.

    A timestamp does not say how long its row lasts. That is read from the steps up to the next row, and from
    no later ones, so that rows which come later cannot change the answer.
    """
    if isinstance(index, pd.PeriodIndex):
        return wall_clock(index[rows] + 1) <= times
    padded = np.concatenate([np.zeros(STEPS_SEEN - 1, np.int64), np.diff(clock)])
    windows, ended = sliding_window_view(padded, STEPS_SEEN), np.empty(len(rows), bool)
    for start in range(0, len(rows), _BATCH):
        batch = slice(start, start + _BATCH)
        ended[batch] = times[batch] - clock[rows[batch]] >= row_length(windows[rows[batch]])
    return ended


def row_length(steps: Ints) -> Ints:
    """For each run of steps, the longest that skips no row. Those differ a little, as months do."""
    shortest = steps.min(axis=1, keepdims=True, where=steps > 0, initial=np.iinfo(np.int64).max)
    return steps.max(axis=1, where=steps < 1.5 * shortest, initial=0)


def weekday(clock: Ints) -> Ints:
    """Monday is 0."""
    return (clock - MONDAY) // DAY % 7


def stamps_of(index: pd.Index) -> Ints:
    """The integers behind a time index, in its own unit."""
    return np.asarray(index.view(np.int64))


@functools.cache
def days_per_stamp(dtype: Any) -> float:
    """The days in one step of the integers behind a time index. Months count at their mean length."""
    if isinstance(dtype, pd.PeriodDtype):
        first = pd.Period("2000", dtype.freq)
        later = pd.Period(ordinal=first.ordinal + 48, freq=dtype.freq)
        return (later.start_time - first.start_time) / pd.Timedelta(days=48)
    return float(np.timedelta64(1, pd.DatetimeIndex([], dtype=dtype).unit) / np.timedelta64(1, "D"))
