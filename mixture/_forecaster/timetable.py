"""A schedule's issues, on the rows that there are and on those to come."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from mixture._base.arguments import as_moment
from mixture._base.arrays import Ints
from mixture._base.clock import on_wall_clock, wall_clock
from mixture._base.schedule import Schedule
from mixture._forecaster.future import next_times
from mixture.experts._backtest.layout import first_row, lay_out
from mixture.experts._features.grid import TimeGrid

_FIRST_DAYS, _FIRST_STEPS = 16, 16  # how far to look ahead at first


class Timetable(NamedTuple):
    """The issues from the start, by number. Rows are counted on `times`."""

    times: pd.Index
    issued: pd.DatetimeIndex
    known: Ints  # how many leading rows have ended by each issue
    begins: Ints  # the first row that each forecasts
    stops: Ints  # the row after its last
    labels: pd.Index  # of the last row of each, on the first level of the forecasts' index

    @classmethod
    def of(
        cls,
        schedule: Schedule,
        times: pd.Index,
        start: Any,
        observed: int,
        known: int,
        wanted: pd.Timestamp | None,
    ) -> Timetable:
        """The issues up to one that knows more rows than `known`, and that lies after `wanted`.

        Every row after the `observed` ones is made, whether `times` has it or not.
        """
        grid = TimeGrid.from_index(times)
        steps = max(grid.count(_FIRST_DAYS), _FIRST_STEPS)
        while True:
            coming = next_times(times[:observed], grid, steps + len(times) - observed)
            extended = times[times <= coming[-1]].union(coming)
            table = cls._on(schedule, extended, start)
            whole = table.stops < len(extended)
            beyond = whole & (table.known > known)
            if beyond.any() and (wanted is None or table.issued[beyond][-1] > wanted):
                return cls(extended, *(part[whole] for part in table[1:]))
            steps *= 2

    @classmethod
    def _on(cls, schedule: Schedule, times: pd.Index, start: Any) -> Timetable:
        issues, layout = lay_out(times, TimeGrid.from_index(times), schedule, start)
        moments = issues.moments[issues.latest[layout.rows] - layout.leads]
        distinct, firsts = np.unique(moments, return_index=True)
        lasts = np.append(firsts[1:], len(moments)) - 1
        issued = pd.DatetimeIndex(distinct.view("datetime64[us]"), tz="UTC")
        issued = issued.tz_convert(getattr(times, "tz", None))
        labels = layout.labels[lasts].get_level_values(0)
        return cls(times, issued, layout.known[firsts], layout.rows[firsts], layout.rows[lasts] + 1, labels)

    def reached(self, observed: int) -> int:
        """The latest issue that so many observed rows have reached, or -1."""
        return int(self.known.searchsorted(observed, "right")) - 1

    def made(self, until: Any) -> int:
        """The latest issue that is made, where the forecasts' labels go up to `until`."""
        return int(self.labels.searchsorted(until, "right")) - 1

    def number(self, issued: pd.Timestamp) -> int:
        """The issue at that time. A date names its day's issue, if there is just one."""
        found = np.flatnonzero(self.issued == issued)
        if not len(found) and issued == issued.normalize():
            found = np.flatnonzero(self.issued.date == issued.date())
        if len(found) != 1:
            nearest = self.issued[np.sort(np.abs(self.issued - issued).argsort()[:2])]
            raise ValueError(
                f"The schedule has no issue at {issued}. The nearest are {' and '.join(map(str, nearest))}."
            )
        return int(found[0])

    def rows(self, issue: int) -> pd.Index:
        """The times that an issue forecasts."""
        return self.times[self.begins[issue] : self.stops[issue]]


def read_start(start: Any, times: pd.Index) -> pd.Timestamp:
    """The argument `start`, checked. It may lie just after the rows, where no past is to be backtested."""
    first_row(times.union(next_times(times, TimeGrid.from_index(times), _FIRST_STEPS)), start)
    return start.start_time if isinstance(start, pd.Period) else pd.Timestamp(start)


def read_issued(issued: Any, times: pd.Index) -> pd.Timestamp:
    """The argument `issued`, in the zone of the rows. A time with no zone is on their wall clock."""
    if (moment := as_moment(issued)) is None:
        raise ValueError(f"issued must be a time such as '2014-03-01 08:00', not {issued!r}.")
    zone = getattr(times, "tz", None)
    if moment.tz is None:
        return on_wall_clock(wall_clock(pd.Index([moment])), times)[0]
    if zone is None:
        raise ValueError(f"issued={issued!r} is zone-aware, and the times of data are naive. Drop its zone.")
    return moment.tz_convert(zone)
