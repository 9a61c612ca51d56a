"""A series on the grid, as it was known at each row's issue time."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from mixture._base.arrays import Floats, Ints
from mixture.experts._features.grid import TimeGrid


def lag_slots(grid: TimeGrid, origins: Ints) -> dict[str, Ints]:
    """The last known slot, and the last known one at the row's own point of each season."""
    seasonal = {f"last_{name}": cycle_slots(grid.slots, origins, span) for name, span in grid.seasons.items()}
    return {"last": origins - 1, **seasonal}


def cycle_slots(slots: Ints, origins: Ints, span: int) -> Ints:
    """The last known slot that lies a whole number of spans before each of some slots."""
    return slots - ((slots - origins) // span + 1) * span


def values_at(values: Floats | pd.Series, slots: Ints) -> Floats:
    """The values at these slots, and NaN before the grid's start."""
    return np.where(slots < 0, np.nan, np.asarray(values)[np.maximum(slots, 0)])


class TargetLags(NamedTuple):
    """The target on the grid with its gaps filled, and its running mean over each season."""

    filled: Floats
    means: dict[str, Floats]

    @classmethod
    def of(cls, target: Floats, grid: TimeGrid) -> "TargetLags":
        filled = fill_target(target, grid)
        means = {
            name: pd.Series(filled).rolling(span, min_periods=1).mean().to_numpy()
            for name, span in grid.seasons.items()
        }
        return cls(filled, means)

    def at(self, origins: Ints, grid: TimeGrid) -> dict[str, Floats]:
        """The target at each of the `lag_slots`, with its latest change and mean over each season."""
        lags = {name: values_at(self.filled, slots) for name, slots in lag_slots(grid, origins).items()}
        last = origins - 1
        lags["before_last"] = values_at(self.filled, last - 1)
        for name, span in grid.seasons.items():
            lags[f"change_{name}"] = lags["last"] - values_at(self.filled, last - span)
            lags[f"mean_{name}"] = values_at(self.means[name], last)
        return lags


def error_lags(errors: Floats, sources: dict[str, Ints], grid: TimeGrid) -> dict[str, Floats]:
    """The latest errors, their running means, and the `size` of all errors so far."""
    series = pd.Series(errors)
    lags = {name: values_at(series, slots) for name, slots in sources.items() if name != "last_year"}
    lags["mean"] = values_at(series.rolling(max(grid.per_day, 4), min_periods=1).mean(), sources["last"])
    if grid.per_day > 1:
        usual = series.groupby(series.index % grid.per_day).ewm(halflife=3).mean().droplevel(0).sort_index()
        lags["usual"] = values_at(usual, sources["last_day"])
    return lags | {"size": values_at(np.sqrt(np.square(series).expanding().mean()), sources["last"])}


def fill_target(target: Floats, grid: TimeGrid) -> Floats:
    """Each gap filled from its past: the season before, plus the latest change on it, which fades."""
    filled, season = target.copy(), grid.season
    fade = 0.5 ** (1 / (7 * grid.per_day))
    for slot in np.flatnonzero(np.isnan(target[1:])) + 1:
        if slot > season and not np.isnan(filled[slot - 1 - season]):
            filled[slot] = filled[slot - season] + fade * (filled[slot - 1] - filled[slot - 1 - season])
        else:
            filled[slot] = filled[slot - 1]
    return filled
