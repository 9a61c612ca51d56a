"""What chaining has learned: a function scale by scale, and a mixture as a function of its context."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from mixture._scores.weights import corrections_by_group
from mixture._views.drawing.colours import INK, MIXTURE, OTHERS
from mixture._views.drawing.figure import view
from mixture._views.drawing.selection import Colours, Selection, target_of
from mixture._views.drawing.style import heading, measure, split, zero_line
from mixture._views.drawing.timeline import name_groups
from mixture._views.plots.seasons import cycles
from mixture._views.plots.weights import weights

if TYPE_CHECKING:
    from mixture import Mixture
    from mixture.regressors._tree import Scales

SHOWN = 6  # panels for the levels; the last takes all the finer ones
BINS = 12


@view((10, 6.6))
def scales(learned: Scales, ax: Axes) -> list[Axes]:
    """The learned function, and a panel for each level: the function up to it, with what it adds shaded."""
    sums, x = learned.table.cumsum(axis=1), learned.table.index
    depth, target = sums.columns[-1], target_of(learned.target)
    levels = [*range(1, min(depth, SHOWN)), depth]
    columns = min(len(levels), 3)
    panels = split(ax, math.ceil(len(levels) / columns), columns, len(levels), hspace=0.06, wspace=0.04)
    for panel, before, level in zip(panels, [0, *levels], levels, strict=False):
        final = panel.plot(x, sums[depth], color=OTHERS, linewidth=0.9)[0]
        added = panel.fill_between(x, sums[before], sums[level], color=MIXTURE, alpha=0.25, linewidth=0)
        line = panel.plot(x, sums[level], color=MIXTURE, linewidth=1.3)[0]
        legend = [(line, "so far"), (added, "added"), (final, "final")] if panel is panels[0] else []
        name = f"Level {level}" if level == before + 1 else f"Levels {before + 1} to {level}"
        heading(panel, f"{name}: {2**level:,} cells", legend)
        panel.sharey(panels[0])
        measure(panel.xaxis, x.name if isinstance(x.name, str) else f"column {x.name} of x", in_unit=False)
        measure(panel.yaxis, target)
    return panels


@view((9, 6.2), over="rows")
def learned(
    mix: Mixture, ax: Axes, period: Any = None, by: Any = None, colours: Colours = None
) -> list[Axes]:
    """The mean weights and correction for each group of `by`, which may also name a column of the context.

    By default that is the context's first column, or else the shortest calendar cycle.
    """
    selection = Selection(mix.snapshot(), period)
    data = selection.whole.data
    context = pd.DataFrame(data.context, data.index, data.context_names)
    if by is None:
        by = context.columns[0] if context.shape[1] else cycles(selection.time)[0]
    if pd.api.types.is_hashable(by) and by in context:
        if context[by].iloc[selection.rows].isna().all():
            raise ValueError(f"Column {by!r} of the context is empty in this period. Choose another `by`.")
        by = _binned(context[by])
    above, below = split(ax, 2, hspace=0.06)
    weights(mix, above, period=period, by=by, colours=colours)

    means = corrections_by_group(selection.whole, by, selection.rows)
    places = np.arange(len(means))
    bars = below.bar(places, means["correction"], color=MIXTURE, width=0.7)
    dots = below.plot(places, means["error"], "o", color=INK, markersize=3.5)[0]
    zero_line(below)
    measure(below.yaxis, selection.target)
    legend = [(bars, "correction"), (dots, "error of the weighted experts")]
    heading(below, f"Mean correction by {name_groups(below, means.index)}", legend)
    return [above, below]


def _binned(values: pd.Series) -> pd.Series:
    """Few distinct values stay as they are. Others go to the middle of a bin between round numbers."""
    if values.nunique() <= 2 * BINS:
        return values
    edges = np.array(MaxNLocator(BINS).tick_values(values.min(), values.max()))
    middles = (edges[1:] + edges[:-1]) / 2
    return pd.cut(values, edges, labels=[f"{middle:,.10g}" for middle in middles], include_lowest=True)
