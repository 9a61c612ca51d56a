"""Bands and further levels from issued quantiles."""

from typing import Any

import numpy as np

from mixture._bands.levels import quantile, tails
from mixture._bands.reliability import trusted
from mixture._bands.result import Band, band_of
from mixture._base.arguments import Limits
from mixture._base.arrays import Floats
from mixture._quantiles.columns import layout_of
from mixture._state.snapshot import Snapshot


def central_band(snapshot: Snapshot, level: float, limits: Limits) -> Band:
    """The band between two of the quantiles, or between points interpolated from them."""
    lower, upper = interpolated(snapshot, tails(level), limits, f"A band at {level:g}", "a lower level")
    middle = median(snapshot)
    return band_of(snapshot, level, "quantiles", middle, lower, upper, reliable(snapshot, middle))


def widest_level(snapshot: Snapshot) -> float:
    """The level of the widest central band that the quantiles allow. It is not positive if there is none."""
    levels = layout_of(snapshot.data.names).levels
    return round(float(1 - 2 * max(levels[0], 1 - levels[-1])), 12)


def interpolated(snapshot: Snapshot, taus: Any, limits: Limits, asker: str, mend: str) -> Floats:
    """Levels × rows. Levels beyond the outer ones are refused, in the name of the `asker`."""
    levels = layout_of(snapshot.data.names).levels
    if min(taus) < levels[0] - 1e-12 or max(taus) > levels[-1] + 1e-12:
        wanted = " and ".join(f"{tau:g}" for tau in sorted({min(taus), max(taus)}))
        raise ValueError(
            f"{asker} needs the quantiles at {wanted}, and the levels "
            f"run from {levels[0]:g} to {levels[-1]:g}. Ask for {mend}."
        )
    if len(levels) == 1:
        return np.clip(snapshot.predictions.T.repeat(len(taus), axis=0), *limits)
    return np.clip([quantile(snapshot.predictions, tau, levels) for tau in taus], *limits)


def median(snapshot: Snapshot) -> Floats:
    """What stands for the point forecast. Of a single level, it is that quantile."""
    levels = layout_of(snapshot.data.names).levels
    return quantile(snapshot.predictions, 0.5, levels) if len(levels) > 1 else snapshot.predictions[:, 0]


def reliable(snapshot: Snapshot, forecast: Floats) -> np.ndarray:
    """Whether each row comes after the warm-up, and is no further ahead than the schedule."""
    data = snapshot.data
    return trusted(snapshot.schedule, data.index, snapshot.known, ~np.isnan(data.y + forecast))
