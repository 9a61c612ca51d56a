"""The figures that only a mixture on (issued, time) has."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import pandas as pd
from matplotlib.axes import Axes

from mixture._inputs.lead_rows import lead_grouping
from mixture._scores.rows import Observed
from mixture._views.drawing.figure import view
from mixture._views.drawing.selection import Colours
from mixture._views.drawing.style import split
from mixture._views.plots.forecasts import FAN, coverage, fan_levels
from mixture._views.plots.issues import draw_issue
from mixture._views.plots.seasons import errors
from mixture._views.plots.weights import weights

if TYPE_CHECKING:
    from mixture import Mixture


@view((9, 6.2))
def leads(
    mix: Mixture, ax: Axes, period: Any = None, level: float = 0.9, by: Any = None, colours: Colours = None
) -> list[Axes]:
    """The errors, and the coverage of the band, against the lead."""
    by = lead_grouping(mix.y.index) if by is None else by
    above, below = panels = split(ax, 2, height_ratios=[3, 2], hspace=0.06)
    errors(mix, above, period=period, by=by, colours=colours)
    coverage(mix, below, period=period, level=level, by=by)
    return panels


@view()
def issue(
    mix: Mixture, ax: Axes, period: Any = None, issued: Any = None, levels: Sequence[float] | None = FAN
) -> None:
    """One issue's forecast with its fan. By default, the latest of the period."""
    quantiles = pd.DataFrame(index=mix.y.index) if levels is None else mix.quantiles(fan_levels(levels))
    draw_issue(ax, Observed.of(mix.snapshot()), quantiles, mix.predictions, issued, period)


@view((10, 6.6))
def overview(
    mix: Mixture, ax: Axes, period: Any = None, level: float | None = 0.9, colours: Colours = None
) -> list[Axes]:
    """The period's latest issue with its band, then the weights and the errors against the lead."""
    above, left, right = panels = split(ax, 2, 2, count=3, hspace=0.07, wspace=0.04)
    by = lead_grouping(mix.y.index)
    issue(mix, above, period=period, levels=None if level is None else [level])
    weights(mix, left, period=period, by=by, colours=colours)
    errors(mix, right, period=period, by=by, colours=colours)
    return panels
