"""The coming forecast: its chart, its peak and total, and its table."""

from __future__ import annotations

import re
from itertools import chain
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from mixture._bands.result import Band
from mixture._base.leads import ISSUED, has_leads, times_of
from mixture._base.words import count
from mixture._inputs.lead_rows import rows_at_lead, rows_of_issue
from mixture._online import issued_rows
from mixture._paths.coming import coming_periods
from mixture._scores.rows import Observed, band_on
from mixture._views.drawing.colours import INK, MIXTURE
from mixture._views.drawing.figure import view
from mixture._views.drawing.selection import finish
from mixture._views.drawing.style import FONT
from mixture._views.drawing.timeline import Timeline
from mixture._views.plots.bands import draw_areas, draw_lines
from mixture._views.report import page
from mixture._views.report.figures import figure
from mixture._views.report.page import Tile
from mixture._views.report.scope import Scope
from mixture._views.text import reprs
from mixture._views.text.cards import TextTable
from mixture._views.text.formats import capital, labels_of, level_of, number, span_of

_MOST_LISTED, _COLUMN = 960, 12  # rows of coming forecasts in all, and in each of their tables
_MOST_PERIODS = 7  # on the first page
_LEAST_PAST = 24  # rows before the present, in the chart
_STEPS = {"1D": (0, 1), "MS": (1, 7), "W": (1, 7)}  # the days between rows that each period suits
_PERIOD_NAMES = {"1D": "day", "W": "week", "MS": "month", None: "period"}


def coming_section(scope: Scope) -> str:
    """The chart of the coming forecast, with its peak and total. If none is waiting, the latest ones."""
    band, present = _around_the_present(scope)
    if not len(scope.coming):
        last = labels_of(band.y.index[-1:])[0]
        words = f"No forecast is waiting: the last row, {last}, is already observed."
        chart = figure(_chart, band, title="The latest forecasts, and what happened", unit=scope.unit)
        return page.section("What is coming", [page.paragraph(words), chart])
    times = times_of(scope.index[scope.coming])
    title = f"Forecast for {span_of(times) if len(times) > 1 else labels_of(times)[0]}"
    parts = [figure(_chart, band, present=present, title=title, unit=scope.unit), *_key_figures(scope)]
    return page.section("What is coming", parts)


def _around_the_present(scope: Scope) -> tuple[Band, pd.Index]:
    """The band on the latest times, each from its latest issue, and the present as an index of one label."""
    index, rows = scope.index, np.arange(len(scope.index))
    if has_leads(index):
        latest, earlier = rows_of_issue(index), rows_at_lead(index)
        rows = np.append(earlier[times_of(index[earlier]) < times_of(index[latest])[0]], latest)
    band = band_on(scope.whole_band, rows, times_of(index[rows]))
    first = Observed.of_band(band).first_waiting()
    present = band.y.index[first : first + 1]
    if has_leads(index):  # the readings may be late
        present = present.append(index.unique(ISSUED)[-1:]).sort_values()[-1:]
    if not len(scope.coming):
        return band_on(band, slice(*Timeline(band.y.index).latest())), present
    two_days = round(2 / scope.step) if scope.step < 1 else 0
    past = max(_LEAST_PAST, len(scope.coming) // 2, min(two_days, 12 * len(scope.coming)))
    return band_on(band, slice(max(first - past, 0), None)), present


@view()
def _chart(band: Band, ax: Axes, present: pd.Index | None = None) -> None:
    """The observations, the forecast and its range, with a line at the `present`."""
    time, observed = Timeline(band.y.index), Observed.of_band(band)
    ends = pd.concat([band.lower, band.upper], axis=1, keys=[0, 1])
    area = draw_areas(ax, time, ends)[0][0]
    legend = [*draw_lines(ax, time, band.y, band.predictions), (area, f"{level_of(band.level)} range")]
    finish(ax, time, observed, band.predictions.to_numpy(), "", legend)
    if present is None:
        return
    first = observed.first_waiting()
    if len(time.x) - first == 1:  # a single row would be only the end of the line
        ax.vlines(time.x[-1], band.lower.iloc[-1], band.upper.iloc[-1], color=MIXTURE)
        ax.plot(time.x[-1], band.predictions.iloc[-1], "o", color=MIXTURE)
    now = (Timeline(present).x[0] if time.timed or time.numbered else time.x[first]) - time.step / 2
    ax.set_xlim(min(ax.get_xlim()[0], now - time.step / 2), None)
    ax.axvline(now, color=INK, linewidth=1, linestyle="--")
    low, high = ax.get_ylim()
    ax.set_ylim(low, high + 0.1 * (high - low))  # room for the word
    side = 1 if now < time.x[0] + 0.85 * time.span else -1
    place: dict[str, Any] = {"xycoords": ax.get_xaxis_transform(), "textcoords": "offset points", "va": "top"}
    ax.annotate("now", (now, 1), (4 * side, 0), ha="left" if side > 0 else "right", size=FONT, **place)


def _key_figures(scope: Scope) -> list[str]:
    """The peak, its time and the total. Where no one forecast covers them, the next and highest rows."""
    overs = tuple(over for over, (least, most) in _STEPS.items() if least <= scope.step < most)
    periods = coming_periods(issued_rows(scope.mix), scope.coming, scope.band.level, overs)
    if periods is not None:
        periods = periods.dropna()
    words = f"A range should hold the outcome {level_of(scope.band.level)} of the time."
    if periods is None or periods.empty:
        parts, reliable = _single_rows(scope), scope.whole_band.reliable.iloc[scope.coming].all()
    else:
        parts, reliable = _peaks_and_totals(scope, periods), periods["reliable"].all()
        if not (_holds_forecast(periods, "max") and _holds_forecast(periods, "sum")):
            words += (
                " It can lie to one side of the forecast: it allows for the way that earlier forecasts have "
                "erred, and for a peak at any time."
            )
    if not reliable:
        doubt = "These ranges are rough: there is little history, or they reach further ahead than usual."
        parts.append(page.paragraph(doubt, "doubtful"))
    return [*parts, page.note(words)]


def _holds_forecast(periods: pd.DataFrame, of: str) -> bool:
    """Whether every range of a statistic has the forecast inside it."""
    return bool(periods[f"{of}_forecast"].between(periods[f"{of}_lower"], periods[f"{of}_upper"]).all())


def _single_rows(scope: Scope) -> list[str]:
    rows = band_on(scope.whole_band, scope.coming).to_frame().dropna(subset="forecast")
    if rows.empty:
        return [page.paragraph("No expert has given a forecast for the coming rows.", "bad")]
    places = {"Next": 0, "Highest": int(rows["forecast"].argmax())} if len(rows) > 1 else {"Next": 0}
    labels, tiles = labels_of(times_of(rows.index)), []
    for name, place in places.items():
        row = rows.iloc[place]
        words = f"range {_between(row['lower'], row['upper'])}"
        tiles.append(Tile(f"{name} forecast, for {labels[place]}", scope.amount(row["forecast"]), words))
    return [page.tiles(tiles)]


def _peaks_and_totals(scope: Scope, periods: pd.DataFrame) -> list[str]:
    """Tiles for one period, or a table for several."""
    over, times = periods.attrs["over"], times_of(scope.index)
    shown, (hours, total_unit) = periods.head(_MOST_PERIODS), _energy(scope)
    names = [
        _period_name(times[first : last + 1], over) for first, last in shown[["first", "last"]].to_numpy()
    ]
    lines = []
    for line in shown.itertuples():
        moments = times[[line.earliest, line.likeliest, line.latest]]
        earliest, likeliest, latest = moments.strftime("%H:%M") if over == "1D" else labels_of(moments)
        lines.append(
            [
                (number(line.max_forecast), _between(line.max_lower, line.max_upper)),
                (likeliest, earliest if earliest == latest else f"{earliest} to {latest}"),
                (number(hours * line.sum_forecast), _between(hours * line.sum_lower, hours * line.sum_upper)),
            ]
        )
    labels, units = ["Peak", "Likeliest peak time", "Total"], [scope.unit, None, total_unit]
    if total_unit == scope.unit:
        labels[-1] = "Sum of the values"
    if len(periods) == 1:
        tiles = (
            Tile(label, f"{value} {unit}" if unit else value, f"range {ends}")
            for label, unit, (value, ends) in zip(labels, units, lines[0], strict=True)
        )
        return [page.paragraph(f"{names[0]}:"), page.tiles(tiles)]
    header = [_PERIOD_NAMES[over]]
    for label, unit in zip(labels, units, strict=True):
        header += [f"{label.lower()}, {unit}" if unit else label.lower(), "range"]
    rows = [[name, *chain(*line)] for name, line in zip(names, lines, strict=True)]
    parts = [page.table(TextTable(header, rows))]
    if len(periods) > len(shown):
        parts.append(page.note(f"These are the first {len(shown)} of {count(len(periods), header[0])}."))
    return parts


def _energy(scope: Scope) -> tuple[float, str | None]:
    """What turns a sum of rows into a total, and its unit: power through the day adds up to energy."""
    if scope.step < 1 and re.fullmatch("[kMGT]?W", scope.unit or ""):
        return 24 * scope.step, f"{scope.unit}h"
    return 1.0, scope.unit


def _period_name(times: pd.Index, over: str | None) -> str:
    if over == "1D":
        return times[0].strftime("%a %Y-%m-%d")
    return " to ".join(labels_of(times[[0, -1]]))


def _between(lower: float, upper: float) -> str:
    like = max(abs(lower), abs(upper))
    return f"{number(lower, like)} to {number(upper, like)}"


def coming_rows(scope: Scope) -> list[str]:
    """The rows after the last observation, with their limits."""
    rows = band_on(scope.whole_band, scope.coming).to_frame()
    if rows.empty:
        return []
    issued = f" issued {labels_of(rows.index.unique(ISSUED))[0]}," if has_leads(rows.index) else ""
    words = f"{count(len(rows), 'forecast')}{issued} with {level_of(scope.band.level)} limits"
    words += f", in {scope.unit}." if scope.unit else "."
    if len(rows) > _MOST_LISTED:
        words += f" The first {_MOST_LISTED} are listed."
    if not rows["reliable"].all():
        words += " A star marks limits that are not reliable: warm-up, or further ahead than the schedule."
    text = reprs.limits_table(rows.iloc[:_MOST_LISTED])
    tables = "".join(
        page.table(text._replace(rows=text.rows[start : start + _COLUMN]))
        for start in range(0, len(text.rows), _COLUMN)
    )
    return [page.paragraph(capital(words)), f'<div class="columns">{tables}</div>']
