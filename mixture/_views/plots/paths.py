"""Paths over their fan, the peaks of periods, and when those come. They take either kind of mixture."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from mixture._base.arrays import Ints
from mixture._base.leads import ISSUED, has_leads, times_of
from mixture._base.timing import Timing
from mixture._base.words import count
from mixture._inputs.lead_rows import rows_of_issue
from mixture._inputs.selection import RowRange, groups
from mixture._paths.periods import Periods
from mixture._quantile_mixture import QuantileMixture
from mixture._scores.rows import Observed
from mixture._views import view_of
from mixture._views.drawing.colours import INK, MIXTURE, MUTED
from mixture._views.drawing.figure import view
from mixture._views.drawing.selection import Legend, finish
from mixture._views.drawing.style import extend_title, heading, measure, notice, retitle
from mixture._views.drawing.timeline import Timeline, name_groups
from mixture._views.plots.bands import draw_areas, draw_lines
from mixture._views.plots.forecasts import FAN, fan_levels
from mixture._views.plots.quantiles import fan_of
from mixture._views.text.formats import capital, labels_of

if TYPE_CHECKING:
    from mixture import Mixture


@view()
def scenarios(
    mix: Mixture | QuantileMixture,
    ax: Axes,
    period: Any = None,
    issued: Any = None,
    n: int = 12,
    seed: int = 0,
) -> None:
    """A few paths over the fan. By default, on the rows of the latest issue."""
    observed = Observed.of(mix.snapshot())
    index = observed.y.index
    if not index.is_unique:
        raise ValueError("Scenarios are drawn by label, and the rows repeat theirs. Give each its own.")
    if has_leads(index) and issued is None:
        issued, period = "latest" if period is None else period, None
    elif period is None and not has_leads(index):
        period = _latest_rows(mix, observed)
    paths = mix.scenarios(n, period, seed, issued=issued)
    rows, times = index.get_indexer(paths.index), times_of(paths.index)
    if isinstance(mix, QuantileMixture):
        quantiles, forecast = fan_of(mix)
    else:
        quantiles, forecast = mix.quantiles(fan_levels(FAN)), mix.predictions
    time, observed = Timeline(times), Observed(observed.y.iloc[rows].set_axis(times), observed.faulty[rows])
    areas = draw_areas(ax, time, quantiles.iloc[rows])
    lines = [time.line(ax, path, color=MUTED, linewidth=0.5, zorder=1.5) for path in paths.to_numpy().T]
    legend = [*draw_lines(ax, time, observed.y, forecast.iloc[rows]), (lines[0], count(n, "path")), *areas]
    finish(ax, time, observed, forecast.to_numpy()[rows], "Scenarios", legend)
    if has_leads(index):
        extend_title(ax, f"issued {labels_of(paths.index.unique(ISSUED))[0]}")


def _latest_rows(mix: Mixture | QuantileMixture, observed: Observed) -> Any:
    """The rows that wait, or else those of the last issue, or else the last that can be read one by one."""
    index, blocks = observed.y.index, mix.schedule.block_number(observed.y.index)
    first = min(observed.first_waiting(), int(blocks.searchsorted(blocks[-1])))
    return Timeline(index).latest() if first == len(index) - 1 else RowRange(first, len(index))


@view()
def peaks(
    mix: Mixture | QuantileMixture,
    ax: Axes,
    period: Any = None,
    level: float = 0.9,
    of: str = "max",
    over: Any = "1D",
    lead: Any = None,
    issued: Any = None,
) -> None:
    """Each period's peak, or another statistic, with its band and its misses."""
    band = mix.band(level, of=of, over=over)
    view_of("band", "forecast")(band, ax, period=period, lead=lead, issued=issued)
    _, bracket, choice = ax.get_title("left").partition(" (")
    retitle(ax, capital(str(band.y.name)) + bracket + choice)


@view()
def peak_times(mix: Mixture | QuantileMixture, ax: Axes, period: Any = None, issued: Any = None) -> None:
    """The probability that the day peaks at each time, and when it did. Over several days, their means."""
    y = Observed.of(mix.snapshot()).y
    if period is None:
        day = y.index[_next_day(y.index, mix.schedule, issued)]
        period, issued = tuple(times_of(day)[[0, -1]]), day[0][0] if has_leads(day) else issued
    chances = mix.peak_times("1D", period, issued=issued).dropna()
    chances = chances[~times_of(chances.index).duplicated("last")]  # from the latest issue that has the day
    if chances.empty:
        return notice(ax, "Time of the peak", "no whole day is forecast in this period")
    times, y = times_of(chances.index), y[chances.index]
    days, by = groups(times, "1D"), groups(times, "time of day")
    chances, by_day = chances.set_axis(times), y.set_axis(times).groupby(days)
    shares = 100 * chances.groupby(by).sum() / len(np.unique(by_day.ngroup()))
    legend: Legend = [(ax.bar(range(len(shares)), shares, 0.8, color=MIXTURE), "probability")]
    whole = by_day.transform("count") == by_day.transform("size")
    seen = (whole & (y.to_numpy() == by_day.transform("max"))).groupby(by).sum()
    if seen.sum() == 1:
        mark = ax.axvline(seen.argmax(), color=INK, linewidth=1, linestyle="--")
        legend.append((mark, "observed peak"))
    elif seen.any():
        dots = ax.plot(100 * seen.to_numpy() / seen.sum(), "o", color=INK, markersize=3.5)[0]
        legend.append((dots, "share of the observed peaks"))
    name_groups(ax, shares.index)
    measure(ax.yaxis, "probability", in_unit=False, suffix="%")
    dates = dict.fromkeys(times[[0, -1]].strftime("%Y-%m-%d"))
    heading(ax, f"Time of the daily peak, {' to '.join(dates)}", legend)


def _next_day(index: pd.Index, schedule: Timing, issued: Any) -> Ints:
    """The rows of the last whole day. With leads, of the first in an issue: the latest that has one."""
    days = Periods.of(index, schedule, "1D")
    if not has_leads(index):
        return days.take(slice(-1, None)).rows()
    rows = rows_of_issue(index, days.labels[-1][0] if issued is None else issued)
    whole = days.take(days.holding(rows)).take(slice(1)).rows()
    return whole if len(whole) else rows
