"""The figures that only a band on (issued, time) has."""

from __future__ import annotations

from typing import Any

import pandas as pd
from matplotlib.axes import Axes

from mixture._bands.levels import tails
from mixture._bands.result import Band
from mixture._inputs.lead_rows import lead_grouping
from mixture._scores.rows import Observed
from mixture._views.drawing.figure import view
from mixture._views.drawing.style import split
from mixture._views.plots.bands import coverage, width
from mixture._views.plots.issues import draw_issue


@view((9, 6.2))
def leads(band: Band, ax: Axes, period: Any = None, by: Any = None) -> list[Axes]:
    """The band's width and coverage against the lead."""
    by = lead_grouping(band.y.index) if by is None else by
    above, below = panels = split(ax, 2, hspace=0.06)
    width(band, above, period=period, by=by)
    coverage(band, below, period=period, by=by)
    return panels


@view()
def issue(band: Band, ax: Axes, period: Any = None, issued: Any = None) -> None:
    """One issue's forecast with its band. By default, the latest of the period."""
    ends = pd.concat([band.lower, band.upper], axis=1, keys=list(tails(band.level)))
    draw_issue(ax, Observed.of_band(band), ends, band.predictions, issued, period)
