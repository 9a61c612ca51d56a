"""The explorer's controls, and the figure and the line of code that they choose."""

from __future__ import annotations

import copy
from collections.abc import Callable
from functools import lru_cache
from typing import TYPE_CHECKING, Any, NamedTuple

import ipywidgets as widgets
import pandas as pd

from mixture._base.leads import ISSUED, distinct_times, has_leads
from mixture._base.losses import NAMES
from mixture._screen.flags import holding_back
from mixture._views import VIEWS, view_of
from mixture._views.drawing.colours import MISS, palette_of
from mixture._views.drawing.figure import DPI, png
from mixture._views.explorer.offers import groupings_for, views_for
from mixture._views.explorer.period import MOST_STOPS, PeriodPicker
from mixture._views.explorer.remembering import Remembering
from mixture._views.explorer.status import status_of
from mixture._views.text.cards import inert
from mixture._views.text.formats import labels_of, name_of
from mixture.rules import RULES
from mixture.rules._parts.base import rule_words

if TYPE_CHECKING:
    from mixture import Mixture

_LEVELS = (0.5, 0.8, 0.9, 0.95, 0.99)
_DEFAULTS = {"level": 0.9, "by": None, "lead": None, "issued": None}
_SHOW_A_DAY = ("forecast", "experts", "fan", "weights", "contribution", "correction", "ranking")


class Variant(NamedTuple):
    """The mixture of one choice of rule, loss and experts."""

    mix: Remembering
    code: str
    views: list[str]
    colours: dict[Any, str] | None  # those of the explored mixture, unless it would pick the same


class Explorer(widgets.VBox):
    """A panel of widgets that draws a mixture's figures.

    Args:
        mix: the mixture, which is copied.
        name: what the line of code calls it.

    Attributes:
        controls: the widgets, by name.
        worst: holds the buttons that go to the worst days.
        image: the figure that they choose.
        code: the line that draws it.
        status: how the mixture did in the chosen period, or why the choice was refused.
    """

    def __init__(self, mix: Mixture, name: str) -> None:
        self._mix, self._name = copy.copy(mix), name
        snapshot, loss = self._mix.snapshot(), mix.loss_function
        self._colours, self._names = palette_of(snapshot).by_name(), snapshot.data.names.tolist()
        self._own = {
            "model": rule_words(mix.model),
            "loss": loss.name if loss.function is None else "your own",
            "tau": loss.tau,
        }
        self._variant = lru_cache(maxsize=4)(self._rerun)
        self._shown: Variant | None = None
        self._busy = False
        self._picker = picker = PeriodPicker(distinct_times(snapshot.data.index), self._period_changed)
        lead_controls = _lead_controls(self._mix) if has_leads(snapshot.data.index) else {}
        self.controls = self._main_controls() | lead_controls
        for control in self.controls.values():
            control.observe(self._refresh, "value")
        self.controls |= {"period": picker.slider, "from": picker.first, "to": picker.last}
        for label, control in self.controls.items():
            control.description, control.style.description_width = label, "4.5em"
            control.layout.width, control.layout.max_width = "53em" if label == "period" else "17em", "98%"
        self.worst = picker.worst
        self.code, self.image = "", widgets.Image(layout={"max_width": "100%", "object_fit": "contain"})
        self.status, self._line = widgets.HTML(), widgets.HTML()
        groups = (("rule", "loss", "tau", "unit"), ("view", "level", "by", *lead_controls), ("experts",))
        boxes = [widgets.VBox([self.controls[label] for label in group]) for group in groups]
        top = widgets.HBox(boxes, layout={"flex_flow": "row wrap"})
        super().__init__(
            [top, picker, self._line, self.status, self.image], layout={"align_items": "flex-start"}
        )
        self._refresh()

    def __repr__(self) -> str:
        return f"<Explorer of {self.code}: its controls need a running notebook>"

    def _main_controls(self) -> dict[str, Any]:
        columns = tuple(range(len(self._names)))
        return {
            "rule": widgets.Dropdown(options=list(dict.fromkeys([self._own["model"], *RULES]))),
            "loss": widgets.Dropdown(options=list(dict.fromkeys([self._own["loss"], *NAMES]))),
            "tau": widgets.BoundedFloatText(self._own["tau"] or 0.5, min=0, max=1, step=0.05),
            "unit": widgets.Text(placeholder="such as MW", continuous_update=False),
            "view": widgets.Dropdown(options=["overview"]),
            "level": widgets.Dropdown(options=[(f"{level:.0%}", level) for level in _LEVELS], value=0.9),
            "by": widgets.Dropdown(options=[("default", None)]),
            "experts": widgets.SelectMultiple(
                options=list(zip(map(name_of, self._names), columns, strict=True)), value=columns, rows=6
            ),
        }

    def _rerun(self, model: str, loss: str, tau: float | None, columns: tuple[int, ...]) -> Variant:
        changes: dict[str, Any] = {} if model == self._own["model"] else {"model": model}
        if (loss, tau) != (self._own["loss"], self._own["tau"]):
            changes |= {"loss": loss} if tau is None else {"loss": loss, "tau": tau}
        if len(columns) < len(self._names):
            changes["experts"] = [self._names[column] for column in columns]
        if not changes:
            return Variant(Remembering(self._mix), self._name, views_for(self._mix.snapshot()), None)
        with holding_back():  # the status line says what was set aside
            mix = self._mix.rerun(**changes)
        snapshot = mix.snapshot()
        kept = palette_of(snapshot, self._colours).by_name()
        colours = None if kept == palette_of(snapshot).by_name() else kept
        code = f"{self._name}.rerun({_arguments(changes)})"
        return Variant(Remembering(mix), code, views_for(snapshot), colours)

    def _chosen_variant(self) -> Variant:
        rule, loss, tau, columns = (self.controls[name].value for name in ("rule", "loss", "tau", "experts"))
        self.controls["tau"].disabled = loss != "pinball"
        if not columns:
            raise ValueError("Choose at least one expert.")
        return self._variant(
            rule, loss, round(tau, 12) if loss == "pinball" else None, tuple(sorted(columns))
        )

    def _options(self, kind: str, draw: Callable[..., Any], variant: Variant) -> dict[str, Any]:
        """The chosen options that a view takes. The controls of the others are disabled."""
        takes = {*vars(draw)["options"]}
        if kind not in ("leads", "issue", *VIEWS["mixture"].path_figures) and vars(draw)["over"] != "nothing":
            takes |= {"lead", "issued"}
        if "issued" in self.controls and self.controls["issued"].value is not None:
            takes -= {"lead"}  # an issue has its own leads
        groupings = groupings_for(variant.mix.snapshot(), kind) if "by" in takes else []
        if groupings:
            _offer(self.controls["by"], [("default", None), *((name_of(by), by) for by in groupings)])
        else:
            takes -= {"by"}
        options = {"period": self._picker.period()}
        for name, default in _DEFAULTS.items():
            if name in self.controls:
                self.controls[name].disabled = name not in takes
                if name in takes and self.controls[name].value != default:
                    options[name] = self.controls[name].value
        options["unit"] = self.controls["unit"].value.strip() or None
        options["colours"] = variant.colours if "colours" in takes else None
        return {name: value for name, value in options.items() if value is not None}

    def _period_changed(self, to_worst: bool) -> None:
        view = self.controls["view"]
        if to_worst:
            self._busy = True
            view.value = view.value if view.value in _SHOW_A_DAY else "forecast"
            for name in {"by", "issued"} & set(self.controls):
                self.controls[name].index = 0
            self._busy = False
        self._refresh()

    def _refresh(self, _: Any = None) -> None:
        if self._busy:  # the explorer itself is changing a control
            return
        self._busy, self.status.value = True, "Working…"  # a rule's first use compiles it
        try:
            self._draw()
        except ValueError as error:
            self.code, self.image.layout.display = "", "none"
            self.status.value = f'<span style="color:{MISS}">{inert(str(error))}</span>'
        finally:
            self._busy = False
        self._line.value = f'<code style="user-select:all">{inert(self.code)}</code>'

    def _draw(self) -> None:
        variant = self._chosen_variant()
        if variant is not self._shown:
            _offer(self.controls["view"], variant.views)
            self._picker.offer_worst(variant.mix.snapshot())
            self._shown = variant
        kind = self.controls["view"].value
        draw = view_of("mixture", kind)
        options = self._options(kind, draw, variant)
        self.image.value, self.image.layout.display = png(draw, variant.mix, DPI, **options), None
        self.code = f"{variant.code}.plot({', '.join(filter(None, [repr(kind), _arguments(options)]))})"
        rows = {name: options.get(name) for name in ("period", "lead", "issued")}
        self.status.value = inert(status_of(variant.mix.snapshot(), **rows))


def _offer(dropdown: Any, options: list[Any]) -> None:
    """Give a list other options, and keep its choice if that is among them."""
    if list(dropdown.options) != options:
        chosen, dropdown.options = dropdown.label, options
        labels = [option[0] if isinstance(option, tuple) else option for option in options]
        dropdown.index = labels.index(chosen) if chosen in labels else 0


def _lead_controls(mix: Mixture) -> dict[str, Any]:
    """A list of the groups of leads, and one of the latest issues. Their values read well as code."""

    def choice(labels: pd.Index) -> Any:
        values = labels.tolist() if labels.dtype.kind == "i" else [str(label) for label in labels]
        return widgets.Dropdown(options=[("default", None), *zip(labels_of(labels), values, strict=True)])

    issues = mix.y.index.unique(ISSUED)[::-1]
    return {"lead": choice(mix.coefficients.index), "issued": choice(issues[:MOST_STOPS])}


def _arguments(options: dict[str, Any]) -> str:
    return ", ".join(f"{name}={value!r}" for name, value in options.items())
