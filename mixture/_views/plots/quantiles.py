"""The figures of a quantile mixture."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from mixture._inputs.lead_rows import lead_grouping
from mixture._inputs.selection import rows_in
from mixture._quantiles.band import widest_level
from mixture._scores import quantiles as scores
from mixture._scores.rows import Observed, snapshot_on
from mixture._scores.weights import mean_weights_by_level
from mixture._views.drawing.colours import GRID, INK, MIXTURE, MUTED, Palette
from mixture._views.drawing.figure import view
from mixture._views.drawing.selection import Colours, why_unscored
from mixture._views.drawing.style import heading, measure, notice, split
from mixture._views.drawing.timeline import Timeline, name_groups, period_or_latest
from mixture._views.plots.bands import coverage, draw_fan
from mixture._views.plots.forecasts import FAN, fan_levels
from mixture._views.plots.issues import draw_issue
from mixture._views.plots.weights import draw_by_group, label_weights
from mixture._views.text.formats import level_of

if TYPE_CHECKING:
    from mixture._quantile_mixture import QuantileMixture


@view((5, 5), over="rows")
def reliability(mixture: QuantileMixture, ax: Axes, period: Any = None) -> None:
    """The share of the observations at or below each quantile, against its level."""
    snapshot, levels = mixture.snapshot(), 100 * mixture.levels.to_numpy()
    rows = rows_in(snapshot.data.index, period)
    shares = scores.reliability(snapshot.data.y[rows], snapshot.predictions[rows])
    if np.isnan(shares).all():
        return notice(ax, "Reliability", why_unscored(Observed.of(snapshot_on(snapshot, rows))))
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
    time = Timeline(mixture.y.index, period_or_latest(mixture.y.index, period))
    draw_fan(ax, time, Observed.of(mixture.snapshot()), *fan_of(mixture))


def fan_of(mixture: QuantileMixture) -> tuple[pd.DataFrame, pd.Series]:
    """Up to three pairs of quantiles, and the one nearest the median."""
    quantiles, levels = mixture.predictions, mixture.levels.to_numpy()
    half = len(levels) // 2
    lower = list(range(half))
    if half > len(FAN):
        lower = sorted({int(np.abs(levels[:half] - tau).argmin()) for tau in fan_levels(FAN)[: len(FAN)]})
    columns = [*lower, *(-1 - column for column in reversed(lower))]
    median = quantiles.iloc[:, np.abs(levels - 0.5).argmin()]
    return quantiles.iloc[:, columns], median


@view()
def weights(mixture: QuantileMixture, ax: Axes, period: Any = None, colours: Colours = None) -> None:
    """The weights at each level: the latest, or their means over a period or at a lead."""
    table, title = mixture.coefficients, "Latest weights by level"
    palette = Palette.of(table.columns, table.abs().sum().to_numpy(), colours)
    if period is not None or table.index.nlevels > 1:
        issued = mixture.weights
        table = mean_weights_by_level(
            issued.iloc[rows_in(issued.index, period)], like=pd.DataFrame(0.0, mixture.levels, table.columns)
        )
        title = "Mean weights by level"
    legend = draw_by_group(ax, palette.folded(table.to_numpy()), mixture.model.convex)
    name_groups(ax, table.index.map(level_of))
    label_weights(ax, mixture.model.convex)
    heading(ax, title, legend)


@view((9, 6.2))
def leads(mixture: QuantileMixture, ax: Axes, period: Any = None, by: Any = None) -> list[Axes]:
    """The CRPS, and the coverage of the widest central band, against the lead."""
    by = lead_grouping(mixture.y.index) if by is None else by
    level = widest_level(mixture.snapshot())
    panels = split(ax, 2 if level > 0 else 1, hspace=0.06)
    table = mixture.summary(by, period)["crps"].unstack(sort=False)
    crps = [table.pop(name).to_numpy() for name in scores.own_labels(mixture.coefficients.columns)]
    legend = [
        (panels[0].plot(crps[0], color=MIXTURE, linewidth=2, zorder=4)[0], "mixture"),
        (panels[0].plot(crps[1], color=MUTED, linewidth=1, linestyle=(0, (4, 2)))[0], "plain average"),
    ]
    for column, colour in Palette.of(table.columns, -table.mean().to_numpy()).colours.items():
        line = panels[0].plot(table.iloc[:, column].to_numpy(), color=colour, linewidth=1.2)[0]
        legend.append((line, table.columns[column]))
    measure(panels[0].yaxis, "CRPS")
    heading(panels[0], f"CRPS by {name_groups(panels[0], table.index)}", legend)
    if level > 0:
        coverage(mixture.band(level), panels[1], period=period, by=by)
    return panels


@view()
def issue(mixture: QuantileMixture, ax: Axes, period: Any = None, issued: Any = None) -> None:
    """One issue's fan. By default, the latest of the period."""
    draw_issue(ax, Observed.of(mixture.snapshot()), *fan_of(mixture), issued, period)
