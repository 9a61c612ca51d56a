"""How the errors built up over time."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
from matplotlib.axes import Axes

from mixture._base.arguments import whole
from mixture._base.arrays import Floats
from mixture._base.words import count
from mixture._scores.comparison import Comparison, Entry
from mixture._scores.errors import error_name
from mixture._scores.hindsight import most_switches, regrets
from mixture._views.drawing.colours import INK, MUTED, OTHERS, Palette
from mixture._views.drawing.figure import view
from mixture._views.drawing.selection import (
    Colours,
    Legend,
    Selection,
    coloured,
    star_note,
    starred,
)
from mixture._views.drawing.style import measure, measure_error, notice, zero_line
from mixture._views.text.formats import capital

if TYPE_CHECKING:
    from mixture import Mixture

FAR = 3  # an expert with this many times the mixture's error does not set the scale
_MOST_GREY = 20
_STYLES: dict[str, dict[str, Any]] = {
    "mixture": {"linewidth": 2.0, "zorder": 4},
    "average": {"linewidth": 1.0, "linestyle": (0, (4, 2))},
    "expert oracle": {"color": "#9AA1A9", "linewidth": 2.0},
    "convex oracle": {"color": INK},
    "linear oracle": {"color": INK, "linewidth": 1.0, "linestyle": (0, (4, 2))},
    "shifting oracle": {"color": MUTED, "linestyle": ":"},
}


@view()
def loss(
    mix: Mixture, ax: Axes, period: Any = None, window: int | None = None, colours: Colours = None
) -> None:
    """The mean loss since the start of the period, or over the last `window` rows, in the data's unit."""
    if window is not None:
        window = whole(window, "window", least=1)
    selection = Selection(mix.snapshot(), period, colours)
    title = capital(error_name(mix.loss_function))
    title += f", rolling over {selection.time.words(window)}" if window else " so far"
    if not selection.observed:
        return notice(ax, title, selection.why_unscored())
    comparison = selection.comparison()
    # The first few rows say little, and their swings would flatten the rest.
    start = 0 if window else int(np.quantile(np.flatnonzero(~np.isnan(comparison.y)), 0.02))
    curve, line = partial(comparison.running, window=window), partial(selection.time.line, ax)
    legend = draw_rivals(ax, comparison, selection.palette, curve, line, start)
    measure_error(ax.yaxis, mix.loss_function)
    selection.finish(ax, title, legend + selection.mark_faulty_forecasts(ax))


@view()
def residuals(mix: Mixture, ax: Axes, period: Any = None, colours: Colours = None) -> None:
    """The running total of observation less forecast. A rising line is a forecast that runs low."""
    selection, title = Selection(mix.snapshot(), period, colours), "Cumulative residuals"
    if not selection.observed:
        return notice(ax, title, selection.why_unscored())
    comparison = selection.comparison()
    zero_line(ax)
    legend = draw_rivals(
        ax, comparison, selection.palette, comparison.residuals, partial(selection.time.line, ax)
    )
    measure(ax.yaxis, "sum of observed − forecast")
    selection.finish(ax, title, legend + selection.mark_faulty_forecasts(ax))


@view()
def regret(
    mix: Mixture, ax: Axes, period: Any = None, against: str | Iterable[str] | None = None, switches: int = 10
) -> None:
    """The mixture's cumulative loss less that of each oracle of the period. Below zero, it is ahead."""
    selection, title = Selection(mix.snapshot(), period), "Regret against the oracles"
    if not selection.observed:
        return notice(ax, title, selection.why_unscored())
    legend = []
    for best, values in regrets(selection.part, against, switches):
        name = "best expert" if best.model == "expert" else f"{best.model} oracle"
        allowed = most_switches(best)
        if allowed is not None:
            name += f", {count(allowed, 'switch')}"
        legend.append((selection.time.line(ax, values, **_STYLES[best.model + " oracle"]), name))
    zero_line(ax)
    measure(ax.yaxis, f"extra {mix.loss_function.name} loss, summed", in_unit=False)
    selection.finish(ax, title, legend)


def draw_rivals(
    ax: Axes,
    comparison: Comparison,
    palette: Palette,
    curve: Callable[[Entry], Floats],
    line: Callable[..., Any],
    start: int = 0,
) -> Legend:
    """Draw the `curve` of the mixture, the average and each leader, and the lesser experts' in grey.

    The scale is set from `start` on, by the named forecasts that are not far behind the mixture.
    """
    pairs = coloured(comparison, palette)
    errors = np.array([comparison.error(entry) for entry, _ in pairs])
    limit = FAR * max(errors[0], np.nanmin(errors[1:])) or np.inf
    crowded = len(palette.colours) < len(palette.names)
    legend, scaled, lesser = [], [], []
    for (entry, colour), error in zip(pairs, errors, strict=True):
        if colour == OTHERS or (crowded and entry.kind == "expert" and error > limit):
            lesser.append((error, entry))
        elif not np.isnan(error):
            values, style = curve(entry), {"color": colour, "linewidth": 1.2, **_STYLES.get(entry.kind, {})}
            drawn = line(values, **style)
            if error <= limit:
                legend.append((drawn, starred(entry)))
                scaled.append(values[start:])
            else:
                legend.append((drawn, f"{starred(entry)} (far off)"))
    lesser.sort(key=lambda pair: np.nan_to_num(pair[0], nan=np.inf))
    grey = [line(curve(entry), color=OTHERS, linewidth=0.5, zorder=1.5) for _, entry in lesser[:_MOST_GREY]]
    if grey:
        name = count(len(lesser), "other")
        if len(lesser) > _MOST_GREY:
            name = f"best {_MOST_GREY} of {name}"
        legend.append((grey[0], name))
    values = np.concatenate(scaled)
    values = values[np.isfinite(values)]
    margin = 0.06 * np.ptp(values) if len(values) else 0
    if margin:
        ax.set_ylim(values.min() - margin, values.max() + margin)
    return legend + star_note(comparison.entries)
