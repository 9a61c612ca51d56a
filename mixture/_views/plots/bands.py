"""Forecasts against observations, with their band or fan, and how well a band held."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import to_rgb

from mixture._bands.coverage import covered
from mixture._base.arrays import Floats
from mixture._base.words import count
from mixture._inputs.selection import rows_in
from mixture._scores.means import mean
from mixture._scores.rows import Observed, band_on
from mixture._views.drawing.colours import BAND, INK, MISS, MIXTURE
from mixture._views.drawing.figure import view
from mixture._views.drawing.selection import Legend, finish, target_of, why_unscored
from mixture._views.drawing.style import heading, measure, notice
from mixture._views.drawing.timeline import Timeline, name_groups
from mixture._views.text.formats import level_of, percent

if TYPE_CHECKING:
    from mixture._bands.result import Band


def draw_forecast(
    ax: Axes, time: Timeline, observed: Observed, issued: pd.Series, title: str, legend: Legend
) -> None:
    """The two lines, with their shading and heading."""
    lines = draw_lines(ax, time, observed.y, issued)
    if time.long:
        title += f": high and low of each {time.each}"
    finish(ax, time, observed, issued.to_numpy(), title, [*lines, *legend])


def draw_lines(ax: Axes, time: Timeline, y: pd.Series, issued: pd.Series) -> Legend:
    """The observations and the forecast. On a long series, each is drawn as its highs and its lows."""
    legend = []
    for name, series, style in (
        ("observed", y, {"color": INK, "linewidth": 0.7 if time.long else 1.0, "zorder": 3}),
        ("forecast", issued, {"color": MIXTURE, "linewidth": 0.9 if time.long else 1.5}),
    ):
        values = series.to_numpy()[time.rows]
        if not np.isnan(values).all():
            lines = [time.line(ax, values, how, **style) for how in time.sides]
            legend.append((lines[0], name))
    measure(ax.yaxis, target_of(y.name))
    return legend


def draw_fan(
    ax: Axes, time: Timeline, observed: Observed, quantiles: pd.DataFrame, median: pd.Series
) -> None:
    """Nested bands, under the two lines."""
    draw_forecast(ax, time, observed, median, "Quantiles", draw_areas(ax, time, quantiles))


def draw_areas(ax: Axes, time: Timeline, quantiles: pd.DataFrame) -> Legend:
    """Nested bands from the outermost pair of columns inwards, darker towards the middle."""
    levels, table, legend = quantiles.columns, quantiles.to_numpy()[time.rows], []
    pairs = len(levels) // 2
    depths = [0.27] if pairs == 1 else np.linspace(0.14, 0.55, pairs).tolist()
    for pair, depth in enumerate(depths):
        colour = tuple(1 - depth * (1 - np.array(to_rgb(MIXTURE))))
        area = _ribbon(ax, time, table[:, pair], table[:, -1 - pair], color=colour)
        legend.append((area, f"{100 * levels[pair]:g}–{level_of(levels[-1 - pair])}"))
    return legend[::-1]


@view()
def forecast(band: Band, ax: Axes, period: Any = None) -> None:
    """The observations, the forecast, the band and its misses."""
    time = Timeline(band.y.index, period)
    y, lower, upper = (series.to_numpy()[time.rows] for series in (band.y, band.lower, band.upper))
    name = f"{level_of(band.level)} band"
    legend: Legend = [(_ribbon(ax, time, lower, upper, color=BAND), name)]
    unreliable = time.binned(band.reliable.to_numpy(float)[time.rows])[1] < 0.5
    if unreliable.any():
        hatched: dict[str, Any] = {"facecolor": "#EEF5FA", "edgecolor": "#9CC7E2", "hatch": "////"}
        if not unreliable.all():
            hatched["where"] = unreliable | np.append(False, unreliable[:-1])  # up to the next reliable row
        area = _ribbon(ax, time, lower, upper, **hatched)
        legend = [(area, f"{name}, not reliable")] if unreliable.all() else [*legend, (area, "not reliable")]

    inside = covered(y, lower, upper)
    misses = int((inside == 0).sum())
    if misses:
        dots = _draw_misses(ax, time, *np.where(np.isnan(inside), np.nan, [y, lower, upper]))
        share = percent(mean(1 - inside))
        label = f"misses ({share} of all rows)" if time.long else f"{count(misses, 'miss')} ({share})"
        legend.append((dots, label))
    draw_forecast(ax, time, Observed.of_band(band), band.predictions, "Forecast and observations", legend)


def _draw_misses(ax: Axes, time: Timeline, y: Floats, lower: Floats, upper: Floats) -> Any:
    """A dot on each observation outside the band. On a long series, on each bin's high and low."""
    size = 2.8 if time.long else 4
    for how in time.sides:
        # A bin's high can only lie outside the highs of the two limits if one of its rows was missed.
        (x, seen), (_, low), (_, high) = (time.binned(values, how) for values in (y, lower, upper))
        outside = (seen < low) | (seen > high)  # a bin may have only one of its limits
        dots = ax.plot(
            x[outside], seen[outside], "o", color=MISS, markersize=size, markeredgewidth=0, zorder=4
        )
    return dots[0]


def _ribbon(ax: Axes, time: Timeline, lower: Floats, upper: Floats, **style: Any) -> Any:
    """A band. On a long series, one ribbon around the highs and one around the lows."""
    for how in time.sides:
        area = time.fill(ax, *time.binned(lower, how), time.binned(upper, how)[1], **style)
    return area


@view()
def coverage(band: Band, ax: Axes, period: Any = None, window: Any = None, by: Any = None) -> None:
    """The share of the observations inside the band, over a trailing `window` or for each group of `by`."""
    if _draw_score(band, ax, "coverage", "Coverage", period, window, by):
        measure(ax.yaxis, "observations inside", in_unit=False, suffix="%")
        low, high = ax.get_ylim()
        room = 50 * min(band.level, 1 - band.level)  # so that small wobbles look small
        ax.set_ylim(max(min(low, 100 * band.level - room), -1), min(max(high, 100 * band.level + room), 101))


@view()
def width(band: Band, ax: Axes, period: Any = None, window: Any = None, by: Any = None) -> None:
    """The band's mean width, over a trailing `window` or for each group of `by`."""
    if _draw_score(band, ax, "width", "Mean width", period, window, by):
        measure(ax.yaxis, "width")
        ax.set_ylim(0, 1.05 * ax.get_ylim()[1])


def _draw_score(band: Band, ax: Axes, column: str, title: str, period: Any, window: Any, by: Any) -> bool:
    """Draw one column of the band's summary. False where there is nothing to draw."""
    title = f"{title} of the {level_of(band.level)} band"
    part, scale = band_on(band, rows_in(band.y.index, period)), 100 if column == "coverage" else 1
    if np.isnan(part.coverage):
        notice(ax, title, why_unscored(Observed.of_band(part), "band"))
        return False
    legend: Legend = []
    name = "mean width"
    if column == "coverage":
        name = f"realised: {percent(part.coverage)} overall"
        legend.append((ax.axhline(100 * band.level, color=INK, linewidth=0.9, linestyle="--"), "target"))
    if by is not None:
        values = band.summary(by, period)[column]
        look = "o-" if len(values) <= 60 else "-"
        line = ax.plot(scale * values.to_numpy(), look, color=MIXTURE, markersize=3.5, linewidth=1.3)[0]
        heading(ax, f"{title}, by {name_groups(ax, values.index)}", [(line, name), *legend])
        return True
    time = Timeline(band.y.index, period)
    window = time.window(least=20) if window is None else window
    values = band.rolling(window)[column].where(band.y.notna()).to_numpy()[time.rows]
    legend.insert(0, (time.line(ax, scale * values, color=MIXTURE), name))
    title += f", rolling over {time.words(window)}"
    finish(ax, time, Observed.of_band(band), band.predictions.to_numpy(), title, legend)
    return True
