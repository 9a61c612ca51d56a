"""A snapshot over one period, as its figures need it."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Mapping
from functools import cached_property
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from mixture._scores.comparison import Comparison, Entry
from mixture._scores.rows import outages, snapshot_on
from mixture._state.snapshot import Snapshot
from mixture._views.drawing.colours import INK, MIXTURE, MUTED, OTHERS, Palette, palette_of
from mixture._views.drawing.style import heading
from mixture._views.drawing.timeline import Timeline

Colours = Mapping[Hashable, str] | None
Legend = list[tuple[Any, Any]]
UNOBSERVED = "nothing is observed in this period"
_KIND_COLOURS = {"mixture": MIXTURE, "average": MUTED, "oracle": INK}


class Selection:
    """The period that a figure shows, of a mixture or an oracle.

    Attributes:
        whole: the snapshot of every row.
        part: the snapshot of the period's rows.
        time: the period's time axis.
        observed: whether any of its rows has both a forecast and an observation.
        target: what the observations are called.
    """

    def __init__(self, whole: Snapshot, period: Any = None, colours: Colours = None) -> None:
        self.whole, self._colours = whole, colours
        self.time = Timeline(whole.data.index, period)
        self.part = snapshot_on(whole, self.time.rows)
        self.observed = not np.isnan(self.part.data.y + self.part.predictions).all()
        self.target = target_of(whole.data.target)

    @cached_property
    def palette(self) -> Palette:
        """The experts' colours."""
        return palette_of(self.whole, self._colours)

    def comparison(self, oracles: Iterable[str] = (), name: str = "mixture") -> Comparison:
        """The period's forecasts, under `name`, beside the experts and the `oracles`."""
        return Comparison.of(self.part.data, self.part.loss, {name: self.part.predictions}, oracles)

    def finish(self, ax: Axes, title: str, legend: Legend, **shading: Any) -> None:
        """`finish`, for this period."""
        outage = outages(self.whole.data.y, self.whole.predictions)[self.time.rows]
        finish(ax, self.time, outage, title, legend, **shading)


def finish(ax: Axes, time: Timeline, outage: np.ndarray, title: str, legend: Legend, **shading: Any) -> None:
    """Give a figure over time its dates, its shaded outages and its heading."""
    shaded = time.shade(ax, outage, **shading)
    time.label_axis(ax)
    heading(ax, title, [*legend, (shaded, "outage")] if shaded else legend)


def target_of(name: Hashable) -> Hashable:
    """The axis label for observations of that name."""
    return "value" if name is None else name


def coloured(comparison: Comparison, palette: Palette) -> list[tuple[Entry, str]]:
    """Each entry with its colour."""
    of_experts = (palette.colours.get(column, OTHERS) for column in range(len(palette.names)))
    return [
        (entry, next(of_experts) if entry.kind == "expert" else _KIND_COLOURS[entry.kind])
        for entry in comparison.entries
    ]
