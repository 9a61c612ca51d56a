"""The user's frame, checked and split into the target and its covariates."""

import warnings
from collections.abc import Hashable
from typing import Any

import numpy as np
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
    return _without_outliers(y, frame.index), frame.drop(columns=[target])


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


def _without_outliers(y: Floats, index: pd.Index) -> Floats:
    """The target, with NaN where it lies far outside the range of the rows before.

    One slip of units, or a -9999, would spoil every later fit.
    """
    seen = pd.Series(y).dropna()
    lowest, low, middle, high, highest = _earlier_quantiles(seen.to_numpy(), [0.02, 0.1, 0.5, 0.9, 0.98])
    reach = np.maximum(5 * (highest - lowest), 2 * np.abs(middle))
    reach[~(high > low)] = np.inf  # in a mostly flat series, spikes are what there is to forecast
    lasting = (seen - seen.rolling(5).median()).abs() <= reach  # a new level is real, however far it lies
    outliers = seen.index[((seen - middle).abs() > reach) & ~lasting]
    if len(outliers):
        warnings.warn(
            f"The target is far outside its earlier range on {len(outliers)} of its rows, which the builders "
            f"take as missing. The first is {y[outliers[0]]:g} at {index[outliers[0]]}. "
            "Set faulty readings to NaN.",
            stacklevel=4,
        )
    cleaned = y.copy()
    cleaned[outliers] = np.nan
    return cleaned


def _earlier_quantiles(values: Floats, levels: list[float]) -> Floats:
    """Quantiles of the values before each row, as levels × rows, from the 21st row on.

    They are renewed as the past grows by 2%, which keeps the cost linear.
    """
    quantiles, past, known = np.full((len(levels), len(values)), np.nan), values[:0], 20
    while known < len(values):
        past = np.sort(np.append(past, values[len(past) : known]), kind="stable")  # a merge of sorted runs
        stop = known + known // 50 + 1
        quantiles[:, known:stop] = past[np.rint(np.multiply(levels, known - 1)).astype(int), None]
        known = stop
    return quantiles
