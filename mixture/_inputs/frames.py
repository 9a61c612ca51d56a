"""The user's frames, checked and lined up as plain arrays."""

from collections.abc import Hashable, Mapping
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from mixture._base.arrays import Floats
from mixture._base.clock import TIME_INDEXES, stamps_of
from mixture._base.leads import has_leads, times_of
from mixture._base.losses import OBSERVATION_NAMES, Loss
from mixture._inputs.containers import as_table, to_pandas
from mixture._inputs.faults import Fault, layout_faults, refuse
from mixture._inputs.leads import one_for_each_time
from mixture._inputs.numeric import numbers, survey
from mixture._inputs.times import require_comparable, time_faults, time_order
from mixture._inputs.vetting import Vetting, doubt_faults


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


def read(
    y: Any, experts: Any, awake: Any = None, context: Any = None, vetting: Vetting | None = None
) -> Data:
    """Line everything up with the rows of `experts`. Without `y`, nothing is observed yet.

    Without `vetting`, every column is taken as it is.
    """
    y, experts = as_labelled(y), as_table(experts, "experts")
    labelled = isinstance(experts, pd.DataFrame | pd.Series | Mapping)
    frame = as_frame(experts, "experts")
    if (not labelled or isinstance(experts, Mapping)) and isinstance(frame.index, pd.RangeIndex):
        labelled = isinstance(y, pd.Series) and len(y) == len(frame)
        frame = frame.set_axis(y.index) if labelled else frame
    vetting = vetting and vetting.trusting(experts)
    try:
        data, order = _lined_up(y, frame, context, labelled), time_order(frame.index, "experts")
    except (TypeError, ValueError):
        refuse(layout_faults(frame, "experts") or _all_faults(y, frame, context, vetting))
        raise
    if vetting is not None:
        data, faults = _vetted(data, vetting)
        refuse(faults)
    if y is not None:
        refuse_target_as_expert(data)
    if awake is not None:
        data = data._replace(awake=_read_awake(as_table(awake, "awake"), data))
    return data if order is None else data.take(order)


def _lined_up(y: Any, frame: pd.DataFrame, context: Any, labelled: bool) -> Data:
    if _names_column(y, frame):
        y, frame = _take_column(frame, y, "y")
    if are_column_names(context):
        context, frame = _take_column(frame, context, "context")
    index, names = frame.index, frame.columns
    if not len(names):
        raise ValueError("experts has no columns. Give one column of forecasts for each expert.")

    forecasts = numbers(frame, "experts")
    if y is None:
        observed, target = np.full(len(forecasts), np.nan), None
    else:
        series = as_series(y)
        observed, target = _on_rows(numbers(series, "y"), y, index, labelled, "y"), series.name
        if has_leads(index):
            observed = one_for_each_time(observed, index)
    data = Data(index, names, observed, forecasts, None, None, None, target, labelled)
    if context is None:
        return data
    context = as_table(context, "context")
    table = as_frame(context, "context")
    values = _on_rows(numbers(table, "context"), context, index, labelled, "context")
    return data._replace(context=values, context_names=table.columns)


def _vetted(data: Data, vetting: Vetting) -> tuple[Data, list[Fault]]:
    """The data without the columns that are certainly no forecasts, and the refusal of doubtful ones."""
    if left_out := vetting.left_out(data.names.tolist(), data.experts):
        kept = ~data.names.isin(left_out)
        data = data._replace(names=data.names[kept], experts=data.experts[:, kept])
    return data, doubt_faults(vetting.doubtful(data.names.tolist(), data.experts, data.y), "experts")


def _all_faults(y: Any, frame: pd.DataFrame, context: Any, vetting: Vetting | None) -> list[Fault]:
    """All that is wrong with the cells, times and columns of a frame that could not be read."""
    faults, legible = survey(frame, "experts")
    faults += time_faults(frame.index, "experts")
    observed = pd.Series(np.nan, frame.index)
    if _names_column(y, frame):
        faults += _missing_columns(frame, y, "y")
        observed = legible.pop(y) if y in legible else observed
    elif isinstance(y, pd.Series):
        own = survey(y, "y")
        faults += own.faults
        if y.index.equals(frame.index):
            observed = own.legible.squeeze(axis=1) if own.legible.size else observed
        else:
            faults += time_faults(y.index, "y")
    if are_column_names(context):
        faults += _missing_columns(frame, context, "context")
        legible = legible.drop(columns=context, errors="ignore")
    if faults and vetting is not None and legible.size:
        data = Data(frame.index, legible.columns, observed.to_numpy(), legible.to_numpy())
        faults += _vetted(data, vetting)[1]
    return faults


def as_labelled(y: Any) -> Any:
    """Observations that come with row labels, as pandas. Others as they are."""
    if isinstance(y, dict):
        return pd.Series(y)
    table = as_table(y, "y")
    return y if isinstance(table, dict) else table


def are_column_names(value: Any) -> bool:
    """Whether an argument names columns of the experts' frame, instead of holding values."""
    return isinstance(value[0] if isinstance(value, list) and value else value, str)


def as_frame(table: Any, role: str) -> pd.DataFrame:
    table = to_pandas(table, role)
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
    y = to_pandas(y, "y")
    if isinstance(y, pd.Series):
        return y
    if np.ndim(y) == 2 and np.shape(y)[1] == 1:
        return y.iloc[:, 0] if isinstance(y, pd.DataFrame) else pd.Series(np.ravel(y))
    if np.ndim(y) > 1:
        raise ValueError(
            f"y must be one column, and has the shape {np.shape(y)}. For many series, use panel."
        )
    return pd.Series(y, copy=False)


def read_beside(series: pd.Series, data: Data, role: str) -> Floats:
    """A further series on the rows of some data, by its labels. NaN where it has no value."""
    return _on_rows(numbers(series, role), series, data.index, True, role)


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
    prior = as_table(prior, "prior")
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


def _names_column(y: Any, frame: pd.DataFrame) -> bool:
    return isinstance(y, str) or (isinstance(y, tuple) and y in frame.columns)


def _take_column(frame: pd.DataFrame, name: Any, role: str) -> tuple[Any, pd.DataFrame]:
    refuse(_missing_columns(frame, name, role))
    return frame[name], frame.drop(columns=name)


def _missing_columns(frame: pd.DataFrame, name: Any, role: str) -> list[Fault]:
    return [
        ValueError(f"{role}={each!r} names no column of experts, which has {list(frame.columns)}.")
        for each in (name if isinstance(name, list) else [name])
        if each not in frame.columns
    ]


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
    if has_leads(index) and not own.equals(index):
        return _on_leads(values, own, index, role)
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
    return _picked(values, found)


def _on_leads(values: Floats, own: pd.Index, index: pd.MultiIndex, role: str) -> Floats:
    """Values on rows by (issued, time), from the same pairs or from the times alone."""
    times = index.levels[1]
    if isinstance(times, pd.DatetimeIndex) != isinstance(times_of(own), pd.DatetimeIndex):
        raise ValueError(f"{role} must be on the times that the experts forecast, and has {_extent(own)}.")
    if isinstance(times, pd.DatetimeIndex):
        require_comparable(times_of(own), times, (role, "experts"))
    time_order(own, role)
    if has_leads(own) and role == "y":
        once = ~times_of(own).duplicated()
        values, own = one_for_each_time(values, own)[once], times_of(own)[once]
    found = own.get_indexer(index) if has_leads(own) else own.get_indexer(times)[index.codes[1]]
    if len(own) and len(index) and found.max() < 0:
        raise ValueError(
            f"{role} and experts have no time in common ({_extent(own)}, against {_extent(times)}). "
            "Check their dates and time zones."
        )
    return _picked(values, found)


def _picked(values: Floats, rows: np.ndarray) -> Floats:
    """Some rows of the values, with NaN for row −1."""
    return np.concatenate([values, np.full((1, *values.shape[1:]), np.nan)])[rows]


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
