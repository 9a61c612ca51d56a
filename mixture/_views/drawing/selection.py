"""A snapshot over one period, as its figures need it."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D

from mixture._base.arrays import Floats
from mixture._base.leads import distinct_times
from mixture._base.words import count
from mixture._inputs.selection import rows_in
from mixture._scores.comparison import Comparison, Entry
from mixture._scores.rows import Observed, snapshot_on
from mixture._state.snapshot import Snapshot
from mixture._views.drawing.colours import INK, MIXTURE, MUTED, OTHERS, Palette, palette_of
from mixture._views.drawing.style import heading
from mixture._views.drawing.timeline import Timeline
from mixture._views.text.formats import name_of

Colours = Mapping[Hashable, str] | None
Legend = list[tuple[Any, Any]]
_KIND_COLOURS = {"mixture": MIXTURE, "average": MUTED, "oracle": INK}


class Selection:
    """The period that a figure shows, of a mixture or an oracle.

    Attributes:
        whole: the snapshot of every row.
        part: the snapshot of the period's rows.
        rows: where those lie in the whole.
        time: the period's time axis.
        observed: whether any of its rows has both a forecast and an observation.
        target: what the observations are called.
    """

    def __init__(self, whole: Snapshot, period: Any = None, colours: Colours = None) -> None:
        self.whole, self._colours = whole, colours
        self.time = Timeline(distinct_times(whole.data.index), period)
        self.rows = rows_in(whole.data.index, period)
        self.part = snapshot_on(whole, self.rows)
        self.observed = not np.isnan(self.part.data.y + self.part.predictions).all()
        self.target = target_of(whole.data.target)

    @cached_property
    def palette(self) -> Palette:
        """The experts' colours."""
        return palette_of(self.whole, self._colours)

    def why_unscored(self) -> str:
        """What a period that is not `observed` lacks."""
        return why_unscored(Observed.of(self.part))

    def comparison(self, oracles: Sequence[str] = (), name: str = "mixture") -> Comparison:
        """The period's forecasts, under `name`, beside the experts and the `oracles`."""
        part = self.part
        return Comparison.of(part.data, part.loss, {name: part.predictions}, oracles).with_faults(
            part.findings()
        )

    def mark_faulty_forecasts(self, ax: Axes) -> Legend:
        """Underline the forecasts that were set aside: a lane for each leader, and one for the others."""
        verdicts = self.part.verdicts.experts
        if verdicts is None or not verdicts.any():
            return []
        lanes = [(colour, counts > 0) for _, colour, counts in self.palette.folded(verdicts) if counts.any()]
        for lane, (colour, faulty) in enumerate(lanes):
            self.time.underline(ax, faulty, colour, lane)
        key = Line2D([], [], color=lanes[0][0] if len(lanes) == 1 else MUTED, linewidth=3.5)
        return [(key, "forecasts set aside")]

    def finish(self, ax: Axes, title: str, legend: Legend, **shading: Any) -> None:
        """`finish`, for this period."""
        finish(ax, self.time, Observed.of(self.whole), self.whole.predictions, title, legend, **shading)


def finish(
    ax: Axes, time: Timeline, observed: Observed, issued: Floats, title: str, legend: Legend, **shading: Any
) -> None:
    """Give a figure over time its dates, shading and heading. `observed` and `issued` cover every row."""
    faulty = observed.faulty[time.rows]
    shaded = [
        (time.shade(ax, observed.outages(issued)[time.rows], **shading), "outage"),
        (time.shade_faults(ax, faulty, **shading), f"{count(faulty.sum(), 'reading')} set aside"),
    ]
    time.label_axis(ax)
    heading(ax, title, [*legend, *((area, name) for area, name in shaded if area)])


def why_unscored(observed: Observed, issued: str = "forecast") -> str:
    """Why none of a period's rows has both an observation and what is `issued`."""
    if observed.y.count():
        return f"no {issued} was issued for the observations of this period"
    if observed.faulty.any():
        return "every observation of this period was set aside"
    return "nothing is observed in this period"


def starred(entry: Entry) -> Hashable:
    """An entry's name, with a star if some of its forecasts were set aside, and so are not scored."""
    return f"{name_of(entry.name)}*" if entry.faulty else entry.name


def star_note(entries: Iterable[Entry]) -> Legend:
    """What the star of `starred` means, if any of the entries has one."""
    star = Line2D([], [], linestyle="", marker=(5, 2, 0), color=INK, markersize=5, markeredgewidth=0.7)
    return [(star, "faults left out")] if any(entry.faulty for entry in entries) else []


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
