"""Holidays as a flag, the user's own flags that mark holidays, and features for the days around both."""

from collections.abc import Hashable

import numpy as np
import pandas as pd

from mixture._base.arrays import Floats, Ints
from mixture._base.clock import DAY, weekday
from mixture._base.holidays import AFTER, BEFORE, BRIDGE, NO_HOLIDAYS, YEAR_END, Flagged, Holidays
from mixture.experts._features.covariates import Column, Covariates, is_flag
from mixture.experts._features.dates import calendar
from mixture.experts._features.grid import TimeGrid

PUBLIC, BRIDGE_DAY = "public holiday", "bridge day"
_AROUND = {BRIDGE_DAY: BRIDGE, "before holiday": BEFORE, "after holiday": AFTER, "between years": YEAR_END}
_MOST_SHARE = 0.2  # of all days. A short history may hold both Christmas and the New Year.
_USUAL_RUN, _LONGEST_RUN = 4, 10  # in days: Easter, and the lunar New Year
_MOST_STRAY = 0.2  # of the marked rows. It lets European days pass on an index in UTC.


def with_public_flag(frame: pd.DataFrame, holidays: Holidays, grid: TimeGrid) -> pd.DataFrame:
    """The covariates and one more, which marks the holidays. A longer row must hold one on a working day."""
    if holidays == NO_HOLIDAYS:
        return frame
    if PUBLIC in frame:
        raise ValueError(f"holidays= adds the column {PUBLIC!r}, which data has already. Rename or drop it.")
    days = (grid.clock // DAY)[:, None] + np.arange(max(round(grid.days), 1))
    marked = holidays.listed(days)
    if grid.days > 1:
        marked &= ~np.isin(weekday(days * DAY), holidays.weekend)
    return frame.assign(**{PUBLIC: marked.any(axis=1).astype(float)})


def with_holidays(covariates: Covariates, given: Holidays, grid: TimeGrid, past: Floats) -> Covariates:
    """The covariates with their calendar: the given one, and the days of each flag that marks holidays.

    Only the rows of `past`, the target as known at the first issue time, decide which flags do.
    """
    names: list[Hashable] = [] if given == NO_HOLIDAYS else [PUBLIC]
    if not grid.has_week:
        return covariates._replace(holiday_flags=tuple(names))
    days, history = grid.clock // DAY, len(past)
    dates, first_rows = np.unique(days, return_index=True)
    marked = np.zeros(len(dates), bool)
    for name, values in covariates.known_ahead.items():
        if name not in names and is_flag(values[:history]):
            marks = _marks(values, history)
            if _marks_holidays(marks[:history], days[:history]):
                names.append(name)
                marked |= marks[first_rows]  # a day's later rows may not have come yet
    if marked.any():
        given = given._replace(flagged=Flagged(tuple(dates[marked].tolist()), int(dates[0]), int(dates[-1])))
    if names and not given.region:
        given = given._replace(weekend=_weekend(grid, past) or given.weekend)
    return covariates._replace(holidays=given, holiday_flags=tuple(names))


def around_holidays(covariates: Covariates, grid: TimeGrid) -> dict[str, Floats]:
    """The features of the days around a holiday, each 0 or 1. No day has two of them."""
    if covariates.holidays == NO_HOLIDAYS:
        return {}
    kinds = covariates.holidays.kinds(grid.clock // DAY)
    return {name: (kinds == kind).astype(float) for name, kind in _AROUND.items()}


def _marks(values: Column, history: int) -> np.ndarray:
    """The rows on which a flag has a value other than its usual one, which may be to have none."""
    codes = pd.factorize(values)[0]
    usual = np.bincount(codes[:history] + 1, minlength=1).argmax() - 1
    return (codes != usual) & (codes >= 0)


def _marks_holidays(marks: np.ndarray, days: Ints) -> bool:
    """Whether whole days are marked, rarely, in short runs, and not week after week."""
    dates, first_rows, places = np.unique(days, return_index=True, return_inverse=True)
    marked = marks[first_rows]
    if not marked.any() or np.count_nonzero(marks != marked[places]) > _MOST_STRAY * marks.sum():
        return False
    starts, stops = np.flatnonzero(np.diff(marked, prepend=False, append=False)).reshape(-1, 2).T
    runs = stops - starts
    short = stops[0] < len(dates) and np.median(runs) <= _USUAL_RUN and runs.max() <= _LONGEST_RUN
    weekly = pd.Series(marked).groupby(weekday(dates * DAY)).mean().max() > 0.75
    return bool(short and marked.mean() <= _MOST_SHARE and not weekly)


def _weekend(grid: TimeGrid, past: Floats) -> tuple[int, ...]:
    """The days of the week on which the target stands apart, if they are two in a row."""
    days = np.unique(weekday(grid.clock)[calendar(grid, past)["weekend"] > 0]).tolist()
    return tuple(days) if len(days) == 2 and days[1] - days[0] == 1 else ()
