"""The forecasts that a backtest makes: of which row, and from which issue."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from mixture._base.arguments import as_moment
from mixture._base.arrays import Ints
from mixture._base.clock import instants, wall_clock
from mixture._base.leads import ISSUED, times_of
from mixture._base.schedule import Schedule
from mixture.experts._features.grid import TimeGrid
from mixture.experts._features.issues import Issues


class Layout(NamedTuple):
    """An entry for each forecast, in the order of issue."""

    labels: pd.Index  # times, or (issued, time) pairs under a horizon
    rows: Ints  # the row of the data that it forecasts
    leads: Ints  # as in `Issues`
    known: Ints  # how many leading rows it may use

    def part(self, places: slice) -> Layout:
        return Layout(*(each[places] for each in self))

    def by_lead(self) -> Iterator[tuple[int, Ints]]:
        """Each lead, with the places of its forecasts. Their rows are in order."""
        order = np.argsort(self.leads, kind="stable")
        leads, starts = np.unique(self.leads[order], return_index=True)
        return zip(leads.tolist(), np.split(order, starts[1:]), strict=True)


def lay_out(times: pd.Index, grid: TimeGrid, schedule: Schedule, start: Any) -> tuple[Issues, Layout]:
    """The issues, and their forecasts: of the rows from `start` on, or under a horizon of the issues."""
    first = first_row(times, start)
    issues = Issues.of(schedule, times, grid, first)
    if not issues.has_horizon:
        rows = np.arange(first, len(times))
        return issues, Layout(times[first:], rows, np.zeros_like(rows), issues.known[issues.latest[first:]])
    if isinstance(times, pd.PeriodIndex):
        raise TypeError("A horizon needs timestamps, and data is on periods. Give data.to_timestamp().")
    pairs = schedule.pairs(times)
    if not len(pairs):
        raise ValueError(f"No issue ({schedule}) reaches a row of data. Give more rows, or a longer horizon.")
    pairs = pairs[first_row(pairs.get_level_values(ISSUED), start, "issue") :].remove_unused_levels()
    rows = times.searchsorted(times_of(pairs))
    # An issue that the clocks skip may fall on the next one, which is then the one that is made.
    made = issues.moments.searchsorted(instants(pairs.get_level_values(ISSUED)), "right") - 1
    return issues, Layout(pairs, rows, issues.latest[rows] - made, issues.known[made])


def first_row(index: pd.Index, start: Any, kind: str = "row") -> int:
    """The first row, or issue, at or after `start`. A start with no zone is on the index's own wall clock."""
    if (moment := as_moment(start)) is None:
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
            f"start={start!r} lies after the last {kind}, {index[-1]}. To forecast the future, add its rows "
            "with NaN as the target."
        )
    return int(later.argmax())
