"""The order of a report: a first page for anybody, then what went wrong, then the method."""

from __future__ import annotations

import os
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from mixture._base.leads import has_leads
from mixture._base.waiting import announced
from mixture._scores.summary import score_table
from mixture._views import view_of
from mixture._views.report import page
from mixture._views.report.accuracy import ABSOLUTE, accuracy_section
from mixture._views.report.coming import coming_rows, coming_section
from mixture._views.report.figures import figure
from mixture._views.report.method import mixture_figure, mixture_method, quantile_method
from mixture._views.report.scope import Scope
from mixture._views.report.troubles import faults_section, worst_periods, worst_section
from mixture._views.text.formats import name_of

if TYPE_CHECKING:
    from mixture import Mixture, QuantileMixture

FilePath = str | os.PathLike[str]


@announced("writing the report")
def write_report(
    mix: Mixture, path: FilePath, period: Any, title: str | None, level: float, unit: str | None
) -> Path:
    """Write the page and return its path. The arguments are those of `Mixture.report`."""
    target, scope = page.read_target(path), Scope(mix, mix.band(level), mix.loss_function, period, unit)
    worst, summary, troubles = worst_periods(scope), None, ""
    if len(worst):
        part = scope.snapshot
        summary = score_table(
            part.findings(), part.loss, {"mixture": part.predictions}, schedule=part.schedule
        )
        troubles = worst_section(scope, worst, _figures_of_errors(scope, worst), with_experts=True)
    return _write(target, title, scope, summary, troubles, mixture_method(scope, summary))


@announced("writing the report")
def write_quantile_report(
    mix: QuantileMixture, path: FilePath, period: Any, title: str | None, level: float, unit: str | None
) -> Path:
    """The same for a `QuantileMixture`, whose median stands for the forecast."""
    target, scope = page.read_target(path), Scope(mix, mix.band(level), ABSOLUTE, period, unit)
    worst = worst_periods(scope)
    troubles = worst_section(scope, worst, [], with_experts=False) if len(worst) else ""
    return _write(target, title, scope, None, troubles, quantile_method(scope, scored=not worst.empty))


def _figures_of_errors(scope: Scope, worst: pd.DataFrame) -> list[str]:
    """A calendar of the errors, and the experts on the worst day. Without times, the error as it ran."""
    if pd.isna(scope.step):
        return [mixture_figure(scope, "loss")]
    figures = [mixture_figure(scope, "daily_errors", top=0)]
    if scope.step < 1 and not has_leads(scope.index):
        day = worst.index[0].date()
        figures.append(mixture_figure(scope, "experts", period=day, title=f"The experts on {day}"))
    return figures


def _write(
    target: Path,
    title: str | None,
    scope: Scope,
    summary: pd.DataFrame | None,
    troubles: str,
    method: list[str],
) -> Path:
    if title is None:
        name = scope.band.y.name
        title = "Forecast report" if name is None else f"Forecast report: {name_of(name)}"
    chart = figure(view_of("band", "forecast"), scope.band, unit=scope.unit)
    history = page.section("What was forecast, and what happened", [chart])
    accuracy = accuracy_section(scope, summary)
    covers = page.note(f"Forecasts {'issued:' if has_leads(scope.index) else 'for'} {scope.main.name}.")
    faults = faults_section(scope, summary)
    if scope.period is None:
        front, details = [coming_section(scope), accuracy], [history, troubles, faults]
    else:
        front, details = [accuracy, history], [troubles, faults]
        if len(scope.coming):
            details.insert(0, coming_section(scope))
    rows = page.section("Coming forecasts", coming_rows(scope))
    page.write_page(target, str(title), [covers, *front], [*details, *method, rows])
    return target
