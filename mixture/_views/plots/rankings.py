"""The mixture ranked among its experts and the oracles."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator

from mixture._base.arguments import whole
from mixture._base.losses import Loss
from mixture._base.words import count
from mixture._scores.comparison import Comparison, Entry
from mixture._scores.hindsight import SwitchErrors
from mixture._scores.summary import ORACLES
from mixture._views.drawing.colours import INK, MIXTURE, MUTED, OTHERS, Palette
from mixture._views.drawing.figure import view
from mixture._views.drawing.selection import (
    Colours,
    Legend,
    Selection,
    coloured,
    star_note,
    starred,
)
from mixture._views.drawing.style import FONT, heading, inches, measure_error, name_rows, notice
from mixture._views.plots.errors import FAR
from mixture._views.text.formats import error_suffix, name_of, number, percent

if TYPE_CHECKING:
    from mixture import Mixture

SWITCHES = "Loss against the number of switches"
_NEARLY_ALL = 0.9  # of the rows: an expert that has fewer is shown beside the mixture on its own
_TICK: dict[str, Any] = {"linestyle": "", "marker": "|", "markersize": 10, "markeredgewidth": 1.6}
_BOX = {"facecolor": "white", "linewidth": 0, "pad": 1}


class _Ranked(NamedTuple):
    """One line of a ranking."""

    error: float
    entry: Entry
    colour: str
    beside: float  # the error of the figure's subject, on this entry's rows


@view((7.5, 4.2), over="rows")
def ranking(mix: Mixture, ax: Axes, period: Any = None, top: int = 10, colours: Colours = None) -> None:
    """The mixture, the `top` experts, their plain average and the oracles, from the lowest error down."""
    selection, title = Selection(mix.snapshot(), period, colours), "Ranking"
    if not selection.observed:
        return notice(ax, title, selection.why_unscored())
    draw_ranking(ax, selection.comparison(ORACLES), selection.palette, title, top)


@view((7.5, 4.2), over="rows")
def average(mix: Mixture, ax: Axes, period: Any = None, top: int = 10, colours: Colours = None) -> None:
    """The average loss of the mixture and of the `top` experts, as bars from zero."""
    selection, title = Selection(mix.snapshot(), period, colours), "Average loss"
    if not selection.observed:
        return notice(ax, title, selection.why_unscored())
    draw_ranking(ax, selection.comparison(), selection.palette, title, top, bars=True)


def draw_ranking(
    ax: Axes, comparison: Comparison, palette: Palette, title: str, top: int, bars: bool = False
) -> None:
    """A line for each forecast, and one for the lesser experts. Those far behind sit at the edge."""
    top = whole(top, "top")
    scored = [
        _Ranked(comparison.error(entry), entry, colour, comparison.error_beside(entry))
        for entry, colour in coloured(comparison, palette)
    ]

    def standing(each: _Ranked) -> float:
        """The error, scaled by how hard its rows were if they are only a part."""
        if each.entry.awake >= _NEARLY_ALL or not each.beside:
            return each.error
        return each.error * scored[0].error / each.beside

    ranked = sorted((each for each in scored if not np.isnan(each.error)), key=standing)
    experts = [each for each in ranked if each.entry.kind == "expert"]
    rest = experts[top:] if len(experts) > top + 1 else []
    folded = {id(each) for each in rest}
    shown = [each for each in ranked if id(each) not in folded]

    anchor = max(scored[0].error, experts[0].error)  # the subject and the best expert are always in range
    limit = FAR * anchor or np.inf
    besides = [each.beside for each in shown if each.entry.awake < _NEARLY_ALL]
    high = max(error for error in [each.error for each in shown] + besides if error <= limit)
    low = 0 if bars else min([each.error for each in ranked] + besides)
    room = (high - low) or high or 1
    edge, like = high + 0.12 * room, anchor or None
    suffix = error_suffix(comparison.loss)

    def write(text: str, x: float, place: int, side: int = 1, **style: Any) -> None:
        options = {"textcoords": "offset points", "va": "center", "fontsize": FONT, "bbox": _BOX, **style}
        note = ax.annotate(text, (x, place), (8 * side, 0), ha="left" if side > 0 else "right", **options)
        note.set_in_layout(False)

    for place, (error, entry, colour, beside) in enumerate(shown):
        x, ours = min(error, edge), entry.kind == "mixture"
        if bars:
            ax.barh(place, x, 0.62, color=colour)
        if error > edge or not bars:
            marker, size = _marker(entry.kind, beyond=error > edge)
            face = "white" if entry.kind == "oracle" or bars else colour
            ax.plot(x, place, marker, color=colour, markerfacecolor=face, markersize=size, zorder=3)
        if ours and not bars:
            ax.axvline(x, color=MIXTURE, linewidth=0.8, alpha=0.5, zorder=1)
        if entry.awake < _NEARLY_ALL:
            ax.plot(min(beside, edge), place, color=MIXTURE, zorder=4, **_TICK)
        write(number(error, like) + suffix, x, place, color=INK, fontweight="bold" if ours else "normal")
    if rest:
        errors = np.sort([each.error for each in rest])
        inside = np.minimum(errors, edge)
        ax.plot(inside, np.full(len(rest), len(shown)), "|", color=OTHERS, markersize=8, markeredgewidth=1.2)
        span = f"{number(errors[0], like)} to {number(errors[-1], like)}{suffix}"
        write(span, inside[0], len(shown), -1 if inside[0] > low + room / 2 else 1, color=MUTED)

    names = [_label(each.entry) for each in shown]
    if rest:
        names.append(count(len(rest), "other"))
    name_rows(ax, names, strong=[place for place, each in enumerate(shown) if each.entry.kind == "mixture"])
    ax.grid(not bars, axis="y")
    ax.grid(False, axis="x")
    left = low if bars else low - 0.06 * room
    ax.set_xlim(left, edge + room * 0.65 / max(inches(ax) - 1.3, 1))
    measure_error(ax.xaxis, comparison.loss)
    diamond = Line2D([], [], linestyle="", marker="D", color=INK, markerfacecolor="white", markersize=5.5)
    has_oracle = any(each.entry.kind == "oracle" for each in shown)
    legend: Legend = [(diamond, "in hindsight")] if has_oracle else []
    if besides:
        legend.append((Line2D([], [], color=MIXTURE, **_TICK), f"{scored[0].entry.name} on those"))
    if comparison.left_out:
        title += f", {count(comparison.left_out, 'row')} left out"
    heading(ax, title, legend + star_note(each.entry for each in shown))


def _label(entry: Entry) -> Any:
    """An entry's name, with its share of the rows if it slept through many."""
    if entry.awake >= _NEARLY_ALL:
        return starred(entry)
    return f"{name_of(starred(entry))} ({percent(entry.awake, 0)} of rows)"


def _marker(kind: str, beyond: bool) -> tuple[str, float]:
    """The shape and size of a forecast's dot. An arrow stands for one that lies `beyond` the scale."""
    size = 8 if kind == "mixture" else 6.5
    if beyond:
        return ">", size
    return ("D", 5.5) if kind == "oracle" else ("o", size)


@view((7.5, 4.2), over="rows")
def switches(mix: Mixture, ax: Axes, period: Any = None, most: int | None = None) -> None:
    """The loss of the best sequence of experts against the switches that it may make, up to `most`."""
    selection = Selection(mix.snapshot(), period)
    if not selection.observed:
        return notice(ax, SWITCHES, selection.why_unscored())
    comparison = selection.comparison()
    level = ax.axhline(comparison.error(comparison.entries[0]), color=MIXTURE, linewidth=1.6)
    draw_switches(ax, SwitchErrors.solve(selection.part, most), comparison.loss, [(level, "mixture")])


def draw_switches(ax: Axes, found: SwitchErrors, loss: Loss, legend: Legend) -> None:
    """The shifting oracle's error against its switches, with the convex oracle's as a level line."""
    errors = found.shifting
    line = ax.plot(errors.index, errors, "o-" if len(errors) <= 40 else "-", color=INK, markersize=3.5)[0]
    level = ax.axhline(found.convex, color=MUTED, linewidth=1, linestyle="--")
    ax.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    if len(errors) > 40 and errors.first_valid_index() < 10:  # most is gained by the first few
        ax.set_xscale("symlog", linthresh=2, linscale=0.5)
        ticks = [0, *(step * 10**power for power in range(7) for step in (1, 2, 5))]
        ax.set_xticks(ticks, [f"{tick:,}" for tick in ticks])
        ax.set_xlim(-0.2, 1.1 * len(errors))
    ax.set_xlabel("switches allowed")
    measure_error(ax.yaxis, loss)
    heading(ax, SWITCHES, [(line, "shifting oracle"), (level, "convex oracle"), *legend])
