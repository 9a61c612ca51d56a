"""The rows that a table or a figure is asked to show."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from mixture._base.clock import TIME_INDEXES, wall_clock
from mixture._inputs.frames import Data


class Rows(NamedTuple):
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
    if isinstance(period, Rows):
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


def part_of(data: Data, rows: slice | np.ndarray) -> Data:
    """The same data on some of its rows."""
    fields = ("index", "y", "experts", "awake", "context")
    return data._replace(**{key: part[rows] for key in fields if (part := getattr(data, key)) is not None})


def _extent(index: pd.Index, label: Any) -> tuple[int, int]:
    """The rows that a label spans. A year or a date means all of it."""
    if label is not None and isinstance(index, TIME_INDEXES) and not getattr(label, "tzinfo", None):
        label = str(label)
        if getattr(index, "tz", None) and not pd.Timestamp(label).tzinfo:
            # On the wall clock, a day begins even where its midnight does not exist.
            index = pd.DatetimeIndex(np.maximum.accumulate(wall_clock(index)).view("datetime64[us]"))
    return index.slice_locs(label, label)
