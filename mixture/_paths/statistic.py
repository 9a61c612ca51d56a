"""The law of each period's sum, mean, highest or lowest value."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from mixture._bands.levels import LEVELS, quantile, tails
from mixture._bands.reliability import WARM_UP
from mixture._bands.result import Band, labelled_band
from mixture._base.arguments import Limits
from mixture._base.arrays import Floats, Ints
from mixture._base.leads import times_of
from mixture._paths.calibration import PeriodRecord, calibrated
from mixture._paths.copula import Copula, even_draws
from mixture._paths.issued import IssuedRows
from mixture._paths.laws import Laws
from mixture._paths.periods import Periods, read_of, read_over

PATHS = 128  # they give only a centre and a spread, and more score no better
_ROWS = 2048  # whose paths are held at once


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
        rows = periods.rows()
        y, forecast = (periods.reduced(part[rows], of) for part in (issued.snapshot.data.y, issued.forecast))
        columns = (
            y,
            forecast,
            *_from_paths(issued, periods, of),
            periods.reduced(_discord(issued)[rows], "mean"),
        )
        ends, times_known = issued.times[periods.lasts], issued.times_known[periods.firsts]
        quantiles, seen = np.empty((len(y), len(LEVELS))), np.empty(len(y), np.int64)
        for lane in _lanes(periods):
            known = np.maximum.accumulate(ends[lane]).searchsorted(times_known[lane])
            record = PeriodRecord._make([*(column[lane] for column in columns), known])
            quantiles[lane], seen[lane] = calibrated(record), record.seen(record.y)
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


def _from_paths(issued: IssuedRows, periods: Periods, of: str) -> tuple[Floats, Floats]:
    """The median of each period's statistic over its paths, and their mean distance from it."""
    copula, draws = Copula(issued, periods.rows()), even_draws(PATHS)
    medians, spreads = [], []
    for batch in periods.batches(_ROWS):
        values = batch.reduced(copula.paths(batch.rows(), draws), of)
        medians.append(np.median(values, axis=1))
        spreads.append(np.abs(values - medians[-1][:, None]).mean(axis=1))
    return np.concatenate(medians), np.concatenate(spreads)


def _discord(issued: IssuedRows) -> Floats:
    """The mean distance of each row's experts from its forecast."""
    data = issued.snapshot.data
    gaps = np.abs(data.experts - issued.forecast[:, None])
    awake = ~np.isnan(gaps) if data.awake is None else ~np.isnan(gaps) & (data.awake > 0)
    return gaps.sum(axis=1, where=awake) / np.maximum(awake.sum(axis=1), 1)


def _lanes(periods: Periods) -> list[Ints]:
    """The periods that are calibrated together: those at one lead, of which none forecasts the same times."""
    table = pd.DataFrame({"place": periods.places, "start": times_of(periods.labels)})
    table["repeat"] = table.groupby(["place", "start"]).cumcount()
    return list(table.groupby(["place", "repeat"]).indices.values())
