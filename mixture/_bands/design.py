"""The design of a mixture of point forecasts, whose further tracks are its bands."""

from typing import Any

import numpy as np
import pandas as pd

from mixture._bands.adaptive import AdaptiveBand
from mixture._bands.bounds import BoundsBand
from mixture._bands.levels import quantile, tails
from mixture._bands.reliability import RELIABLE
from mixture._bands.result import Band, band_of
from mixture._base.arguments import Limits
from mixture._base.arrays import Floats
from mixture._state.reader import PlainReader
from mixture._state.settings import Settings
from mixture._state.snapshot import MAIN, Snapshot, TrackKey
from mixture._state.tracks import Design
from mixture.rules import Rule

ADAPTIVE = TrackKey("adaptive")  # it serves every level; the other method has a track for each
BOUNDS = "bounds"


def _rule_for(settings: Settings, key: TrackKey, names: pd.Index) -> Rule:
    if key == MAIN:
        return settings.model
    return AdaptiveBand() if key.level is None else BoundsBand(settings.model, key.level)


POINTS = Design(PlainReader(), _rule_for, promised=(ADAPTIVE,))


def band_track(method: Any, level: float) -> TrackKey:
    """The track that a band needs."""
    name = method.lower() if isinstance(method, str) else None
    if name not in (ADAPTIVE.kind, BOUNDS):
        raise ValueError(f"Unknown method {method!r}. Use {ADAPTIVE.kind!r} or {BOUNDS!r}.")
    return TrackKey(BOUNDS, level) if name == BOUNDS else ADAPTIVE


def adaptive_quantiles(snapshot: Snapshot, levels: Any, limits: Limits) -> Floats:
    """Levels × rows, from a snapshot that has the adaptive track."""
    issued = snapshot.tracks[ADAPTIVE].predictions
    quantiles = np.clip([quantile(issued, tau) for tau in levels], *snapshot.limits)  # tails reach further
    return np.clip(quantiles, *limits, out=quantiles)


def issued_band(snapshot: Snapshot, key: TrackKey, level: float, limits: Limits) -> Band:
    """The band of one of the snapshot's tracks."""
    track = snapshot.tracks[key]
    if key == ADAPTIVE:
        lower, upper = adaptive_quantiles(snapshot, tails(level), limits)
    else:
        lower, upper = np.clip(track.predictions, *limits).T
    return band_of(
        snapshot, level, key.kind, snapshot.predictions, lower, upper, track.parameters[RELIABLE] > 0
    )
