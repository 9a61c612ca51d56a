"""Gaps in a measurement: short ones are bridged, and a dead feed falls back on what is normal."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from mixture._base.arrays import Floats, Ints
from mixture.experts._features.grid import YEAR, TimeGrid
from mixture.experts._features.lags import cycle_slots, values_at

_BRIDGE_DAYS, _BRIDGE_ROWS = 0.25, 5  # the longest gap that is bridged, unless the feed's own step is longer
_NORMAL_DAYS = 28  # the span of a normal
_FADING_DAYS = 1.0  # the half-life of the last known departure from it


class Filled(NamedTuple):
    """A measurement on the grid's slots. It is NaN before its first value, and nowhere else."""

    values: Floats
    dead: np.ndarray  # where the last real value is too old to go by

    @property
    def live(self) -> Floats:
        """The values, with NaN where the feed is dead."""
        return np.where(self.dead, np.nan, self.values)


def fill_measurement(values: Floats, grid: TimeGrid, origins: Ints, history: int) -> Filled:
    """Fill the gaps of a measurement, which is given by row. No row reads what a later issue would.

    `origins` tells the issues apart, and the first `history` rows show how often the feed reports.
    """
    series = pd.Series(grid.on_slots(values))
    if not series.hasnans:
        return Filled(series.to_numpy(), np.zeros(len(series), bool))
    reported = series.index.to_series().where(series.notna())
    previous, following = reported.ffill(), reported.bfill()
    age, longest = series.index - previous, _longest_bridge(values[:history], grid)

    issue = pd.Series(grid.on_slots(origins.astype(float)))
    same_issue = issue.where(series.notna()).bfill() == issue
    bridged = series.interpolate().where(same_issue & (following - previous <= longest + 1), series.ffill())
    dead = (age > longest).to_numpy()
    if dead.any():
        normals = Normal.of(bridged.mask(dead), grid)
        normal = pd.Series(normals.yearly).fillna(pd.Series(normals.lately))
        departure = (series - normal).ffill().fillna(0) * fading(age, grid)
        bridged = bridged.mask(dead, (normal + departure).fillna(bridged))
    return Filled(bridged.to_numpy(), dead)


def _longest_bridge(values: Floats, grid: TimeGrid) -> int:
    """The most slots in a row that may be missing from a live feed."""
    steps = np.diff(grid.slots[: len(values)][~np.isnan(values)])
    habit = int(np.median(steps)) - 1 if len(steps) >= _BRIDGE_ROWS else 0
    return max(grid.count(_BRIDGE_DAYS), _BRIDGE_ROWS if grid.per_day > 1 else 1, habit)


def fading(age: Ints | pd.Series, grid: TimeGrid) -> Floats:
    """The share of a departure from the normal that is left after so many slots."""
    return 0.5 ** (age * grid.days / _FADING_DAYS)


class Normal(NamedTuple):
    """A measurement's mean at each slot's time of day."""

    yearly: Floats  # around that date in earlier years
    lately: Floats  # over the weeks up to the slot, for where there are no earlier years
    year: int  # in slots
    delay: int  # `yearly` reads nothing from the last so many slots

    @classmethod
    def of(cls, series: pd.Series, grid: TimeGrid) -> "Normal":
        span, year = max(grid.count(_NORMAL_DAYS) // grid.per_day, 1), max(round(YEAR / max(grid.days, 1)), 1)
        padded = np.append(series, np.full(-len(series) % grid.per_day, np.nan))
        days = pd.DataFrame(padded.reshape(-1, grid.per_day))  # a column for each time of day
        latest = days.rolling(span, min_periods=1).mean().where(days.notna()).ffill()
        delay = year - span // 2
        year_before = days.rolling(span, min_periods=(span + 1) // 2).mean().shift(delay)
        date = days.index % year
        totals, counts = (
            each.groupby(date).cumsum() for each in (year_before.fillna(0), year_before.notna())
        )
        yearly, lately = (each.to_numpy().ravel()[: len(series)] for each in (totals / counts, latest))
        return cls(yearly, lately, year * grid.per_day, delay * grid.per_day)

    def ahead(self, slots: Ints, origins: Ints, grid: TimeGrid) -> Floats:
        """The normal of some slots, from the values before their origins."""
        years_back = np.maximum((slots - self.delay - origins) // self.year + 1, 0)
        yearly = values_at(self.yearly, np.minimum(slots - years_back * self.year, grid.size - 1))
        return np.where(
            np.isnan(yearly), values_at(self.lately, cycle_slots(slots, origins, grid.per_day)), yearly
        )
