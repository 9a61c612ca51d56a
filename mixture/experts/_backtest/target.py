"""The target as the builders learn it: without faulty values, and at the unit and level of its first rows."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.lib.stride_tricks import sliding_window_view

from mixture._base.arguments import NO_LIMITS, Limits
from mixture._base.arrays import Floats, Ints
from mixture._base.clock import DAY
from mixture._screen.screening import without
from mixture._screen.series import screen_series
from mixture._screen.verdicts import SOUND, ZERO
from mixture.experts._features.grid import TimeGrid

_BEFORE, _LASTING = 56, 10  # days


class Target(NamedTuple):
    """The screened target. Entry n of the last four is what is known once n rows are, from 0 to all."""

    values: Floats  # a reading is `offset + scale * value`
    verdicts: np.ndarray
    scale: Floats
    offset: Floats
    floor: Floats  # what the readings rest on, or infinite
    ceiling: Floats

    @classmethod
    def as_given(cls, readings: Floats) -> Target:
        ones, verdicts = np.ones(len(readings) + 1), np.full(len(readings), SOUND)
        return cls(readings, verdicts, ones, np.zeros(len(ones)), -np.inf * ones, np.inf * ones)

    @classmethod
    def screened(cls, readings: Floats, index: pd.Index, history: int, covariates: Iterable[Any]) -> Target:
        """`history` is how many rows are known at the first issue time. `covariates` may explain zeros."""
        found = screen_series(readings, index, history)
        if (found.verdicts == ZERO).any():
            for column in covariates:
                found.verdicts[(found.verdicts == ZERO) & _closed(readings, column, history)] = SOUND
        scale, offset = found.units.copy(), np.zeros(len(found.units))
        sound = without(readings, found.verdicts)
        for start in np.unique(found.level_start[found.level_start > 0]):
            earlier = (sound[:start] - offset[1 : start + 1]) / scale[1 : start + 1]
            kept = np.flatnonzero(~np.isnan(earlier))
            if not len(kept):
                continue
            waiting = readings[kept[-1] + 1 : start + 1]  # taken for faults, until they lasted
            factor, shift = _change(earlier[kept[-len(waiting) :]], waiting[len(waiting) // 2 :])
            later_units = found.units[start + 1 :] / found.units[start + 1]
            scale[start + 1 :], offset[start + 1 :] = factor * later_units, shift * later_units
        values = (sound - offset[1:]) / scale[1:]
        return cls(values, found.verdicts, scale, offset, found.floor, found.ceiling)

    def restatements(self, grid: TimeGrid) -> Iterator[tuple[int, Target]]:
        """For each smaller step in the level: how many rows show it, and the target without it."""
        target, seen = self, 0
        while step := _next_step(target.values, grid, seen):
            start, seen = step
            values, scale, offset = target.values.copy(), target.scale.copy(), target.offset.copy()
            earlier = values[:start][~np.isnan(values[:start])]
            factor, shift = _change(earlier[start - seen :], values[start:seen])
            values[start:] = (values[start:] - shift) / factor
            offset[start + 1 :] += shift * scale[start + 1 :]
            scale[start + 1 :] *= factor
            target = target._replace(values=values, scale=scale, offset=offset)
            yield seen, target

    def resting(self, known: int) -> Limits:
        """The floor and the ceiling, as known from so many rows. A constant series has neither."""
        floor, ceiling = float(self.floor[known]), float(self.ceiling[known])
        return (floor, ceiling) if floor < ceiling else NO_LIMITS

    def as_values(self, forecasts: pd.DataFrame, known: Ints) -> pd.DataFrame:
        """The reverse of `as_readings`."""
        return forecasts.sub(self.offset[known], axis=0).div(self.scale[known], axis=0)

    def as_readings(self, forecasts: pd.DataFrame, known: Ints) -> pd.DataFrame:
        """Forecasts of `values`, at the unit and level that each row knew."""
        values = forecasts.to_numpy(float) * self.scale[known, None] + self.offset[known, None]
        return pd.DataFrame(values, forecasts.index, forecasts.columns)


def _closed(readings: Floats, covariate: Any, history: int) -> np.ndarray:
    """The rows whose value of a covariate has nearly always gone with zeros, and more than once."""
    zero = readings == 0
    table = pd.DataFrame(
        {"zeros": zero, "rows": ~np.isnan(readings), "runs": zero & ~np.append(False, zero[:-1])}
    )
    groups = pd.factorize(covariate)[0]
    so_far = table.groupby(groups).cumsum()
    so_far[:history] = table[:history].groupby(groups[:history]).transform("sum")
    return ((so_far["zeros"] > 0.9 * so_far["rows"]) & (so_far["runs"] > 1)).to_numpy() & (groups >= 0)


def _next_step(values: Floats, grid: TimeGrid, after: int) -> tuple[int, int] | None:
    """The first row of a lasting step in the daily means, from row `after` on, and the rows that show it.

    The new means keep together, and all lie well outside those of the weeks before. A storm's do not.
    """
    if not grid.has_week:
        return None
    days = np.maximum.accumulate(grid.clock) // DAY
    numbers, known = days - days[0], ~np.isnan(values)
    counts = np.bincount(numbers, known)
    full = np.flatnonzero(counts > 0.7 * np.bincount(numbers))
    means, dates = np.bincount(numbers, np.where(known, values, 0))[full] / counts[full], days[0] + full
    first = _BEFORE // 2 + _LASTING - 1  # the first day that has enough means before its new ones
    if len(means) <= first:
        return None
    padded = np.append(np.full(_BEFORE - _BEFORE // 2, means[0]), means)
    windows = sliding_window_view(padded, _BEFORE + _LASTING).T
    old, new = windows[:_BEFORE], windows[_BEFORE:]
    low, high, new_low, new_high = old.min(axis=0), old.max(axis=0), new.min(axis=0), new.max(axis=0)
    gap = np.maximum(new_low - high, low - new_high)
    for last in first + np.flatnonzero((gap > (high - low) / 2) & (gap > new_high - new_low)):
        # The step may have come within the day before the first new mean, or in a gap.
        earliest = int(days.searchsorted(dates[last - _LASTING]))
        seen = int(days.searchsorted(dates[last], "right"))
        if earliest >= after:
            middle = (means[last - _LASTING - 1] + means[last]) / 2
            sides = np.nan_to_num(values[earliest:seen] - middle) * np.sign(means[last] - middle)
            return earliest + int(np.append(0, sides.cumsum()).argmin()), seen
    return None


def _change(before: Floats, after: Floats) -> tuple[float, float]:
    """The factor or the shift that takes a series to its new level, whichever its new spread bears out."""
    (low, old, high), (new_low, new, new_high) = (
        np.nanquantile(each, [0.1, 0.5, 0.9]) for each in (before, after)
    )
    if old * new > 0:
        factor, spread, new_spread = new / old, high - low, new_high - new_low
        if (new_spread > spread * np.sqrt(factor)) == (factor > 1):
            return factor, 0.0
    return 1.0, new - old
