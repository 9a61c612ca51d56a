"""The figures of an oracle. A period shows part of it: the oracle stays that of all the rows."""

from __future__ import annotations

from typing import Any

import numpy as np
from matplotlib.axes import Axes

from mixture._base.words import count
from mixture._inputs.selection import rows_of
from mixture._oracles.result import Oracle, oracle_of
from mixture._scores.comparison import Comparison
from mixture._views.drawing.colours import INK, MUTED, OTHERS, Palette
from mixture._views.drawing.figure import view
from mixture._views.drawing.selection import UNOBSERVED, Colours, finish, outages
from mixture._views.drawing.style import heading, measure, name_rows, notice
from mixture._views.drawing.timeline import Timeline
from mixture._views.plots.bands import draw_forecast
from mixture._views.plots.rankings import draw_ranking, draw_switches
from mixture._views.text.formats import capital


@view((7.5, 4.2))
def ranking(oracle: Oracle, ax: Axes, period: Any = None, top: int = 10, colours: Colours = None) -> None:
    """The oracle among the `top` experts and their plain average."""
    rows, name = rows_of(oracle.y.index, period), f"{oracle.model} oracle"
    data, title = oracle.snapshot().data.take(rows), f"The {name} and the experts"
    comparison = Comparison.of(data, oracle.loss_function, {name: oracle.predictions.to_numpy()[rows]})
    if np.isnan(comparison.y).all():
        return notice(ax, title, UNOBSERVED)
    comparison.entries[0] = comparison.entries[0]._replace(kind="oracle")
    draw_ranking(ax, comparison, Palette.of(data.names, given=colours), title, top)


@view((7.5, 4.2))
def weights(oracle: Oracle, ax: Axes, period: Any = None, top: int = 10, colours: Colours = None) -> None:
    """The largest weights. They are fixed, so they are the same in every period."""
    values, palette = oracle.coefficients.to_numpy(), Palette.of(oracle.coefficients.index, given=colours)
    shown, names = _leaders(values, palette, top)
    lengths = [*values[shown], values.sum() - values[shown].sum()][: len(names)]
    fills = [*(palette.colours.get(column, MUTED) for column in shown), OTHERS][: len(names)]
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
    draw_forecast(ax, time, oracle.y, oracle.predictions, f"{capital(oracle.model)} oracle", [])


@view((7.5, 4.2))
def switches(oracle: Oracle, ax: Axes, period: Any = None) -> None:
    """The loss against the number of switches allowed. For a period, the oracle is found again."""
    if period is not None or oracle.losses is None:
        most = None if oracle.losses is None else oracle.losses.index[-1]
        data = oracle.snapshot().data.take(rows_of(oracle.y.index, period))
        oracle = oracle_of(data, "shifting", oracle.loss_function, switches=most)
    draw_switches(ax, oracle, [])


@view()
def path(oracle: Oracle, ax: Axes, period: Any = None, top: int = 10, colours: Colours = None) -> None:
    """Which expert the shifting oracle follows, and when."""
    if oracle._path is None:
        raise ValueError(f"Only the shifting oracle has a path, and this is the {oracle.model} one.")
    time, palette = Timeline(oracle.y.index, period), Palette.of(oracle.coefficients.index, given=colours)
    steps = oracle._path[time.rows]
    shown, names = _leaders(oracle.coefficients.to_numpy(), palette, top)
    starts = np.flatnonzero(np.diff(steps, prepend=-1))
    edges = np.append(time.x[starts], time.x[-1] + time.step) - time.step / 2
    spells = np.column_stack([edges[:-1], np.diff(edges)])
    for place, column in enumerate([*shown, None][: len(names)]):
        own = ~np.isin(steps[starts], shown) if column is None else steps[starts] == column
        colour = OTHERS if column is None else palette.colours.get(column, MUTED)
        ax.broken_barh(spells[own].tolist(), (place - 0.3, 0.6), color=colour, linewidth=0.3)
    name_rows(ax, names)
    ax.grid(False, axis="x")
    ax.grid(True, axis="y")
    outage = outages(oracle.y.to_numpy(), oracle.predictions.to_numpy())[time.rows]
    finish(ax, time, outage, f"Best sequence of experts: {count(len(starts) - 1, 'switch')}", [])


def _leaders(values: np.ndarray, palette: Palette, top: int) -> tuple[np.ndarray, list[Any]]:
    """The columns of the largest weights, and their names, with one more name if others remain."""
    shown = np.argsort(-np.abs(values), kind="stable")[:top]
    rest = len(values) - len(shown)
    return shown, [*palette.names[shown], *[count(rest, "other")] * bool(rest)]
