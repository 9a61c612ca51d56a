"""Which days are to be expected as holidays, from those of earlier years alone."""

import numpy as np
import pandas as pd

from mixture._base.arrays import Floats, Ints

_FEASTS = (-3, -2, -1, 0, 1, 39, 49, 50, 60)  # days from Easter: from Maundy Thursday to Corpus Christi


def as_dates(days: Ints) -> pd.DatetimeIndex:
    """Days since 1970 as dates."""
    return pd.DatetimeIndex(days.astype("datetime64[D]"))


def recurring(days: Ints, marked: Floats, weekend: tuple[int, ...]) -> np.ndarray:
    """Whether each of a run of days follows a yearly rule that held the last two times.

    A rule is a date, a distance from Easter, or such as "the first Tuesday in November". The first two count
    after one time already. `marked` is 1 on a holiday, 0 on another day, and NaN where it is not known.
    """
    dates, marks = as_dates(days), pd.Series(marked)
    easters = {year: (pd.Timestamp(year, 1, 1) + pd.offsets.Easter()).day_of_year for year in set(dates.year)}
    from_easter = dates.day_of_year - dates.year.map(easters)
    feast = from_easter.isin(_FEASTS)
    moved = dates.day_of_week.isin(weekend) & (marked == 0)  # many calendars move a holiday off a weekend
    by_date, by_easter = marks.mask(feast | moved), marks.where(feast)
    expected = np.zeros(len(days), bool)
    for rule, told in ((100 * dates.month + dates.day, by_date), (from_easter, by_easter)):
        last, before = _last_two(told, rule)
        expected |= (last == 1) & (before != 0)
    by_weekday = marks.mask(expected & (marked == 1), 0)  # a holiday has one rule
    for week in ((dates.day - 1) // 7, (dates.days_in_month - dates.day) // 7):
        last, before = _last_two(by_weekday, 100 * dates.month + 10 * week + dates.day_of_week)
        expected |= (last == 1) & (before == 1)
    return expected


def _last_two(marks: pd.Series, rule: pd.Index) -> tuple[Floats, Floats]:
    """The latest two earlier marks on the days that share each day's value of a rule."""
    last = marks.groupby(rule).ffill().groupby(rule).shift()
    before = last.where(marks.notna()).groupby(rule).ffill().groupby(rule).shift()
    return last.to_numpy(), before.to_numpy()
