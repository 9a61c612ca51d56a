"""The target as the builders learn it: without faulty values, and at the unit and level of its first rows."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
import pandas as pd

from mixture._base.arguments import NO_LIMITS, Limits
from mixture._base.arrays import Floats, Ints
from mixture._screen.screening import without
from mixture._screen.series import screen_series
from mixture._screen.verdicts import SOUND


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
    def screened(cls, readings: Floats, index: pd.Index, history: int) -> Target:
        """`history` is how many rows are known at the first issue time."""
        found = screen_series(readings, index, history)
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

    def resting(self, known: int) -> Limits:
        """The floor and the ceiling, as known from so many rows. A constant series has neither."""
        floor, ceiling = float(self.floor[known]), float(self.ceiling[known])
        return (floor, ceiling) if floor < ceiling else NO_LIMITS

    def as_readings(self, forecasts: pd.DataFrame, known: Ints) -> pd.DataFrame:
        """Forecasts of `values`, at the unit and level that each row knew."""
        return forecasts.mul(self.scale[known], axis=0).add(self.offset[known], axis=0)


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
