"""Quantiles that spread further from their median on holidays and the days around them."""

from dataclasses import dataclass

import numpy as np

from mixture._bands.holidays import holiday_factors
from mixture._bands.levels import LOGISTIC_SCALE, quantile
from mixture._kernel.calendar import Seasons, calendar
from mixture._kernel.running import RunningMeans
from mixture._kernel.stretch import Forecast, Run, Stretch
from mixture._quantiles.levelwise import Levelwise
from mixture.rules import Rule


@dataclass(frozen=True, repr=False, eq=False)
class Widened(Rule):
    """Another rule's quantiles, by the factor of the adaptive band. They must lie on both sides of 0.5."""

    rule: Levelwise

    def forecast(self, rows: Stretch, run: Run) -> Forecast:
        issued, levels = self.rule.forecast(rows, run), self.rule.layout.levels
        if not levels[0] < 0.5 < levels[-1]:
            return issued
        quantiles = issued.predictions
        median, width = quantile(quantiles, 0.5, levels), quantiles[:, -1] - quantiles[:, 0]
        # As the band's, the sizes are near 1 if the quantiles are those of a logistic law.
        sizes = (rows.y - median) * LOGISTIC_SCALE * np.ptp(np.log(levels / (1 - levels)))
        rows = rows.over(np.zeros((len(median), 1)))
        with np.errstate(all="ignore"):
            factors = holiday_factors(RunningMeans(rows, run, Seasons.of(calendar(rows))), sizes / width)
        changed = (factors != 1) & ~np.isnan(median)
        widened = median[:, None] + factors[:, None] * (quantiles - median[:, None])
        return issued._replace(predictions=np.where(changed[:, None], widened, quantiles))
