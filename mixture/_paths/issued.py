"""What a mixture has issued, as paths need it."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from mixture._base.arrays import Floats, Ints
from mixture._base.leads import time_numbers
from mixture._paths.laws import Laws
from mixture._state.snapshot import Snapshot


@dataclass(frozen=True, eq=False)
class IssuedRows:
    """Every row of a mixture, with its law.

    Attributes:
        snapshot: the rows, and what each knew.
        laws: the distribution issued for each row.
        forecast: the point forecasts.
        reliable: whether the mixture's band can vouch for each row.
    """

    snapshot: Snapshot
    laws: Laws
    forecast: Floats
    reliable: np.ndarray

    @property
    def index(self) -> pd.Index:
        return self.snapshot.data.index

    @cached_property
    def readings(self) -> Floats:
        """The observations as later issues first knew them, so that a revision changes nothing issued."""
        return self.snapshot.first_readings.restored(self.snapshot.data.y)

    @cached_property
    def times(self) -> Ints:
        """The number of each row's time."""
        return time_numbers(self.index)

    @cached_property
    def times_known(self) -> Ints:
        """How many leading times were known when each row was issued."""
        return np.append(0, np.maximum.accumulate(self.times) + 1)[self.snapshot.known]


def starts_of(*labels: np.ndarray) -> Ints:
    """The first row of each run over which none of the labels changes."""
    changes = np.any([each[1:] != each[:-1] for each in labels], axis=0)
    return np.flatnonzero(np.append(True, changes))
