"""What is known when each forecast is issued."""

from __future__ import annotations

import datetime
from collections.abc import Mapping
from dataclasses import dataclass
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd

from mixture._base.arrays import Floats, Ints, require_memory
from mixture._base.clock import DAY, TIME_INDEXES, ended_by, on_wall_clock, wall_clock
from mixture._base.leads import has_leads, known_by_issue, lead_index, times_of
from mixture._base.recurrence import (
    Recurrence,
    Span,
    clock_text,
    duration_text,
    duration_words,
    microseconds,
    time_of_day,
)
from mixture._base.words import count

Length = int | str | datetime.timedelta


@dataclass(init=False, repr=False, unsafe_hash=True)
class Schedule:
    """When forecasts are issued: a block at a time, from the rows before the block's start less a delay.

    Give both in rows, or both as durations on the index's own wall clock. The default is one step ahead.

    Args:
        block: the rows that are forecast together, such as 48 or "1D". Whole weeks start on Mondays.
        delay: how long before a block's start the last known row ends, such as 24 or "12h".

    >>> Schedule(block=2, delay=1).known(pd.RangeIndex(6))
    array([0, 0, 1, 1, 3, 3])
    >>> print(Schedule.day_ahead(issued_at="12:00"))
    day ahead, issued at 12:00 the day before
    """

    # In rows, or in microseconds when `timed`. A timed block of 0 is a single row.
    _block: int
    _delay: int
    _timed: bool
    # Only `every` sets these. Its issues take the place of the blocks.
    _issues: Recurrence | None = None
    _horizon: Span | None = None

    def __init__(self, block: Length = 1, delay: Length = 0) -> None:
        timed = not (isinstance(block, Integral) and isinstance(delay, Integral))
        size, wait = _span(block, "block", 1), _span(delay, "delay", 0)
        if timed and isinstance(block, Integral) and size == 1:
            size = 0
        elif timed and (isinstance(block, Integral) or (isinstance(delay, Integral) and wait)):
            raise ValueError(
                f"block={block!r} and delay={delay!r} mix rows and time. Give both in rows, as in "
                "Schedule(48, 24), or both as durations, as in Schedule('1D', '12h')."
            )
        self._block, self._delay, self._timed = size, wait, timed

    @classmethod
    def day_ahead(cls, issued_at: str | datetime.time | None = None) -> Schedule:
        """Each day is forecast at the midnight before it, or at `issued_at` on the day before.

        Args:
            issued_at: a wall-clock time, such as "12:00".
        """
        if issued_at is None:
            return cls("1D")
        return cls("1D", datetime.timedelta(microseconds=DAY - time_of_day(issued_at, "issued_at")))

    @classmethod
    def every(cls, period: Any, *, at: str | datetime.time | None = None, horizon: Any = None) -> Schedule:
        """An issue each period, on the wall clock. It forecasts the rows from then until the next issue.

        Args:
            period: such as "6h", "1D", "W-MON" or "MS". Weeks start on Mondays unless a day is named.
            at: the wall-clock time of an issue, such as "08:00". By default it is midnight.
            horizon: how far each issue reaches instead, such as "7D". Forecasts are then on (issued, time).

        >>> print(Schedule.every("1D", at="08:00", horizon="7D"))
        every day at 08:00, for 7 days
        """
        issues = Recurrence.read(period, at)
        schedule = cls(datetime.timedelta(microseconds=issues.period.microseconds or DAY))
        if issues.shift or issues.period.months or horizon is not None:
            schedule._issues = issues
            schedule._horizon = None if horizon is None else Span.read(horizon, "horizon")
        return schedule

    @classmethod
    def from_dict(cls, arguments: Mapping[str, Any]) -> Schedule:
        """The schedule that `to_dict` describes.

        Args:
            arguments: those of `Schedule`, or of `Schedule.every`.
        """
        return cls.every(**arguments) if "period" in arguments else cls(**arguments)

    @property
    def horizon(self) -> str | None:
        """How far each issue reaches, such as '7D', or None where it ends at the next issue."""
        return None if self._horizon is None else self._horizon.text()

    @property
    def timed(self) -> bool:
        """Whether the schedule counts in time, and not in rows."""
        return self._timed

    @property
    def block(self) -> int | str:
        """A number of rows, or a duration such as '1D'."""
        if self._issues is not None:
            return self._issues.period.text()
        if not self.timed:
            return self._block
        return duration_text(self._block) if self._block else 1

    @property
    def delay(self) -> int | str:
        """A number of rows, or a duration such as '12h'."""
        return duration_text(self._delay) if self.timed else self._delay

    def reaches_beyond(self, days: float) -> bool:
        """Whether an issue may forecast more than so many days ahead. One that counts rows cannot tell.

        Args:
            days: from the issue time.
        """
        span = self._horizon or self._blocks.period
        return self._timed and 31 * span.months + (span.microseconds + self._delay) / DAY > days

    def known(self, index: pd.Index | range, first: int = 0) -> Ints:
        """How many leading rows each row may use: those whose periods have ended when it is issued.

        Args:
            index: the rows, in order.
            first: the row number at which `index` starts.
        """
        if has_leads(index):
            return first + known_by_issue(index)
        if not self.timed or not len(index):
            return np.maximum(self.known_at(np.arange(first, first + len(index))), 0)
        clock = np.maximum.accumulate(self._clock(index))  # held still through a repeated hour
        if not self._block:
            return first + ended_by(clock - self._delay, clock, index)
        blocks = self._blocks.number(clock)
        edges = np.flatnonzero(np.concatenate([[True], blocks[1:] != blocks[:-1], [True]]))
        known = ended_by(self._blocks.time(blocks[edges[:-1]]) - self._delay, clock, index)
        return (first + known).repeat(edges[1:] - edges[:-1])

    def pairs(self, times: pd.DatetimeIndex) -> pd.MultiIndex:
        """The (issued, time) index of the issues from the first time to the last, with the rows of each.

        An issue in an hour that the clocks skip is made as they resume, and one in a repeated hour is made
        once, in the first.

        Args:
            times: the rows, in order.
        """
        if self._issues is None or self._horizon is None:
            raise ValueError(f"The schedule ({self}) has no horizon. Give it one with Schedule.every.")
        clock = np.maximum.accumulate(self._clock(times))
        first, last = self._issues.number(np.array([clock[0] - 1, clock[-1]]))
        starts = self._issues.time(np.arange(first + 1, last + 1))
        issued = on_wall_clock(starts, times).as_unit(times.unit)
        starts, issued = starts[~issued.duplicated("last")], issued.drop_duplicates(keep="last")
        begins = times.searchsorted(issued)
        sizes = np.maximum(clock.searchsorted(self._horizon.after(starts)) - begins, 0)
        require_memory(
            100.0 * sizes.sum(), "So many issues, each for so long", "Issue less often, or less far."
        )
        rows = np.arange(sizes.sum()) + (begins - sizes.cumsum() + sizes).repeat(sizes)
        return lead_index(issued.repeat(sizes), times[rows])

    def issues(self, times: pd.Index) -> tuple[Ints, Ints]:
        """The wall-clock time of each issue that may forecast some rows, and the last of them for each row.

        Args:
            times: the rows, in order.
        """
        clock = np.maximum.accumulate(self._clock(times))
        if not self._block:
            return clock - self._delay, np.arange(len(clock))
        numbers = self._blocks.number(clock)
        reach = 1 if self._horizon is None else self._horizon.periods(self._blocks.period)
        first = numbers[0] - reach + 1
        return self._blocks.time(np.arange(first, numbers[-1] + 1)) - self._delay, numbers - first

    def known_at(self, row: Any) -> Any:
        """`known` under a schedule in rows. It is negative during the first delay.

        Args:
            row: a row number, or an array of them.
        """
        block_start = row // self._block * self._block if self._block > 1 else row
        return block_start - self._delay

    def block_number(self, index: pd.Index, first: int = 0) -> Ints:
        """A number for each row's block, which rises by one from a block to the next.

        Args:
            index: the rows, in order.
            first: the row number at which `index` starts.
        """
        if self.timed and self._block:
            return self._blocks.number(self._clock(index))
        return np.arange(first, first + len(index)) // max(self._block, 1)

    def phase(self, index: pd.Index, first: int = 0) -> Floats | None:
        """How far each row lies into its block, from 0 up to 1, or None where a block is one row.

        Args:
            index, first: as for `block_number`.
        """
        if self.block == 1:
            return None
        if self.timed:
            clock, blocks = self._clock(index), self.block_number(index)
            start = self._blocks.time(blocks)
            return (clock - start) / (self._blocks.time(blocks + 1) - start)
        return np.arange(first, first + len(index)) % self._block / self._block

    def to_dict(self) -> dict[str, Any]:
        """The arguments that make this schedule, as plain values."""
        if self._issues is not None:
            return {**self._issues.arguments(), "horizon": self.horizon}
        return {"block": self.block, "delay": self.delay}

    @property
    def _blocks(self) -> Recurrence:
        return self._issues or Recurrence(Span(self._block))

    def _clock(self, index: pd.Index) -> Ints:
        index = times_of(index)
        if not isinstance(index, TIME_INDEXES):
            raise ValueError(
                f"The schedule ({self}) needs a time index, and the rows have none. Set one with "
                "pd.to_datetime, or give the schedule in rows, as in Schedule(block=24)."
            )
        return wall_clock(index)

    def __repr__(self) -> str:
        if self._issues is not None:
            period, at = self._issues.arguments().values()
            return f"Schedule.every({period!r}, at={at!r}, horizon={self.horizon!r})"
        return f"Schedule(block={self.block!r}, delay={self.delay!r})"

    def __str__(self) -> str:
        if self._issues is not None:
            return str(self._issues) if self._horizon is None else f"{self._issues}, for {self._horizon}"
        if self.timed and self._block == DAY and self._delay <= DAY:
            time = f"{clock_text(DAY - self._delay)} the day before" if self._delay else "midnight"
            return f"day ahead, issued at {time}"
        words = "one step ahead" if self.block == 1 else f"blocks of {self._words(self._block)}"
        return words + (f", with a delay of {self._words(self._delay)}" if self._delay else "")

    def _words(self, span: int) -> str:
        if not self.timed:
            return count(span, "row")
        return duration_words(span)


def _span(value: Length, name: str, least: int) -> int:
    problem = f"{name} must be a whole number of rows from {least}, or a duration such as '1D' or '12h'"
    if isinstance(value, bool) or not isinstance(value, Integral | str | datetime.timedelta | np.timedelta64):
        raise TypeError(f"{problem}, not {value!r}.")
    size = int(value) if isinstance(value, Integral) else microseconds(value)
    if size < least:
        raise ValueError(f"{problem}, not {value!r}.")
    return size


ONE_STEP = Schedule()
