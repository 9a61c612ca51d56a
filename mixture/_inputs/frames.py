"""The user's frames, checked and lined up as plain arrays."""

from collections.abc import Hashable, Mapping
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from mixture._base.arrays import Floats
from mixture._base.clock import TIME_INDEXES, stamps_of
from mixture._base.losses import OBSERVATION_NAMES, Loss
from mixture._inputs.numeric import numbers
from mixture._inputs.times import require_comparable, time_order, with_times


class Data(NamedTuple):
    """Rows in time order. The arrays may share memory with the user's: copy what you keep."""

    index: pd.Index
    names: pd.Index
    y: Floats
    experts: Floats
    awake: Floats | None = None
    context: Floats | None = None
    context_names: pd.Index | None = None
    target: Hashable = None
    labelled: bool = True  # False where the rows came as arrays, and `index` only counts them

    def take(self, rows: slice | np.ndarray) -> "Data":
        """The same data on some of its rows."""
        parts = {name: getattr(self, name) for name in ("index", "y", "experts", "awake", "context")}
        return self._replace(**{name: part[rows] for name, part in parts.items() if part is not None})


def read(y: Any, experts: Any, awake: Any = None, context: Any = None) -> Data:
    """Line everything up with the rows of `experts`. Without `y`, nothing is observed yet."""
    y, experts = as_labelled(y), with_times(experts)
    labelled = isinstance(experts, pd.DataFrame | pd.Series | Mapping)
    frame = as_frame(experts, "experts")
    if (not labelled or isinstance(experts, Mapping)) and isinstance(frame.index, pd.RangeIndex):
        labelled = isinstance(y, pd.Series) and len(y) == len(frame)
        frame = frame.set_axis(y.index) if labelled else frame
    if isinstance(y, str) or (isinstance(y, tuple) and y in frame.columns):
        y, frame = _take_column(frame, y, "y")
    if column_names(context):
        context, frame = _take_column(frame, context, "context")
    index, names = frame.index, frame.columns
    if not len(names):
        raise ValueError("experts has no columns. Give one column of forecasts for each expert.")

    forecasts, order = numbers(frame, "experts"), time_order(index, "experts")
    if y is None:
        observed, target = np.full(len(forecasts), np.nan), None
    else:
        series = as_series(y)
        observed, target = _on_rows(numbers(series, "y"), y, index, labelled, "y"), series.name
    data = Data(index, names, observed, forecasts, None, None, None, target, labelled)
    if y is not None:
        refuse_target_as_expert(data)
    if awake is not None:
        data = data._replace(awake=_read_awake(with_times(awake), data))
    if context is not None:
        context = with_times(context)
        table = as_frame(context, "context")
        values = _on_rows(numbers(table, "context"), context, index, labelled, "context")
        data = data._replace(context=values, context_names=table.columns)
    return data if order is None else data.take(order)


def as_labelled(y: Any) -> Any:
    """Observations that come with labels, as pandas. Others as they are."""
    return pd.Series(y) if isinstance(y, dict) else with_times(y)


def column_names(value: Any) -> bool:
    """Whether an argument names columns of the experts' frame, instead of holding values."""
    return isinstance(value[0] if isinstance(value, list) and value else value, str)


def as_frame(table: Any, role: str) -> pd.DataFrame:
    if isinstance(table, pd.Series):
        return table.to_frame()
    if not isinstance(table, pd.DataFrame):
        if not isinstance(table, Mapping) and np.ndim(table) not in (1, 2):
            raise TypeError(f"{role} must be a DataFrame or a 2-D array, not {type(table).__name__}.")
        table = pd.DataFrame(dict(table) if isinstance(table, Mapping) else np.asanyarray(table), copy=False)
    if not table.columns.is_unique:
        name = table.columns[table.columns.duplicated()][0]
        raise ValueError(f"{role} has the duplicate name {name!r}. Give each column its own name.")
    return table


def as_series(y: Any) -> pd.Series:
    if isinstance(y, pd.Series):
        return y
    if np.ndim(y) == 2 and np.shape(y)[1] == 1:
        return y.iloc[:, 0] if isinstance(y, pd.DataFrame) else pd.Series(np.ravel(y))
    if np.ndim(y) > 1:
        raise ValueError(
            f"y must be one column, and has the shape {np.shape(y)}. For many series, use panel."
        )
    return pd.Series(y, copy=False)


def check_observations(y: Floats, index: pd.Index, loss: Loss) -> None:
    if loss.name == "percentage" and not y.all():
        raise ValueError(
            f"y is 0 at row {index[(y == 0).argmax()]}, where the percentage loss has no value. "
            "Use loss='absolute', or replace the zeros by NaN."
        )


def read_prior(prior: Any, names: pd.Index) -> Floats:
    """Starting weights that sum to one: uniform, by position, or by name."""
    if prior is None:
        return np.array([1 / len(names)] * len(names))
    if isinstance(prior, Mapping | pd.Series):
        prior = pd.Series(prior)
        require_names(prior.index, names, "prior")
        prior = prior.reindex(names)
    weights = numbers(pd.Series(prior), "prior")
    if len(weights) != len(names):
        raise ValueError(f"prior has {len(weights)} weights for {len(names)} experts.")
    if not (weights >= 0).all() or not weights.any():
        raise ValueError("prior must hold weights of zero or more, none missing, and not all zero.")
    return weights / weights.sum()


def _take_column(frame: pd.DataFrame, name: Any, role: str) -> tuple[Any, pd.DataFrame]:
    for each in name if isinstance(name, list) else [name]:
        if each not in frame.columns:
            raise ValueError(f"{role}={each!r} names no column of experts, which has {list(frame.columns)}.")
    return frame[name], frame.drop(columns=name)


def _on_rows(values: Floats, source: Any, index: pd.Index, labelled: bool, role: str) -> Floats:
    """Values on the experts' rows: by timestamp, by equal labels, or by position."""
    if not (labelled and isinstance(source, pd.Series | pd.DataFrame)):
        if len(values) != len(index):
            raise ValueError(
                f"{role} has {len(values)} rows and experts has {len(index)}. Arrays go by position, "
                "so their lengths must agree; use NaN for what is missing."
            )
        return values
    own = source.index
    if own.is_(index):
        return values
    if not (isinstance(own, TIME_INDEXES) and isinstance(index, TIME_INDEXES)):
        if own.equals(index):
            return values
        raise ValueError(
            f"{role} and experts have different indexes ({_extent(own)}, against {_extent(index)}). Give "
            f"both a time index or the same index, or pass {role}.to_numpy() to pair the rows by position."
        )
    require_comparable(own, index, (role, "experts"))
    if own.dtype == index.dtype and np.array_equal(stamps_of(own), stamps_of(index)):
        return values
    time_order(own, role)
    found = own.get_indexer(index)
    if len(own) and len(index) and found.max() < 0:
        raise ValueError(
            f"{role} and experts have no row in common ({_extent(own)}, against {_extent(index)}). "
            "Check their dates and time zones."
        )
    return np.concatenate([values, np.full((1, *values.shape[1:]), np.nan)])[found]


def _read_awake(awake: Any, data: Data) -> Floats:
    table = as_frame(awake, "awake")
    if isinstance(awake, pd.DataFrame | Mapping):
        require_names(table.columns, data.names, "awake")
        table = table[data.names]
    elif table.shape[1] != len(data.names):
        raise ValueError(f"awake has {table.shape[1]} columns for {len(data.names)} experts.")
    values = _on_rows(numbers(table, "awake"), awake, data.index, data.labelled, "awake")
    wrong = ~((values >= 0) & (values <= 1))
    if wrong.any():
        row, column = np.argwhere(wrong)[0]
        raise ValueError(
            f"awake must lie between 0 and 1, and is {values[row, column]:g} for {data.names[column]!r} "
            f"at row {data.index[row]}."
        )
    return values


def require_names(given: pd.Index, names: pd.Index, role: str) -> None:
    missing, unknown = [name for name in names if name not in given], [n for n in given if n not in names]
    if missing or unknown:
        raise ValueError(f"{role} must name each expert once. Missing: {missing}; unknown: {unknown}.")


def refuse_target_as_expert(data: Data) -> None:
    """A perfect expert is allowed, unless its name shows that it is the target itself."""
    for column, name in enumerate(data.names.tolist()):
        if name == data.target or name in OBSERVATION_NAMES:
            gaps = data.experts[:, column] - data.y
            if (gaps == 0).any() and not (np.abs(gaps) > 0).any():
                raise ValueError(
                    f"Column {name!r} of experts is the target itself. Drop it, or pass y={name!r}."
                )


def _extent(index: pd.Index) -> str:
    return f"{len(index)} rows from {index[0]} to {index[-1]}" if len(index) else "no rows"
