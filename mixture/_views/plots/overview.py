"""A mixture's forecasts, weights and ranking in one figure."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from matplotlib.axes import Axes

from mixture._views.drawing.figure import view
from mixture._views.drawing.selection import Colours
from mixture._views.drawing.style import split
from mixture._views.drawing.timeline import Timeline
from mixture._views.plots.forecasts import forecast
from mixture._views.plots.rankings import ranking
from mixture._views.plots.weights import weights

if TYPE_CHECKING:
    from mixture import Mixture


@view((10, 6.6))
def overview(
    mix: Mixture, ax: Axes, period: Any = None, level: float | None = 0.9, colours: Colours = None
) -> list[Axes]:
    """The period's latest forecasts with their band, then its weights and its ranking."""
    time = Timeline(mix.y.index, period)
    latest = time.latest()
    above, left, right = panels = split(ax, 2, 2, count=3, width_ratios=[5, 3], hspace=0.07, wspace=0.04)
    title = "Latest forecasts and observations" if latest.start > time.rows.start else None
    forecast(mix, above, period=latest, level=level, title=title)
    weights(mix, left, period=period, colours=colours)
    ranking(mix, right, period=period, top=5, colours=colours)
    return panels
