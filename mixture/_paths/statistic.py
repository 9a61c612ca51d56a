"""The law of each period's sum, mean, highest or lowest value."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from mixture._bands.levels import LEVELS, quantile, tails
from mixture._bands.reliability import WARM_UP
from mixture._bands.result import Band, labelled_band
from mixture._base.arguments import Limits
from mixture._base.arrays import Floats, Ints
from mixture._paths.calibration import calibrated
from mixture._paths.issued import IssuedRows
from mixture._paths.laws import Laws
from mixture._paths.periods import Periods, read_of, read_over
from mixture._paths.record import records


class Statistic(NamedTuple):
    """One statistic of each period, with the quantiles that were issued for it."""

    issued: IssuedRows
    periods: Periods
    of: str
    over: Any
    quantiles: Floats  # periods × `LEVELS`
    seen: Ints  # how many earlier periods calibrated each

    @classmethod
    def calibrated(cls, issued: IssuedRows, of: Any, over: Any) -> Statistic:
        """Every whole period. `over` is a day if it is None."""
        of, over = read_of(of), "1D" if over is None else over
        periods = Periods.of(issued.index, issued.snapshot.schedule, over)
        quantiles, seen = np.empty((len(periods.sizes), len(LEVELS))), np.empty_like(periods.sizes)
        # Sums are learned as means, which periods of different lengths share.
        for lane, record in records(issued, periods, "mean" if of == "sum" else of):
            quantiles[lane], seen[lane] = calibrated(record), record.seen(record.y)
        if of == "sum":
            quantiles *= periods.sizes[:, None]
        return cls(issued, periods, of, over, quantiles, seen)

    def holding(self, rows: Ints) -> Statistic:
        """The periods that have any of some rows."""
        chosen = self.periods.holding(rows)
        if not chosen.any():
            raise ValueError(
                f"These rows complete no period of over={self.over!r}. Give every row of a period."
            )
        return self._replace(
            periods=self.periods.take(chosen), quantiles=self.quantiles[chosen], seen=self.seen[chosen]
        )

    def band(self, level: float, limits: Limits) -> Band:
        """The central band. The limits are those of a row."""
        snapshot, periods, rows = self.issued.snapshot, self.periods, self.periods.rows()
        lower, upper = (
            quantile(self.quantiles, tau).clip(*self._scaled(snapshot.limits)).clip(*self._scaled(limits))
            for tau in tails(level)
        )
        y, forecast, given = (
            periods.reduced(part[rows], self.of)
            for part in (snapshot.data.y, self.issued.forecast, snapshot.given.y)
        )
        reliable = (self.seen >= WARM_UP) & (periods.reduced(self.issued.reliable[rows], "min") > 0)
        faulty = (np.isnan(y) & ~np.isnan(given)).any()
        columns = y, forecast, lower, upper, reliable, given if faulty else None
        return labelled_band(level, "paths", snapshot.schedule, periods.labels, self._name(), columns)

    def above(self, value: float) -> Floats:
        """The probability that each period's statistic is higher than a value."""
        lowest, highest = self._scaled(self.issued.snapshot.limits)
        return 1 - Laws(self.quantiles, LEVELS, (lowest, highest)).at_most(value)

    def _scaled(self, limits: Limits) -> Floats:
        """The lowest and highest possible statistic of each period."""
        sizes = self.periods.sizes
        return np.outer(limits, sizes if self.of == "sum" else np.ones(len(sizes)))

    def _name(self) -> str:
        """Such as "daily max of load"."""
        span = str(read_over(self.over).period)
        each = {"1 hour": "hourly", "1 day": "daily", "7 days": "weekly", "1 month": "monthly"}
        name = f"{each.get(span, span.removesuffix('s').replace(' ', '-'))} {self.of}"
        target = self.issued.snapshot.data.target
        return name if target is None else f"{name} of {target}"
