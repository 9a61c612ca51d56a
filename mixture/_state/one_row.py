"""The short way for `update`: one clean row that comes next, with its observation.

It builds no frame. Whatever it is unsure of takes the long way, which has the checks and their messages.
"""

import math
from typing import Any

import numpy as np
import pandas as pd

from mixture._inputs.numeric import LARGEST
from mixture._state.history import History


def took_clean_row(history: History, y: Any, row: Any) -> bool:
    """Append the row in place, or return False and leave the history as it was."""
    size, table = history.size, history.table
    if history.observed_until != size or "awake" in table or "context" in table or history.schedule.timed:
        return False
    if type(row) is np.ndarray:
        fits = history.labels.counted
    else:
        fits, y, row = _unlabel(history, y, row)
    if not (
        fits and isinstance(y, (float, int)) and row.shape == history.prior.shape and row.dtype.char == "d"
    ):
        return False
    if y == 0 or not math.hypot(y, *row.tolist()) < LARGEST:
        return False
    try:
        table["y"][size], table["experts"][size] = y, row
        table["known"][size] = max(history.schedule.known_at(size), 0)
    except IndexError:  # out of room
        return False
    history.size = history.observed_until = history.y_given_until = size + 1
    return True


def _unlabel(history: History, y: Any, row: Any) -> tuple[bool, Any, Any]:
    """Whether a pandas row has the history's columns and the next label, and then its plain values."""
    if isinstance(row, pd.Series):
        names, label, values = row.index, row.name, row.to_numpy()
    elif isinstance(row, pd.DataFrame) and len(row) == 1:
        names, label, values = row.columns, row.index[0], row.to_numpy()[0]
    else:
        return False, y, row
    if isinstance(y, pd.Series):
        own = y.index[0] if len(y) == 1 else None
        y = y.to_numpy()[0] if own is not None and type(own) is type(label) and own == label else None
    named = _same(names, history.names) and _same(names, history.latest_names)
    return named and history.labels.takes_next(label, history.size), y, values


def _same(first: pd.Index, second: pd.Index) -> bool:
    return first.is_(second) or first.equals(second)
