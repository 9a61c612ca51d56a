"""What the mixture loses without each expert, and with fewer of them."""

from __future__ import annotations

import textwrap
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.patches import Patch
from matplotlib.ticker import MaxNLocator

from mixture._base.arguments import whole
from mixture._base.words import count
from mixture._scores.ablation import MOST_EXHAUSTED
from mixture._views.drawing.colours import INK, MISS, MIXTURE, MUTED, OTHERS
from mixture._views.drawing.figure import view
from mixture._views.drawing.selection import Legend, Selection
from mixture._views.drawing.style import FONT, heading, literal, measure, name_rows, notice, short
from mixture._views.text.formats import error_suffix, number, signed_percent
from mixture._views.text.tables import set_words

if TYPE_CHECKING:
    from mixture import Mixture

_VERDICTS = {"worse": MISS, "unclear": OTHERS, "better": MIXTURE}
_NOTE_WIDTH = 40  # characters
_LEAST_MISSED = 4  # how many are shown from the foot of a long table


@view((9, 4.6), over="nothing")
def ablation(mix: Mixture, ax: Axes, period: Any = None, top: int = 10) -> None:
    """The change in the loss without each expert: the `top` that are missed most, and a few missed least."""
    top = whole(top, "top", least=1)
    selection, title = Selection(mix.snapshot(), period), "Without each expert"
    if not selection.observed:
        return notice(ax, title, selection.why_unscored())
    table = mix.ablation(period)
    hidden = len(table) - top - _LEAST_MISSED
    if hidden > 1:
        table = table.iloc[[*range(top), *range(-_LEAST_MISSED, 0)]]
        title += f": the {top} missed most and the {_LEAST_MISSED} missed least"
    notes = ["" if twin is None else f"near-duplicate of {_brief(twin)}" for twin in table["near_duplicate"]]
    _draw_costs(ax, mix, table, table.index.tolist(), notes, title)


@view((9, 4.6), over="nothing")
def best_sets(mix: Mixture, ax: Axes, period: Any = None) -> None:
    """The change in the loss with only the best set of each size. Of large sizes, it shows a few."""
    selection, title = Selection(mix.snapshot(), period), "The best set of each size, in hindsight"
    if not selection.observed:
        return notice(ax, title, selection.why_unscored())
    table = mix.best_sets(period)
    sizes = table.index
    shown = (sizes <= MOST_EXHAUSTED) | sizes.isin([len(sizes) // 2, len(sizes), table["cost"].idxmin()])
    table = table[shown]
    names = [count(size, "expert") for size in table.index]
    _draw_costs(ax, mix, table, names, set_words(table["experts"].tolist(), _brief), title)


def _brief(name: Any) -> str:
    return short(name, 18)


def _draw_costs(
    ax: Axes, mix: Mixture, table: pd.DataFrame, names: Sequence[Any], notes: Sequence[str], title: str
) -> None:
    """A bar for each row's cost, in the colour of its verdict, with its numbers and a note on the right."""
    colours = [_VERDICTS.get(verdict, OTHERS) for verdict in table["verdict"]]
    ax.barh(range(len(table)), np.nan_to_num(table["cost"].to_numpy()), 0.62, color=colours)
    ax.axvline(0, color=MUTED, linewidth=0.7)
    name_rows(ax, names)

    whole_error, suffix = table.attrs["error"], error_suffix(mix.loss_function)
    errors = [number(error, whole_error or None) + suffix for error in table["error"]]
    gaps = [f"{count(lost, 'row')} lost" if lost else "" for lost in table.get("lost", np.zeros(len(table)))]
    remarks = [
        textwrap.fill("; ".join(filter(None, pair)), _NOTE_WIDTH) for pair in zip(notes, gaps, strict=True)
    ]
    indent = _write_column(ax, "change", [signed_percent(cost) for cost in table["cost"]], 8, INK)
    indent = _write_column(ax, "error", errors, indent, INK)
    _write_column(ax, "", remarks, indent, MUTED)
    label = f"change in the loss ({table.attrs['measure']} with all: {number(whole_error)}{suffix})"
    measure(ax.xaxis, label, in_unit=False, suffix="%")
    ax.xaxis.set_major_locator(MaxNLocator(4))
    found = set(table["verdict"])
    legend: Legend = [(Patch(color=colour), name) for name, colour in _VERDICTS.items() if name in found]
    heading(ax, title, legend)


def _write_column(ax: Axes, header: str, cells: Sequence[str], indent: float, colour: str) -> float:
    """Write a cell beside each bar, so many points right of the panel. Returns the next column's indent."""
    look: dict[str, Any] = {"textcoords": "offset points", "annotation_clip": False, "fontsize": FONT}
    ax.annotate(header, (1, 1), (indent, 4), xycoords="axes fraction", color=MUTED, **look)
    look |= {"xycoords": ("axes fraction", "data"), "va": "center", "color": colour}
    for place, cell in enumerate(cells):
        ax.annotate(literal(cell), (1, place), (indent, 0), **look)
    return indent + 10 + 0.62 * FONT * max(map(len, [header, *cells]))
