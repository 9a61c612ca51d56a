"""What `period`, `by` and `experts` choose: rows, groups of rows, and columns."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from mixture._base.arrays import Ints
from mixture._base.clock import DAY, TIME_INDEXES, wall_clock
from mixture._base.leads import (
    ISSUED,
    TIME,
    distinct_times,
    has_leads,
    leads_of,
    time_numbers,
    times_of,
    wall_leads,
)
from mixture._base.recurrence import WEEKDAYS
from mixture._inputs.containers import to_pandas

CALENDAR = ("hour", "time of day", "weekday", "month", "year")
LEAD, DAY_OF_LEAD = "lead", "day of lead"
BY_LEAD = (LEAD, DAY_OF_LEAD, ISSUED)


class RowRange(NamedTuple):
    """A period given by row numbers, for indexes whose labels may repeat."""

    start: int
    stop: int


def rows_of(index: pd.Index, period: Any) -> slice:
    """The rows of a label such as "2014-03", or of a (first, last) pair or slice, both ends included.

    >>> rows_of(pd.date_range("2024-01-30", periods=9), ("2024-02", None))
    slice(2, 9, None)
    """
    if period is None:
        return slice(0, len(index))
    if isinstance(period, RowRange):
        return slice(*period)
    ends = period if isinstance(period, tuple | list) else (period, period)
    if isinstance(period, slice):
        ends = (period.start, period.stop)
    span = f"The rows run from {index[0]} to {index[-1]}."
    try:
        first, last = ends
        start, stop = _extent(index, first)[0], _extent(index, last)[1]
    except (KeyError, TypeError, ValueError):
        raise ValueError(
            f"period must be a label of the index, or a pair (first, last), not {period!r}. {span}"
        ) from None
    if start >= stop:
        raise ValueError(f"The period {period!r} has no rows. {span}")
    return slice(int(start), int(stop))


def rows_in(index: pd.Index, period: Any) -> slice | Ints:
    """`rows_of` for any index. With leads, they are the rows that forecast a time in the period."""
    if period is None or not has_leads(index):
        return rows_of(index, period)
    times, numbers = rows_of(distinct_times(index), period), time_numbers(index)
    return np.flatnonzero((numbers >= times.start) & (numbers < times.stop))


def _extent(index: pd.Index, label: Any) -> tuple[int, int]:
    """The rows that a label spans. A year or a date means all of it."""
    if label is not None and isinstance(index, TIME_INDEXES) and not getattr(label, "tzinfo", None):
        label = str(label)
        if getattr(index, "tz", None) and not pd.Timestamp(label).tzinfo:
            # On the wall clock, a day begins even where its midnight does not exist.
            index = pd.DatetimeIndex(np.maximum.accumulate(wall_clock(index)).view("datetime64[us]"))
    return index.slice_locs(label, label)


def groups(index: pd.Index, by: Any) -> Any:
    """What to pass to `groupby(..., observed=True)` on a table with this index.

    `by` is "hour", "time of day", "weekday", "month" (1 to 12) or "year", all on the index's own wall clock;
    a pandas frequency such as "W" or "MS"; or anything else that `groupby` takes, such as a Series.
    With leads, those go by the time that is forecast, and `by` may also be "lead", "day of lead" or "issued".

    >>> days = pd.Series([1, 2, 3], pd.date_range("2024-01-06", periods=3))
    >>> days.groupby(groups(days.index, "weekday"), observed=True).sum().to_dict()
    {'Monday': 3, 'Saturday': 1, 'Sunday': 2}
    """
    if (labels := to_pandas(by, "by")) is not by:  # another library's series, which goes by position
        by = pd.Index(labels)
    if isinstance(by, list | np.ndarray | pd.Index) and len(by) != len(index):
        if not isinstance(by, list) or any(pd.api.types.is_number(part) for part in by):
            raise ValueError(f"by has {len(by)} labels for {len(index)} rows. Give one for each row.")
        return [groups(index, part) for part in by]  # several groupings
    if isinstance(by, str) and by.lower() in BY_LEAD:
        return _lead_groups(index, by.lower())
    if has_leads(index) and isinstance(by, pd.Series) and not has_leads(by.index):
        return pd.Index(groups(times_of(index), by).reindex(times_of(index)))
    if has_leads(index) and isinstance(by, str):
        keys = groups(times_of(index), by)
        return pd.Grouper(level=TIME, freq=by) if isinstance(keys, pd.Grouper) else keys
    if isinstance(by, pd.Series) and not index.isin(by.index).any():
        raise ValueError(
            "by has no row in common with the results. Give it their index, or pass by.to_numpy()."
        )
    if not isinstance(by, str):
        return by
    if not isinstance(index, TIME_INDEXES):
        raise ValueError(
            f"by={by!r} needs a time index, and the rows have none. Pass a label for each row instead."
        )
    name = by.lower()
    if name not in CALENDAR:
        return _periods(index, by)
    times = index.to_timestamp() if isinstance(index, pd.PeriodIndex) else index
    if name == "weekday":
        return pd.CategoricalIndex(pd.Categorical.from_codes(times.day_of_week, WEEKDAYS, True), name=name)
    if name == "time of day":
        codes, minutes = pd.factorize(times.hour * 60 + times.minute, sort=True)
        return pd.Index([f"{minute // 60:02}:{minute % 60:02}" for minute in minutes], name=name)[codes]
    return getattr(times, name).rename(name)


def _lead_groups(index: pd.Index, name: str) -> pd.Index:
    if not has_leads(index):
        raise ValueError(
            f"by={name!r} needs forecasts on an index named (issued, time), and these rows have one forecast "
            "for each time. Group by 'time of day' instead, or build the experts with a horizon."
        )
    issued, times = index.get_level_values(ISSUED), times_of(index)
    if name != DAY_OF_LEAD:
        return leads_of(index) if name == LEAD else issued
    if not isinstance(times, pd.DatetimeIndex):
        raise ValueError(f"by={name!r} needs times, and the rows are numbered. Use by={LEAD!r}.")
    return pd.Index(wall_leads(issued, times) // DAY, name=name)


def _periods(index: pd.Index, frequency: str) -> Any:
    try:
        return index.asfreq(frequency) if isinstance(index, pd.PeriodIndex) else pd.Grouper(freq=frequency)
    except ValueError:
        raise ValueError(
            f"by must be one of {', '.join(map(repr, CALENDAR))}, a pandas frequency such as 'W' or 'MS', "
            f"or a label for each row, not {frequency!r}."
        ) from None


def expert_columns(names: pd.Index, chosen: Any) -> Ints:
    """The column numbers of one expert or several, by name. None chooses all."""
    if chosen is None:
        return np.arange(len(names))
    is_one = not pd.api.types.is_list_like(chosen) or (isinstance(chosen, tuple) and chosen in list(names))
    chosen = [chosen] if is_one else list(chosen)
    columns = names.get_indexer(chosen)
    if (columns < 0).any():
        raise ValueError(f"No expert is named {chosen[columns.argmin()]!r}. They are {list(names)}.")
    return columns
