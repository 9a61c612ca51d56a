"""What every figure shares: the colours, the frame, the titles and the legend.

A view is a function (subject, ax, **options) under `@view`. Nothing here touches matplotlib's settings.
"""

from __future__ import annotations

import functools
import inspect
import io
import math
from collections.abc import Callable, Hashable, Mapping, Sequence
from typing import Any, NamedTuple

import matplotlib
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.layout_engine import ConstrainedLayoutEngine
from matplotlib.ticker import Formatter, MaxNLocator

from mixture.arrays import Floats
from mixture.losses import Loss
from mixture.scores import Contest, error_name
from mixture.views.words import name_of

# From the colour-blind-safe sets of Okabe and Ito, and of Paul Tol.
MIXTURE, MISS = "#0072B2", "#D55E00"
EXPERTS = ("#E69F00", "#009E73", "#CC79A7", "#332288", "#56B4E9", "#882255", "#999933")
BAND, OTHERS, OUTAGE = "#BBD9EC", "#C3C8CE", "#FBF3E0"
INK, MUTED, GRID = "#22262B", "#656C74", "#E4E7EA"
SIZE, DPI, FONT = (9.0, 3.7), 110, 9.0
_LONGEST_NAME = 34


class Sheet(Figure):
    """A figure that a notebook shows once, whether or not it is the value of the cell."""

    def _repr_mimebundle_(self, **_: Any) -> dict[str, Any]:
        from matplotlib import pyplot

        if "inline" in matplotlib.get_backend():
            pyplot.close(self)  # it is being shown now, and pyplot would show it again when the cell ends
        return {}


def view(size: tuple[float, float] = SIZE) -> Callable[[Callable[..., Any]], Callable[..., Any]]:
    """Give a drawing function the options `ax`, `title` and `unit`.

    The view returns its new figure, or the `ax` that it was given. A function that calls `split` returns its
    panels, which then stand in for that `ax`.
    """

    def decorate(draw: Callable[..., Any]) -> Callable[..., Any]:
        own = list(inspect.signature(draw).parameters)[2:]

        @functools.wraps(draw)
        def drawn(
            subject: Any,
            ax: Axes | None = None,
            *,
            title: str | None = None,
            unit: str | None = None,
            **options: Any,
        ) -> Any:
            if unknown := [name for name in options if name not in own]:
                known = ", ".join(["ax", "title", "unit", *own])
                raise TypeError(f"This figure has no option {unknown[0]!r}. Its options are {known}.")
            if ax is not None:
                if not isinstance(ax, Axes):
                    raise TypeError(f"ax must be one matplotlib Axes, not {type(ax).__name__}.")
                return _finish(draw(subject, frame(ax), **options) or ax, title, unit)
            from matplotlib import pyplot

            figure = pyplot.figure(FigureClass=Sheet, **paper(size))
            try:
                drawn(subject, figure.add_subplot(), title=title, unit=unit, **options)
            except BaseException:
                pyplot.close(figure)
                raise
            return figure

        vars(drawn).update(size=size, options=own)
        return drawn

    return decorate


def paper(size: tuple[float, float], dpi: int = DPI) -> dict[str, Any]:
    layout = ConstrainedLayoutEngine(w_pad=0.08, h_pad=0.07)
    return {"figsize": size, "dpi": dpi, "layout": layout, "facecolor": "white"}


def png(draw: Callable[..., Any], subject: Any, dpi: int, size: Any = None, **options: Any) -> bytes:
    """A view as an image. pyplot never sees it, so a notebook shows nothing."""
    figure, file = Figure(**paper(size or vars(draw)["size"], dpi)), io.BytesIO()
    draw(subject, figure.add_subplot(), **options)
    FigureCanvasAgg(figure).print_png(file, pil_kwargs={"compress_level": 2})
    return file.getvalue()


def _finish(drawn: Any, title: str | None, unit: str | None) -> Any:
    panels = drawn if isinstance(drawn, list) else [drawn]
    if title is not None:
        # Through the text itself, which keeps the room that was left for the legend.
        panels[0]._left_title.set_text(literal(title))
    for label in (axis.label for panel in panels for axis in (panel.xaxis, panel.yaxis)):
        if unit and label.get_gid() == "in-unit":
            label.set_text(f"{label.get_text()} ({literal(unit)})")
    return drawn


def frame(ax: Axes) -> Axes:
    """A light frame: one baseline, and a faint grid behind the data."""
    ax.set_facecolor("white")
    ax.set_axisbelow(True)
    ax.spines[["top", "right", "left"]].set_visible(False)
    ax.spines["bottom"].set_color(OTHERS)
    ax.tick_params(color=OTHERS, labelcolor=MUTED, labelsize=FONT, left=False, length=3)
    ax.grid(False, axis="x")
    ax.grid(True, axis="y", color=GRID, linewidth=0.7)
    for axis in (ax.xaxis, ax.yaxis):
        axis.label.set(color=MUTED, fontsize=FONT)
        axis.get_offset_text().set(color=MUTED, fontsize=FONT)
    return ax


def split(ax: Axes, rows: int, columns: int = 1, count: int | None = None, **grid: Any) -> list[Axes]:
    """Put panels where `ax` was, row by row. With a `count` below rows × columns, the first spans more."""
    place, figure = ax.get_subplotspec(), ax.figure
    if place is None or figure is None:
        raise ValueError("This figure has several panels, so ax must come from a grid, as in plt.subplots().")
    ax.remove()
    cells = place.subgridspec(rows, columns, **grid)
    spare = rows * columns - (count or rows * columns)
    places = [cells[: spare + 1], *(cells[cell] for cell in range(spare + 1, rows * columns))]
    return [frame(figure.add_subplot(each)) for each in places]


def inches(ax: Axes) -> float:
    """About how wide a panel is, before the layout has run."""
    return ax.get_position().width * ax.figure.bbox.width / ax.figure.dpi


def literal(text: Any) -> str:
    """The user's text, which matplotlib must not take for a formula."""
    return name_of(text).replace("$", r"\$")


def short(name: Any, longest: float = _LONGEST_NAME) -> str:
    """A name on one line, cut in the middle if it would crowd out the figure."""
    text = " ".join(name_of(name).split())
    half = int(np.clip(longest, 16, _LONGEST_NAME)) // 2
    return text if len(text) <= 2 * half else f"{text[:half]}…{text[1 - half :]}"


def heading(ax: Axes, title: str, legend: Sequence[tuple[Any, Any]] = ()) -> None:
    """A title on the left, with a legend of (artist, name) pairs beneath it, clear of the data."""
    names, rows = [short(name, 6 * inches(ax)) for _, name in legend], 0
    if names:
        room = 74 * inches(ax)
        widths = [0.56 * FONT * len(name) + 3 * FONT for name in names]
        for rows in range(1, len(names) + 1):
            columns = np.array_split(widths, math.ceil(len(names) / rows))
            if sum(column.max() for column in columns) <= room:
                break
        box = ax.legend(
            [artist for artist, _ in legend],
            [""] * len(names),  # set below, since matplotlib drops a name that starts with an underscore
            loc="lower left",
            bbox_to_anchor=(0, 1),
            ncols=len(columns),
            frameon=False,
            fontsize=FONT,
            labelcolor=INK,
            borderaxespad=0.4,
            borderpad=0,
            handlelength=1.4,
            handletextpad=0.5,
            columnspacing=1.3,
            labelspacing=0.35,
        )
        for text, name in zip(box.get_texts(), names, strict=True):
            text.set_text(literal(name))
    pad = 8 + 1.4 * FONT * rows
    ax.set_title(literal(title), loc="left", y=1, pad=pad, color=INK, fontsize=FONT + 2, fontweight="bold")


class Numbers(Formatter):
    """Ticks such as 12,500, 0.25 and 3.5M, with no offset or exponent in a corner."""

    def __init__(self, suffix: str = "") -> None:
        self.suffix = suffix

    def __call__(self, value: float, pos: int | None = None) -> str:
        return self.fix_minus(f"{value:,.6g}") + self.suffix

    def format_ticks(self, values: Any) -> list[str]:
        top = max(map(abs, values), default=0)
        step = abs(values[1] - values[0]) if len(values) > 1 else top
        if not (step and 1e-4 <= top < 1e15):
            return [self(0 if abs(value) < step / 1e6 else value) for value in values]
        scale, letter = next(
            (scale, letter)
            for scale, letter in ((1e12, "T"), (1e9, "B"), (1e6, "M"), (1, ""))
            if (top >= scale and step >= scale / 100) or scale == 1
        )
        step /= scale
        decimals = next((n for n in range(12) if abs(round(step, n) - step) < step / 1e3), 12)
        texts = [
            f"{value / scale:z,.{decimals}f}{letter}" if abs(value) > step / 1e6 else "0" for value in values
        ]
        return [self.fix_minus(text) + self.suffix for text in texts]


def measure(axis: Axis, label: Any, *, in_unit: bool = True, suffix: str = "") -> None:
    """Label an axis of numbers. If they are `in_unit` of the data, the view's `unit` is added."""
    axis.set_label_text(literal(label))
    axis.label.set_gid("in-unit" if in_unit else None)
    ticks = 6 if axis is axis.axes.yaxis else int(np.clip(1.4 * inches(axis.axes), 3, 8))
    axis.set_major_locator(MaxNLocator(ticks, steps=[1, 2, 2.5, 5, 10]))
    axis.set_major_formatter(Numbers(suffix))


def measure_error(axis: Axis, loss: Loss) -> None:
    name = error_name(loss)
    measure(axis, name, in_unit=name != "MAPE" and loss.function is None, suffix="%" * (name == "MAPE"))


def name_rows(ax: Axes, names: Sequence[Any], strong: Sequence[int] = ()) -> None:
    """Write a name beside each of the heights 0, 1, 2…, from the top down."""
    ax.set_yticks(range(len(names)), [literal(short(name, 6 * inches(ax))) for name in names], color=INK)
    for place in strong:
        ax.get_yticklabels()[place].set_fontweight("bold")
    ax.set_ylim(len(names) - 0.4, -0.6)
    ax.grid(False, axis="y")
    ax.grid(True, axis="x", color=GRID, linewidth=0.7)


def zero_line(ax: Axes) -> None:
    ax.axhline(0, color=MUTED, linewidth=0.7, zorder=1)


def notice(ax: Axes, title: str, text: str) -> None:
    """A panel that says why it has nothing to show."""
    heading(ax, title)
    ax.set(xticks=[], yticks=[])
    ax.text(0.5, 0.5, literal(text), ha="center", va="center", color=MUTED, transform=ax.transAxes)


class Palette(NamedTuple):
    """The experts that get a colour of their own, by column number. The rest are "others"."""

    names: pd.Index
    colours: dict[int, str]

    @classmethod
    def of(
        cls, names: pd.Index, importance: Floats | None = None, given: Mapping[Hashable, str] | None = None
    ) -> Palette:
        """Colours go by column, or to the most important where there are too many. `given` ones are kept."""
        names, given = names.to_flat_index(), given or {}
        leaders: Any = range(len(names))
        if len(names) > len(EXPERTS):
            leaders = [] if importance is None else np.argsort(-importance, kind="stable")[: len(EXPERTS)]
        kept = {given.get(names[column]) for column in leaders}
        free = iter(sorted((each for each in EXPERTS if each not in kept), key=list(given.values()).count))
        return cls(names, {int(column): given.get(names[column]) or next(free) for column in leaders})

    def by_name(self) -> dict[Hashable, str]:
        return {self.names[column]: colour for column, colour in self.colours.items()}

    @property
    def others(self) -> str:
        rest = len(self.names) - len(self.colours)
        return f"{rest} others" if rest > 1 else "1 other"

    def folded(self, table: Floats) -> list[tuple[Hashable, str, Floats]]:
        """The name, colour and column of each leader, and then the sum of the other columns."""
        parts = [(self.names[column], colour, table[:, column]) for column, colour in self.colours.items()]
        if len(parts) < len(self.names):
            lesser = ~np.isin(np.arange(len(self.names)), list(self.colours))
            parts.append((self.others, OTHERS, table @ lesser.astype(float)))
        return parts


def palette_of(mix: Any, given: Mapping[Hashable, str] | None = None) -> Palette:
    """A mixture's colours. They rest on its whole history, so every figure and period has the same.

    Among many experts, they go to the most accurate one and to those with the most weight.
    """
    data = mix._data()
    if len(data.names) <= len(EXPERTS):
        return Palette.of(data.names, given=given)
    importance = np.nansum(np.abs(mix._results()["weights"]), axis=0)
    contest = Contest.of(data, mix.loss_function, {})
    errors = [contest.error(entry) for entry in contest.entries if entry.kind == "expert"]
    if not np.isnan(errors).all():
        importance[np.nanargmin(errors)] = np.inf
    return Palette.of(data.names, importance, given)
