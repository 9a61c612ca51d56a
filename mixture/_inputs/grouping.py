"""What `by` means, wherever results are split into groups of rows."""

from typing import Any

import numpy as np
import pandas as pd

from mixture._base.clock import TIME_INDEXES

WEEKDAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")
CALENDAR = ("hour", "time of day", "weekday", "month", "year")


def groups(index: pd.Index, by: Any) -> Any:
    """What to pass to `groupby(..., observed=True)` on a table with this index.

    `by` is "hour", "time of day", "weekday", "month" (1 to 12) or "year", all on the index's own wall clock;
    a pandas frequency such as "W" or "MS"; or anything else that `groupby` takes, such as a Series.

    >>> days = pd.Series([1, 2, 3], pd.date_range("2024-01-06", periods=3))
    >>> days.groupby(groups(days.index, "weekday"), observed=True).sum().to_dict()
    {'Monday': 3, 'Saturday': 1, 'Sunday': 2}
    """
    if isinstance(by, list | np.ndarray | pd.Index) and len(by) != len(index):
        if not isinstance(by, list) or any(pd.api.types.is_number(part) for part in by):
            raise ValueError(f"by has {len(by)} labels for {len(index)} rows. Give one for each row.")
        return [groups(index, part) for part in by]  # several groupings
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


def _periods(index: pd.Index, frequency: str) -> Any:
    try:
        return index.asfreq(frequency) if isinstance(index, pd.PeriodIndex) else pd.Grouper(freq=frequency)
    except ValueError:
        raise ValueError(
            f"by must be one of {', '.join(map(repr, CALENDAR))}, a pandas frequency such as 'W' or 'MS', "
            f"or a label for each row, not {frequency!r}."
        ) from None
