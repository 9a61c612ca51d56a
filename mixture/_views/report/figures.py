"""A view as part of the page. Its title, legend and axis label become text, which wraps and is never cut."""

from __future__ import annotations

import base64
import textwrap
from collections.abc import Callable
from html import escape
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import to_hex
from matplotlib.lines import Line2D
from matplotlib.ticker import FixedLocator

from mixture._views.drawing.figure import png
from mixture._views.drawing.style import FONT, retitle

# Each figure is drawn for a page and for a phone, so that its numbers keep their size on both.
DPI, _WIDTHS = 170, {"page": 7.6, "phone": 3.7}  # inches
_MARGINS = 1.0  # inches of that width, at most, that the panel does not get
_CHARACTER = 0.65 * FONT / 72  # inches
_MARKS = {"o": "●", "x": "×"}


def figure(draw: Callable[..., Any], subject: Any, height: float = 2.2, **options: Any) -> str:
    """A view of one panel, so many inches high, as HTML."""
    words: dict[str, str] = {}

    def bare(subject: Any, ax: Axes, width: float) -> None:
        draw(subject, ax, **options)
        words.update(_take_words(ax))
        _thin_ticks(ax, width - _MARGINS)

    images = ""
    for name, width in _WIDTHS.items():
        image = base64.b64encode(png(bare, subject, DPI, (width, height), width=width)).decode()
        images += f'<img class="{name}" alt="{words["title"]}" src="data:image/png;base64,{image}">'
    caption = f"<figcaption>{words['title']}</figcaption>"
    legend = f'<div class="legend">{words["legend"]}</div><div class="axis">{words["axis"]}</div>'
    return f"<figure>{caption}{legend}{images}</figure>"


def _take_words(ax: Axes) -> dict[str, str]:
    """Take the title, the legend and the label of the vertical axis off a panel, and give them as HTML."""
    words = {"title": _text(ax.get_title("left")), "axis": _text(ax.get_ylabel()), "legend": ""}
    retitle(ax, "")
    ax.set(ylabel="", xlabel=textwrap.fill(ax.get_xlabel(), 36))
    if legend := ax.get_legend():
        for handle, text in zip(legend.legend_handles, legend.get_texts(), strict=True):
            words["legend"] += f"<span>{_key(handle)}{escape(str(text.get_label()))}</span> "
        legend.remove()
    return words


def _text(literal: str) -> str:
    return escape(literal.replace(r"\$", "$"))


def _key(handle: Any) -> str:
    """A legend's line, mark or patch."""
    if not isinstance(handle, Line2D):
        fill = to_hex(handle.get_facecolor(), keep_alpha=True)
        if handle.get_hatch():
            stripe = to_hex(handle.get_edgecolor())
            fill = f"repeating-linear-gradient(135deg, {fill} 0 3px, {stripe} 3px 4px)"
        return f'<i style="height:.8em;background:{fill}"></i>'
    colour = to_hex(handle.get_color())
    if handle.get_linestyle() == "None":
        return f'<i style="color:{colour}">{_MARKS.get(str(handle.get_marker()), "*")}</i>'
    line = "solid" if handle.get_linestyle() == "-" else "dashed"
    return f'<i style="border-top:{max(round(handle.get_linewidth()), 2)}px {line} {colour}"></i>'


def _thin_ticks(ax: Axes, inches: float) -> None:
    """Drop the ticks of the horizontal axis whose labels would run into the one before."""
    low, high = ax.get_xlim()
    kept, edge = [], -np.inf
    for tick, label in zip(ax.get_xticks(), ax.get_xticklabels(), strict=True):
        half = _CHARACTER * (len(label.get_text().partition("\n")[0]) + 1) / 2
        place = inches * (tick - low) / (high - low)
        if low <= tick <= high and place - half >= edge:
            kept.append(tick)
            edge = place + half
    ax.xaxis.set_major_locator(FixedLocator(kept))
