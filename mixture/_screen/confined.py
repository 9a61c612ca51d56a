"""What stands between the screen and any rule: one unit on the way in, and limits on the way out."""

from dataclasses import dataclass

import numpy as np

from mixture._base.arguments import NO_LIMITS, Limits
from mixture._base.arrays import Floats
from mixture._kernel.stretch import Forecast, Run, Stretch
from mixture.rules import Rule


@dataclass(frozen=True, repr=False)
class Confined(Rule):
    """A rule that learns in the unit of the first rows, and issues nothing beyond the limits.

    Those are the stated `limits`, and within them any floor or ceiling that the series rests on. What they
    take off a forecast shows in its correction.
    """

    rule: Rule
    limits: Limits

    def breadth(self) -> int:
        return self.rule.breadth()

    def forecast(self, rows: Stretch, run: Run) -> Forecast:
        issued = self.rule.forecast(rows, run) if rows.units is None else self._in_first_unit(rows, run)
        if rows.resting is None and self.limits == NO_LIMITS:
            return issued
        free = held = issued.predictions
        if rows.resting is not None:
            held = np.clip(held.T, *rows.resting.T).T
        held = np.clip(held, *self.limits)
        if free.ndim > 1:  # quantiles
            return issued._replace(predictions=held)
        correction = np.nan_to_num(held - free)
        if issued.correction is not None:
            correction += issued.correction
        return issued._replace(predictions=held, correction=correction)

    def _in_first_unit(self, rows: Stretch, run: Run) -> Forecast:
        units = rows.units
        assert units is not None

        def times(values: Floats, factors: Floats) -> Floats:
            return (values.T * factors).T

        followed = None if rows.issued is None else times(rows.issued, 1 / units)
        scaled = rows._replace(y=rows.y / units, experts=times(rows.experts, 1 / units), issued=followed)
        issued = self.rule.forecast(scaled, run)
        correction = None if issued.correction is None else issued.correction * units
        return issued._replace(predictions=times(issued.predictions, units), correction=correction)
