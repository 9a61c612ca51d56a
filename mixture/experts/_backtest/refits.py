"""Where a backtest starts, when it refits, and which rows each fit learns from."""

from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from pandas.tseries.frequencies import to_offset

from mixture._base.arguments import is_number, is_whole, whole
from mixture._base.arrays import Ints
from mixture._base.clock import DAY, wall_clock
from mixture._base.schedule import Schedule
from mixture.experts._features.grid import TimeGrid

_LONGEST_WAIT = 92  # days between automatic refits


class Split(NamedTuple):
    """The rows that one fit learns from, and the later rows that it forecasts."""

    train: slice
    test: slice


def first_row(index: pd.Index, start: Any) -> int:
    """The first row at or after `start`. A start with no zone is on the index's own wall clock."""
    try:
        moment = start.start_time if isinstance(start, pd.Period) else pd.Timestamp(start)
    except (TypeError, ValueError):
        moment = pd.NaT
    if moment is pd.NaT or is_number(start):
        raise ValueError(
            f"start must be a date such as '2014-01-01', or a label of the index, not {start!r}."
        )
    if moment.tz is not None and getattr(index, "tz", None) is None:
        raise ValueError(f"start={start!r} is zone-aware, and the times of data are naive. Drop its zone.")
    if moment.tz is None:
        on_the_clock = wall_clock(pd.Index([moment]))
        later = wall_clock(index) >= on_the_clock
    else:
        later = index >= moment
    if not later.any():
        raise ValueError(
            f"start={start!r} lies after the last row, {index[-1]}. To forecast the future, add its rows "
            "with NaN as the target."
        )
    return int(later.argmax())


def known_rows(index: pd.Index, first: int, schedule: Schedule) -> Ints:
    """How many leading rows each row may use. Blocks of rows count from `first`, as a Mixture's will."""
    if schedule.timed:
        return schedule.known(index)
    return np.maximum(first + schedule.known_at(np.arange(len(index)) - first), 0)


def plan_splits(grid: TimeGrid, known: Ints, first: int, refit: Any, window: Any) -> list[Split]:
    """A split for each fit. Together they forecast every row from `first` on."""
    clock = np.maximum.accumulate(grid.clock)
    due = _refit_rows(clock, first, refit)
    # A refit waits for the next issue time, since a block's forecasts are made together.
    known_before_due = known[due[due > first] - 1]
    starts = np.unique([first, *np.searchsorted(known, known_before_due, "right")])
    starts = starts[starts < len(known)].tolist()
    return [
        Split(slice(_window_start(clock, known[start], window), int(known[start])), slice(start, stop))
        for start, stop in zip(starts, [*starts[1:], len(known)], strict=True)
    ]


def _refit_rows(clock: Ints, first: int, refit: Any) -> Ints:
    if refit is None or refit is False:
        return np.array([first])
    if isinstance(refit, str) and refit == "auto":
        moments = [clock[first]]
        while moments[-1] <= clock[-1]:
            # A short history gains most from new rows.
            quarter_of_history = (moments[-1] - clock[0]) // (4 * DAY)
            moments.append(moments[-1] + np.clip(quarter_of_history, 1, _LONGEST_WAIT) * DAY)
        return np.searchsorted(clock, moments)
    span = _span(refit, "refit")
    if isinstance(span, int):
        return np.arange(first, len(clock), span)
    times = pd.DatetimeIndex(clock.view("datetime64[us]"))
    rows = pd.Series(np.arange(first, len(clock)), times[first:])
    return rows.resample(span, closed="left").min().dropna().to_numpy(np.int64)


def _window_start(clock: Ints, stop: int, window: Any) -> int:
    if window is None:
        return 0
    span = _span(window, "window")
    if isinstance(span, int):
        return max(int(stop) - span, 0)
    earliest = pd.Timestamp(clock[stop], unit="us") - span
    return int(np.searchsorted(clock, wall_clock(pd.Index([earliest]))[0]))


def _span(value: Any, name: str) -> int | pd.DateOffset:
    """A number of rows, or a length of time."""
    if is_whole(value):
        return whole(value, name, 1)
    with suppress(TypeError, ValueError):
        offset = to_offset(value)
        if offset.n > 0:
            return offset
    raise ValueError(
        f"{name} must be None, a number of rows, or a pandas frequency such as '28D' or '3MS', not {value!r}."
    )
