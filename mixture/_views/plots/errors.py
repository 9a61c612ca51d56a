"""How the errors built up over time."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
from matplotlib.axes import Axes

from mixture._base.arrays import Floats
from mixture._base.words import count
from mixture._oracles.result import MODELS, oracle_of
from mixture._scores.comparison import Comparison, Entry
from mixture._scores.errors import error_name
from mixture._scores.means import running_total
from mixture._views.drawing.colours import INK, MUTED, OTHERS, Palette
from mixture._views.drawing.figure import view
from mixture._views.drawing.selection import UNOBSERVED, Colours, Legend, Selection, coloured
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
    if window is not None and (not isinstance(window, int | np.integer) or window < 1):
        raise ValueError(f"window must be a whole number of rows from 1, not {window!r}.")
    selection = Selection(mix, period, colours)
    title = capital(error_name(mix.loss_function))
    title += f", rolling over {selection.time.words(window)}" if window else " so far"
    if not selection.observed:
        return notice(ax, title, UNOBSERVED)
    comparison = selection.comparison()
    # The first few rows say little, and their swings would flatten the rest.
    start = 0 if window else int(np.quantile(np.flatnonzero(~np.isnan(comparison.y)), 0.02))
    curve, line = partial(comparison.running, window=window), partial(selection.time.line, ax)
    legend = draw_rivals(ax, comparison, selection.palette, curve, line, start)
    measure_error(ax.yaxis, mix.loss_function)
    selection.finish(ax, title, legend)


@view()
def residuals(mix: Mixture, ax: Axes, period: Any = None, colours: Colours = None) -> None:
    """The running total of observation less forecast. A rising line is a forecast that runs low."""
    selection, title = Selection(mix, period, colours), "Cumulative residuals"
    if not selection.observed:
        return notice(ax, title, UNOBSERVED)
    comparison = selection.comparison()
    zero_line(ax)
    legend = draw_rivals(
        ax, comparison, selection.palette, comparison.residuals, partial(selection.time.line, ax)
    )
    measure(ax.yaxis, "sum of observed − forecast")
    selection.finish(ax, title, legend)


@view()
def regret(
    mix: Mixture, ax: Axes, period: Any = None, against: str | Iterable[str] | None = None, switches: int = 10
) -> None:
    """The mixture's cumulative loss less that of each oracle of the period. Below zero, it is ahead."""
    selection, title = Selection(mix, period), "Regret against the oracles"
    if not selection.observed:
        return notice(ax, title, UNOBSERVED)
    comparison, legend = Comparison(selection.data.y, mix.loss_function, []), []
    ours = Entry("mixture", "mixture", selection.forecast)
    for model in [against] if isinstance(against, str) else against or MODELS:
        try:
            best = oracle_of(
                selection.data, model, comparison.loss, switches=switches if model == "shifting" else None
            )
        except ValueError:
            if against or model != "shifting":
                raise
            continue  # sleeping experts force more switches than that
        name = "best expert" if best.model == "expert" else f"{best.model} oracle"
        if best.losses is not None:
            name += f", {count(best.losses.index[-1], 'switch')}"
        values = running_total(
            comparison.losses(ours) - comparison.loss(best.predictions.to_numpy(), comparison.y)
        )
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
    crowded, legend, scaled, lesser = len(palette.colours) < len(palette.names), [], [], []
    for (entry, colour), error in zip(pairs, errors, strict=True):
        if colour == OTHERS or (crowded and entry.kind == "expert" and error > limit):
            lesser.append((error, entry))
        elif not np.isnan(error):
            values, style = curve(entry), {"color": colour, "linewidth": 1.2, **_STYLES.get(entry.kind, {})}
            legend.append(
                (line(values, **style), entry.name if error <= limit else f"{entry.name} (far off)")
            )
            scaled += [values[start:]] * bool(error <= limit)
    lesser.sort(key=lambda pair: np.nan_to_num(pair[0], nan=np.inf))
    grey = [line(curve(entry), color=OTHERS, linewidth=0.5, zorder=1.5) for _, entry in lesser[:_MOST_GREY]]
    if grey:
        drawn = f"best {_MOST_GREY} of " * (len(lesser) > _MOST_GREY)
        legend.append((grey[0], drawn + count(len(lesser), "other")))
    values = np.concatenate(scaled)
    values = values[np.isfinite(values)]
    if len(values) and (margin := 0.06 * np.ptp(values)):
        ax.set_ylim(values.min() - margin, values.max() + margin)
    return legend
