"""A mixture's rows and results at one moment, for scores and views to read."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from mixture._base.arrays import Floats, Ints
from mixture._base.losses import Loss
from mixture._base.timing import Timing
from mixture._inputs.frames import Data
from mixture._kernel.stretch import Forecast


class TrackKey(NamedTuple):
    """Names a track. Saved files hold these names."""

    kind: str
    level: float | None = None  # for a band that needs a track at each level


MAIN = TrackKey("main")  # the mixture's own rule; every other track follows its forecasts


@dataclass(frozen=True, eq=False)
class Snapshot:
    """Rows, and what was issued for them. Its arrays are read-only, and no later update changes them."""

    data: Data
    known: Ints  # how many leading rows each row used
    schedule: Timing
    loss: Loss
    predictions: Floats  # by row, or rows × levels for quantiles
    weights: Floats | None = None  # rows × experts
    correction: Floats | None = None  # None where the rule adds nothing to the weighted experts
    parameters: Mapping[str, Floats] = field(default_factory=dict)
    tracks: Mapping[TrackKey, Forecast] = field(default_factory=dict)  # the others that were asked for


def read_only(values: np.ndarray) -> np.ndarray:
    """The same memory, through a view that refuses changes."""
    view = values.view()
    view.flags.writeable = False
    return view
