"""A revision of nothing but NaN, which takes back the observations, forecasts or rows that it names."""

from typing import Any

import numpy as np
import pandas as pd

from mixture._inputs.frames import Data, as_series
from mixture._inputs.numeric import numbers
from mixture._state import matching
from mixture._state.history import History


def withdraw_if_blank(history: History, y: Any, experts: Any, context: Any) -> bool:
    """Withdraw from a draft and return True, if the arguments are labelled and hold nothing but NaN.

    Rows that are not there are passed over, so that repeating a withdrawal changes nothing.
    """
    observations, forecasts = None, None
    if isinstance(y, pd.Series | pd.DataFrame):
        series = as_series(y)
        if not np.isnan(numbers(series, "y")).all():
            return False
        observations = series.index
        if isinstance(experts, pd.Series | pd.DataFrame):  # each has labels of its own
            y = None
    if experts is not None:
        forecasts = matching.read_rows(history, y, experts, None, context, needs_context=False)
        if not (forecasts.labelled and _is_blank(forecasts)):
            return False
        if y is not None:
            observations = forecasts.index
    if observations is not None:
        rows = _rows_of(history, observations, "y")
        history.erase("y", rows[rows < history.observed_until])
    if forecasts is not None:
        _withdraw_forecasts(history, forecasts)
    return observations is not None or forecasts is not None


def _is_blank(data: Data) -> bool:
    return all(part is None or np.isnan(part).all() for part in (data.y, data.experts, data.context))


def _rows_of(history: History, index: pd.Index, role: str) -> np.ndarray:
    if not len(index):
        return np.empty(0, np.int64)
    rows = history.labels.find(index, history.size, role)
    return rows[rows >= 0]


def _withdraw_forecasts(history: History, data: Data) -> None:
    """Erase some experts' forecasts. If all the experts are named, the rows themselves go."""
    matching.require_known_experts(history, data.names)
    rows = _rows_of(history, data.index, "experts")
    history.erase("experts", np.ix_(rows, history.names.get_indexer(data.names)))
    if all(name in data.names for name in history.latest_names):
        history.remove(rows[np.isnan(history.table["experts"][rows]).all(axis=1)])
