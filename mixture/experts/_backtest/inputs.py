"""The user's frame, checked and split into the target and its covariates."""

from collections.abc import Hashable
from typing import Any

import pandas as pd

from mixture._base.arrays import Floats
from mixture._base.clock import TIME_INDEXES
from mixture._base.leads import ISSUED, TIME, has_leads, lead_index, times_of
from mixture._inputs.containers import as_table
from mixture._inputs.dates import index_mend
from mixture._inputs.faults import Fault, layout_faults, refuse
from mixture._inputs.frames import as_frame
from mixture._inputs.leads import in_zone_of
from mixture._inputs.numeric import are_numbers, holds_dates, numbers, survey
from mixture._inputs.times import require_comparable, time_faults, time_order
from mixture.experts._features.covariates import is_categorical


def read_data(data: Any, target: Hashable) -> tuple[Floats, pd.DataFrame]:
    """The target and the other columns, in time order."""
    frame = _as_data(data, target)
    if faults := _all_faults(frame, target):
        refuse(layout_faults(frame, "data") or faults)
    if (order := time_order(frame.index, "data")) is not None:
        frame = frame.iloc[order]
    others = frame.copy(deep=False)
    return numbers(others.pop(target), f"Column {target!r} of data"), others


def read_vintages(vintages: Any, times: pd.Index, target: Hashable) -> pd.DataFrame:
    """Forecasts of covariates as floats, in order, in the zone of the data, and of later times only."""
    if vintages is None:
        return pd.DataFrame()
    frame = as_frame(as_table(vintages, "vintages"), "vintages")
    if not has_leads(frame.index) or not isinstance(times_of(frame.index), pd.DatetimeIndex):
        raise TypeError(
            "vintages needs an index of two levels of times, named 'issued' and 'time', as in "
            "vintages.set_index(['issued', 'time'])."
        )
    if target in frame.columns:
        raise ValueError(
            f"vintages has a column {target!r}, which is the target. Give a forecast of it another name."
        )
    times = times.to_timestamp() if isinstance(times, pd.PeriodIndex) else times
    require_comparable(times_of(frame.index), times, ("vintages", "data"))
    issued, about = (in_zone_of(frame.index.get_level_values(name), times) for name in (ISSUED, TIME))
    columns = {name: numbers(column, f"Column {name!r} of vintages") for name, column in frame.items()}
    frame = pd.DataFrame(columns, lead_index(issued, about))[about >= issued]
    order = time_order(frame.index, "vintages")
    return frame if order is None else frame.iloc[order]


def read_past_only(past_only: Any, covariates: pd.Index, vintages: pd.Index) -> list[Hashable]:
    """The covariates that are known only up to the issue, and have no vintages."""
    if past_only is None:
        return []
    names = named_covariates(past_only, list(covariates.union(vintages, sort=False)), "past_only")
    return [name for name in names if name not in vintages]


def named_covariates(names: Any, known: list[Hashable], argument: str) -> list[Hashable]:
    """An argument that names none, one or several of the covariates."""
    if names is None:
        return []
    listed = list(names) if pd.api.types.is_list_like(names) else [names]
    if unknown := [name for name in listed if name not in known]:
        raise ValueError(f"{argument} names {unknown}, and the covariates are {known}. Name only those.")
    return listed


def _as_data(data: Any, target: Hashable) -> pd.DataFrame:
    table = as_table(data, "data")
    return as_frame(table.rename(target) if isinstance(table, pd.Series) else table, "data")


def _all_faults(frame: pd.DataFrame, target: Hashable) -> list[Fault]:
    """All that is wrong with the times, the target and the measurements. Categories may be any text."""
    faults: list[Fault] = []
    if not isinstance(target, Hashable) or target not in list(frame.columns):
        faults.append(ValueError(f"target must name a column of data, which has {list(frame.columns)}."))
    timed = isinstance(frame.index, TIME_INDEXES)
    dates = [] if timed else [name for name, column in frame.items() if holds_dates(column)]
    if timed:
        faults += time_faults(frame.index, "data")
    elif not dates:
        cause = f"data needs a time index, and its index holds {frame.index.dtype}."
        faults.append(TypeError(f"{cause} {index_mend(frame.index)}"))
    numeric = [
        name for name, column in frame.items() if name in (target, *dates) or not is_categorical(column)
    ]
    if all(are_numbers(frame[name]) for name in numeric):
        return faults
    return faults + survey(frame[numeric], "data").faults
