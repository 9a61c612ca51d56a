"""Which days are holidays, and which lie around one. Days are counted from 1970, on the wall clock."""

from __future__ import annotations

import functools
import json
from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from mixture._base.arguments import as_moment
from mixture._base.arrays import Ints
from mixture._base.clock import DAY, wall_clock, weekday
from mixture._base.yearly import as_dates, recurring

ORDINARY, HOLIDAY, BRIDGE, YEAR_END, BEFORE, AFTER = range(6)  # a day is of the first kind that fits it
WEEKEND = (5, 6)
_BLOCK = 128  # days whose kinds are worked out and kept together, so that a daily update finds them
_FORMS = "holidays must be a country's code such as 'FR', a region's such as 'AU-VIC', or a list of dates"


class Flagged(NamedTuple):
    """The days that a covariate marks, among those from `first` to `last`.

    Its value for a day may arrive only with that day's rows. So the day before goes by the earlier years.
    """

    days: tuple[int, ...]
    first: int
    last: int

    def marked_and_expected(self, span: Ints, weekend: tuple[int, ...]) -> tuple[np.ndarray, np.ndarray]:
        """The flag on a run of days, and what earlier years suggest. Past its end, that is all there is."""
        days = np.arange(min(self.first, span[0]), span[-1] + 1)
        marked, covered = np.isin(days, self.days), (days >= self.first) & (days <= self.last)
        expected = recurring(days, np.where(covered, marked, np.nan), weekend)
        return np.where(days > self.last, expected, marked)[-len(span) :], expected[-len(span) :]


class Holidays(NamedTuple):
    """A calendar of holidays. The default has none."""

    region: str = ""  # a code of the `holidays` library
    dates: tuple[int, ...] = ()
    flagged: Flagged | None = None
    weekend: tuple[int, ...] = WEEKEND
    since: int | None = None  # earlier days count as ordinary

    @classmethod
    def read(cls, given: Any) -> Holidays:
        """The `holidays` argument."""
        if given is None:
            return NO_HOLIDAYS
        if isinstance(given, str):
            region = given.strip()
            return cls(region, weekend=tuple(sorted(_library_calendar(region, ()).weekend)))
        return cls(dates=_read_dates(given))

    @classmethod
    def from_text(cls, text: str) -> Holidays:
        if not text:
            return NO_HOLIDAYS
        region, dates, flagged, weekend, since = json.loads(text)
        marked = None if flagged is None else Flagged(tuple(flagged[0]), *flagged[1:])
        return cls(region, tuple(dates), marked, tuple(weekend), since)

    def as_text(self) -> str:
        """JSON for `from_text`, or nothing where there are no holidays."""
        return "" if self == NO_HOLIDAYS else json.dumps(self)

    def joined(self, later: Holidays, day: int) -> Holidays:
        """With what a later calendar says of the days after `day`. Those up to it keep their kinds."""
        if self == NO_HOLIDAYS:
            return later._replace(since=day + 1)
        dates = {*self.dates, *(each for each in later.dates if each > day + 1)}
        flagged = self.flagged
        if later.flagged is not None and later.flagged.last > day:
            flagged = flagged or Flagged((), day + 1, day)
            days = np.arange(min(flagged.first, day), day + 1)
            kept = days[flagged.marked_and_expected(days, self.weekend)[0]].tolist()
            added = [each for each in later.flagged.days if each > day]
            flagged = Flagged((*kept, *added), flagged.first, later.flagged.last)
        return self._replace(dates=tuple(sorted(dates)), flagged=flagged)

    def kinds(self, days: Ints) -> Ints:
        """The kind of each day. It depends on no flag of a later day."""
        first, last = int(days.min()) // _BLOCK * _BLOCK, (int(days.max()) // _BLOCK + 1) * _BLOCK
        kinds = _kinds_between(self, first, last)[days - first]
        return kinds if self.since is None else np.where(days < self.since, ORDINARY, kinds)

    def listed(self, days: Ints) -> np.ndarray:
        """Whether each day is a holiday of the region, or one of the dates."""
        public: list[int] = []
        if self.region:
            first, last = as_dates(np.array([days.min(), days.max()])).year
            public = [day for year in range(first, last + 1) for day in _public_days(self.region, year)]
        return np.isin(days, [*public, *self.dates])


NO_HOLIDAYS = Holidays()


def plain_holidays(given: Any) -> str | list[str] | None:
    """The `holidays` argument, checked, and as text that a file can hold."""
    holidays = Holidays.read(given)
    return (
        None if given is None else holidays.region or [str(np.datetime64(day, "D")) for day in holidays.dates]
    )


@functools.lru_cache(16)
def _kinds_between(holidays: Holidays, first: int, stop: int) -> Ints:
    span = np.arange(first - 1, stop + 1)
    holiday = foreseen = holidays.listed(span)
    if holidays.flagged is not None:
        marked, expected = holidays.flagged.marked_and_expected(span, holidays.weekend)
        holiday, foreseen = holiday | marked, foreseen | expected
    weekend, dates = np.isin(weekday(span * DAY), holidays.weekend), as_dates(span[1:-1])
    after, before, working = holiday[:-2], foreseen[2:], ~weekend[1:-1]
    hemmed_in = (after | weekend[:-2]) & (before | weekend[2:])
    month_and_day = 100 * dates.month + dates.day
    fits = {
        HOLIDAY: holiday[1:-1],
        BRIDGE: working & hemmed_in & (after | before),
        YEAR_END: working & ((month_and_day >= 1224) | (month_and_day <= 102)),
        BEFORE: before,
        AFTER: after,
    }
    return np.select(list(fits.values()), list(fits), ORDINARY)


def _read_dates(given: Any) -> tuple[int, ...]:
    if not isinstance(given, Iterable) or isinstance(given, pd.DataFrame):
        raise TypeError(f"{_FORMS}, not {type(given).__name__}.")
    if hasattr(given, "subdiv") and not list(given):  # the library's own object starts with no years
        raise ValueError(f"{_FORMS}, and this calendar is empty. Give its code, or make it with years=.")
    days = set()
    for each in given:
        if (moment := as_moment(each)) is None:
            raise ValueError(f"{_FORMS}, and {each!r} is no date. A flag belongs among the columns of data.")
        days.add(int(wall_clock(pd.Index([moment]))[0] // DAY))
    return tuple(sorted(days))


@functools.cache
def _public_days(region: str, year: int) -> list[int]:
    return np.array(list(_library_calendar(region, [year])), "datetime64[D]").view(np.int64).tolist()


def _library_calendar(region: str, years: Iterable[int]) -> Any:
    import holidays

    country, _, part = region.upper().partition("-")
    parts = holidays.list_supported_countries().get(country)
    if parts is None:
        raise ValueError(f"{_FORMS}, and {region!r} names no country. Use its ISO 3166 code.")
    spelt = {each.upper(): each for each in parts}
    if part and part not in spelt:
        raise ValueError(f"holidays={region!r} names no region of {country}. Its regions are {list(parts)}.")
    return holidays.country_holidays(country, spelt.get(part), years)
