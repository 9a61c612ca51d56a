"""Checks on an index of times: its order, its duplicates, and whether it can be matched with another."""

import numpy as np
import pandas as pd

from mixture._base.clock import TIME_INDEXES, stamps_of
from mixture._base.leads import ISSUED, TIME, has_leads
from mixture._inputs.dates import (
    DROP_BLANKS,
    are_dates,
    index_mend,
    read_digits,
    read_text,
    repeat_mend,
    zone_mend,
)
from mixture._inputs.faults import Fault, refuse

_NOT_A_TIME = pd.NaT.value
# Numbers that count time: years, a spreadsheet's days, weeks such as 202453, and seconds since 1970.
_DATE_NUMBERS = ((1800, 2200), (25_000, 60_000), (190_001, 210_053), (1e8, np.inf))


def time_order(index: pd.Index, role: str) -> np.ndarray | None:
    """The order that sorts a time index, or None if there is nothing to sort."""
    if has_leads(index):
        order, faults = _lead_order(index, role)
        refuse(faults)
        return order
    if not isinstance(index, TIME_INDEXES):
        refuse(time_faults(index, role))
        return None
    stamps = stamps_of(index)
    if len(stamps) and stamps[0] != _NOT_A_TIME and not np.count_nonzero(stamps[1:] <= stamps[:-1]):
        return None
    refuse(time_faults(index, role))
    return np.argsort(stamps)


def time_faults(index: pd.Index, role: str) -> list[Fault]:
    """All that keeps the rows from being learned in time order."""
    if has_leads(index):
        return _lead_order(index, role)[1]
    if not isinstance(index, TIME_INDEXES):
        return _label_faults(index, role) if len(index) > 1 else []
    faults: list[Fault] = []
    if index.hasnans:
        row, index = index.isna().argmax(), index.dropna()
        faults.append(
            ValueError(f"{role} has no timestamp (NaT) on row {row}. Mend it, or run `{DROP_BLANKS}`.")
        )
    faults += swap_faults(index, role)
    if not index.is_unique:
        mend = "Keep one row for each time. For many series in one frame, use panel."
        faults.append(duplicate_time(index, role, mend))
    return faults


def as_times(index: pd.Index) -> pd.Index | None:
    """The times of rows that are in order, even if their dates were left as text. None if they have none."""
    if isinstance(index, TIME_INDEXES):
        return index
    if isinstance(index, pd.MultiIndex) or len(index) < 2 or not _spelt_as_dates(index):
        return None
    return read_text(index.astype(str)).times


def duplicate_time(times: pd.Index, role: str, mend: str) -> ValueError:
    """The refusal of times that repeat, with `mend` unless a clock change explains them."""
    first = times[times.duplicated()][0]
    return ValueError(f"{role} has the duplicate timestamp {first}. {repeat_mend(times) or mend}")


def swap_faults(times: pd.Index, role: str) -> list[Fault]:
    """Dates that are in order only with day and month swapped, wherever both are 12 or less."""
    if not isinstance(times, pd.DatetimeIndex) or times.is_monotonic_increasing:
        return []
    year, month, day = (np.asarray(part, np.int64) for part in (times.year, times.month, times.day))
    as_read = 10_000 * year + 100 * month + day
    swapped = np.where(day <= 12, 10_000 * year + 100 * day + month, as_read)
    if (day <= 12).all() or _one_way(as_read) or not _one_way(swapped):
        return []
    return [
        ValueError(
            f"The dates of {role} have day and month swapped on some rows, such as "
            f"{times[(swapped != as_read).argmax()]}. Parse the file's dates again with one format, such as "
            "format='%d/%m/%Y', and not format='mixed'."
        )
    ]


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
            f"Give {naive} a time zone: {zone_mend(first if first.tz is None else second)}"
        )


def _lead_order(index: pd.MultiIndex, role: str) -> tuple[np.ndarray | None, list[Fault]]:
    """The order that sorts the rows by issue and then by time, or None, and all that is wrong with them."""
    issued, times = (stamps_of(index.get_level_values(name)) for name in (ISSUED, TIME))
    faults: list[Fault] = []
    if (early := times < issued).any():
        at, time = index[early.argmax()]
        faults.append(
            ValueError(
                f"{role} has a forecast for {time}, which comes before its issue at {at}. Drop such rows: "
                "frame.query('time >= issued'). Or are the two levels swapped?"
            )
        )
    steps = np.diff(issued)
    if ((steps > 0) | ((steps == 0) & (np.diff(times) > 0))).all():
        return None, faults
    if (repeated := index.duplicated()).any():
        at, time = index[repeated.argmax()]
        faults.append(
            ValueError(
                f"{role} has the duplicate pair (issued {at}, time {time}). Keep one row for each: "
                "frame[~frame.index.duplicated(keep='last')]."
            )
        )
    return np.lexsort((times, issued)), faults


def _label_faults(index: pd.Index, role: str) -> list[Fault]:
    """Dates left as text or numbers are plain labels, which is safe only if they are all dates, in order."""
    if isinstance(index, pd.MultiIndex):
        levels = (index.get_level_values(number) for number in range(index.nlevels))
        leading = next((level for level in levels if level.nunique() > 1), index.levels[0])
        if _in_order(leading):
            return []
        return [
            ValueError(f"The dates of {role} are out of order. Sort the rows, or give them a time index.")
        ]
    if _spelt_as_dates(index):
        return _text_faults(index, role)
    if _in_order(index):
        return []
    return [
        ValueError(
            f"The labels of {role} look like dates, and are out of order. Sort the rows, as in "
            "`frame = frame.sort_index()`. If they are no dates, use reset_index(drop=True)."
        )
    ]


def _text_faults(index: pd.Index, role: str) -> list[Fault]:
    times = read_text(index.astype(str)).times
    if times.hasnans:
        label = index[times.isna().argmax()]
        cause = f"{role} has the row {label!r} among its dates, which pandas cannot read."
    elif not times.is_monotonic_increasing:
        cause = f"The dates of {role} are out of order, and are not a time index."
    else:
        return []
    return [ValueError(f"{cause} {index_mend(index)}")]


def _spelt_as_dates(labels: pd.Index) -> bool:
    return labels.dtype.kind in "OU" and are_dates(labels[:: len(labels) // 8 + 1]).mean() >= 0.5


def _in_order(labels: pd.Index) -> bool:
    """Whether labels run forward in time, as far as they tell the time at all."""
    if isinstance(labels, TIME_INDEXES) or labels.dtype.kind == "m":
        return labels.is_monotonic_increasing
    if _spelt_as_dates(labels):
        return read_text(labels.astype(str)).times.is_monotonic_increasing
    if labels.dtype.kind in "OU":
        if not str(labels[0]).isdigit():
            return True
        labels = pd.to_numeric(labels.astype(str), errors="coerce")
    if labels.dtype.kind not in "iuf" or labels.is_monotonic_increasing:
        return True
    lowest, highest = labels.min(), labels.max()
    reading = read_digits(labels.dropna().astype(np.int64)) if 10_000 < lowest <= highest < 1e8 else None
    if reading is not None:
        return reading.times.is_monotonic_increasing
    return not any(low <= lowest and highest <= high for low, high in _DATE_NUMBERS)


def _one_way(values: np.ndarray) -> bool:
    steps = np.diff(values)
    return bool((steps >= 0).all() or (steps <= 0).all())
