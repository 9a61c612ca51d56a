"""Figures, tables, the explorer and the report. They read results, and compute nothing but their layout.

Only the figures load matplotlib, so each is imported when it is first drawn.
"""

from collections.abc import Callable, Mapping
from importlib import import_module
from typing import Any, NamedTuple

from mixture._views.text import reprs, tables
from mixture._views.text.cards import Card


class Views(NamedTuple):
    """How one type of subject is shown."""

    card: Callable[[Any], Card]  # its repr
    figures: dict[str, str]  # each kind, with the module of `plots` that has a function of that name
    lead_figures: Mapping[str, str] = {}  # the same, for those that are made for rows on (issued, time)
    path_figures: tuple[str, ...] = ()  # the kinds in `plots.paths`, which choose among leads themselves


_PATH_FIGURES = ("scenarios", "peaks", "peak_times")

VIEWS = {
    "mixture": Views(
        reprs.mixture_card,
        {
            "overview": "overview",
            "forecast": "forecasts",
            "experts": "experts",
            "fan": "forecasts",
            "coverage": "forecasts",
            "weights": "weights",
            "distribution": "weights",
            "contribution": "weights",
            "correction": "weights",
            "parameters": "weights",
            "loss": "errors",
            "residuals": "errors",
            "regret": "errors",
            "average": "rankings",
            "ranking": "rankings",
            "ablation": "ablations",
            "best_sets": "ablations",
            "switches": "rankings",
            "daily_errors": "days",
            "errors": "seasons",
            "calendar": "seasons",
            "learned": "learned",
        },
        dict.fromkeys(["overview", "leads", "issue"], "leads"),
        _PATH_FIGURES,
    ),
    "oracle": Views(
        reprs.oracle_card, dict.fromkeys(["ranking", "weights", "forecast", "switches", "path"], "oracles")
    ),
    "band": Views(
        reprs.band_card,
        dict.fromkeys(["forecast", "coverage", "width"], "bands"),
        dict.fromkeys(["leads", "issue"], "band_leads"),
    ),
    "quantiles": Views(
        reprs.quantiles_card,
        dict.fromkeys(["reliability", "fan", "weights"], "quantiles"),
        dict.fromkeys(["leads", "issue"], "quantiles"),
        _PATH_FIGURES,
    ),
    "forecaster": Views(reprs.forecaster_card, {}),
    "fleet": Views(reprs.fleet_card, {}),
    "summary": Views(tables.summary_card, {}),
    "ablation": Views(tables.ablation_card, {}),
    "best sets": Views(tables.best_sets_card, {}),
    "worst": Views(tables.worst_card, {}),
}


def view_of(subject_type: str, kind: str | None = None) -> Callable[..., Any]:
    """The function that draws a kind of figure. By default, the first kind that `VIEWS` lists."""
    from mixture._views.drawing.leads import taking_leads

    _, figures, lead_figures, path_figures = VIEWS[subject_type]
    kinds = [*{**figures, **lead_figures}, *path_figures]
    name = str(kind).lower() if kind else kinds[0]
    if name not in kinds:
        raise ValueError(f"Unknown figure {kind!r}. Use one of {', '.join(kinds)}.")
    if name in path_figures:
        return getattr(import_module("mixture._views.plots.paths"), name)

    def among(modules: Mapping[str, str]) -> Callable[..., Any] | None:
        return (
            getattr(import_module(f"mixture._views.plots.{modules[name]}"), name) if name in modules else None
        )

    return taking_leads(among(figures), among(lead_figures))


def card(subject_type: str, subject: Any) -> Card:
    """What a subject's repr says."""
    return VIEWS[subject_type].card(subject)
