"""Figures, tables, the explorer and the report. They read results, and compute nothing but their layout.

Only the figures load matplotlib, so each is imported when it is first drawn.
"""

from collections.abc import Callable
from importlib import import_module
from typing import Any

from mixture._views.text import reprs

# For each subject, the kinds of figure, each with the module that has a function of that name.
KINDS = {
    "mixture": {
        "overview": "overview",
        "forecast": "forecasts",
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
        "switches": "rankings",
        "errors": "seasons",
        "calendar": "seasons",
        "learned": "learned",
    },
    "oracle": dict.fromkeys(["ranking", "weights", "forecast", "switches", "path"], "oracles"),
    "band": dict.fromkeys(["forecast", "coverage", "width"], "bands"),
    "quantiles": dict.fromkeys(["reliability", "fan", "weights"], "quantiles"),
}


def view_of(subject: str, kind: str) -> Callable[..., Any]:
    kinds, name = KINDS[subject], str(kind).lower()
    if name not in kinds:
        raise ValueError(f"Unknown figure {kind!r}. Use one of {', '.join(kinds)}.")
    return getattr(import_module(f"mixture._views.plots.{kinds[name]}"), name)


def plot_mixture(mix: Any, kind: str | None = None, **options: Any) -> Any:
    return view_of("mixture", kind or "overview")(mix, **options)


def plot_oracle(oracle: Any, kind: str | None = None, **options: Any) -> Any:
    usual = "switches" if oracle.model == "shifting" else "ranking"
    return view_of("oracle", kind or usual)(oracle, **options)


def plot_band(band: Any, kind: str | None = None, **options: Any) -> Any:
    return view_of("band", kind or "forecast")(band, **options)


def plot_quantiles(mixture: Any, kind: str | None = None, **options: Any) -> Any:
    return view_of("quantiles", kind or "reliability")(mixture, **options)


def _reprs(card: Callable[[Any], reprs.Card]) -> tuple[Callable[[Any], str], Callable[[Any], str]]:
    return lambda subject: card(subject).text(), lambda subject: card(subject).html()


summary_text, summary_html = _reprs(reprs.summary_card)
mixture_text, mixture_html = _reprs(reprs.mixture_card)
oracle_text, oracle_html = _reprs(reprs.oracle_card)
band_text, band_html = _reprs(reprs.band_card)
quantiles_text, quantiles_html = _reprs(reprs.quantiles_card)
