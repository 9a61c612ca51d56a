"""Quantiles of a period's statistic: what its paths say, corrected by how earlier periods turned out."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from mixture._bands.levels import LEVELS
from mixture._base.arrays import Floats, Ints

SLOW, MEDIUM, EVER = 0.02, 0.05, 0.005  # the rates of running means, for each period
TRUST = 8  # how many periods the paths' word is worth
LARGEST_ERROR = 5.0  # in units of the usual one
SHAPE = 0.72 * np.log(LEVELS / (1 - LEVELS))  # a logistic law whose mean absolute value is one
STEP_TRUST, LEAST_STEP = 150.0, 0.005


class PeriodRecord(NamedTuple):
    """One period after another, at one lead. Only `y` was unknown when each was issued."""

    y: Floats
    forecast: Floats  # the statistic of the point forecasts
    median: Floats  # of the paths' statistics
    spread: Floats  # their mean distance from it
    discord: Floats  # the experts' mean distance from the forecasts
    known: Ints  # how many leading periods had been observed

    def past(self, values: Floats, rate: float, prior: float | None = None) -> Floats:
        """A running mean over the periods known to each. Without a prior it is NaN at first."""
        means = np.append(np.nan, pd.Series(values).ewm(alpha=rate, ignore_na=True).mean())[self.known]
        if prior is None:
            return means
        seen = self.seen(values)
        return prior + np.nan_to_num(means - prior) * seen / (seen + TRUST)

    def seen(self, values: Floats) -> Ints:
        """How many of the values each knew."""
        return np.append(0, np.cumsum(~np.isnan(values)))[self.known]


def calibrated(record: PeriodRecord) -> Floats:
    """Sorted quantiles, periods × `LEVELS`."""
    with np.errstate(divide="ignore", invalid="ignore"):
        y, _, median, spread, _, known = record
        unit = np.where(spread > 0, spread, np.nan)
        bias = record.past(((y - median) / unit).clip(-LARGEST_ERROR, LARGEST_ERROR), SLOW, 0.0)
        centre = median + spread * bias
        sizes = np.minimum(np.abs(y - centre) / unit, LARGEST_ERROR)
        scale = spread * record.past(sizes, SLOW / 2, 1.0)
        lately = np.nan_to_num(record.past(sizes * unit, MEDIUM) / scale, nan=1.0, posinf=1.0)
        scale = scale * lately**0.35
        errors = np.where(scale > 0, (y - centre) / scale, np.nan)
    return centre[:, None] + scale[:, None] * _tracked(errors, known)


def _tracked(errors: Floats, known: Ints) -> Floats:
    """Quantiles of the errors, each moved after every period until it is passed as often as it should be."""
    gains = 0.72 / (LEVELS * (1 - LEVELS))
    states, seen = np.tile(SHAPE, (len(errors) + 1, 1)), 0
    for period, (error, then) in enumerate(zip(errors.tolist(), known.tolist(), strict=True)):
        states[period + 1] = states[period]
        if not np.isnan(error):
            seen += 1
            step = max(1 / (seen + STEP_TRUST), LEAST_STEP)
            states[period + 1] += step * gains * (LEVELS - (error < states[then]))
    return np.sort(states[known])
