"""A measurement that is observed only up to each issue, and what the issue expects of it from there on."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
import pandas as pd

from mixture._base.arrays import Floats, require_memory
from mixture.experts._features.filling import Filled, Normal, fading, fill_measurement
from mixture.experts._features.grid import TimeGrid
from mixture.experts._features.issues import Issues
from mixture.experts._features.lags import values_at
from mixture.experts._features.smoothing import smoothed_ahead
from mixture.experts._features.vintages import Vintage, as_read, last_word


def as_observed(values: Floats, vintages: list[Vintage], grid: TimeGrid, history: int) -> Filled:
    """A measurement whose gaps are filled from the past alone: by its last forecasts, if its feed is dead."""
    observed = fill_measurement(values, grid, grid.slots, history)
    if not vintages:
        return observed
    lacking = (observed.dead | np.isnan(observed.values))[grid.slots] & np.isnan(values)
    values = np.where(lacking, last_word(vintages, grid)[grid.slots], values)
    return fill_measurement(values, grid, grid.slots, history)


class Outlook(NamedTuple):
    """A line for each issue, from its first unknown slot on: its vintages, and beyond them the normal."""

    forms: dict[str, Floats]  # the lines of the measurement, and of its smoothed forms if it has them
    unforecast: np.ndarray  # the issues that no vintage reaches

    @classmethod
    def make(
        cls,
        observed: Filled,
        forms: dict[str, Floats],
        vintages: list[Vintage],
        issues: Issues,
        grid: TimeGrid,
    ) -> Outlook:
        """`forms` are those of the observed measurement, which comes first."""
        origins = issues.origins[:, None]
        # Issues from before the first row all start at its slot, so none has further to go than this.
        steps = np.arange((grid.slots - issues.origins[issues.latest - issues.leads + 1]).max() + 1)
        require_memory(
            8.0 * (len(forms) + 8) * len(origins) * len(steps),
            "A covariate's outlook from so many issues",
            "Issue less often, or less far, or give less history.",
        )
        forecasts = as_read(vintages, issues.moments, origins + steps, grid)
        normal = Normal.of(pd.Series(observed.live), grid)
        # Each line gains its last observation, whose departure from the normal fades as a forecast's does.
        lines = np.hstack([values_at(observed.values, origins - 1), forecasts])
        normals = normal.ahead(origins + np.append(-1, steps), origins, grid)
        places = np.arange(lines.shape[1])
        last = np.maximum.accumulate(np.where(np.isnan(lines), 0, places), axis=1)
        held = np.take_along_axis(lines, last, axis=1)
        departure = np.nan_to_num(held - np.take_along_axis(normals, last, axis=1))
        expected = np.where(np.isnan(normals), held, normals + departure * fading(places - last, grid))
        lines = np.where(np.isnan(lines), expected, lines)[:, 1:]
        reach = np.isfinite(forecasts).sum(axis=1)
        return cls(smoothed_ahead(lines, forms, issues.origins, grid), reach == 0)
