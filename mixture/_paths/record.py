"""What was known about each period when it was issued, and how it turned out."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
import pandas as pd

from mixture._base.arrays import Floats, Ints
from mixture._base.leads import times_of
from mixture._paths.copula import Copula, even_draws
from mixture._paths.issued import IssuedRows
from mixture._paths.periods import Periods

PATHS = 256  # they give only a centre and a spread on each side, and more score no better
OUTLINE = 12  # how many evenly spaced rows stand for a period's curve
TRUST = 8  # how many periods the prior of a running mean is worth
_ROWS = 1024  # whose paths are held at once


class PeriodRecord(NamedTuple):
    """One statistic of one period after another. Only `y` and `observed` were unknown at the issue."""

    y: Floats
    forecast: Floats  # the statistic of the point forecasts
    median: Floats  # of the paths' statistics
    below: Floats  # their mean shortfall from it
    above: Floats  # and their mean excess
    discord: Floats  # the mean distance of the experts from the forecast, row by row
    dissent: Floats  # the same for their statistics
    outline: Floats  # of the forecasts, periods × `OUTLINE`
    observed: Floats  # the same of the observations
    known: Ints  # how many leading periods had ended

    def past(self, values: Floats, rate: float, prior: float | None = None) -> Floats:
        """A running mean over the periods known to each. Without a prior it is NaN at first."""
        means = np.append(np.nan, pd.Series(values).ewm(alpha=rate, ignore_na=True).mean())[self.known]
        if prior is None:
            return means
        return prior + np.nan_to_num(means - prior) * self.trust(values)

    def trust(self, values: Floats) -> Floats:
        """From 0 to 1: how far each can go by the values that it knew."""
        seen = self.seen(values)
        return seen / (seen + TRUST)

    def seen(self, values: Floats) -> Ints:
        """How many of the values each knew."""
        return np.append(0, np.cumsum(~np.isnan(values)))[self.known]


def records(issued: IssuedRows, periods: Periods, of: str) -> list[tuple[Ints, PeriodRecord]]:
    """A record for each lead, with the numbers of its periods."""
    copula, draws = Copula(issued, periods.rows()), even_draws(PATHS)
    batches = [
        _columns(issued, batch, of, copula.paths(batch.rows(), draws)) for batch in periods.batches(_ROWS)
    ]
    columns = {name: np.concatenate([batch[name] for batch in batches]) for name in batches[0]}
    ends, times_known = issued.times[periods.lasts], issued.times_known[periods.firsts]
    found = []
    for lane in _lanes(periods):
        known = np.maximum.accumulate(ends[lane]).searchsorted(times_known[lane])
        fields = {name: column[lane] for name, column in columns.items()}
        found.append((lane, PeriodRecord(**fields, known=known)))
    return found


def _columns(issued: IssuedRows, periods: Periods, of: str, paths: Floats) -> dict[str, Floats]:
    """The fields of a record, but for `known`."""
    data, rows = issued.snapshot.data, periods.rows()
    experts = data.experts[rows]
    if data.awake is not None:
        experts[data.awake[rows] == 0] = np.nan
    forecast, outcomes = periods.reduced(issued.forecast[rows], of), periods.reduced(paths, of)
    median = np.median(outcomes, axis=1)
    points = periods.firsts[:, None] + np.outer(periods.sizes, 2 * np.arange(OUTLINE) + 1) // (2 * OUTLINE)
    return {
        "y": periods.reduced(issued.readings[rows], of),
        "forecast": forecast,
        "median": median,
        "below": np.maximum(median[:, None] - outcomes, 0).mean(axis=1),
        "above": np.maximum(outcomes - median[:, None], 0).mean(axis=1),
        "discord": periods.reduced(_mean_distance(experts, issued.forecast[rows]), "mean"),
        "dissent": _mean_distance(periods.reduced(experts, of), forecast),
        "outline": issued.forecast[points],
        "observed": issued.readings[points],
    }


def _mean_distance(experts: Floats, forecast: Floats) -> Floats:
    """Over the experts that are awake. NaN where none is."""
    gaps = np.abs(experts - forecast[:, None])
    with np.errstate(invalid="ignore"):
        return np.nansum(gaps, axis=1) / np.count_nonzero(~np.isnan(gaps), axis=1)


def _lanes(periods: Periods) -> list[Ints]:
    """The periods that are calibrated together: those at one lead, of which none forecasts the same times."""
    table = pd.DataFrame({"place": periods.places, "start": times_of(periods.labels)})
    table["repeat"] = table.groupby(["place", "start"]).cumcount()
    return list(table.groupby(["place", "repeat"]).indices.values())
