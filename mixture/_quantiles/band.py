"""A band from issued quantiles."""

import numpy as np

from mixture._bands.levels import quantile, tails
from mixture._bands.reliability import trusted
from mixture._bands.result import Band, band_of
from mixture._base.arguments import Limits
from mixture._quantiles.columns import layout_of
from mixture._state.snapshot import Snapshot


def central_band(snapshot: Snapshot, level: float, limits: Limits) -> Band:
    """The band between two of the quantiles, or between points interpolated from them."""
    data, levels = snapshot.data, layout_of(snapshot.data.names).levels
    low, high = tails(level)
    if low < levels[0] - 1e-12 or high > levels[-1] + 1e-12:
        raise ValueError(
            f"A band at {level:g} needs the quantiles at {low:g} and {high:g}, and the levels "
            f"run from {levels[0]:g} to {levels[-1]:g}. Ask for a lower level."
        )
    median, lower, upper = (quantile(snapshot.predictions, tau, levels) for tau in (0.5, low, high))
    reliable = trusted(snapshot.schedule, data.index, snapshot.known, ~np.isnan(data.y + median))
    return band_of(
        snapshot, level, "quantiles", median, np.clip(lower, *limits), np.clip(upper, *limits), reliable
    )
