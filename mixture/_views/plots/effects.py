"""A GAM's effects: a panel for each term, and a line for each time of day."""

import math
from collections.abc import Sequence

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.lines import Line2D

from mixture._views.drawing.colours import EXPERTS, MISS, MIXTURE
from mixture._views.drawing.figure import view
from mixture._views.drawing.style import heading, literal, measure, short, split, zero_line

_NIGHT, _DAWN, _NOON, _DUSK = EXPERTS[3], EXPERTS[1], EXPERTS[0], MISS
_CLOCK = LinearSegmentedColormap.from_list("clock", [_NIGHT, _DAWN, _NOON, _DUSK, _NIGHT])


@view((10, 7))
def effects(tables: Sequence[pd.DataFrame], ax: Axes) -> list[Axes]:
    """The effect of each term, in a panel of its own.

    Each table has the term's values as its index, and a column for each hour that has a model.
    """
    columns = math.ceil(math.sqrt(len(tables)))
    panels = split(ax, math.ceil(len(tables) / columns), columns, len(tables), hspace=0.06, wspace=0.04)
    by_hour = tables[0].shape[1] > 1
    key = [(Line2D([], [], color=_CLOCK(hour / 24)), f"{hour}h") for hour in (0, 6, 12, 18)]
    for panel, table in zip(panels, tables, strict=True):
        _draw(panel, table, by_hour)
        heading(panel, short(table.index.name), key if by_hour and panel is panels[0] else ())
    return panels


def _draw(ax: Axes, table: pd.DataFrame, by_hour: bool) -> None:
    levels = table.index.dtype.kind != "f"
    for hour, effect in table.items():
        look = {"color": _CLOCK(hour / 24), "alpha": 0.7} if by_hour else {"color": MIXTURE}
        if levels:  # the times of day run across each level's place
            shift = 0.7 * (hour / 24 - 0.5) if by_hour else 0
            places = np.arange(len(table)) + shift
            ax.plot(places, effect.to_numpy(), "o", markersize=2.5 if by_hour else 5, **look)
        else:
            ax.plot(table.index, effect.to_numpy(), linewidth=0.9 if by_hour else 1.8, **look)
    if levels:
        names = [literal(short(level)) for level in table.index]
        ax.set_xticks(range(len(table)), names, rotation=90 if len("".join(names)) > 30 else 0)
        ax.set_xlim(-0.6, len(table) - 0.4)
    else:
        measure(ax.xaxis, "", in_unit=False)
    zero_line(ax)
    measure(ax.yaxis, "Effect")
