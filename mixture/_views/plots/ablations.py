"""What the mixture loses without each expert, and with fewer of them."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.patches import Patch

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
_LEAST_MISSED = 4  # how many are shown from the foot of a long table


@view((9, 4.6), over="nothing")
def ablation(mix: Mixture, ax: Axes, period: Any = None, top: int = 10) -> None:
    """The change in the loss without each expert: the `top` that are missed most, and a few missed least."""
    top, selection, title = (
        whole(top, "top", least=1),
        Selection(mix.snapshot(), period),
        "Without each expert",
    )
    if not selection.observed:
        return notice(ax, title, selection.why_unscored())
    table = mix.ablation(period)
    hidden = len(table) - top - _LEAST_MISSED
    if hidden > 1:
        table = table.iloc[[*range(top), *range(-_LEAST_MISSED, 0)]]
        title += f": the {top} missed most and the {_LEAST_MISSED} missed least"
    notes = ["" if twin is None else f"near-duplicate of {short(twin)}" for twin in table["near_duplicate"]]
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
    return short(name, 16)


def _draw_costs(
    ax: Axes, mix: Mixture, table: pd.DataFrame, names: Sequence[Any], notes: Sequence[str], title: str
) -> None:
    """A bar for each row's cost, in the colour of its verdict, with its error and a note on the right."""
    costs, places = np.nan_to_num(table["cost"].to_numpy()), range(len(table))
    bars = ax.barh(places, costs, 0.62, color=[_VERDICTS.get(each, OTHERS) for each in table["verdict"]])
    ax.bar_label(bars, [signed_percent(cost) for cost in table["cost"]], padding=4, color=INK, fontsize=FONT)
    ax.axvline(0, color=MUTED, linewidth=0.7)
    low, high = min(costs.min(), 0), max(costs.max(), 0)
    room = 0.25 * ((high - low) or 1)
    ax.set_xlim(low - room if low else 0, high + room)

    def write(text: str, place: float, indent: float, colour: str) -> None:
        anchor: dict[str, Any] = {
            "xycoords": ("axes fraction", "data"),
            "textcoords": "offset points",
            "annotation_clip": False,
        }
        ax.annotate(
            literal(text), (1, place), (indent, 0), va="center", fontsize=FONT, color=colour, **anchor
        )

    like, suffix = table.attrs["error"] or None, error_suffix(mix.loss_function)
    errors = [number(error, like) + suffix for error in table["error"]]
    indent = 18 + 0.62 * FONT * max(map(len, errors))
    for place, error, note, lost in zip(
        places, errors, notes, table.get("lost", np.zeros(len(table))), strict=True
    ):
        write(error, place, 8, INK)
        gap = f"{count(lost, 'row')} lost" if lost else ""
        write("; ".join(filter(None, [note, gap])), place, indent, MUTED)
    write(table.attrs["measure"], -0.9, 8, MUTED)
    name_rows(ax, names)
    label = (
        f"change in the loss, from {table.attrs['measure']} {number(table.attrs['error'])}{suffix} with all"
    )
    measure(ax.xaxis, label, in_unit=False, suffix="%")
    found = set(table["verdict"])
    legend: Legend = [(Patch(color=colour), name) for name, colour in _VERDICTS.items() if name in found]
    heading(ax, title, legend)
