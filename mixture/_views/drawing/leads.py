"""The options `lead` and `issued`, with which any figure shows rows that are on (issued, time)."""

from __future__ import annotations

import functools
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import pandas as pd
from matplotlib.figure import Figure

from mixture._bands.result import Band
from mixture._base.arrays import Ints
from mixture._base.leads import ISSUED, has_leads, times_of
from mixture._inputs.lead_rows import clock_leads, rows_at_lead, rows_of_issue
from mixture._scores.rows import band_on, snapshot_on
from mixture._state.snapshot import Snapshot
from mixture._views.drawing.style import extend_title
from mixture._views.text.formats import labels_of, lead_span

Draw = Callable[..., Any]
_NEEDS_LEADS = "needs forecasts on an index named (issued, time), and these rows have one for each time."


class Excerpt:
    """Some rows of a mixture or an oracle, under the labels given. A figure reads it as it does the whole."""

    def __init__(self, whole: Any, rows: Ints, index: pd.Index) -> None:
        self._whole, self._rows, self._index = whole, rows, index

    def __getattr__(self, name: str) -> Any:
        value = getattr(self._whole, name)
        return self._cut(value) if name in ("y", "predictions", "weights", "path") else value

    def snapshot(self) -> Snapshot:
        part = snapshot_on(self._whole.snapshot(), self._rows)
        screened = part.findings()._replace(given=part.given._replace(index=self._index))
        return replace(part, data=part.data._replace(index=self._index), screened=screened)

    def band(self, level: float) -> Band:
        return band_on(self._whole.band(level), self._rows, self._index)

    def quantiles(self, taus: Any) -> pd.DataFrame:
        return self._cut(self._whole.quantiles(taus))

    def _cut(self, table: Any) -> Any:
        return None if table is None else table.iloc[self._rows].set_axis(self._index)


def taking_leads(plain: Draw | None, own: Draw | None) -> Draw:
    """One kind of figure, with the options `lead` and `issued`.

    Args:
        plain: the view of rows without leads, if the kind has one.
        own: the view that is made for leads, if it has one.
    """
    usual = plain or own
    assert usual is not None

    @functools.wraps(usual)
    def drawn(subject: Any, ax: Any = None, **options: Any) -> Any:
        choice = {name: options.pop(name, None) for name in ("lead", "issued")}
        choice = {name: value for name, value in choice.items() if value is not None}
        if not has_leads(subject.y.index):
            if plain is None:
                raise ValueError(f"The figure {usual.__name__!r} {_NEEDS_LEADS}")
            if choice:
                raise ValueError(f"{next(iter(choice))}= {_NEEDS_LEADS} Use period= instead.")
            return plain(subject, ax, **options)
        if own is not None and (plain is None or not choice):
            return own(subject, ax, **options, **choice)
        return _draw_chosen(usual, subject, ax, options, **choice)

    return drawn


def _draw_chosen(
    draw: Draw, subject: Any, ax: Any, options: dict[str, Any], lead: Any = None, issued: Any = None
) -> Any:
    """Draw the rows that are chosen, and say in the title which they are."""
    if lead is not None and issued is not None:
        raise ValueError("Give lead= or issued=, not both. To show a part of one issue, add period=.")
    index, over, grouped = subject.y.index, vars(draw)["over"], options.get("by") is not None
    words = "all leads"
    if over != "nothing" and (lead is not None or issued is not None or (over == "time" and not grouped)):
        rows = chosen_rows(index, lead, issued)
        words = in_words(index[rows])
        labels = index[rows] if grouped else times_of(index[rows])
        is_band = isinstance(subject, Band)
        subject = band_on(subject, rows, labels) if is_band else Excerpt(subject, rows, labels)
    drawn = draw(subject, ax, **options)
    if options.get("title") is None:
        panels = drawn.axes if isinstance(drawn, Figure) else drawn
        extend_title(panels[0] if isinstance(panels, list) else panels, words)
    return drawn


def chosen_rows(index: pd.MultiIndex, lead: Any, issued: Any) -> Ints:
    """The rows of an issue, or else those at a lead."""
    return rows_at_lead(index, lead) if issued is None else rows_of_issue(index, issued)


def in_words(index: pd.MultiIndex) -> str:
    """The one issue of some rows, or else their leads."""
    issues = index.unique(ISSUED)
    return f"issued {labels_of(issues)[0]}" if len(issues) == 1 else f"lead {lead_span(clock_leads(index))}"
