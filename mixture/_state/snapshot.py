"""A mixture's rows and results at one moment, for scores and views to read."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
import pandas as pd

from mixture._base.arguments import NO_LIMITS, Limits
from mixture._base.arrays import Floats, Ints, read_only
from mixture._base.leads import count_times
from mixture._base.losses import Loss
from mixture._base.provenance import UNKNOWN, Provenance
from mixture._base.timing import Timing
from mixture._inputs.frames import Data
from mixture._kernel.stretch import Forecast
from mixture._screen.flags import flags_of
from mixture._screen.screening import Verdicts, without
from mixture._screen.verdicts import SOUND


class TrackKey(NamedTuple):
    """Names a track. Saved files hold these names."""

    kind: str
    level: float | None = None  # for a band that needs a track at each level


MAIN = TrackKey("main")  # the mixture's own rule; every other track follows its forecasts


class Screened(NamedTuple):
    """Rows as they were given, and the screen's verdicts on them."""

    given: Data
    verdicts: Verdicts

    def flags(self) -> pd.DataFrame:
        """The runs of faulty values."""
        return flags_of(self.given, self.verdicts)

    def sound(self) -> Data:
        """The rows with NaN in place of faulty values."""
        y = without(self.given.y, self.verdicts.y)
        experts = without(self.given.experts, self.verdicts.experts)
        return self.given._replace(y=read_only(y), experts=read_only(experts))

    def take(self, rows: slice | np.ndarray) -> Screened:
        """The same on some of its rows."""
        verdicts = Verdicts(*(None if codes is None else codes[rows] for codes in self.verdicts))
        return Screened(self.given.take(rows), verdicts)

    def faulty_y(self) -> np.ndarray:
        """Whether each observation was set aside."""
        codes = self.verdicts.y
        return np.zeros(len(self.given.y), bool) if codes is None else codes != SOUND

    def left_out(self) -> int:
        """How many observations were set aside."""
        return count_times(self.given.index, self.faulty_y())

    def faulty_forecasts(self) -> Ints:
        """How many forecasts of each expert were set aside."""
        codes = self.verdicts.experts
        return np.zeros(len(self.given.names), int) if codes is None else np.count_nonzero(codes, axis=0)

    def has_faults(self) -> bool:
        """Whether anything was set aside."""
        return any(codes is not None and codes.any() for codes in self.verdicts)


class FirstReadings(NamedTuple):
    """Revised observations, as later issues first knew them. Saved files hold these names.

    Rules keep what they issued, and learn again. Paths are drawn on request, so they need these to repeat.
    """

    rows: Ints = np.empty(0, np.int64)
    y: Floats = np.empty(0)  # NaN where it was missing or faulty

    def restored(self, y: Floats) -> Floats:
        """Every row's observation, with these back in their places."""
        y = y.copy()
        y[self.rows] = self.y
        return y


@dataclass(frozen=True, eq=False)
class Snapshot:
    """Rows, and what was issued for them. Its arrays are read-only, and no later update changes them."""

    data: Data  # with NaN in place of faulty values
    known: Ints  # how many leading rows each row used
    schedule: Timing
    loss: Loss
    predictions: Floats  # by row, or rows × levels for quantiles
    weights: Floats | None = None  # rows × experts
    correction: Floats | None = None  # None where the rule adds nothing to the weighted experts
    parameters: Mapping[str, Floats] = field(default_factory=dict)
    tracks: Mapping[TrackKey, Forecast] = field(default_factory=dict)  # the others that were asked for
    screened: Screened | None = None  # None where no screen ran
    limits: Limits = NO_LIMITS
    provenance: Provenance = UNKNOWN
    first_readings: FirstReadings = field(default_factory=FirstReadings)  # by row of the whole history

    @property
    def given(self) -> Data:
        """The rows as they were given, faulty values included."""
        return self.findings().given

    @property
    def verdicts(self) -> Verdicts:
        """The screen's verdict on each value."""
        return self.findings().verdicts

    def findings(self) -> Screened:
        """The rows as they were given with their verdicts, whether or not a screen ran."""
        return Screened(self.data, Verdicts()) if self.screened is None else self.screened

    def flags(self) -> pd.DataFrame:
        """The runs of faulty values, those in built experts' covariates included."""
        return self.provenance.added_to(flags_of(self.data, self.verdicts), self.data.index)
