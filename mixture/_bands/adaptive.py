"""The adaptive band: forecast the error's centre, size and skew, then calibrate quantiles around them.

Every feature is a ratio, so nothing depends on the data's unit or origin.
"""

import numpy as np

from mixture._bands.calibration import calibrated
from mixture._bands.centre import centre_of
from mixture._bands.features import features_of, filled
from mixture._bands.holidays import holiday_factors
from mixture._bands.levels import LEVELS
from mixture._bands.reliability import RELIABLE, is_reliable
from mixture._bands.spread import scale_of, skew_of
from mixture._base.arrays import Floats
from mixture._base.losses import SQUARE_LOSS
from mixture._kernel.calendar import Seasons, calendar
from mixture._kernel.contract import ROUNDING
from mixture._kernel.running import RunningMeans
from mixture._kernel.stretch import Forecast, Run, Stretch
from mixture.rules import Rule


class AdaptiveBand(Rule):
    """The rule that issues the quantiles at `LEVELS` for each row."""

    def breadth(self) -> int:
        return 16

    def forecast(self, rows: Stretch, run: Run) -> Forecast:
        forecasts = rows.issued
        assert forecasts is not None
        gaps = rows.experts - forecasts[:, None]
        if rows.awake is not None:
            gaps[rows.awake == 0] = np.nan
        rows = rows.over(forecasts[:, None])._replace(loss=SQUARE_LOSS, importance=None)
        cycles = calendar(rows, blocks_a_week=1)
        with np.errstate(all="ignore"):  # what is not known yet is NaN
            means = RunningMeans(rows, run, Seasons.of(cycles))
            features = features_of(forecasts, gaps, means)
            centre = centre_of(features, means)
            scale = filled(scale_of(features, centre, means), filled(2 * features.typical, features.spread))
            scale[features.certain] = 0
            scale *= holiday_factors(means, (features.errors - centre.shift) / scale)
            telling = (scale > 0) & (features.typical > 0)
            standardised = np.where(telling, (rows.y - forecasts - centre.shift) / scale, np.nan)
            skew = skew_of(standardised, scale, features, cycles, means)
            quantiles = calibrated(_stretched(standardised, 1 / skew), features, means)
            quantiles = _stretched(quantiles, skew[:, None])
        # What few blocks have taught is unsure. This comes last, or the calibration would undo it.
        scale *= 1 + 0.5 / np.maximum(features.seen / features.block, 1)
        quantiles = (forecasts + centre.shift)[:, None] + scale[:, None] * quantiles
        # A hit to within rounding is covered, at every level.
        quantiles += np.outer(2 * ROUNDING * np.abs(forecasts), np.sign(LEVELS - 0.5))
        block = features.block if rows.issue_sizes is None else rows.issue_sizes
        reliable = is_reliable(features.seen, features.late, block)
        return Forecast(quantiles, parameters={RELIABLE: reliable.astype(float)})


def _stretched(errors: Floats, factor: Floats) -> Floats:
    """The positive errors times a factor, and the negative ones over it."""
    return errors * np.where(errors > 0, factor, 1 / factor)
