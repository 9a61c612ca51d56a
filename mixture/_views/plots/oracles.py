"""The figures of an oracle. A period shows part of it: the oracle stays that of all the rows."""

from __future__ import annotations

from typing import Any

import numpy as np
from matplotlib.axes import Axes

from mixture._base.arguments import whole
from mixture._base.words import count
from mixture._oracles.result import Oracle
from mixture._scores.hindsight import SwitchErrors, most_switches
from mixture._scores.rows import Observed
from mixture._views.drawing.colours import INK, MUTED, OTHERS, Palette
from mixture._views.drawing.figure import view
from mixture._views.drawing.selection import Colours, Selection
from mixture._views.drawing.style import heading, measure, name_rows, notice
from mixture._views.drawing.timeline import Timeline
from mixture._views.plots.bands import draw_forecast
from mixture._views.plots.rankings import draw_ranking, draw_switches
from mixture._views.text.formats import capital


@view((7.5, 4.2), over="rows")
def ranking(oracle: Oracle, ax: Axes, period: Any = None, top: int = 10, colours: Colours = None) -> None:
    """The oracle among the `top` experts and their plain average."""
    selection, name = Selection(oracle.snapshot(), period, colours), f"{oracle.model} oracle"
    title = f"The {name} and the experts"
    if not selection.observed:
        return notice(ax, title, selection.why_unscored())
    comparison = selection.comparison(name=name)
    comparison.entries[0] = comparison.entries[0]._replace(kind="oracle")
    draw_ranking(ax, comparison, selection.palette, title, top)


@view((7.5, 4.2), over="nothing")
def weights(oracle: Oracle, ax: Axes, period: Any = None, top: int = 10, colours: Colours = None) -> None:
    """The largest weights. They are fixed, so they are the same in every period."""
    values, palette = oracle.coefficients.to_numpy(), Palette.of(oracle.coefficients.index, given=colours)
    shown, names = _leaders(values, palette, top)
    lengths = values[shown].tolist()
    fills = [palette.colours.get(column, MUTED) for column in shown]
    if len(shown) < len(values):
        lengths.append(values.sum() - values[shown].sum())
        fills.append(OTHERS)
    bars = ax.barh(range(len(names)), lengths, 0.62, color=fills)
    ax.bar_label(
        bars, [f"{length:z.3f}".replace("-", "−") for length in lengths], padding=5, color=INK, fontsize=9
    )
    ax.margins(x=0.14)
    name_rows(ax, names)
    measure(ax.xaxis, "share of the rows" if oracle.model == "shifting" else "weight", in_unit=False)
    heading(ax, f"Weights of the {oracle.model} oracle")


@view()
def forecast(oracle: Oracle, ax: Axes, period: Any = None) -> None:
    """The oracle's forecast against the observations."""
    time = Timeline(oracle.y.index, period)
    draw_forecast(
        ax, time, Observed.of(oracle.snapshot()), oracle.predictions, f"{capital(oracle.model)} oracle", []
    )


@view((7.5, 4.2), over="rows")
def switches(oracle: Oracle, ax: Axes, period: Any = None) -> None:
    """The loss against the number of switches allowed. For a part of the rows, the oracle is found again."""
    if period is None and isinstance(oracle, Oracle) and oracle.model == "shifting":
        errors = SwitchErrors.of(oracle)
    else:
        errors = SwitchErrors.solve(Selection(oracle.snapshot(), period).part, most_switches(oracle))
    draw_switches(ax, errors, oracle.loss_function, [])


@view()
def path(oracle: Oracle, ax: Axes, period: Any = None, top: int = 10, colours: Colours = None) -> None:
    """Which expert the shifting oracle follows, and when."""
    if oracle.path is None:
        raise ValueError(f"Only the shifting oracle has a path, and this is the {oracle.model} one.")
    selection = Selection(oracle.snapshot(), period, colours)
    time, palette = selection.time, selection.palette
    steps = palette.names.get_indexer(oracle.path.iloc[time.rows])
    shown, names = _leaders(oracle.coefficients.to_numpy(), palette, top)
    starts = np.flatnonzero(np.diff(steps, prepend=-1))
    edges = np.append(time.x[starts], time.x[-1] + time.step) - time.step / 2
    spells = np.column_stack([edges[:-1], np.diff(edges)])
    followed = steps[starts]
    lines = [(followed == column, palette.colours.get(column, MUTED)) for column in shown]
    if len(shown) < len(palette.names):
        lines.append((~np.isin(followed, shown), OTHERS))
    for place, (own, colour) in enumerate(lines):
        ax.broken_barh(spells[own].tolist(), (place - 0.3, 0.6), color=colour, linewidth=0.3)
    name_rows(ax, names)
    ax.grid(False, axis="x")
    ax.grid(True, axis="y")
    title = f"Best sequence of experts: {count(len(starts) - 1, 'switch')}"
    selection.finish(ax, title, selection.mark_faulty_forecasts(ax))


def _leaders(values: np.ndarray, palette: Palette, top: int) -> tuple[np.ndarray, list[Any]]:
    """The columns of the largest weights, and their names, with one more name if others remain."""
    shown = np.argsort(-np.abs(values), kind="stable")[: whole(top, "top")]
    names = list(palette.names[shown])
    if len(shown) < len(values):
        names.append(count(len(values) - len(shown), "other"))
    return shown, names
