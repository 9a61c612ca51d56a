"""The horizontal axis of a figure over time, and how a long series is thinned to fit it."""

from __future__ import annotations

import calendar
import math
from datetime import datetime
from typing import Any

import numpy as np
import pandas as pd
from matplotlib import dates
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection, PolyCollection
from matplotlib.lines import Line2D
from matplotlib.ticker import FuncFormatter, MaxNLocator
from matplotlib.transforms import ScaledTranslation

from mixture._base.arrays import Floats, Ints
from mixture._base.clock import DAY, MONDAY, TIME_INDEXES, wall_clock
from mixture._base.words import count
from mixture._inputs.selection import RowRange, rows_of
from mixture._views.drawing.colours import OUTAGE, SET_ASIDE
from mixture._views.drawing.style import inches, literal, short
from mixture._views.text.formats import labels_of, name_of

MOST_ROWS = 1500  # more than this cannot be told apart across a page
_MOST_BINS, _READABLE = 400, 200
_NARROWEST = 1 / 500  # of the axis: less cannot be seen
_LANE = 4.5  # points


class Timeline:
    """The `rows` of a period, placed at `x`. The methods take values on those rows only.

    A `long` one is cut into bins, of whole days where it can be, which `each` names.
    """

    def __init__(self, index: pd.Index, period: Any = None) -> None:
        self.rows = rows_of(index, period)
        self.index = index = index[self.rows]
        self.timed = isinstance(index, TIME_INDEXES)
        self.numbered = index.dtype.kind in "iuf" and index.is_monotonic_increasing and index.is_unique
        if self.timed:
            instants = index.tz_convert(None) if getattr(index, "tz", None) else index
            self.x = dates.date2num(wall_clock(instants).view("datetime64[us]"))
        else:
            self.x = index.to_numpy(float) if self.numbered else np.arange(len(index), dtype=float)
        steps = np.diff(self.x)
        self.step = float(np.median(steps)) if len(steps) else 1.0
        self.span = self.x[-1] - self.x[0]
        # The rows that follow a hole in the index. A weekend is no hole, nor is one too narrow to see.
        self._resumes = 1 + np.flatnonzero(steps > max(4.5 * self.step, self.span / 200))
        self.long = len(index) > MOST_ROWS
        self.sides = ("min", "max") if self.long else ("max",)  # what `binned` needs to keep every peak
        self._starts, self.each = self._bins() if self.long else (np.arange(len(index)), "row")

    def _bins(self) -> tuple[Ints, str]:
        size = math.ceil(len(self.x) / _MOST_BINS)
        bins, each = np.arange(len(self.x)) // size, f"{size:,} rows"
        if self.timed and self.span >= 28 and self.step < 7:
            weeks = math.ceil(self.span / 7 / _MOST_BINS)
            days = 1 if self.span <= 1.5 * _MOST_BINS else 7 * weeks
            bins = np.maximum.accumulate((wall_clock(self.index) - MONDAY) // (days * DAY))
            each = {1: "day", 7: "week"}.get(days, f"{weeks} weeks")
        return np.union1d(np.flatnonzero(np.diff(bins, prepend=bins[0] - 1)), self._resumes), each

    def latest(self) -> RowRange:
        """The last rows, as many as can be read one by one: a week of them, where they are many."""
        week = int((self.x > self.x[-1] - 7).sum()) if self.timed else 0
        size = week if _READABLE / 2 < week <= MOST_ROWS else min(len(self.x), _READABLE)
        return RowRange(self.rows.stop - size, self.rows.stop)

    def window(self, least: int) -> int:
        """A number of rows to smooth over: about a twelfth of them, in whole days where it can be."""
        size = max(len(self.x) // 12, least)
        days = size * self.step if self.timed and self.step < 1 else 0
        return round(round(days) / self.step) if days >= 1 else size

    def words(self, window: Any) -> str:
        """A window of rows as the time that it lasts, if that is plain."""
        if not isinstance(window, int | np.integer):
            return str(window)
        days = round(window * self.step, 3)
        if not self.timed or self.step >= 8 or days % 1:
            return count(int(window), "row")
        if self.step > 6 and days % 7 == 0:
            return count(int(days) // 7, "week")
        return count(int(days), "day")

    def label_axis(self, ax: Axes) -> None:
        """Put dates, or the index's own labels, on the axis."""
        if self.timed:
            zone = getattr(self.index, "tz", None)
            wide = inches(ax) > 5
            locator = dates.AutoDateLocator(zone, minticks=3, maxticks=13 if wide else 7)
            locator.intervald[dates.DAILY] = [1, 2, 4, 7, 14]
            ax.xaxis_date(zone)
            ax.xaxis.set_major_locator(locator)
            ax.xaxis.set_major_formatter(_DateTicks(locator, zone))
        else:
            whole = self.index.dtype.kind != "f"
            ax.xaxis.set_major_locator(MaxNLocator(6 if self.numbered else 4, integer=whole))
            ax.xaxis.set_major_formatter(FuncFormatter(self._label))
            ax.set_xlabel(literal("row" if self.index.name is None else self.index.name))
        margin = self.span / 250
        if len(self.x) < 30:
            margin = max(margin, self.step / 2)
        ax.set_xlim(self.x[0] - margin, self.x[-1] + margin)

    def _label(self, x: float, _: int) -> str:
        if self.numbered:
            return f"{x:,.12g}" if self.x[-1] >= 1e4 else f"{x:g}"  # a year takes no comma
        return literal(short(self.index[int(x)])) if 0 <= x < len(self.index) else ""

    def binned(self, values: Floats, how: str = "mean") -> tuple[Floats, Floats]:
        """x, and the "mean", "min" or "max" of each bin, with a NaN at each hole in the index."""
        x, starts = self.x, self._starts
        if self.long:
            x = (x[starts] + x[np.append(starts[1:], len(x)) - 1]) / 2
            x[[0, -1]] = self.x[[0, -1]]
            counts = np.add.reduceat(~np.isnan(values), starts, dtype=float)
            if how == "mean":
                values = np.add.reduceat(np.nan_to_num(values), starts) / np.where(counts, counts, np.nan)
            else:
                sign = {"min": -1, "max": 1}[how]
                values = sign * _without_false_dips(np.fmax.reduceat(sign * values, starts), counts)
        holes = starts.searchsorted(self._resumes)
        return np.insert(x, holes, x[holes]), np.insert(values, holes, np.nan)

    def _peaks(self, values: Floats) -> Ints:
        """The row of the largest value in each bin, or the bin's first if all are missing."""
        values = np.where(np.isnan(values), -np.inf, values)
        sizes = np.diff(self._starts, append=len(values))
        tops = np.flatnonzero(values == np.repeat(np.maximum.reduceat(values, self._starts), sizes))
        return tops[tops.searchsorted(self._starts)]

    def line(self, ax: Axes, values: Floats, how: str | None = None, **style: Any) -> Line2D:
        """A line through every row, or through each bin's two extremes, or through `binned` values."""
        if how is None:
            rows = np.union1d(self._peaks(values), self._peaks(-values))
            holes = rows.searchsorted(self._resumes)
            x = np.insert(self.x[rows], holes, self.x[self._resumes])
            values = np.insert(values[rows], holes, np.nan)
        else:
            x, values = self.binned(values, how)
        known = np.pad(~np.isnan(values), 1)
        alone = known[1:-1] & ~known[:-2] & ~known[2:]  # a line would not show these
        dots = {"marker": "o", "markersize": 2, "markevery": alone.tolist()} if alone.any() else {}
        return ax.plot(x, values, **{"linewidth": 1.3, **dots, **style})[0]

    def between(self, ax: Axes, lower: Floats, upper: Floats, **style: Any) -> PolyCollection:
        """Fill from each bin's lowest `lower` to its highest `upper`."""
        x, low = self.binned(lower, "min")
        return self.fill(ax, x, low, self.binned(upper, "max")[1], **style)

    def fill(self, ax: Axes, x: Floats, low: Floats, high: Floats, **style: Any) -> PolyCollection:
        """Fill between two curves. A single row gets a little width."""
        if len(x) == 1:
            x, low, high = x + np.array([-0.2, 0.2]) * self.step, low.repeat(2), high.repeat(2)
        return ax.fill_between(x, low, high, **{"linewidth": 0, **style})

    def shade(self, ax: Axes, missing: np.ndarray, **style: Any) -> PolyCollection | None:
        """Shade the runs of `missing` rows and the holes in the index, if any is wide enough to see."""
        lefts, rights = self._runs(missing)
        lefts = np.append(lefts, self.x[self._resumes - 1] + self.step / 2)
        rights = np.append(rights, self.x[self._resumes] - self.step / 2)
        wide = rights - lefts >= self.span * _NARROWEST
        return _boxes(ax, lefts[wide], rights[wide], facecolor=OUTAGE, **style) if wide.any() else None

    def shade_faults(self, ax: Axes, faulty: np.ndarray, **style: Any) -> PolyCollection | None:
        """Shade the runs of `faulty` rows, however short."""
        return _boxes(ax, *self._visible_runs(faulty), facecolor=SET_ASIDE, **style) if faulty.any() else None

    def underline(self, ax: Axes, faulty: np.ndarray, colour: str, lane: int) -> None:
        """Mark the runs of `faulty` rows in a lane under the panel, and move the axis down to make room."""
        depth = _LANE * (lane + 1)
        below = ScaledTranslation(0, -(depth - 1) / 72, ax.figure.dpi_scale_trans)
        runs = [[(left, 0), (right, 0)] for left, right in zip(*self._visible_runs(faulty), strict=True)]
        style: dict[str, Any] = {"color": colour, "linewidth": _LANE - 1, "capstyle": "butt"}
        lines = LineCollection(runs, transform=ax.get_xaxis_transform() + below, clip_on=False, **style)
        lines.set_in_layout(False)
        ax.add_collection(lines, autolim=False)
        ax.spines["bottom"].set_position(("outward", depth + 2))

    def _runs(self, rows: np.ndarray) -> tuple[Floats, Floats]:
        """The left and right ends of each run of some rows."""
        first, after = np.flatnonzero(np.diff(rows, prepend=False, append=False)).reshape(-1, 2).T
        return self.x[first] - self.step / 2, self.x[after - 1] + self.step / 2

    def _visible_runs(self, rows: np.ndarray) -> tuple[Floats, Floats]:
        """The runs, made wide enough to see, and joined where they then touch. So there are never many."""
        lefts, rights = self._runs(rows)
        extra = np.maximum(self.span * _NARROWEST - (rights - lefts), 0) / 2
        lefts, rights = lefts - extra, rights + extra
        apart = lefts[1:] > rights[:-1]
        return lefts[np.append(True, apart)], rights[np.append(apart, True)]


def period_or_latest(index: pd.Index, period: Any) -> Any:
    """The period that is given, or else the latest rows that can be read one by one."""
    return Timeline(index).latest() if period is None else period


def _boxes(ax: Axes, lefts: Floats, rights: Floats, **style: Any) -> PolyCollection:
    """Boxes of the panel's full height, behind the data."""
    boxes = [[(a, 0), (a, 1), (b, 1), (b, 0)] for a, b in zip(lefts, rights, strict=True)]
    style = {"linewidth": 0, "zorder": 0.4, **style}
    shading = PolyCollection(boxes, transform=ax.get_xaxis_transform(), **style)
    ax.add_collection(shading, autolim=False)
    return shading


def _without_false_dips(highs: Floats, counts: Floats) -> Floats:
    """A day that was seen only at night has no high worth drawing. Its peak stays, if it has one."""
    if not counts.any():
        return highs
    partial = counts < 0.6 * np.median(counts[counts > 0])
    whole = pd.Series(highs).mask(partial)
    return np.where(partial & (highs < np.fmin(whole.ffill(), whole.bfill())), np.nan, highs)


def name_groups(ax: Axes, groups: pd.Index) -> str:
    """Label the places 0, 1, 2… of the horizontal axis with the groups, and return the grouping's name."""
    labels = labels_of(groups)
    if groups.name == "month" and groups.isin(range(1, 13)).all():
        labels = [calendar.month_abbr[month] for month in groups]
    elif groups.name == "weekday":
        labels = [label[:3] for label in labels]
    labels = [short(label) for label in labels]
    fitting = max(inches(ax) / (0.075 * max(map(len, labels)) + 0.12), 1)
    size = len(labels)
    strides = [stride for stride in range(1, size + 1) if size / stride <= fitting]
    if isinstance(groups, pd.TimedeltaIndex):  # leads, which look best in even parts of a day, or whole days
        spans = groups[1:] - groups[0]
        day = pd.Timedelta(days=1)
        even = [n for n in strides[:-1] if not (spans[n - 1] % day and day % spans[n - 1])]
        strides = even or strides
    elif size % 24 == 0:  # times of day, which look best in even parts
        strides = [stride for stride in strides if size % stride == 0]
    stride = strides[0]
    ax.set_xticks(range(0, size, stride), [literal(label) for label in labels[::stride]])
    ax.set_xlim(-0.5, size - 0.5)
    if isinstance(groups, TIME_INDEXES):
        return "period"
    return " and ".join("group" if name is None else name_of(name) for name in groups.names)


class _DateTicks(dates.ConciseDateFormatter):
    """Short dates, with the year under the first one and wherever it changes."""

    def __init__(self, locator: dates.DateLocator, zone: Any) -> None:
        super().__init__(locator, zone)
        self._zone = zone

    def format_ticks(self, values: Any) -> list[str]:
        times = dates.num2date(values, self._zone)
        clock = len(values) > 1 and np.diff(values).max() < 0.9  # some days have no midnight to put a tick on
        if not clock and all(time.day == 1 and time.month == 1 for time in times):
            return [f"{time:%Y}" for time in times]
        if clock:
            digits = _clock_digits(times)
            pairs = [(f"{time:%H:%M:%S.%f}"[:digits], f"{time.day} {time:%b %Y}") for time in times]
        elif any(time.day != 1 for time in times):
            pairs = [(f"{time.day} {time:%b}", f"{time:%Y}") for time in times]
        else:
            pairs = [(f"{time:%b}", f"{time:%Y}") for time in times]
        assert self.axis is not None
        low, last, labels = min(self.axis.get_view_interval()), None, []
        for value, (upper, lower) in zip(values, pairs, strict=True):
            labels.append(upper if lower == last else f"{upper}\n{lower}")
            last = lower if value >= low else None
        return labels


def _clock_digits(times: list[datetime]) -> int:
    """How much of "HH:MM:SS.ffffff" the ticks need."""
    if any(time.microsecond for time in times):
        return 11
    return 8 if any(time.second for time in times) else 5
