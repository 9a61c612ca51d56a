"""From a function (subject, ax, **options) under `@view` to a figure or an image."""

from __future__ import annotations

import functools
import inspect
import io
from collections.abc import Callable
from typing import Any, Literal

import matplotlib
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.layout_engine import ConstrainedLayoutEngine

from mixture._base.waiting import announced
from mixture._views.drawing.style import IN_UNIT, frame, literal, retitle

SIZE, DPI = (9.0, 3.7), 110


class NotebookFigure(Figure):
    """A figure that a notebook shows once, whether or not it is the value of the cell."""

    def _repr_mimebundle_(self, **_: Any) -> dict[str, Any]:
        from matplotlib import pyplot

        if "inline" in matplotlib.get_backend():
            pyplot.close(self)  # it is being shown now, and pyplot would show it again when the cell ends
        return {}


def view(
    size: tuple[float, float] = SIZE, over: Literal["time", "rows", "nothing"] = "time"
) -> Callable[[Callable[..., Any]], Callable[..., Any]]:
    """Give a drawing function the options `ax`, `title` and `unit`.

    The view returns its new figure, or the `ax` that it was given. A function that calls `split` returns its
    panels, which then stand in for that `ax`.

    Args:
        size: that of a new figure, in inches.
        over: what it is drawn over. Of rows on (issued, time), a figure over "time" is handed one forecast
            for each time, and one that pools its "rows" is handed them all.
    """

    def decorate(draw: Callable[..., Any]) -> Callable[..., Any]:
        own = list(inspect.signature(draw).parameters)[2:]

        @functools.wraps(draw)
        @announced("working out the figure")
        def drawn(
            subject: Any,
            ax: Axes | None = None,
            *,
            title: str | None = None,
            unit: str | None = None,
            **options: Any,
        ) -> Any:
            unknown = [name for name in options if name not in own]
            if unknown:
                known = ", ".join(["ax", "title", "unit", *own])
                raise TypeError(f"This figure has no option {unknown[0]!r}. Its options are {known}.")
            if ax is not None:
                if not isinstance(ax, Axes):
                    raise TypeError(f"ax must be one matplotlib Axes, not {type(ax).__name__}.")
                return _finish(draw(subject, frame(ax), **options) or ax, title, unit)
            from matplotlib import pyplot

            figure = pyplot.figure(FigureClass=NotebookFigure, **_figure_options(size))
            try:
                drawn(subject, figure.add_subplot(), title=title, unit=unit, **options)
            except BaseException:
                pyplot.close(figure)
                raise
            return figure

        vars(drawn).update(size=size, options=own, over=over)
        return drawn

    return decorate


def _figure_options(size: tuple[float, float], dpi: int = DPI) -> dict[str, Any]:
    layout = ConstrainedLayoutEngine(w_pad=0.08, h_pad=0.07)
    return {"figsize": size, "dpi": dpi, "layout": layout, "facecolor": "white"}


def png(draw: Callable[..., Any], subject: Any, dpi: int, size: Any = None, **options: Any) -> bytes:
    """A view as an image. pyplot never sees it, so a notebook shows nothing."""
    figure, file = Figure(**_figure_options(size or vars(draw)["size"], dpi)), io.BytesIO()
    draw(subject, figure.add_subplot(), **options)
    FigureCanvasAgg(figure).print_png(file, pil_kwargs={"compress_level": 2})
    return file.getvalue()


def _finish(drawn: Any, title: str | None, unit: str | None) -> Any:
    panels = drawn if isinstance(drawn, list) else [drawn]
    if title is not None:
        retitle(panels[0], title)
    if unit:
        scales = [scale for panel in panels for scale in panel.child_axes]
        for label in (axis.label for panel in [*panels, *scales] for axis in (panel.xaxis, panel.yaxis)):
            has_unit = label.get_text().endswith((f"[{unit}]", f"({unit})"))
            if label.get_gid() == IN_UNIT and not has_unit:
                label.set_text(f"{label.get_text()} ({literal(unit)})")
    return drawn
