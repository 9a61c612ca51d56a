"""A panel's frame, title, legend and axes. Nothing here touches matplotlib's settings."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.text import Text
from matplotlib.ticker import Formatter, MaxNLocator

from mixture._base.losses import Loss
from mixture._scores.errors import error_name
from mixture._views.drawing.colours import GRID, INK, MUTED, OTHERS
from mixture._views.text.formats import error_suffix, name_of

FONT = 9.0
_LONGEST_NAME = 34
IN_UNIT, _TITLE = "in-unit", "title"  # the ids by which an axis label and a title are found again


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
        for text, name, (_, whole) in zip(box.get_texts(), names, legend, strict=True):
            text.set(text=literal(name), label=name_of(whole))  # the report has room for the whole name
    pad = 8 + 1.4 * FONT * rows
    ax.set_title(
        literal(title), loc="left", y=1, pad=pad, color=INK, fontsize=FONT + 2, fontweight="bold", gid=_TITLE
    )


def retitle(ax: Axes, title: str) -> None:
    """Change the words of a `heading`. Unlike `set_title`, this keeps the room left for the legend."""
    for text in _titles(ax):
        text.set_text(literal(title))


def extend_title(ax: Axes, words: str) -> None:
    """Add a few words to a `heading`, in brackets."""
    for text in _titles(ax):
        text.set_text(f"{text.get_text()} ({literal(words)})")


def _titles(ax: Axes) -> list[Text]:
    return [child for child in ax.get_children() if isinstance(child, Text) and child.get_gid() == _TITLE]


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
        scale, letter = _scale_of(top, step)
        step /= scale
        decimals = next((n for n in range(12) if abs(round(step, n) - step) < step / 1e3), 12)
        texts = [
            f"{value / scale:z,.{decimals}f}{letter}" if abs(value) > step / 1e6 else "0" for value in values
        ]
        return [self.fix_minus(text) + self.suffix for text in texts]


def _scale_of(top: float, step: float) -> tuple[float, str]:
    """The largest multiple that suits ticks `step` apart up to `top`, and its letter."""
    for scale, letter in ((1e12, "T"), (1e9, "B"), (1e6, "M")):
        if top >= scale and step >= scale / 100:
            return scale, letter
    return 1, ""


def measure(axis: Axis, label: Any, *, in_unit: bool = True, suffix: str = "") -> None:
    """Label an axis of numbers. If they are `in_unit` of the data, the view's `unit` is added."""
    axis.set_label_text(literal(label))
    axis.label.set_gid(IN_UNIT if in_unit else None)
    ticks = 6 if axis is axis.axes.yaxis else int(np.clip(1.4 * inches(axis.axes), 3, 8))
    axis.set_major_locator(MaxNLocator(ticks, steps=[1, 2, 2.5, 5, 10]))
    axis.set_major_formatter(Numbers(suffix))


def measure_error(axis: Axis, loss: Loss) -> None:
    """Label an axis of mean losses."""
    suffix = error_suffix(loss)
    measure(axis, error_name(loss), in_unit=loss.function is None and not suffix, suffix=suffix)


def name_rows(ax: Axes, names: Sequence[Any], strong: Sequence[int] = ()) -> None:
    """Write a name beside each of the heights 0, 1, 2…, from the top down."""
    ax.set_yticks(range(len(names)), [literal(short(name, 6 * inches(ax))) for name in names], color=INK)
    for place in strong:
        ax.get_yticklabels()[place].set_fontweight("bold")
    ax.set_ylim(len(names) - 0.4, -0.6)
    ax.grid(False, axis="y")
    ax.grid(True, axis="x", color=GRID, linewidth=0.7)


def zero_line(ax: Axes) -> None:
    """A thin line at height zero."""
    ax.axhline(0, color=MUTED, linewidth=0.7, zorder=1)


def notice(ax: Axes, title: str, text: str) -> None:
    """A panel that says why it has nothing to show."""
    heading(ax, title)
    ax.set(xticks=[], yticks=[])
    ax.text(0.5, 0.5, literal(text), ha="center", va="center", color=MUTED, transform=ax.transAxes)
