"""The experts' own forecasts, against the observations."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np
from matplotlib.axes import Axes

from mixture._base.arrays import Floats
from mixture._base.words import count
from mixture._inputs.selection import expert_columns
from mixture._inputs.sleepers import AwakeForecasts
from mixture._views.drawing.colours import INK, MIXTURE, MUTED, OTHERS, Palette
from mixture._views.drawing.figure import view
from mixture._views.drawing.selection import Colours, Legend, Selection
from mixture._views.drawing.style import measure
from mixture._views.drawing.timeline import period_or_latest
from mixture._views.text.formats import name_of

if TYPE_CHECKING:
    from mixture import Mixture

_FAR = 3  # a forecast this many ranges from the observations and the mixture does not set the scale


@view((9, 4.2))
def experts(mix: Mixture, ax: Axes, period: Any = None, experts: Any = None, colours: Colours = None) -> None:
    """Each expert's forecast, or only those of some `experts`. Without a period, on the latest rows."""
    snapshot = mix.snapshot()
    selection = Selection(snapshot, period_or_latest(snapshot.data.index, period), colours)
    time, data, forecast = selection.time, selection.part.data, selection.part.predictions
    columns = expert_columns(data.names, experts)
    own = AwakeForecasts.of(data.experts, data.awake).own()[:, columns]
    palette = selection.palette
    if experts is not None:
        palette = Palette.of(data.names[columns], -np.arange(len(columns), dtype=float), palette.by_name())
    far = _far_off(own, np.concatenate([data.y, forecast]))

    legend: Legend = [
        (time.line(ax, data.y, "mean", color=INK, linewidth=1.7, zorder=5), "observed"),
        (time.line(ax, forecast, "mean", color=MIXTURE, linewidth=2.2, zorder=1.9), "mixture"),
    ]
    lines = palette.colours
    if len(columns) == len(lines) + 1:  # one alone has no range
        lines = lines | {column: MUTED for column in range(len(columns)) if column not in lines}
    for column, colour in lines.items():
        if not np.isnan(own[:, column]).all():
            line = time.line(ax, own[:, column], "mean", color=colour, linewidth=0.9)
            name = name_of(palette.names[column])
            legend.append((line, f"{name} (far off)" if far[:, column].any() else name))
    others = np.delete(own, list(lines), axis=1)
    if others.size:
        x, low = time.binned(np.fmin.reduce(others, axis=1))
        area = time.fill(ax, x, low, time.binned(np.fmax.reduce(others, axis=1))[1], color=OTHERS, alpha=0.45)
        legend.append((area, f"range of {count(others.shape[1], 'other')}"))
    if far.any():
        near = np.concatenate([data.y, forecast, own[~far]])
        low, high = np.nanmin(near), np.nanmax(near)
        ax.set_ylim(low - 0.05 * (high - low), high + 0.05 * (high - low))
    measure(ax.yaxis, selection.target)
    title = "The experts' forecasts" + (f", mean of each {time.each}" if time.long else "")
    selection.finish(ax, title, legend + selection.mark_faulty_forecasts(ax))


def _far_off(forecasts: Floats, reference: Floats) -> np.ndarray:
    """Which forecasts lie so far from some other values that they would flatten the figure."""
    low, high = np.fmin.reduce(reference), np.fmax.reduce(reference)
    room = _FAR * max(high - low, 0.1 * abs(high)) or np.inf
    return (forecasts < low - room) | (forecasts > high + room)
