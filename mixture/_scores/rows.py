"""Parts of a result, and the rows that stand out in it."""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from mixture._bands.result import Band
from mixture._base.arrays import Floats, Ints
from mixture._base.leads import times_of
from mixture._state.snapshot import Snapshot


def snapshot_on(snapshot: Snapshot, rows: slice | Ints) -> Snapshot:
    """The same snapshot on some of its rows, without its other tracks."""
    arrays: dict[str, Any] = {
        name: part[rows] for name, part in vars(snapshot).items() if isinstance(part, np.ndarray)
    }
    parameters = {name: values[rows] for name, values in snapshot.parameters.items()}
    data, screened = snapshot.data.take(rows), snapshot.findings().take(rows)
    return replace(snapshot, data=data, screened=screened, parameters=parameters, tracks={}, **arrays)


def band_on(band: Band, rows: slice | Ints, index: pd.Index | None = None) -> Band:
    """The same band on some of its rows, under other labels if an `index` is given."""
    index = band.y.index[rows] if index is None else index
    series = {
        name: part.iloc[rows].set_axis(index)
        for name, part in vars(band).items()
        if isinstance(part, pd.Series)
    }
    return type(band)(**vars(band) | series)


class Observed(NamedTuple):
    """The sound observations, and the rows on which one came but was set aside."""

    y: pd.Series
    faulty: np.ndarray

    @classmethod
    def of(cls, snapshot: Snapshot) -> "Observed":
        data = snapshot.data
        return cls(pd.Series(data.y, data.index, name=data.target), snapshot.findings().faulty_y())

    @classmethod
    def of_band(cls, band: Band) -> "Observed":
        return cls(band.y, band.left_out.to_numpy())

    def on_times(self, times: pd.Index) -> "Observed":
        """The observation of each of some times, from rows on (issued, time)."""
        own = times_of(self.y.index)
        faulty = pd.Series(self.faulty).groupby(own).any().reindex(times).to_numpy()
        return Observed(self.y.groupby(own).first().reindex(times), faulty)

    def first_waiting(self) -> int:
        """The number of the row after the last observation. From there on, they are still to come."""
        arrived = np.flatnonzero(self.y.notna().to_numpy() | self.faulty)
        return int(arrived[-1]) + 1 if len(arrived) else 0

    def outages(self, forecast: Floats) -> np.ndarray:
        """The rows with no forecast or no observation, but for those whose observation is still to come."""
        lost = self.y.isna().to_numpy() & ~self.faulty
        lost[self.first_waiting() :] = False
        return lost | np.isnan(forecast)
