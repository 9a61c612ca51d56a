"""Widgets to try other rules, losses, experts and views, on a copy of a mixture."""

from __future__ import annotations

import copy
import warnings
from functools import lru_cache
from typing import TYPE_CHECKING, Any

import ipywidgets as widgets
import numpy as np
import pandas as pd

from mixture._base.clock import TIME_INDEXES
from mixture._base.leads import ISSUED, distinct_times, has_leads
from mixture._base.losses import NAMES
from mixture._views import VIEWS, view_of
from mixture._views.drawing.colours import palette_of
from mixture._views.drawing.figure import DPI, png
from mixture._views.text import reprs
from mixture._views.text.cards import inert
from mixture._views.text.formats import labels_of, name_of
from mixture.rules import RULES

if TYPE_CHECKING:
    from mixture import Mixture

_CALENDAR = ("errors", "calendar")  # the views that need a time index
_LEVELS = (0.5, 0.8, 0.9, 0.95, 0.99)
_MOST_STOPS = 1100  # on the period's slider


class Explorer(widgets.VBox):
    """A panel of widgets that draws a mixture's figures.

    Attributes:
        controls: the widgets, by name.
        image: the figure that they choose.
        code: the line that draws it.
        status: the mixture's error, or why the choice was refused.
    """

    def __init__(self, mix: Mixture) -> None:
        index, pairs = distinct_times(mix.y.index), mix.y.index
        self._mix = mix = copy.copy(mix)
        self._colours = palette_of(mix.snapshot()).by_name()
        self._variant = lru_cache(maxsize=4)(self._rerun)
        self._names = mix.snapshot().data.names.tolist()
        self._stops = _stops(index)
        loss, rule = mix.loss_function, repr(mix.model).removesuffix("()")
        self._own = {
            "model": rule,
            "loss": loss.name if loss.function is None else "your own",
            "tau": loss.tau,
        }
        kinds = [
            kind
            for kind in VIEWS["mixture"].figures
            if isinstance(index, TIME_INDEXES) or kind not in _CALENDAR
        ]
        if has_leads(pairs):
            kinds = list(dict.fromkeys([kinds[0], *VIEWS["mixture"].lead_figures, *kinds]))
        columns = tuple(range(len(self._names)))
        self.controls = {
            "rule": widgets.Dropdown(options=list(dict.fromkeys([rule, *RULES]))),
            "loss": widgets.Dropdown(options=list(dict.fromkeys([self._own["loss"], *NAMES]))),
            "tau": widgets.BoundedFloatText(loss.tau or 0.5, min=0, max=1, step=0.05),
            "view": widgets.Dropdown(options=kinds),
            "level": widgets.Dropdown(options=[(f"{level:.0%}", level) for level in _LEVELS], value=0.9),
            "experts": widgets.SelectMultiple(
                options=list(zip(map(name_of, self._names), columns, strict=True)), value=columns, rows=5
            ),
            "period": widgets.SelectionRangeSlider(
                options=[(name_of(first), stop) for stop, (first, _) in enumerate(self._stops)],
                index=(0, len(self._stops) - 1),
                continuous_update=False,
                readout=False,
            ),
        }
        lead_controls = _lead_controls(mix) if has_leads(pairs) else {}
        self.controls |= lead_controls
        for name, control in self.controls.items():
            control.description, control.style.description_width = name, "4.5em"
            control.layout.width = "32em" if name == "period" else "17em"
            control.observe(self._refresh, "value")
        self.code, self.image = "", widgets.Image(layout={"max_width": "100%", "object_fit": "contain"})
        self.status, self._line = widgets.HTML(), widgets.HTML()
        self._span = widgets.Label(layout={"margin": "0 1em"})
        groups = (("rule", "loss", "tau"), ("view", "level", *lead_controls), ("experts",))
        boxes = [widgets.VBox([self.controls[name] for name in group]) for group in groups]
        rows = [
            widgets.HBox(row, layout={"flex_flow": "row wrap"})
            for row in (boxes, [self.controls["period"], self._span])
        ]
        super().__init__([*rows, self._line, self.status, self.image], layout={"align_items": "flex-start"})
        self._refresh()

    def __repr__(self) -> str:
        return f"<Explorer of {self.code}: its controls need a running notebook>"

    def _rerun(self, model: str, loss: str, tau: float | None, columns: tuple[int, ...]) -> tuple[Any, str]:
        """The mixture of a choice, and the code that makes it."""
        changes: dict[str, Any] = {} if model == self._own["model"] else {"model": model}
        if (loss, tau) != (self._own["loss"], self._own["tau"]):
            changes |= {"loss": loss} if tau is None else {"loss": loss, "tau": tau}
        if len(columns) < len(self._names):
            changes["experts"] = [self._names[column] for column in columns]
        if not changes:
            return self._mix, "mix"
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Set aside")  # the status line says it
            return self._mix.rerun(**changes), f"mix.rerun({_arguments(changes)})"

    def _lead_options(self, chosen: dict[str, Any]) -> dict[str, Any]:
        """The issue or the lead that is chosen, if the view takes it. An issue goes before a lead."""
        takes_issue = chosen["view"] != "leads"
        takes_lead = takes_issue and chosen["view"] != "issue" and chosen["issued"] is None
        self.controls["issued"].disabled, self.controls["lead"].disabled = not takes_issue, not takes_lead
        taken = [name for name in ("lead", "issued") if not self.controls[name].disabled]
        return {name: chosen[name] for name in taken if chosen[name] is not None}

    def _refresh(self, _: Any = None) -> None:
        chosen = {name: control.value for name, control in self.controls.items()}
        draw, pinball = view_of("mixture", chosen["view"]), chosen["loss"] == "pinball"
        takes = vars(draw)["options"]
        self.controls["tau"].disabled, self.controls["level"].disabled = not pinball, "level" not in takes
        first, last = chosen["period"]
        period = self._stops[first][0], self._stops[last][1]
        self._span.value = " to ".join(map(name_of, period))
        options: dict[str, Any] = {"period": period} if last - first < len(self._stops) - 1 else {}
        if "level" in takes and chosen["level"] != 0.9:
            options["level"] = chosen["level"]
        if "lead" in chosen:
            options |= self._lead_options(chosen)
        self.status.value = "Working…"  # a rule's first use compiles it
        try:
            if not chosen["experts"]:
                raise ValueError("Choose at least one expert.")
            tau = round(chosen["tau"], 12) if pinball else None
            mix, source = self._variant(chosen["rule"], chosen["loss"], tau, tuple(sorted(chosen["experts"])))
            colours = {"colours": self._colours} if "colours" in takes else {}
            self.image.value = png(draw, mix, DPI, **options, **colours)
        except ValueError as error:
            self.code, self.image.layout.display = "", "none"
            self.status.value = f'<span style="color:#d55e00">{inert(str(error))}</span>'
        else:
            arguments = repr(chosen["view"])
            if options:
                arguments += f", {_arguments(options)}"
            self.code = f"{source}.plot({arguments})"
            self.image.layout.display = None
            facts = reprs.error_fact(mix.loss_function, mix.loss)
            words = [
                str(mix.schedule),
                *(f"{name} {value} over all the rows" for name, value in facts.items()),
            ]
            faults = reprs.error_facts(mix.snapshot()).get("set aside")
            if faults:
                words.append(f"set aside: {faults}")
            self.status.value = inert("; ".join(words))
        self._line.value = f'<code style="user-select:all">{inert(self.code)}</code>'


def _lead_controls(mix: Mixture) -> dict[str, Any]:
    """A list of the groups of leads, and one of the latest issues. Their values read well as code."""

    def choice(labels: pd.Index) -> Any:
        values = labels.tolist() if labels.dtype.kind == "i" else [str(label) for label in labels]
        return widgets.Dropdown(options=[("default", None), *zip(labels_of(labels), values, strict=True)])

    issues = mix.y.index.unique(ISSUED)[::-1]
    return {"lead": choice(mix.coefficients.index), "issued": choice(issues[:_MOST_STOPS])}


def _arguments(options: dict[str, Any]) -> str:
    return ", ".join(f"{name}={value!r}" for name, value in options.items())


def _stops(index: pd.Index) -> list[tuple[Any, Any]]:
    """The first and last label of each step of the period's slider: whole days, where there are several."""
    days = index.tz_localize(None).normalize().unique() if isinstance(index, pd.DatetimeIndex) else index[:0]
    if len(days) > 2:
        labels = days.strftime("%Y-%m-%d")
    elif isinstance(index, (*TIME_INDEXES, pd.TimedeltaIndex)):
        labels = index.astype(str)
    else:
        labels = index.unique()
    parts = np.array_split(np.arange(len(labels)), min(len(labels), _MOST_STOPS))
    firsts, lasts = (labels[[part[end] for part in parts]].tolist() for end in (0, -1))
    return list(zip(firsts, lasts, strict=True))
