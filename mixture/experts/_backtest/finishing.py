"""From what the fits gave to what is published: corrected, fenced, and back at the readings' own level."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
import pandas as pd

from mixture._base.arrays import Floats, Ints
from mixture.experts._backtest.correction import Delayed, corrected
from mixture.experts._backtest.layout import Layout
from mixture.experts._backtest.target import Target
from mixture.experts._features.fences import Fences, clipped, lasting_excess
from mixture.experts._features.grid import TimeGrid
from mixture.experts._features.making import FeatureMaker, Source
from mixture.experts.builder import Builder


class LeadSeries(NamedTuple):
    """One lead, as the plain series that it is."""

    places: Ints  # of its forecasts in the layout
    rows: Ints  # of the same in the series
    series: Delayed


class Finishing(NamedTuple):
    """What every builder's forecasts on one layout go through."""

    y: Target
    fences: Fences
    grid: TimeGrid
    known: Ints  # as in the layout
    excess: Floats  # what lasting spikes add to each forecast
    leads: list[LeadSeries]  # none unless some builder is corrected

    @classmethod
    def of(
        cls, y: Target, fences: Fences, maker: FeatureMaker, layout: Layout, wanted: slice, correcting: bool
    ) -> Finishing:
        """Only the `wanted` places of the layout are corrected. The earlier ones are learned from."""
        leads = _by_lead(maker, layout, wanted) if correcting else []
        return cls(y, fences, maker.source.grid, layout.known, _excess(maker.source, layout), leads)

    def applied(self, builder: Builder, table: pd.DataFrame) -> pd.DataFrame:
        """One builder's forecasts, finished."""
        y, fences, known = self.y, self.fences, self.known
        stated = not builder.needs(self.grid)  # its values are then readings, at whatever level those are
        if builder.correct and stated:
            table = y.as_values(table, known)
        if builder.correct:
            table = _corrected(fences.hold(table, known), self.leads)
        if builder.correct or builder.fenced:
            table = fences.hold(table, known).add(self.excess, axis=0)
        if builder.correct or not stated:
            table = y.as_readings(table, known)
        if builder.floored:
            table = clipped(table, y.floor[known], y.ceiling[known])
        return table


def _by_lead(maker: FeatureMaker, layout: Layout, wanted: slice) -> list[LeadSeries]:
    source, leads = maker.source, []
    for lead, places in layout.by_lead():
        rows = layout.rows[places]
        span = slice(rows[0], rows[-1] + 1)
        origins = source.origins(source.issues.latest - lead)
        whole = maker.lags.at(origins, source.grid) if lead else maker.nearest_lags
        lags = {name: values[span] for name, values in whole.items()}
        first_wanted = np.append(rows, span.stop)[places.searchsorted(wanted.start)] - span.start
        series = Delayed(
            source.target[span], span, origins[span], lags, maker.weekend[span], source.grid, first_wanted
        )
        leads.append(LeadSeries(places, rows - span.start, series))
    return leads


def _corrected(table: pd.DataFrame, leads: list[LeadSeries]) -> pd.DataFrame:
    """Each lead learns from its own errors."""
    values = np.empty(table.shape)
    for places, rows, series in leads:
        forecasts = table.iloc[places].set_axis(rows).reindex(range(len(series.y)))
        values[places] = corrected(forecasts, series).to_numpy()[rows]
    return pd.DataFrame(values, table.index, table.columns)


def _excess(source: Source, layout: Layout) -> Floats:
    origins = source.issues.origins[source.issues.latest[layout.rows] - layout.leads]
    slots = source.grid.slots[layout.rows]
    return lasting_excess(source.observed, source.target, source.grid, slots, np.minimum(origins, slots))
