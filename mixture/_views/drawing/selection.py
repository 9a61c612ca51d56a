"""A mixture over one period, as its figures need it."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Mapping
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
from matplotlib.axes import Axes

from mixture._base.arrays import Floats
from mixture._scores.comparison import Comparison, Entry
from mixture._views.drawing.colours import INK, MIXTURE, MUTED, OTHERS, Palette, palette_of
from mixture._views.drawing.style import heading
from mixture._views.drawing.timeline import Timeline

if TYPE_CHECKING:
    from mixture import Mixture

Colours = Mapping[Hashable, str] | None
Legend = list[tuple[Any, Any]]
UNOBSERVED = "nothing is observed in this period"


class Selection:
    def __init__(self, mix: Mixture, period: Any = None, colours: Colours = None) -> None:
        whole, results = mix.snapshot().data, vars(mix.snapshot())
        self.mix, self.time, self._colours = mix, Timeline(whole.index, period), colours
        rows = self.time.rows
        self.data, self.forecast = whole.take(rows), results["predictions"][rows]
        self.weights = results["weights"][rows]
        self.outage = outages(whole.y, results["predictions"])[rows]
        self.observed = not np.isnan(self.data.y + self.forecast).all()
        self.target = target_of(whole.target)

    @cached_property
    def palette(self) -> Palette:
        return palette_of(self.mix, self._colours)

    @cached_property
    def issued(self) -> Floats:
        """1 on the rows with a forecast, and NaN on the others: a factor that blanks them."""
        return np.where(np.isnan(self.forecast), np.nan, 1.0)

    def comparison(self, oracles: Iterable[str] = ()) -> Comparison:
        return Comparison.of(self.data, self.mix.loss_function, {"mixture": self.forecast}, oracles)

    def finish(self, ax: Axes, title: str, legend: Legend, **shading: Any) -> None:
        finish(ax, self.time, self.outage, title, legend, **shading)


def finish(ax: Axes, time: Timeline, outage: np.ndarray, title: str, legend: Legend, **shading: Any) -> None:
    """Give a figure over time its dates, its shaded outages and its heading."""
    shaded = time.shade(ax, outage, **shading)
    time.dress(ax)
    heading(ax, title, [*legend, (shaded, "outage")] if shaded else legend)


def outages(y: Floats, forecast: Floats) -> np.ndarray:
    """The rows with no forecast or no observation, but for those whose observation is still to come."""
    missing = np.isnan(y)
    return np.isnan(forecast) | (missing & ~np.logical_and.accumulate(missing[::-1])[::-1])


def target_of(name: Hashable) -> Hashable:
    return "value" if name is None else name


def coloured(comparison: Comparison, palette: Palette) -> list[tuple[Entry, str]]:
    """Each entry with its colour."""
    fixed, columns = {"mixture": MIXTURE, "average": MUTED, "oracle": INK}, iter(range(len(palette.names)))
    return [
        (entry, fixed.get(entry.kind) or palette.colours.get(next(columns), OTHERS))
        for entry in comparison.entries
    ]
