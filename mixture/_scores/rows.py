"""Parts of a result, and the rows that stand out in it."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from mixture._bands.result import Band
from mixture._base.arrays import Floats
from mixture._state.snapshot import Snapshot


def snapshot_on(snapshot: Snapshot, rows: slice) -> Snapshot:
    """The same snapshot on some of its rows, without its other tracks."""
    arrays: dict[str, Any] = {
        name: part[rows] for name, part in vars(snapshot).items() if isinstance(part, np.ndarray)
    }
    parameters = {name: values[rows] for name, values in snapshot.parameters.items()}
    data, screened = snapshot.data.take(rows), snapshot.findings().take(rows)
    return replace(snapshot, data=data, screened=screened, parameters=parameters, tracks={}, **arrays)


def band_on(band: Band, rows: slice) -> Band:
    """The same band on some of its rows."""
    series = {name: part.iloc[rows] for name, part in vars(band).items() if isinstance(part, pd.Series)}
    return type(band)(**vars(band) | series)


def first_waiting(y: Floats) -> int:
    """The number of the row after the last observation. From there on, observations are still to come."""
    observed = np.flatnonzero(~np.isnan(y))
    return int(observed[-1]) + 1 if len(observed) else 0


def outages(y: Floats, forecast: Floats) -> np.ndarray:
    """The rows with no forecast or no observation, but for those whose observation is still to come."""
    lost = np.isnan(y)
    lost[first_waiting(y) :] = False
    return lost | np.isnan(forecast)
