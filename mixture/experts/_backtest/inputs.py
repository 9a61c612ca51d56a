"""The user's frame, checked and split into the target and its covariates."""

from collections.abc import Hashable
from typing import Any

import pandas as pd

from mixture._base.arrays import Floats
from mixture._base.clock import TIME_INDEXES
from mixture._inputs.containers import as_table
from mixture._inputs.dates import index_mend
from mixture._inputs.faults import Fault, layout_faults, refuse
from mixture._inputs.frames import as_frame
from mixture._inputs.numeric import holds_dates, numbers, survey
from mixture._inputs.times import time_faults, time_order
from mixture.experts._features.covariates import is_categorical


def read_data(data: Any, target: Hashable) -> tuple[Floats, pd.DataFrame]:
    """The target and the other columns, in time order."""
    frame = _as_data(data, target)
    if faults := _all_faults(frame, target):
        refuse(layout_faults(frame, "data") or faults)
    if (order := time_order(frame.index, "data")) is not None:
        frame = frame.iloc[order]
    y = numbers(frame[target], f"Column {target!r} of data")
    return y, frame.drop(columns=[target])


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
    return faults + survey(frame[numeric], "data").faults
