"""Columns as floats, or an error that names the column and the cause."""

import re
from typing import Any

import numpy as np
import pandas as pd

from mixture._base.arrays import Floats

LARGEST = 1e60  # the rules add up fourth powers, which must stay finite
_NUMERIC = {"floating", "integer", "mixed-integer-float", "decimal", "boolean", "empty"}
_DECIMAL_COMMA = re.compile(r"[-+]?[\d., \u00a0\u202f]*\d,\d+(\.\d+)?")
DATE = re.compile(r"\d{1,4}[-/.]\d{1,2}[-/.]\d{2,4}(?!\d|,|\.\d)|\d{4}-\d{2}$|\d{1,2}:\d{2}")


def numbers(data: pd.Series | pd.DataFrame, role: str) -> Floats:
    """The values as floats, with NaN where they are missing. They may share memory with `data`."""
    values = data.to_numpy()
    if values.dtype.kind in "fiub":
        values = values.astype(np.float64, copy=False)
    elif isinstance(data, pd.Series):
        values = _convert(data, role)
    else:
        columns = [_convert(column, _title(role, name)) for name, column in data.items()]
        values = np.array(columns).reshape(data.shape[::-1]).T
    if _out_of_range(values):
        place = tuple(np.argwhere(np.abs(values) > LARGEST)[0])
        title = _title(role, data.columns[place[1]]) if values.ndim == 2 else role
        cause = "an infinite value" if np.isinf(values[place]) else f"a value beyond the limit of {LARGEST:g}"
        raise ValueError(f"{title} has {cause} at row {data.index[place[0]]}. Mend it, or replace it by NaN.")
    return values


def _out_of_range(values: Floats) -> bool:
    if not values.size:
        return False
    return np.fmax.reduce(values, None) > LARGEST or np.fmin.reduce(values, None) < -LARGEST


def _title(role: str, name: Any) -> str:
    return f"Column {name!r} of {role}"


def _convert(column: pd.Series, title: str) -> Floats:
    present = column.notna().to_numpy()
    given = column[present].astype(object)
    if pd.api.types.infer_dtype(given) not in _NUMERIC:
        raise TypeError(f"{title} {_diagnose(given)}")
    values = np.full(len(column), np.nan)
    values[present] = given.to_numpy(np.float64)
    return values


def _diagnose(given: pd.Series) -> str:
    text = given.astype(str).str.strip()
    odd = text[pd.to_numeric(text, errors="coerce").isna()]
    if odd.empty:
        return f"holds numbers as text, such as {text.iloc[0]!r}. Convert it with pd.to_numeric."
    example = f"{odd.iloc[0][:40]!r} at row {odd.index[0]}"
    if _DECIMAL_COMMA.fullmatch(odd.iloc[0]):
        return (
            f"is text that looks like numbers with decimal commas ({example}). Read the file with "
            "decimal=',', or with thousands=',' if the commas group digits."
        )
    if DATE.match(odd.iloc[0]):
        return f"holds dates ({example}), which belong in the index. Use pd.to_datetime and set_index."
    return (
        f"holds text, not numbers ({example}). Drop the column or, if that text marks a missing value, "
        "read the file with na_values."
    )
