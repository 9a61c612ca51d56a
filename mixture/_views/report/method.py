"""The method and its scores, for a reader who knows forecasting."""

from __future__ import annotations

import math
from typing import Any

import numpy as np
import pandas as pd

from mixture._base.leads import distinct_times, has_leads
from mixture._base.words import count
from mixture._inputs.lead_rows import lead_grouping
from mixture._inputs.selection import groups
from mixture._scores.errors import error_scores
from mixture._scores.quantiles import own_labels, quantile_table
from mixture._views import view_of
from mixture._views.drawing.timeline import Timeline
from mixture._views.plots.seasons import cycles
from mixture._views.report import page
from mixture._views.report.figures import figure
from mixture._views.report.scope import Scope
from mixture._views.text import reprs, tables
from mixture._views.text.cards import Card
from mixture._views.text.formats import level_of

_MOST_SCORES, _MOST_LEADS = 19, 14
# `ablation` reruns the mixture for each expert, so a report includes it only where that is quick.
_MOST_ABLATED, _MOST_RERUN_ROWS = 10, 200_000
_ELSEWHERE = ["kind", "loss", "faulty", "raw_RMSE", "mixture_RMSE", "mixture_gain"]  # columns of the summary


def mixture_figure(scope: Scope, kind: str, **options: Any) -> str:
    """One of a `Mixture`'s figures, on the report's rows."""
    return figure(view_of("mixture", kind), scope.part, unit=scope.unit, **options)


def mixture_method(scope: Scope, summary: pd.DataFrame | None) -> list[str]:
    """The sections on a `Mixture`. `summary` is None where nothing is scored."""
    index, snapshot = scope.band.y.index, scope.snapshot
    facts = reprs.mixture_facts(scope.mix) | reprs.rows_facts(scope.band.y)
    facts |= {"experts": f"{len(snapshot.data.names):,}"} | reprs.error_facts(snapshot)
    weights = [mixture_figure(scope, "weights")]
    if has_leads(index):
        weights.append(mixture_figure(scope, "weights", by=lead_grouping(index)))
    if snapshot.correction is not None and np.nan_to_num(snapshot.correction).any():
        weights.append(mixture_figure(scope, "correction", height=1.8))
    if summary is None:
        return [page.section("The method", [page.facts(facts), *weights])]
    scores = _card(tables.summary_card(summary.drop(columns=_ELSEWHERE, errors="ignore"), _MOST_SCORES), {0})
    if has_leads(index):
        scores.append(mixture_figure(scope, "errors", by=lead_grouping(index)))
    elif scope.step < 1:
        scores.append(mixture_figure(scope, "errors", by=cycles(Timeline(distinct_times(index)))[0]))
    return [
        page.section("The method", [page.facts(facts), *weights]),
        page.section("Scores", scores),
        page.section("Which experts are needed", _ablation(scope)),
        *_band_sections(scope),
    ]


def quantile_method(scope: Scope, *, scored: bool) -> list[str]:
    """The sections on a `QuantileMixture`."""
    facts = dict(reprs.quantiles_card(scope.mix).facts)
    if scope.period is not None:  # those are of every row
        facts = {name: fact for name, fact in facts.items() if name not in ("CRPS", "set aside")}
    facts |= reprs.rows_facts(scope.band.y)
    every_row = None if scope.period is None else (None, None)  # for their mean weights, and not the latest
    weights = figure(view_of("quantiles", "weights"), scope.part, period=every_row)
    method = page.section("The method", [page.facts(facts), weights])
    if not scored:
        return [method]
    summary = quantile_table(scope.snapshot)
    ours, _ = own_labels(scope.mix.coefficients.columns)
    best = summary[(np.arange(len(summary)) < _MOST_SCORES) | (summary.index == ours)]
    reliability = figure(view_of("quantiles", "reliability"), scope.part, height=2.8)
    scores = page.section("Scores", [page.table(tables.table_of(best)), reliability])
    return [method, scores, *_band_sections(scope)]


def _card(card: Card, strong: set[int]) -> list[str]:
    assert card.table is not None
    table = page.table(card.table._replace(strong=strong), ["verdict", "near_duplicate"])
    return [page.paragraph(f"{card.title}."), table, page.note(card.note)]


def _ablation(scope: Scope) -> list[str]:
    experts = len(scope.snapshot.data.names)
    if experts < 2 or scope.period is not None:
        return []
    if experts > _MOST_ABLATED or experts * len(scope.index) > _MOST_RERUN_ROWS:
        words = f"That takes {count(experts, 'rerun')} of the mixture: call ablation() for the table."
        return [page.paragraph(words)]
    return _card(tables.ablation_card(scope.mix.ablation()), set())


def _band_sections(scope: Scope) -> list[str]:
    """How the band held over time, and with leads how the forecast and the band did at each."""
    band = scope.band
    coverage = [page.facts(reprs.band_facts(band)), figure(view_of("band", "coverage"), band, 1.8)]
    sections = [page.section(f"Coverage of the {level_of(band.level)} band", coverage)]
    if has_leads(band.y.index):
        by = lead_grouping(band.y.index)
        table = band.summary(by)[["rows", "coverage", "width"]]
        rows = band.to_frame().groupby(groups(band.y.index, by), observed=True)
        errors = rows.apply(lambda lead: pd.Series(error_scores(*lead[["forecast", "y"]].to_numpy().T)))
        table = errors.drop(columns="MAPE").join(table)
        shown = table.iloc[:: math.ceil(len(table) / _MOST_LEADS)]
        parts = [page.table(tables.table_of(shown))]
        if len(shown) < len(table):
            parts.append(page.note(f"These are {len(shown)} of the {len(table):,} leads."))
        sections.append(page.section("By lead", parts))
    return sections
