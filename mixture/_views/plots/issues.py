"""One issue's forecast with its fan, between the observations before and after it."""

from __future__ import annotations

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from mixture._base.arrays import Ints
from mixture._base.leads import ISSUED, distinct_times, leads_of, times_of
from mixture._inputs.lead_rows import rows_of_issue
from mixture._scores.rows import Observed
from mixture._views.drawing.colours import MUTED
from mixture._views.drawing.selection import finish
from mixture._views.drawing.timeline import Timeline
from mixture._views.plots.bands import draw_areas, draw_lines
from mixture._views.text.formats import labels_of


def draw_issue(
    ax: Axes, observed: Observed, quantiles: pd.DataFrame, forecast: pd.Series, issued: Any, period: Any
) -> None:
    """Draw one issue, and as many observations before it as fill half the longest horizon."""
    index = observed.y.index
    rows = _usual_issue(observed, period) if issued is None else rows_of_issue(index, issued)
    moment, times = index[rows].unique(ISSUED), times_of(index[rows])
    every = distinct_times(index)
    first = min(every.searchsorted(moment[0] - leads_of(index).max() // 2), every.searchsorted(moment[0]) - 3)
    shown = every[max(first, 0) : every.get_loc(times[-1]) + 1]

    def on_axis(table: Any) -> Any:
        return table.iloc[rows].set_axis(times).reindex(shown)

    time, observed = Timeline(shown), observed.on_times(shown)
    areas = draw_areas(ax, time, on_axis(quantiles))
    lines = draw_lines(ax, time, observed.y, on_axis(forecast))
    mark = ax.axvline(Timeline(moment).x[0], color=MUTED, linewidth=1, linestyle="--")
    no_outage = np.zeros(len(shown))  # the times before the issue need no forecast
    title = f"Forecast issued {labels_of(moment)[0]}"
    finish(ax, time, observed, no_outage, title, [*lines, *areas, (mark, "time of issue")])


def _usual_issue(observed: Observed, period: Any) -> Ints:
    """The period's latest issue. A backtest cuts its last ones short, so there it is the last whole one."""
    index = observed.y.index
    latest = rows_of_issue(index, "latest" if period is None else period)
    if period is not None or observed.y.iloc[latest].isna().iloc[-1]:
        return latest
    sizes = observed.y.groupby(level=ISSUED).size()
    return rows_of_issue(index, sizes.index[sizes >= sizes.median()][-1])
