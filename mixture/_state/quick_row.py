"""The quick way for one clean row that comes next, with its observation. It builds no frame."""

import math
from typing import Any

import numpy as np
import pandas as pd

from mixture._base.schedule import Schedule
from mixture._inputs.numeric import LARGEST
from mixture._state.history import History


def append_if_clean(history: History, y: Any, row: Any) -> bool:
    """Append the row in place, or return False and change nothing.

    Whatever it is unsure of is left to the long way, which has the checks and their messages.
    """
    size, table, schedule = history.size, history.table, history.schedule
    if history.observed_until != size or "awake" in table or "context" in table:
        return False
    if schedule.timed or not isinstance(schedule, Schedule):
        return False
    if type(row) is np.ndarray:
        fits = history.labels.counted
    else:
        fits, y, row = _unlabelled(history, y, row)
    if not (
        fits and isinstance(y, float | int) and row.shape == history.prior.shape and row.dtype.char == "d"
    ):
        return False
    usual = math.hypot(*row.tolist()) / math.sqrt(len(row))
    if not usual / 4 < abs(y) < usual * 4 < LARGEST / len(row):  # else it may be a fault, to warn of now
        return False
    try:
        table["y"][size], table["experts"][size] = y, row
        table["known"][size] = max(schedule.known_at(size), 0)
    except IndexError:  # out of room
        return False
    history.size = history.observed_until = history.y_given_until = size + 1
    return True


def _unlabelled(history: History, y: Any, row: Any) -> tuple[bool, Any, Any]:
    """Whether a pandas row has the history's columns and the next label, and then its plain values."""
    if isinstance(row, pd.Series):
        names, label, values = row.index, row.name, row.to_numpy()
    elif isinstance(row, pd.DataFrame) and len(row) == 1:
        names, label, values = row.columns, row.index[0], row.to_numpy()[0]
    else:
        return False, y, row
    if isinstance(y, pd.Series):
        if len(y) != 1 or type(y.index[0]) is not type(label) or y.index[0] != label:
            return False, y, row
        y = y.to_numpy()[0]
    named = names.equals(history.names) and names.equals(history.latest_names)
    return named and history.labels.claim_next(label, history.size), y, values
