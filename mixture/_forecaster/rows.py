"""The raw rows that a forecaster keeps, and how new ones join them."""

from __future__ import annotations

from collections.abc import Hashable
from typing import Any

import numpy as np
import pandas as pd

from mixture._base.arguments import is_number
from mixture._base.leads import times_of
from mixture._inputs.containers import as_table
from mixture._inputs.frames import as_frame
from mixture._inputs.numeric import numbers
from mixture.experts._backtest.inputs import read_data
from mixture.experts._features.covariates import is_categorical


def first_rows(data: Any, target: Hashable) -> pd.DataFrame:
    """The user's frame, checked and in order. Each column holds floats or categories, and stays so."""
    y, others = read_data(data, target)
    if np.count_nonzero(~np.isnan(y)) < 2:
        raise ValueError(f"Column {target!r} of data has next to no values. Give a history to learn from.")
    rows = _typed(others, {name: [] for name, column in others.items() if is_categorical(column)})
    rows.insert(0, target, y)
    return rows


def later_rows(data: Any, held: pd.DataFrame, target: Hashable) -> pd.DataFrame:
    """As `rows_like`, for a forecaster that has fits."""
    rows = rows_like(data, held, target)
    if len(rows) and rows.index[0] < held.index[0]:
        raise ValueError(
            f"The row {rows.index[0]} comes before the first one, {held.index[0]}, from which the fits count "
            "time. Leave out the earlier rows, or make a new Forecaster on the longer history."
        )
    return rows


def rows_like(data: Any, held: pd.DataFrame, target: Hashable) -> pd.DataFrame:
    """Further rows, checked and made like those held. They may lack any column."""
    table = as_table(data, "data")
    if isinstance(table, pd.Series) and table.name is None:
        table = table.rename(target)
    frame = as_frame(table, "data")
    if not len(frame):
        return held.iloc[:0]
    if frame.index.has_duplicates:  # deliveries that overlap may repeat whole rows
        frame = frame[~frame.reset_index(allow_duplicates=True).duplicated().to_numpy()]
    columns = list(frame)
    if target not in frame:
        frame = frame.reindex(columns=[*frame.columns, target])
    y, others = read_data(frame, target)
    _require_known(others, held, "data")
    levels = {name: list(column.cat.categories) for name, column in held.select_dtypes("category").items()}
    rows = _typed(others, levels)
    rows.insert(0, target, y)
    rows.index = _times_as(rows.index, held.index)
    return rows[columns]


def with_rows(held: pd.DataFrame, new: pd.DataFrame, target: Hashable, revise: bool) -> pd.DataFrame:
    """The rows held and the new ones. A value is settled once the observations have reached its time."""
    last = held[target].last_valid_index()
    return _merged(held, new, last, revise)


def without_values(held: pd.DataFrame, blank: pd.DataFrame, forecast_until: Any) -> pd.DataFrame:
    """The rows held, with NaN on the rows and columns of `blank`. Later rows that are left empty go."""
    rows = held.copy()
    rows.loc[rows.index.isin(blank.index), blank.columns] = np.nan
    return rows[rows.notna().any(axis=1) | (rows.index <= forecast_until)]


def with_vintages(
    held: pd.DataFrame | None, new: pd.DataFrame, last_issue: Any, revise: bool
) -> pd.DataFrame:
    """The vintages held and the new ones. A value is settled once an issue may have read it."""
    if held is None:
        raise ValueError(
            "This forecaster was made without vintages, so its fits cannot read any. Pass the forecasts as "
            "rows of data, or make a new Forecaster with vintages=."
        )
    _require_known(new, held, "vintages")
    return _merged(held, new, last_issue, revise)


def _times_as(times: pd.Index, model: pd.Index) -> pd.Index:
    """Times in the zone and the unit of a model."""
    zones = [getattr(each, "tz", None) is not None for each in (times, model)]
    periods = isinstance(times, pd.PeriodIndex) or isinstance(model, pd.PeriodIndex)
    if zones[0] != zones[1] or (periods and times.dtype != model.dtype):
        raise ValueError(
            f"The times of data are {times.dtype}, and the forecaster's are {model.dtype}. Make them "
            "alike, as with tz_localize or to_period."
        )
    return times.astype(model.dtype).rename(model.name)


def _typed(frame: pd.DataFrame, levels: dict[Hashable, list[str]]) -> pd.DataFrame:
    """The columns as floats, or as categories if they are among those with known `levels`."""
    columns: dict[Hashable, Any] = {}
    for name, column in frame.items():
        if name in levels:
            columns[name] = _as_categories(column, levels[name])
        else:
            columns[name] = numbers(column, f"Column {name!r} of data")
    return pd.DataFrame(columns, frame.index)


def _as_categories(column: pd.Series, known: list[str]) -> pd.Categorical:
    """Levels as text. A number is spelled as it was before, since one hole turns a delivery's 1 into 1.0."""
    spellings = dict(zip(pd.to_numeric(known, errors="coerce"), known, strict=True))

    def text(value: Any) -> str:
        if is_number(value) and str(value) not in known:
            return spellings.get(value, str(value))
        return str(value)

    return pd.Categorical(column.astype(object).map(text, na_action="ignore").astype(object))


def _require_known(new: pd.DataFrame, held: pd.DataFrame, name: str) -> None:
    if unknown := [column for column in new if column not in held]:
        raise ValueError(
            f"{name} has the column {unknown[0]!r}, which the fits have never seen. They know {list(held)}. "
            "Rename it or leave it out, or make a new Forecaster with it."
        )


def _merged(held: pd.DataFrame, new: pd.DataFrame, settled_until: Any, revise: bool) -> pd.DataFrame:
    """Both frames by label. NaN says nothing, and a settled value changes only with `revise`."""
    merged = held.reindex(held.index.union(new.index))
    rows = merged.index.get_indexer(new.index)
    settled = False if revise else new.index.get_level_values(0) <= settled_until
    for name, column in new.items():
        values, given = merged[name].to_numpy(copy=True), column.to_numpy()
        old = values[rows]
        # Values that went through a text file may come back a last digit apart.
        same = np.isclose(old, given, rtol=1e-12, atol=0) if values.dtype == float else old == given
        changed = pd.notna(given) & ~same
        clashes = np.flatnonzero(changed & settled & pd.notna(old))
        if len(clashes):
            at = clashes[0]
            raise ValueError(
                f"{name!r} is already {old[at]} at {times_of(new.index)[at]}, and is now given as "
                f"{given[at]}. To replace it, pass revise=True. What was issued stays as it is."
            )
        values[rows[changed]] = given[changed]
        merged[name] = values if values.dtype == float else pd.Categorical(values)
    return merged
