"""What is known when each forecast is issued."""

from __future__ import annotations

import datetime
from dataclasses import dataclass
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd

from mixture._base.arrays import Floats, Ints
from mixture._base.clock import DAY, MONDAY, TIME_INDEXES, has_ended, wall_clock
from mixture._base.words import count

Span = int | str | datetime.timedelta
_UNITS = {"D": DAY, "h": DAY // 24, "min": 60_000_000, "s": 1_000_000, "us": 1}
_WORDS = {"D": "day", "h": "hour", "min": "minute", "s": "second", "us": "microsecond"}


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

    def __init__(self, block: Span = 1, delay: Span = 0) -> None:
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
        try:
            hour, minute, *_ = map(int, str(issued_at).split(":"))
            datetime.time(hour, minute)
        except ValueError:
            raise ValueError(f"issued_at must be a time of day such as '12:00', not {issued_at!r}.") from None
        return cls("1D", datetime.timedelta(hours=24 - hour, minutes=-minute))

    @property
    def timed(self) -> bool:
        """Whether the schedule counts in time, and not in rows."""
        return self._timed

    @property
    def block(self) -> int | str:
        """A number of rows, or a duration such as '1D'."""
        if not self.timed:
            return self._block
        return _duration(self._block) if self._block else 1

    @property
    def delay(self) -> int | str:
        """A number of rows, or a duration such as '12h'."""
        return _duration(self._delay) if self.timed else self._delay

    def known(self, index: pd.Index | range, first: int = 0) -> Ints:
        """How many leading rows each row may use: those whose periods have ended when it is issued.

        Args:
            index: the rows, in order.
            first: the row number at which `index` starts.
        """
        if not self.timed or not len(index):
            return np.maximum(self.known_at(np.arange(first, first + len(index))), 0)
        clock = np.maximum.accumulate(self._clock(index))  # held still through a repeated hour
        if not self._block:
            return first + _ended_by(clock - self._delay, index, clock)
        blocks = (clock - MONDAY) // self._block
        edges = np.flatnonzero(np.concatenate([[True], blocks[1:] != blocks[:-1], [True]]))
        known = _ended_by(blocks[edges[:-1]] * self._block + (MONDAY - self._delay), index, clock)
        return (first + known).repeat(edges[1:] - edges[:-1])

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
            return (self._clock(index) - MONDAY) // self._block
        return np.arange(first, first + len(index)) // max(self._block, 1)

    def phase(self, index: pd.Index, first: int = 0) -> Floats | None:
        """How far each row lies into its block, from 0 up to 1, or None where a block is one row.

        Args:
            index, first: as for `block_number`.
        """
        if self.block == 1:
            return None
        if self.timed:
            return (self._clock(index) - MONDAY) % self._block / self._block
        return np.arange(first, first + len(index)) % self._block / self._block

    def to_dict(self) -> dict[str, int | str]:
        """The arguments that make this schedule, as plain values."""
        return {"block": self.block, "delay": self.delay}

    def _clock(self, index: pd.Index) -> Ints:
        if not isinstance(index, TIME_INDEXES):
            raise ValueError(
                f"The schedule ({self}) needs a time index, and the rows have none. Set one with "
                "pd.to_datetime, or give the schedule in rows, as in Schedule(block=24)."
            )
        return wall_clock(index)

    def __repr__(self) -> str:
        return f"Schedule(block={self.block!r}, delay={self.delay!r})"

    def __str__(self) -> str:
        if self.timed and self._block == DAY and self._delay <= DAY:
            time = (datetime.datetime.min + datetime.timedelta(microseconds=DAY - self._delay)).time()
            return "day ahead, issued at " + (f"{time:%H:%M} the day before" if self._delay else "midnight")
        words = "one step ahead" if self.block == 1 else f"blocks of {self._words(self._block)}"
        return words + (f", with a delay of {self._words(self._delay)}" if self._delay else "")

    def _words(self, span: int) -> str:
        if not self.timed:
            return count(span, "row")
        return count(span // _UNITS[_unit(span)], _WORDS[_unit(span)])


def _ended_by(issues: Ints, index: pd.Index, clock: Ints) -> Ints:
    """How many rows have ended by each time of issue. None of those may come after the last row's start."""
    begun = clock.searchsorted(issues)
    # A row ends by the time the next begins, so only the last one begun can still be running.
    doubtful = np.flatnonzero((begun > 0) & (clock[begun] > issues))
    if len(doubtful):
        begun[doubtful] -= ~has_ended(index, clock, begun[doubtful] - 1, issues[doubtful])
    return begun


def _span(value: Span, name: str, least: int) -> int:
    problem = f"{name} must be a whole number of rows from {least}, or a duration such as '1D' or '12h'"
    if isinstance(value, bool) or not isinstance(value, Integral | str | datetime.timedelta | np.timedelta64):
        raise TypeError(f"{problem}, not {value!r}.")
    size = int(value) if isinstance(value, Integral) else _microseconds(value)
    if size < least:
        raise ValueError(f"{problem}, not {value!r}.")
    return size


def _microseconds(duration: Any) -> int:
    """Negative for what is no duration."""
    if isinstance(duration, str):
        if duration.isdigit() or duration.endswith("MS"):  # pandas would read nanoseconds, and milliseconds
            return -1
        duration = duration if duration[:1].isdigit() else f"1{duration}"
    try:
        return pd.Timedelta(duration) // pd.Timedelta(1, "us")
    except ValueError:
        return -1


def _unit(span: int) -> str:
    return next(unit for unit, length in _UNITS.items() if span % length == 0)


def _duration(span: int) -> str:
    return f"{span // _UNITS[_unit(span)]}{_unit(span)}"


ONE_STEP = Schedule()
