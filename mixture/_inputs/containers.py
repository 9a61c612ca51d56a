"""What the user's rows come in. Frames of other libraries, such as polars and Arrow, become pandas here."""

from typing import Any

import numpy as np
import pandas as pd

from mixture._base.leads import ISSUED, TIME
from mixture._inputs.dates import column_mend
from mixture._inputs.leads import with_leads
from mixture._inputs.numeric import holds_dates

_PLAIN = (pd.DataFrame, pd.Series, np.ndarray, list, tuple, str, float, int, type(None))
_SIGNS_OF_LABELS = ("columns", "column_names", "coords", "npartitions", "time_index")


def to_pandas(value: Any, role: str) -> Any:
    """Another library's frame or series as pandas. Other labelled containers are refused; the rest passes."""
    if isinstance(value, _PLAIN):
        return value
    if isinstance(value, dict):
        for column in value.values():
            to_pandas(column, role)  # only to refuse labels that would be lost
        return value
    import narwhals

    if narwhals.dependencies.is_into_dataframe(value) or narwhals.dependencies.is_into_series(value):
        return narwhals.from_native(value, allow_series=True).to_pandas()
    kind = type(value)
    if any(hasattr(kind, sign) for sign in _SIGNS_OF_LABELS):
        methods = [name for name in ("collect", "to_pandas", "compute") if hasattr(kind, name)]
        mend = f"Pass {role}.{methods[0]}()." if methods else "Convert it to pandas."
        raise TypeError(
            f"{role} is a {kind.__name__} of {kind.__module__.partition('.')[0]}, whose labels cannot be "
            f"read. {mend}"
        )
    return value


def as_table(value: Any, role: str) -> Any:
    """An argument in a form that says what labels it has.

    Another library's frame becomes a pandas one on its time column. Without one it has names and no row
    labels, and becomes a dict of columns. Its series have no row labels either, and stay as they are.
    """
    table = to_pandas(value, role)
    if isinstance(table, np.ndarray) and table.dtype.names:
        table = pd.DataFrame(np.atleast_1d(table))
    if table is value or not isinstance(table.index, pd.RangeIndex):
        return with_leads(with_times(table), role) if isinstance(table, pd.Series | pd.DataFrame) else table
    if isinstance(table, pd.Series):
        return value
    times = [name for name, column in table.items() if _holds_times(column)]
    if set(times) == {ISSUED, TIME}:
        return with_leads(table.set_index([ISSUED, TIME]), role)
    if len(times) == 1:
        return table.set_index(pd.DatetimeIndex(table.pop(times[0])))
    dates = [name for name, column in table.items() if column.dtype.kind == "O" and holds_dates(column)]
    if dates and not times:
        mend = column_mend(table, dates)[0]
        raise TypeError(
            f"Column {dates[0]!r} of {role} holds dates as text. Parse them as the file is read, or let "
            f"pandas do it, after `frame = frame.to_pandas()`. {mend}"
        )
    return {name: column.to_numpy() for name, column in table.items()}


def with_times(table: Any) -> Any:
    """Times that pandas keeps in Arrow's types do not make a time index by themselves."""
    if isinstance(table, pd.Series | pd.DataFrame) and type(index := table.index) is pd.Index:
        return table.set_axis(pd.DatetimeIndex(index)) if index.dtype.kind == "M" else table
    return table


def _holds_times(column: pd.Series) -> bool:
    return column.dtype.kind == "M" or pd.api.types.infer_dtype(column) == "date"
