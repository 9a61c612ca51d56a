"""Match the arguments of `update` and `predict` to a history, by label or by position."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from mixture._base.arrays import Floats, Ints
from mixture._base.clock import TIME_INDEXES
from mixture._base.leads import has_leads
from mixture._base.losses import OBSERVATION_NAMES, Loss
from mixture._inputs.containers import as_table
from mixture._inputs.frames import (
    Data,
    are_column_names,
    as_series,
    check_observations,
    read,
    refuse_target_as_expert,
)
from mixture._inputs.leads import one_for_each_time
from mixture._inputs.numeric import numbers
from mixture._inputs.times import time_order
from mixture._inputs.vetting import Vetting
from mixture._state.history import Conflict, History


def as_rows(table: Any, y: Any, names: pd.Index | None) -> Any:
    """One row that comes as a Series, a dict or a flat array, as a table. Anything else as it is."""
    table = as_table(table, "experts")
    if table is None or isinstance(table, pd.DataFrame) or are_column_names(table):
        return table
    if isinstance(table, Mapping):
        return {name: np.atleast_1d(value) if np.ndim(value) == 0 else value for name, value in table.items()}
    one_column = np.ndim(y) > 0 if names is None else len(names) == 1
    if not isinstance(table, pd.Series):
        return np.asanyarray(table)[None] if np.ndim(table) == (0 if one_column else 1) else table
    if isinstance(table.index, TIME_INDEXES) or has_leads(table.index):
        return table
    if one_column and (names is None or list(table.index) != list(names)):
        return table
    if table.name is None:
        return as_rows(table.to_dict(), y, names)
    row = pd.DataFrame(table.to_numpy()[None], pd.Index([table.name]), table.index, copy=False)
    row.attrs = table.attrs
    return row


def read_rows(
    history: History,
    y: Any,
    experts: Any,
    awake: Any,
    context: Any,
    needs_context: bool,
    vetting: Vetting | None = None,
) -> Data:
    """New forecasts, with the columns that the history knows them by. Only newcomers are vetted."""
    experts, awake = as_rows(experts, y, history.names), as_rows(awake, y, history.names)
    named, wanted = isinstance(experts, pd.DataFrame | Mapping), history.context_names
    if wanted is None:
        if context is not None:
            raise ValueError(
                "This mixture began without a context, and cannot take one later. Build a new one."
            )
    elif context is None and named and all(name in experts and name not in history.names for name in wanted):
        context = list(wanted)
    known = history.names.tolist()
    if vetting is not None and named and not set(experts).issubset(known):
        vetting = vetting._replace(trusted=known)
    else:
        vetting = None
    data = read(y, experts, awake, as_rows(context, y, wanted), vetting)
    if not named and getattr(experts, "name", None) is None:
        data = data._replace(names=_by_position(data.names, history.names, "experts"))
    if wanted is not None:
        data = data._replace(context=_context_in_order(data, wanted, needs_context))
    return data


def add_forecasts(history: History, data: Data, revise: bool) -> Ints:
    """Put the rows in a draft, as new rows or as repeats, and return where each lies."""
    count, size = len(data.index), history.size
    if not count:
        return np.empty(0, np.int64)
    index = data.index if data.labelled else history.labels.following(count, size)
    rows = history.labels.find(index, size, "experts") if data.labelled else np.full(count, -1)
    new = rows < 0
    columns = _columns(history, data.names)
    if not new.all():
        old = ~new
        history.amend("experts", rows[old], data.experts[old], revise, columns)
        if data.awake is not None:
            history.amend("awake", rows[old], data.awake[old], revise, columns)
        if data.context is not None and not np.isnan(data.context).all():
            history.amend("context", rows[old], data.context[old], revise, np.arange(data.context.shape[1]))
        index = index[new]
    if len(index):
        width = len(history.names)
        added = Data(
            index,
            history.names,
            np.full(len(index), np.nan),
            _spread(data.experts[new], columns, width, np.nan),
            None if data.awake is None else _spread(data.awake[new], columns, width, 1.0),
            None if data.context is None else data.context[new],
        )
        later = history.labels.count_after(index, size) if data.labelled else 0
        if later and revise:
            history.insert(added)
            return history.labels.find(data.index, history.size, "experts")
        if later and index.dtype.kind not in "iuf":  # numbers may only name the rows
            raise _out_of_order(history, index.min(), later)
        history.append(added)
        history.latest_names = data.names.view()
        rows[new] = np.arange(size, history.size)
    return rows


def add_rows(history: History, data: Data, loss: Loss, revise: bool) -> None:
    """Put forecasts in a draft, with the observations that came on the same rows."""
    rows = add_forecasts(history, data, revise)
    check_observations(data.y, data.index, loss)
    history.observe(rows, data.y, revise)
    history.y_given_until = max(history.y_given_until, int(rows.max(initial=-1)) + 1)


def draft_with_rows(history: History, data: Data) -> tuple[History, Ints]:
    """A draft with rows to predict, and where each lies. Rows that are already issued keep their place."""
    require_known_experts(history, data.names)
    draft = history.draft()
    try:
        rows = add_forecasts(draft, data, revise=False)
    except ValueError as error:
        timed = isinstance(data.index, TIME_INDEXES) or has_leads(history.labels.head)
        if data.labelled and not timed:  # row numbers that start again
            return draft_with_rows(history, data._replace(labelled=False))
        if isinstance(error, Conflict):
            raise ValueError(
                f"{error} That row's forecast is already issued: predict takes new rows."
            ) from None
        raise
    if draft.size > history.size:
        draft.issue(history.size)
    return draft, rows


def require_known_experts(history: History, names: pd.Index) -> None:
    """Refuse columns that have not joined the mixture."""
    if names.equals(history.names):
        return
    unknown = [name for name in names if name not in history.names]
    if unknown:
        raise ValueError(
            f"Column {unknown[0]!r} is none of the mixture's experts, {list(history.names)}. Drop it, "
            "mend a misspelling, or let it join through update."
        )


def add_observations(history: History, y: Any, loss: Loss, revise: bool) -> None:
    """Put observations in a draft: a Series by its labels, and anything else on the oldest rows that wait."""
    series = as_series(y)
    values = numbers(series, "y")
    if not len(values):
        return
    if not isinstance(y, pd.Series | pd.DataFrame):
        check_observations(values, series.index, loss)
        history.observe_next(values)
        return
    time_order(series.index, "y")
    if has_leads(series.index):
        values = one_for_each_time(values, series.index)
    rows = history.labels.find(series.index, history.size, "y")
    found = rows >= 0
    if not found.all():
        _refuse_strays(history, series.index, found)
        rows, values, series = rows[found], values[found], series[found]
    check_observations(values, series.index, loss)
    beside = history.table["experts"][rows]
    refuse_target_as_expert(Data(series.index, history.names, values, beside, target=series.name))
    history.observe(rows, values, revise)
    history.target = series.name if history.target is None else history.target


def _out_of_order(history: History, label: Any, later: int) -> ValueError:
    issued = history.labels.between(history.size - later, history.size)
    return ValueError(
        f"The new row {label} is out of order: it comes before the last one issued, {issued[-1]}. To fill a "
        f"gap, pass it to update with revise=True. If the rows from {issued[0]} on have mistyped dates, take "
        f"them back first: mix.update(experts=mix.experts.tail({later}) * float('nan'), revise=True)."
    )


def _refuse_strays(history: History, index: pd.Index, found: np.ndarray) -> None:
    """With times, y may be longer than the forecasts. With other labels, a stray one is a slip."""
    if found.any() and (isinstance(index, TIME_INDEXES) or has_leads(history.labels.head)):
        return
    first, last = history.labels.between(0, 1)[0], history.labels.between(history.size - 1, history.size)[0]
    cause = "have different indexes" if found.any() else "have no row in common"
    raise ValueError(
        f"y and the forecasts {cause}: y has the row {index[~found][0]}, and the forecasts run from "
        f"{first} to {last}. Add a row's forecasts before its observation, or with it."
    )


def _columns(history: History, given: pd.Index) -> Ints:
    """Where each given column lies in the history, once newcomers are admitted."""
    if given.is_(history.names) or given.equals(history.names):
        return np.arange(len(given))
    newcomers = given[[name not in history.names for name in given]]
    if len(newcomers):
        for name in newcomers:
            if name in OBSERVATION_NAMES or (name is not None and name == history.target):
                raise ValueError(f"Column {name!r} of experts is the target. Drop it, or pass y={name!r}.")
        vanished = [name for name in history.latest_names if name not in given]
        if vanished:
            raise ValueError(
                f"{list(newcomers)} appeared while {vanished} vanished, which looks like a misspelling. Mend "
                f"the name or, if one expert does replace another, pass {vanished[0]!r} once more as a "
                "column of NaN."
            )
        history.admit(newcomers)
    return history.names.get_indexer(given)


def _by_position(given: pd.Index, names: pd.Index, role: str) -> pd.Index:
    if len(given) != len(names):
        raise ValueError(
            f"{role} has {len(given)} columns, and the mixture has {len(names)}. Arrays go by position: "
            "pass a frame to name the columns."
        )
    return names


def _context_in_order(data: Data, wanted: pd.Index, needed: bool) -> Floats:
    if data.context is None or data.context_names is None:
        if needed:
            raise ValueError(f"This mixture uses the context {list(wanted)}: pass it for these rows too.")
        return np.full((len(data.index), len(wanted)), np.nan)
    if isinstance(data.context_names, pd.RangeIndex):
        _by_position(data.context_names, wanted, "context")
        return data.context
    columns = data.context_names.get_indexer(wanted)
    if columns.min() < 0:
        raise ValueError(f"context needs the columns {list(wanted)}, and has {list(data.context_names)}.")
    return data.context[:, columns]


def _spread(values: Floats, columns: Ints, width: int, blank: float) -> Floats:
    spread = np.full((len(values), width), blank)
    spread[:, columns] = values
    return spread
