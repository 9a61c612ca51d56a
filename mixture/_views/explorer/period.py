"""The controls that choose a period: two boxes to type in, a slider, and buttons for the worst days."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Any

import ipywidgets as widgets
import numpy as np
import pandas as pd

from mixture._base.arrays import Ints
from mixture._base.clock import TIME_INDEXES
from mixture._inputs.selection import rows_of
from mixture._scores.periods import Spans, period_errors, worst_places
from mixture._state.snapshot import Snapshot
from mixture._views.text.formats import labels_of, name_of

MOST_STOPS = 3700  # on the slider: ten years of days
_WORST = 5
_AROUND = 7  # the rows on each side of a worst period that is a single row
# The browser writes the slider's label as it is dragged, in a box that is too narrow for two dates.
_WIDE_LABEL = ".mixture-period .widget-readout {max-width: none; flex: none; pointer-events: none}"


class PeriodPicker(widgets.VBox):
    """Chooses a period of an index. The boxes hold the choice, and the slider and the buttons fill them in.

    Args:
        times: the labels to choose among.
        changed: is called once for each new choice, with whether it came from a button of the worst days.
    """

    def __init__(self, times: pd.Index, changed: Callable[[bool], None]) -> None:
        self._times, self._changed, self._quiet = times, changed, False
        self._label_numbers, self._labels = _labels(times)
        size = len(self._labels)
        self._places = np.linspace(0, size - 1, min(size, MOST_STOPS)).round().astype(int)
        self._stops = [name_of(self._labels[place]) for place in self._places]
        self.first, self.last = (widgets.Text(self._stops[end], continuous_update=False) for end in (0, -1))
        self.slider = widgets.SelectionRangeSlider(
            options=[(f"\xa0{text}\xa0", stop) for stop, text in enumerate(self._stops)],
            index=(0, len(self._stops) - 1),
            continuous_update=False,
        )
        self.slider.add_class("mixture-period")
        self.worst = widgets.HBox(layout={"flex_flow": "row wrap"})
        self.slider.observe(self._dragged, "value")
        for box in (self.first, self.last):
            box.observe(self._typed, "value")
        self.whole = widgets.Button(description="all", layout={"width": "auto"})
        self.whole.on_click(lambda _: self._choose(self._stops[0], self._stops[-1]))
        boxes = widgets.HBox([self.first, self.last, self.whole], layout={"flex_flow": "row wrap"})
        style = widgets.HTML(f"<style>{_WIDE_LABEL}</style>", layout={"display": "none"})
        super().__init__([self.slider, boxes, self.worst, style], layout={"max_width": "100%"})

    def period(self) -> Any:
        """The choice, as `period` takes it. None for all the rows."""
        if (self.first.value, self.last.value) == (self._stops[0], self._stops[-1]):
            return None
        try:
            ends = tuple(self._read(box.value.strip()) for box in (self.first, self.last))
            rows = rows_of(self._times, ends)
        except ValueError:
            typed = " to ".join(repr(box.value) for box in (self.first, self.last))
            raise ValueError(
                f"No rows run from {typed}. Type labels from {self._stops[0]} to {self._stops[-1]}, written "
                "like those, with the earlier one first."
            ) from None
        if rows == slice(0, len(self._times)):
            return None
        return ends[0] if ends[0] == ends[1] and not isinstance(ends[0], tuple) else ends

    def offer_worst(self, snapshot: Snapshot) -> None:
        """Give the buttons to a mixture's worst days, or to its worst rows if those are no shorter."""
        if not self._times.is_unique:  # a label would not find its row again
            return
        spans = Spans.of(snapshot.data.index, None)
        places = worst_places(period_errors(snapshot, spans, slice(None)), _WORST)
        days, buttons = len(spans.starts) < len(self._times), []
        for place, text in zip(places, labels_of(spans.starts[places]), strict=True):
            ends = [text, text]
            if not days:
                around = self._label_numbers.take([place - _AROUND, place + _AROUND], mode="clip")
                ends = [name_of(self._labels[number]) for number in around]
            buttons.append(widgets.Button(description=text, layout={"width": "auto"}))
            buttons[-1].on_click(partial(self._clicked, *ends))
        label = widgets.Label("worst days" if days else "worst rows")
        old, self.worst.children = self.worst.children, [label, *buttons] if buttons else []
        for widget in old:
            widget.close()

    def _read(self, text: str) -> Any:
        """The label that some text stands for. An empty box leaves its end open."""
        if not text:
            return None
        if self._times.dtype.kind in "iuf":
            return np.asarray(pd.to_numeric(text)).item()
        return next((label for label in self._labels if name_of(label) == text), text)

    def _clicked(self, first: str, last: str, _: Any) -> None:
        self._choose(first, last, worst=True)

    def _dragged(self, _: Any) -> None:
        if not self._quiet:
            self._choose(*(self._stops[stop] for stop in self.slider.value))

    def _typed(self, _: Any) -> None:
        if not self._quiet:
            self._choose(self.first.value, self.last.value)

    def _choose(self, first: str, last: str, worst: bool = False) -> None:
        self._quiet = True
        try:
            self.first.value, self.last.value = first, last
            self._follow_with_slider()
        finally:
            self._quiet = False
        self._changed(worst)

    def _follow_with_slider(self) -> None:
        try:
            rows = rows_of(self._times, self.period())
        except ValueError:
            return  # the status line says why
        ends = self._label_numbers[[rows.start, rows.stop - 1]]
        self.slider.value = tuple((self._places.searchsorted(ends, "right") - 1).tolist())


def _labels(index: pd.Index) -> tuple[Ints, list[Any]]:
    """The labels that can be chosen, which read well as code, after the number of each row's.

    They are whole days, where there are several.
    """
    labels = index
    if isinstance(index, pd.DatetimeIndex) and index[-1] - index[0] > pd.Timedelta(days=2):
        labels = index.tz_localize(None).normalize()
    numbers, labels = labels.factorize()
    if isinstance(index, (*TIME_INDEXES, pd.TimedeltaIndex)):
        labels = labels.astype(str)
    return numbers, labels.tolist()
