"""Errors and weights by time of day, weekday or any other grouping."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from matplotlib.axes import Axes

from mixture._base.arrays import Floats
from mixture._base.leads import distinct_times
from mixture._scores.errors import error_name
from mixture._views.drawing.colours import OTHERS
from mixture._views.drawing.figure import view
from mixture._views.drawing.selection import Colours, Selection
from mixture._views.drawing.style import heading, measure_error, notice, split
from mixture._views.drawing.timeline import Timeline, name_groups
from mixture._views.plots.errors import draw_rivals
from mixture._views.plots.weights import weights
from mixture._views.text.formats import capital

if TYPE_CHECKING:
    from mixture import Mixture


def cycles(time: Timeline) -> list[str]:
    """The calendar's cycles that rows so far apart can show, from the shortest."""
    if not time.timed:
        raise ValueError(
            'The calendar needs a time index. Use plot("errors", by=...) with a label for each row.'
        )
    if time.step < 1:
        return ["time of day" if time.step > 1 / 100 else "hour", "weekday"]
    return ["weekday", "month"] if time.step < 7 else ["month"]


@view(over="rows")
def errors(mix: Mixture, ax: Axes, period: Any = None, by: Any = None, colours: Colours = None) -> None:
    """The mean loss of each group of `by`, in the data's unit. By default, by the shortest calendar cycle."""
    selection, title = Selection(mix.snapshot(), period, colours), capital(error_name(mix.loss_function))
    by = cycles(selection.time)[0] if by is None else by
    if not selection.observed:
        return notice(ax, title, selection.why_unscored())
    comparison = selection.comparison()
    means = comparison.errors_by_group(selection.whole.data.index, by, selection.rows)
    table = means.to_numpy()
    curves = {id(entry): column for entry, column in zip(comparison.entries, table.T, strict=True)}

    def line(values: Floats, **style: Any) -> Any:
        marker = "o" if len(values) <= 12 and style["color"] != OTHERS else ""
        return ax.plot(values, marker=marker, markersize=3.5, **style)[0]

    legend = draw_rivals(ax, comparison, selection.palette, lambda entry: curves[id(entry)], line)
    measure_error(ax.yaxis, mix.loss_function)
    heading(ax, f"{title} by {name_groups(ax, means.index)}", legend)


@view((10, 6.2), over="rows")
def calendar(mix: Mixture, ax: Axes, period: Any = None, colours: Colours = None) -> list[Axes]:
    """Errors and weights by time of day and weekday, or by the longer cycles of sparser data."""
    groupings = cycles(Timeline(distinct_times(mix.y.index), period))
    panels = split(ax, 2, len(groupings), hspace=0.06, wspace=0.04)
    for by, above, below in zip(groupings, panels, panels[len(groupings) :], strict=False):
        errors(mix, above, period=period, by=by, colours=colours)
        weights(mix, below, period=period, by=by, colours=colours)
    return panels
