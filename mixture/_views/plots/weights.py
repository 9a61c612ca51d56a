"""What the rule chose: its weights, its correction and its tuned parameters."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from matplotlib.ticker import NullFormatter

from mixture._base.arrays import Floats
from mixture._scores.means import group_means
from mixture._scores.weights import are_shares, contributions, corrections, weights_of, where_issued
from mixture._views.drawing.colours import INK, MIXTURE, MUTED, OTHERS
from mixture._views.drawing.figure import view
from mixture._views.drawing.selection import Colours, Legend, Selection
from mixture._views.drawing.style import heading, measure, name_rows, notice, split, zero_line
from mixture._views.drawing.timeline import name_groups

if TYPE_CHECKING:
    from mixture import Mixture

Parts = list[tuple[Any, str, Floats]]
_OVER_STACK = {"alpha": 0.7, "zorder": 2}  # shading that shows over a stack


@view()
def weights(mix: Mixture, ax: Axes, period: Any = None, by: Any = None, colours: Colours = None) -> None:
    """The weights over time, or their means for each group of `by`. Signed weights are lines."""
    selection = Selection(mix.snapshot(), period, colours)
    parts = _parts(selection, weights_of(selection.part))
    stacked = mix.model.convex or are_shares(selection.part)
    if by is None:
        _over_time(ax, selection, parts, "Weights", stacked)
    else:
        means = group_means(selection.whole.data.index, by, selection.rows, [values for *_, values in parts])
        parts = [(name, colour, means[place].to_numpy()) for place, (name, colour, _) in enumerate(parts)]
        legend = draw_by_group(ax, parts, stacked)
        heading(ax, f"Weights by {name_groups(ax, means.index)}", legend)
    label_weights(ax, stacked)


def label_weights(ax: Axes, stacked: bool) -> None:
    """Label the vertical axis, which runs from 0 to 1 for a stack."""
    measure(ax.yaxis, "weight", in_unit=False)
    if stacked:
        ax.set(ylim=(0, 1), yticks=np.linspace(0, 1, 5))


def draw_by_group(ax: Axes, parts: Parts, stacked: bool) -> Legend:
    """Stacked bars or lines, with a place on the axis for each group."""
    legend: Legend = []
    base = np.zeros(len(parts[0][2]))
    edges = np.arange(len(base) + 1) - 0.5
    for name, colour, values in parts:
        if stacked:
            top = base + np.nan_to_num(values)
            legend.append((ax.stairs(top, edges, baseline=base, fill=True, color=colour, linewidth=0), name))
            base = top
        else:
            legend.append((ax.plot(values, "o-", color=colour, markersize=3, linewidth=1.3)[0], name))
    if not stacked:
        zero_line(ax)
    elif len(base) <= 60:
        ax.vlines(edges[1:-1], 0, 1, color="white", linewidth=min(20 / len(base), 3))
    return legend


@view()
def contribution(mix: Mixture, ax: Axes, period: Any = None, colours: Colours = None) -> None:
    """Each expert's weight times its forecast. With the correction, they add up to the mixture's forecast."""
    selection = Selection(mix.snapshot(), period, colours)
    parts = _parts(selection, contributions(selection.part))
    stacked = not any((values < 0).any() for *_, values in parts)
    added, legend = corrections(selection.part), []
    if np.nan_to_num(added).any():
        legend.append(
            (selection.time.line(ax, added, "mean", color=INK, linewidth=0.9, zorder=3), "correction")
        )
    _over_time(ax, selection, parts, "Contribution to the forecast", stacked, legend)
    measure(ax.yaxis, selection.target)


@view(over="rows")
def distribution(mix: Mixture, ax: Axes, period: Any = None, colours: Colours = None) -> None:
    """A box for each expert's weight: the median, the middle half, and whiskers over the whole range."""
    selection, title = Selection(mix.snapshot(), period, colours), "Distribution of the weights"
    issued = ~np.isnan(selection.part.predictions)
    if not issued.any():
        return notice(ax, title, "no forecast was issued in this period")
    parts = selection.palette.folded(weights_of(selection.part)[issued])
    leaders = len(selection.palette.colours)
    parts[:leaders] = sorted(parts[:leaders], key=lambda part: -part[2].mean())
    for place, (_, colour, values) in enumerate(parts):
        least, low, median, high, most = np.quantile(values, [0, 0.25, 0.5, 0.75, 1])
        ax.plot([least, most], [place] * 2, "|-", color=colour, linewidth=1.2)
        ax.barh(place, high - low, 0.5, low, color=colour)
        middle = ax.plot(median, place, "o", color="white", markeredgecolor=INK, markersize=5)[0]
    legend = [(middle, "median"), (Patch(color=MUTED), "middle half"), (Line2D([], [], color=MUTED), "range")]
    ax.use_sticky_edges = False
    name_rows(ax, [f"{name}, summed" if colour == OTHERS else name for name, colour, _ in parts])
    measure(ax.xaxis, "weight", in_unit=False)
    heading(ax, title, legend)


@view()
def correction(mix: Mixture, ax: Axes, period: Any = None) -> None:
    """What the rule added to the weighted experts."""
    selection, title = Selection(mix.snapshot(), period), "Correction added to the weighted experts"
    time, values = selection.time, corrections(selection.part)
    if not np.nan_to_num(values).any():
        return notice(ax, title, f"{type(mix.model).__name__} added no correction")
    line, legend = time.line(ax, values, "mean", color=MIXTURE), []
    if time.long:
        area = time.between(ax, values, values, color=MIXTURE, alpha=0.25)
        legend = [(line, f"mean of each {time.each}"), (area, "range")]
    zero_line(ax)
    measure(ax.yaxis, selection.target)
    selection.finish(ax, title, legend)


@view()
def parameters(mix: Mixture, ax: Axes, period: Any = None) -> list[Axes] | None:
    """The parameters that the rule tuned online, a panel for each."""
    selection = Selection(mix.snapshot(), period)
    tuned = selection.part.parameters
    if not tuned:
        notice(ax, "Tuned parameters", f"{mix.model!r} tunes no parameter")
        return None
    panels = split(ax, len(tuned)) if len(tuned) > 1 else None
    for panel, (name, values) in zip(panels or [ax], tuned.items(), strict=True):
        selection.time.line(panel, values, color=MIXTURE, drawstyle="steps-post")
        measure(panel.yaxis, name, in_unit=False)
        positive = values[values > 0]
        if len(positive) and positive.max() > 20 * np.quantile(positive, 0.1):
            if (values <= 0).any():
                panel.set_yscale("symlog", linthresh=positive.min())
            else:
                panel.set_yscale("log")
            panel.yaxis.set_minor_formatter(NullFormatter())
            panel.tick_params(which="minor", left=False)
        selection.finish(panel, f"Tuned {name}", [])
    return panels


def _parts(selection: Selection, table: Floats) -> Parts:
    """A column for each expert, folded to the leaders and the others, and blank where nothing was issued."""
    return [
        (name, colour, where_issued(selection.part, values))
        for name, colour, values in selection.palette.folded(table)
    ]


def _over_time(
    ax: Axes, selection: Selection, parts: Parts, title: str, stacked: bool, more: Legend | None = None
) -> None:
    legend: Legend = []
    time, base = selection.time, np.zeros(1)
    for name, colour, values in parts:
        if stacked:
            x, heights = time.binned(values)
            floor = np.where(np.isnan(heights), np.nan, base)
            legend.append((time.fill(ax, x, floor, base + heights, color=colour), name))
            base = base + heights
        else:
            legend.append((time.line(ax, values, "mean", color=colour), name))
    if not stacked:
        zero_line(ax)
    if time.long:
        title += f", mean of each {time.each}"
    legend += [*(more or []), *selection.mark_faulty_forecasts(ax)]
    selection.finish(ax, title, legend, **(_OVER_STACK if stacked else {}))
