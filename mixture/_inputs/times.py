"""Checks on an index of times: its order, its duplicates, and whether it can be matched with another."""

import warnings
from typing import Any

import numpy as np
import pandas as pd
from pandas.tseries.api import guess_datetime_format

from mixture._base.clock import TIME_INDEXES, stamps_of
from mixture._inputs.numeric import DATE

_NOT_A_TIME = pd.NaT.value


def with_times(table: Any) -> Any:
    """Times that pandas keeps in Arrow's types do not make a time index by themselves."""
    if isinstance(table, pd.Series | pd.DataFrame) and type(index := table.index) is pd.Index:
        return table.set_axis(pd.DatetimeIndex(index)) if index.dtype.kind == "M" else table
    return table


def time_order(index: pd.Index, role: str) -> np.ndarray | None:
    """The order that sorts a time index, or None if there is nothing to sort."""
    if not isinstance(index, TIME_INDEXES):
        if index.dtype.kind in "OUm" and len(index) > 1:
            _check_unparsed_dates(index, role)
        return None
    stamps = stamps_of(index)
    if len(stamps) and stamps[0] != _NOT_A_TIME and not np.count_nonzero(stamps[1:] <= stamps[:-1]):
        return None
    if index.hasnans:
        raise ValueError(
            f"{role} has no timestamp (NaT) on row {index.isna().argmax()}. Drop or mend that row."
        )
    if not index.is_unique:
        mend = "Keep one row for each time. For many series in one frame, use panel."
        raise duplicate_time(index[index.duplicated()], role, mend)
    return np.argsort(stamps)


def duplicate_time(repeated: pd.Index, role: str, mend: str) -> ValueError:
    if _looks_like_clock_change(repeated):
        mend = (
            "That looks like a clock change: give the times their zone, as in "
            "tz_localize('Europe/Paris', ambiguous='infer')."
        )
    return ValueError(f"{role} has the duplicate timestamp {repeated[0]}. {mend}")


def require_comparable(first: pd.Index, second: pd.Index, roles: tuple[str, str]) -> None:
    """Refuse two time indexes whose labels cannot be matched."""
    if isinstance(first, pd.PeriodIndex) or isinstance(second, pd.PeriodIndex):
        if first.dtype != second.dtype:
            raise ValueError(
                f"The index of {roles[0]} is {first.dtype}, and that of {roles[1]} is {second.dtype}. "
                "Convert one with to_timestamp or to_period."
            )
    elif (first.tz is None) != (second.tz is None):
        naive, aware = roles if first.tz is None else roles[::-1]
        raise ValueError(
            f"The times of {naive} are naive, and those of {aware} are zone-aware. "
            f"Give {naive} a time zone with tz_localize."
        )


def _check_unparsed_dates(index: pd.Index, role: str) -> None:
    """Dates left as text or objects are plain labels, which is safe only if they are all dates, in order."""
    if index.dtype.kind == "m":
        readings = [index]
    elif DATE.match(str(index[0])):
        text = index.astype(str)
        dates = np.asarray(text.str.match(DATE.pattern), bool)
        if not dates.all():
            raise ValueError(f"{role} has the row {index[dates.argmin()]!r} among its dates. Drop that row.")
        with warnings.catch_warnings(
            action="ignore"
        ):  # pandas warns where only one order of day and month fits
            forms = {"ISO8601", *(guess_datetime_format(text[0], dayfirst) for dayfirst in (True, False))}
        readings = [pd.to_datetime(text, format=form, utc=True, errors="coerce") for form in forms if form]
    else:
        return
    in_order = [times.is_monotonic_increasing for times in readings if not times.hasnans]
    if in_order and not any(in_order):
        raise ValueError(
            f"The dates of {role} are out of order, and are not a time index. Sort the rows, "
            "or use pd.to_datetime."
        )


def _looks_like_clock_change(repeated: pd.Index) -> bool:
    if not isinstance(repeated, pd.DatetimeIndex) or repeated.tz is not None:
        return False
    at_night = (repeated.hour <= 3) | (repeated.hour == 23)
    return bool(at_night.all() and repeated.normalize().nunique() == repeated.year.nunique() < 200)
