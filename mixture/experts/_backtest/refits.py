"""When a backtest refits, and which rows each fit learns from."""

from contextlib import suppress
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from pandas.tseries.frequencies import to_offset

from mixture._base.arguments import is_whole, whole
from mixture._base.arrays import Ints
from mixture._base.clock import DAY, wall_clock
from mixture.experts._backtest.layout import Layout
from mixture.experts._features.grid import TimeGrid

_LONGEST_WAIT = 92  # days between automatic refits
_SHORTEST_WAIT = 7  # days between those for the sake of a new covariate


class Split(NamedTuple):
    """The rows that one fit learns from, and the places in the layout that it forecasts."""

    train: slice
    test: slice


def plan_splits(
    grid: TimeGrid, known: Ints, layout: Layout, refit: Any, window: Any, arrivals: list[int]
) -> list[Split]:
    """A split for each fit. Together they make every forecast of the layout.

    `known` is what each row's latest issue knows, and `arrivals` are the rows on which covariates begin.
    """
    clock, first = np.maximum.accumulate(grid.clock), int(layout.rows[0])
    due = _refit_rows(clock, first, refit, arrivals)
    # A refit waits for the next issue time, since a block's forecasts are made together.
    known_before_due = known[due[due > first] - 1]
    starts = np.unique([0, *layout.known.searchsorted(known_before_due, "right")])
    starts = starts[starts < len(layout.known)].tolist()
    return [
        Split(
            slice(_window_start(clock, layout.known[start], window), int(layout.known[start])),
            slice(start, stop),
        )
        for start, stop in pairwise([*starts, len(layout.known)])
    ]


def _refit_rows(clock: Ints, first: int, refit: Any, arrivals: list[int]) -> Ints:
    if refit is None or refit is False:
        return np.array([first])
    if isinstance(refit, str) and refit == "auto":
        moments = [clock[first]]
        while moments[-1] <= clock[-1]:
            # A short history gains most from new rows.
            quarter_of_history = (moments[-1] - clock[0]) // (4 * DAY)
            due = [moments[-1] + np.clip(quarter_of_history, 1, _LONGEST_WAIT) * DAY]
            # So does that of a covariate which begins later.
            for arrival in clock[[row for row in arrivals if row > 0]]:
                wait = max((moments[-1] - arrival) // (4 * DAY), _SHORTEST_WAIT)
                due.append(max(moments[-1], arrival) + wait * DAY)
            moments.append(min(due))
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
