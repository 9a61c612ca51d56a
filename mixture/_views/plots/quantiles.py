"""The figures of a quantile mixture."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np
from matplotlib.axes import Axes

from mixture._inputs.selection import rows_of
from mixture._scores import quantiles as scores
from mixture._scores.rows import Observed
from mixture._scores.weights import mean_weights_by_level
from mixture._views.drawing.colours import GRID, INK, MIXTURE, Palette
from mixture._views.drawing.figure import view
from mixture._views.drawing.selection import UNOBSERVED, Colours
from mixture._views.drawing.style import heading, measure, notice
from mixture._views.drawing.timeline import Timeline, name_groups
from mixture._views.plots.bands import draw_fan
from mixture._views.plots.weights import draw_by_group, label_weights
from mixture._views.text.formats import level_of

if TYPE_CHECKING:
    from mixture._quantile_mixture import QuantileMixture

_FAN = (0.025, 0.1, 0.25)


@view((5, 5))
def reliability(mixture: QuantileMixture, ax: Axes, period: Any = None) -> None:
    """The share of the observations at or below each quantile, against its level."""
    snapshot, levels = mixture.snapshot(), 100 * mixture.levels.to_numpy()
    rows = rows_of(snapshot.data.index, period)
    shares = scores.reliability(snapshot.data.y[rows], snapshot.predictions[rows])
    if np.isnan(shares).all():
        return notice(ax, "Reliability", UNOBSERVED)
    ideal = ax.plot([0, 100], [0, 100], color=INK, linewidth=0.9, linestyle="--")[0]
    line = ax.plot(levels, 100 * shares, "o-" if len(levels) < 30 else "-", color=MIXTURE, markersize=4)[0]
    ax.set(xlim=(-2, 102), ylim=(-2, 102))
    ax.grid(True, axis="x", color=GRID, linewidth=0.7)
    measure(ax.xaxis, "level", in_unit=False, suffix="%")
    measure(ax.yaxis, "observations at or below the quantile", in_unit=False, suffix="%")
    heading(ax, "Reliability", [(line, "mixture"), (ideal, "ideal")])


@view()
def fan(mixture: QuantileMixture, ax: Axes, period: Any = None) -> None:
    """Up to three nested pairs of quantiles. Without a period, a long series shows its latest rows."""
    y, quantiles, levels = mixture.y, mixture.predictions, mixture.levels.to_numpy()
    time = Timeline(y.index, period)
    if period is None:
        time = Timeline(y.index, time.latest())
    half = len(levels) // 2
    lower = list(range(half))
    if half > len(_FAN):
        lower = sorted({int(np.abs(levels[:half] - tau).argmin()) for tau in _FAN})
    columns = [*lower, *(-1 - column for column in reversed(lower))]
    median = quantiles.iloc[:, np.abs(levels - 0.5).argmin()]
    draw_fan(ax, time, Observed.of(mixture.snapshot()), quantiles.iloc[:, columns], median)


@view()
def weights(mixture: QuantileMixture, ax: Axes, period: Any = None, colours: Colours = None) -> None:
    """The weights at each level: the latest, or their means over a period."""
    table, title = mixture.coefficients, "Latest weights by level"
    palette = Palette.of(table.columns, table.abs().sum().to_numpy(), colours)
    if period is not None:
        issued = mixture.weights
        table = mean_weights_by_level(issued.iloc[rows_of(issued.index, period)], like=table)
        title = "Mean weights by level"
    legend = draw_by_group(ax, palette.folded(table.to_numpy()), mixture.model.convex)
    name_groups(ax, table.index.map(level_of))
    label_weights(ax, mixture.model.convex)
    heading(ax, title, legend)
