"""Times of issue that recur on the wall clock."""

from __future__ import annotations

import datetime
import math
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from pandas.tseries.frequencies import to_offset

from mixture._base.arrays import Ints
from mixture._base.clock import DAY, MONDAY
from mixture._base.words import count

WEEK = 7 * DAY
WEEKDAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")
_UNITS = {"D": DAY, "h": DAY // 24, "min": 60_000_000, "s": 1_000_000, "us": 1}
_WORDS = {"D": "day", "h": "hour", "min": "minute", "s": "second", "us": "microsecond"}


class Span(NamedTuple):
    """A length of time on the wall clock: microseconds, or else months."""

    microseconds: int = 0
    months: int = 0

    @classmethod
    def read(cls, value: Any, name: str) -> Span:
        """From a duration such as '7D', or a number of months such as '3MS'."""
        if (size := microseconds(value)) > 0:
            return cls(size)
        offset = _offset(value)
        if isinstance(offset, pd.offsets.MonthBegin) and offset.n > 0:
            return cls(months=offset.n)
        if isinstance(offset, pd.offsets.QuarterBegin) and offset.n > 0 and offset.startingMonth % 3 == 1:
            return cls(months=3 * offset.n)
        raise ValueError(
            f"{name} must be a duration such as '6h' or '7D', or months such as 'MS', not {value!r}."
        )

    def after(self, clock: Ints) -> Ints:
        """Each wall-clock time, moved on by this span."""
        if not self.months:
            return clock + self.microseconds
        moved = pd.DatetimeIndex(clock.view("datetime64[us]")) + pd.DateOffset(months=self.months)
        return moved.as_unit("us").view(np.int64)

    def periods(self, period: Span) -> int:
        """How many periods always suffice to cover this span."""
        if self.months and period.months:
            return math.ceil(self.months / period.months)
        longest = self.microseconds or 31 * DAY * self.months
        return math.ceil(longest / (period.microseconds or 28 * DAY * period.months))

    def text(self) -> str:
        """As `read` takes it."""
        return f"{self.months}MS" if self.months else duration_text(self.microseconds)

    def __str__(self) -> str:
        return count(self.months, "month") if self.months else duration_words(self.microseconds)


class Recurrence(NamedTuple):
    """An issue each `period`, `shift` microseconds after a Monday's midnight or after a month's start."""

    period: Span
    shift: int = 0

    @classmethod
    def read(cls, period: Any, at: Any) -> Recurrence:
        """From the arguments of `Schedule.every`."""
        shift = 0 if at is None else time_of_day(at, "at")
        offset = _offset(period)
        if isinstance(offset, pd.offsets.Week) and offset.n > 0 and "-" in str(period):
            return cls(Span(offset.n * WEEK), offset.weekday * DAY + shift)
        span = Span.read(period, "period")
        if span.months or span.microseconds % DAY == 0:
            return cls(span, shift)
        if DAY % span.microseconds:
            raise ValueError(f"period must divide a day, or be whole days, weeks or months, not {period!r}.")
        return cls(span, shift % span.microseconds)

    def number(self, clock: Ints) -> Ints:
        """The number of the latest issue at or before each wall-clock time."""
        if not self.period.months:
            return (clock - MONDAY - self.shift) // self.period.microseconds
        months = (clock - self.shift).view("datetime64[us]").astype("datetime64[M]").view(np.int64)
        return months // self.period.months

    def time(self, numbers: Ints) -> Ints:
        """The wall-clock time of each numbered issue."""
        if not self.period.months:
            return numbers * self.period.microseconds + (MONDAY + self.shift)
        months = (numbers * self.period.months).view("datetime64[M]")
        return months.astype("datetime64[us]").view(np.int64) + self.shift

    def arguments(self) -> dict[str, str]:
        """What `read` takes."""
        period = self.period.text()
        if self.shift >= DAY:
            period = f"{self.period.microseconds // WEEK}W-{WEEKDAYS[self.shift // DAY][:3].upper()}"
        return {"period": period, "at": clock_text(self.shift % DAY)}

    def __str__(self) -> str:
        words = f"every {str(self.period).removeprefix('1 ')}"
        if self.period.microseconds == WEEK:
            words = f"every {WEEKDAYS[self.shift // DAY]}"
        elif self.period.microseconds and self.period.microseconds % WEEK == 0:
            words += f", on a {WEEKDAYS[self.shift // DAY]}"
        if 0 < self.period.microseconds < DAY:
            return f"{words}, from {clock_text(self.shift)}" if self.shift else words
        return f"{words} at {clock_text(self.shift % DAY)}"


def time_of_day(value: Any, name: str) -> int:
    """Microseconds after midnight, from a time such as '12:00'."""
    try:
        hour, minute, *_ = map(int, str(value).split(":"))
        datetime.time(hour, minute)
    except ValueError:
        raise ValueError(f"{name} must be a time of day such as '12:00', not {value!r}.") from None
    return (60 * hour + minute) * _UNITS["min"]


def clock_text(since_midnight: int) -> str:
    hour, minute = divmod(since_midnight // _UNITS["min"], 60)
    return f"{hour:02}:{minute:02}"


def microseconds(duration: Any) -> int:
    """The length of a duration. It is negative for what is none."""
    if isinstance(duration, str):
        if duration.isdigit() or duration.endswith("MS"):  # pandas would read nanoseconds, and milliseconds
            return -1
        duration = duration if duration[:1].isdigit() else f"1{duration}"
    elif not isinstance(duration, datetime.timedelta | np.timedelta64):
        return -1
    try:
        return pd.Timedelta(duration) // pd.Timedelta(1, "us")
    except ValueError:
        return -1


def duration_text(span: int) -> str:
    """Microseconds as pandas writes them, such as '12h'."""
    return f"{span // _UNITS[_unit(span)]}{_unit(span)}"


def duration_words(span: int) -> str:
    return count(span // _UNITS[_unit(span)], _WORDS[_unit(span)])


def _unit(span: int) -> str:
    return next(unit for unit, length in _UNITS.items() if span % length == 0)


def _offset(value: Any) -> Any:
    try:
        return to_offset(value)
    except (TypeError, ValueError):
        return None
