"""A calendar of the errors."""

from __future__ import annotations

import calendar
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap

from mixture._base.arguments import whole
from mixture._base.arrays import Ints
from mixture._scores.errors import error_name
from mixture._scores.periods import Spans, period_errors, worst_places
from mixture._views.drawing.colours import GRID, INK, MISS, MUTED, OUTAGE
from mixture._views.drawing.figure import view
from mixture._views.drawing.selection import Legend, Selection
from mixture._views.drawing.style import FONT, heading, measure_error, notice
from mixture._views.text.formats import capital, error_suffix, number

if TYPE_CHECKING:
    from mixture import Mixture

_SHADES = LinearSegmentedColormap.from_list("errors", [OUTAGE, "#F3C583", MISS, "#5E1F00"])
_MOST_YEARS = 6  # with a cell for each day
_STRIP = 8  # the cells that a year takes from top to bottom: its weekdays, and a gap


class Grid(NamedTuple):
    """Each period's cell in a calendar, and the labels of some places on its two axes."""

    x: Ints
    y: Ints
    across: dict[float, str]
    down: dict[float, str]

    @classmethod
    def of_days(cls, days: pd.DatetimeIndex) -> Grid:
        """A column for each week. More than a year or so is cut into a strip for each year."""
        weekdays = days.day_of_week.to_numpy()
        if (days[-1] - days[0]).days > 430:
            years, before = days.year.to_numpy() - days.year[0], days.day_of_year.to_numpy() - 1
            down = {_STRIP * year + 3.0: str(days.year[0] + year) for year in range(years[-1] + 1)}
            return cls((before - weekdays + 6) // 7, _STRIP * years + weekdays, _months(), down)
        monday = days[0] - pd.Timedelta(days=weekdays[0])
        few = (days[-1] - days[0]).days < 70
        marks = pd.date_range(monday, days[-1], freq="7D" if few else "MS")
        labels = [f"{mark.day} {mark:%b}" if few else f"{mark:%b}" for mark in marks]
        labels[0] += f"\n{marks[0].year}"
        across = dict(zip((marks - monday).days // 7, labels, strict=True))
        return cls((days - monday).days.to_numpy() // 7, weekdays, across, dict(enumerate(calendar.day_abbr)))

    @classmethod
    def of_years(cls, starts: pd.DatetimeIndex, weekly: bool) -> Grid:
        """A row for each year, and a column for each week or month."""
        years = starts.year.to_numpy() - starts.year[0]
        down = {
            float(year): str(starts.year[0] + year) for year in range(0, years[-1] + 1, years[-1] // 14 + 1)
        }
        if weekly:
            return cls((starts.day_of_year.to_numpy() - 1) // 7, years, _months(), down)
        return cls(starts.month.to_numpy() - 1, years, dict(enumerate(calendar.month_abbr[1:])), down)


def _months() -> dict[float, str]:
    """Where each month begins, among the weeks of a year."""
    return {52 * month / 12: name for month, name in enumerate(calendar.month_abbr[1:])}


@view((10, 4.2), over="rows")
def daily_errors(mix: Mixture, ax: Axes, period: Any = None, top: int = 3) -> None:
    """A calendar of each day's error, with the `top` worst numbered. Sparse rows go by week or month."""
    top, selection = whole(top, "top"), Selection(mix.snapshot(), period)
    time, loss = selection.time, mix.loss_function
    if not time.timed:
        raise ValueError('The calendar needs a time index. Use worst(over=24) or plot("loss", window=24).')
    each, over = _cell(time.step, time.span)
    title = f"{capital(error_name(loss))} of each {each}"
    if not selection.observed:
        return notice(ax, title, selection.why_unscored())
    spans = Spans.of(selection.part.data.index, over)
    errors = period_errors(selection.part, spans, slice(None))
    starts = spans.starts.tz_localize(None).normalize()
    grid = Grid.of_days(starts) if each == "day" else Grid.of_years(starts, each == "week")
    values = errors["error"].to_numpy()
    _draw_cells(ax, grid, values, selection)

    legend: Legend = []
    for rank, place in enumerate(worst_places(errors, top), 1):
        where = grid.x[place], grid.y[place]
        look: dict[str, Any] = {"marker": f"$\\mathsf{{{rank}}}$", "markersize": 6, "markeredgewidth": 0.3}
        ax.plot(*where, "o", color="white", markersize=10.5, markeredgecolor=INK, markeredgewidth=0.6)
        mark = ax.plot(*where, linestyle="", color=INK, **look)[0]
        date = starts[place].strftime("%b %Y" if each == "month" else "%a %Y-%m-%d")
        legend.append((mark, f"{date}: {number(values[place])}{error_suffix(loss)}"))
    flagged = spans.counts(selection.part.findings().faulty_y(), slice(None)) > 0
    if flagged.any():
        crosses = ax.plot(grid.x[flagged], grid.y[flagged], "x", color=INK, markersize=4, zorder=1.5)[0]
        legend.append((crosses, "readings set aside"))
    heading(ax, title, legend)


def _cell(step: float, span: float) -> tuple[str, str]:
    """What a cell stands for, as a word and as `over`, for rows `step` days apart over `span` days."""
    if step < 5 and span <= 366 * _MOST_YEARS:
        return "day", "1D"
    return ("week", "W") if step < 10 else ("month", "MS")


def _draw_cells(ax: Axes, grid: Grid, values: np.ndarray, selection: Selection) -> None:
    """The cells and their scale. A period with nothing to score is grey."""
    table = np.full((max(grid.y.max(), int(max(grid.down))) + 1, grid.x.max() + 1), np.nan)
    present = table.copy()
    table[grid.y, grid.x], present[grid.y, grid.x] = values, 0
    edges = np.arange(table.shape[1] + 1) - 0.5, np.arange(table.shape[0] + 1) - 0.5
    borders: dict[str, Any] = {"edgecolors": "white", "linewidth": 0.8}
    ax.pcolormesh(*edges, present, cmap=LinearSegmentedColormap.from_list("", [GRID, GRID]), **borders)
    # One dreadful day must not pale all the others.
    highest = min(np.nanmax(values), 1.5 * np.nanquantile(values, 0.97)) or np.nanmax(values) or 1
    lowest = min(np.nanmin(values), 0)
    cells = ax.pcolormesh(*edges, table, cmap=_SHADES, vmin=lowest, vmax=highest, **borders)
    scale = ax.inset_axes((1.02, 0, 0.015, 1))
    bar = ax.figure.colorbar(cells, scale, extend="max" if np.nanmax(values) > highest else "neither")
    bar.outline.set_visible(False)  # type: ignore[operator]
    scale.tick_params(labelsize=FONT, labelcolor=MUTED, length=0)
    scale.yaxis.label.set(color=MUTED, fontsize=FONT)
    measure_error(scale.yaxis, selection.whole.loss)
    ax.set_xticks(list(grid.across), list(grid.across.values()))
    ax.set_yticks(list(grid.down), list(grid.down.values()))
    ax.set(xlim=edges[0][[0, -1]], ylim=edges[1][[-1, 0]])
    ax.grid(False)
    ax.spines["bottom"].set_visible(False)
