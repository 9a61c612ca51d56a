"""What the reprs of mixtures, forecasters, oracles and bands say."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from mixture._base.leads import ISSUED, distinct_times, has_leads
from mixture._base.losses import Loss
from mixture._base.words import count, listing
from mixture._inputs.lead_rows import clock_leads
from mixture._scores.comparison import Comparison
from mixture._scores.errors import error_name, in_unit, mean_loss
from mixture._scores.hindsight import most_switches
from mixture._scores.quantiles import pinball
from mixture._state.snapshot import Snapshot
from mixture._views.text.cards import Card, TextTable
from mixture._views.text.formats import (
    capital,
    error_suffix,
    labels_of,
    lead_span,
    level_of,
    name_of,
    number,
    percent,
    span_of,
)
from mixture._views.text.tables import covariates_fact, table_of
from mixture.rules._parts.base import rule_words

if TYPE_CHECKING:
    from mixture import Forecaster, Mixture, Oracle, QuantileMixture
    from mixture._bands.result import Band
    from mixture._forecaster.fleet.forecaster import Fleet

_MOST_EXPERTS = 10
_MOST_CELLS = 2_000_000  # a repr scores only so many of the latest forecasts, to stay quick
_EMPTY = "none yet: add some with update(y, experts)"


def rows_fact(y: pd.Series) -> str:
    """How many rows there are, their span, and how many are observed."""
    observed = int(y.count())
    if y.empty:
        return "none"
    fact = f"{len(y):,}, from {span_of(distinct_times(y.index))}"
    if not observed:
        return f"{fact}, none observed yet"
    return fact if observed == len(y) else f"{fact}, {observed:,} observed"


def rows_facts(y: pd.Series) -> dict[str, str]:
    """`rows_fact`, and with leads, the issues and how far they reach."""
    facts = {"rows": rows_fact(y)}
    if has_leads(y.index) and not y.empty:
        issues = y.index.unique(ISSUED)
        facts["issues"] = f"{len(issues):,}, the latest at {labels_of(issues[-1:])[0]}"
        facts["leads"] = lead_span(clock_leads(y.index))
    return facts


def error_fact(loss: Loss, mean: float) -> dict[str, str]:
    """A mean loss under its usual name. It is empty where there is none."""
    if np.isnan(mean):
        return {}
    return {error_name(loss): number(in_unit(loss, mean)) + error_suffix(loss)}


def fault_fact(snapshot: Snapshot, with_them: dict[str, str]) -> dict[str, str]:
    """How many values were set aside, and the scores `with_them`. It is empty where all are sound."""
    screened, parts = snapshot.findings(), []
    observations, forecasts = screened.left_out(), int(screened.faulty_forecasts().sum())
    if observations:
        parts.append(_left_out(observations, with_them))
    if forecasts:
        parts.append(count(forecasts, "faulty forecast"))
    return {"set aside": " and ".join(parts)} if parts else {}


def _left_out(observations: int, with_them: dict[str, str]) -> str:
    words = count(observations, "faulty observation")
    scores = ", ".join(f"{name} {value}" for name, value in with_them.items())
    return f"{words} (with them, {scores})" if scores else words


def error_facts(snapshot: Snapshot) -> dict[str, str]:
    """The error of a point forecast, and what was set aside before it was taken."""
    facts = error_fact(snapshot.loss, mean_loss(snapshot))
    if not snapshot.findings().has_faults():
        return facts
    return facts | fault_fact(snapshot, error_fact(snapshot.loss, mean_loss(snapshot, raw=True)))


def mixture_facts(mix: Mixture) -> dict[str, str]:
    """A mixture's settings and rows, for its repr and its report."""
    facts = {"rule": rule_words(mix.model), "loss": str(mix.loss_function)}
    facts["schedule"] = str(mix.schedule)
    facts |= covariates_fact(mix.covariates)
    return facts | ({"rows": _EMPTY} if mix.empty else rows_facts(mix.y))


def mixture_card(mix: Mixture) -> Card:
    """The repr of a mixture."""
    if mix.empty:
        return Card("Mixture", mixture_facts(mix))
    snapshot, loss, weights = mix.snapshot(), mix.loss_function, mix.coefficients
    data, faulty = snapshot.data, snapshot.findings().faulty_forecasts()
    by_lead = weights if isinstance(weights, pd.DataFrame) else None
    weights = weights if by_lead is None else by_lead.mean()
    shown = _leaders(weights)
    cost = 1 if loss.function is None else 20  # the user's own loss runs as plain Python
    latest = _MOST_CELLS // len(weights) // cost + 1
    comparison = Comparison.of(data.take(slice(-latest, None)), loss, {})
    errors = {error_name(loss): comparison.expert_errors()[shown].tolist()}
    notes = [f"The experts' errors are over the last {latest:,} rows."] if len(data.y) > latest else []
    if faulty[shown].any():
        errors["faulty"] = faulty[shown].tolist()
        notes.append("An expert's error leaves out its faulty forecasts. summary() also gives it with them.")
    if any(entry.awake < 1 for entry in comparison.entries):
        notes.append("Each expert's error is over the rows that it forecast.")
    if by_lead is None:
        table = _weights_table(weights, shown, "weight now", errors)
    else:
        table = _lead_weights_table(by_lead, shown, errors)
        notes.append('Errors are over all leads. See summary(by="lead") and plot("leads").')
    title = f"Mixture of {count(len(weights), 'expert')}" + _for(data.target)
    return Card(title, mixture_facts(mix) | error_facts(snapshot), table, " ".join(notes))


def _lead_weights_table(by_lead: pd.DataFrame, shown: np.ndarray, more: dict[str, list[float]]) -> TextTable:
    """The experts' present weights in the first, the middle and the last group of leads."""
    groups = by_lead.iloc[sorted({0, len(by_lead) // 2, len(by_lead) - 1})]
    tables = [
        _weights_table(weights, shown, f"weight at {lead}", more)
        for lead, (_, weights) in zip(labels_of(groups.index), groups.iterrows(), strict=True)
    ]
    header = [*tables[0].header[:-1], *(table.header[-1] for table in tables)]
    lines = zip(*(table.rows for table in tables), strict=True)
    return TextTable(header, [[*rows[0][:-1], *(row[-1] for row in rows)] for rows in lines])


def forecaster_card(desk: Forecaster) -> Card:
    """The repr of a forecaster: its mixture's, with where the daily run stands."""
    card, issues, target = mixture_card(desk.mixture), desk.issues, desk.mixture.y.name
    refits = desk.fits.index.unique(0)
    facts = {
        "issues": f"{len(issues):,}, from {span_of(issues)}",
        "last reading": labels_of(desk.data[target].dropna().index[-1:])[0],
        "fits": f"{len(refits):,} of each builder, the latest from {labels_of(refits[-1:])[0]}",
        "flags": count(len(desk.flags), "run"),
    }
    title = "Forecaster with " + card.title.removeprefix("Mixture of ")
    return card._replace(title=title, facts={**card.facts, **facts})


def fleet_card(fleet: Fleet) -> Card:
    """The repr of the forecaster of a fleet."""
    mixtures, issues, failures = fleet.mixture, fleet.issues, fleet.failures
    first = mixtures[next(iter(mixtures))]
    facts = {"schedule": str(first.schedule), "issues": f"{len(issues):,}, from {span_of(issues)}"}
    if fleet.hierarchy:
        facts["hierarchy"] = count(len(fleet.hierarchy), "parent")
    facts["flags"] = count(len(fleet.flags), "run")
    if failures:
        facts["failures"] = listing([name_of(id) for id in failures])
    title = f"Forecaster of {count(len(mixtures), 'series')}" + _for(first.y.name)
    return Card(title, facts, note="summary() scores each series, and mixture[id] takes one out.")


def oracle_card(oracle: Oracle) -> Card:
    """The repr of an oracle."""
    weights, loss = oracle.coefficients, oracle.loss_function
    facts = {"loss": str(loss), "schedule": "in hindsight, with every observation known"}
    facts |= rows_facts(oracle.y) | error_facts(oracle.snapshot())
    if oracle.intercept:
        facts["intercept"] = number(oracle.intercept)
    if oracle.model == "shifting":
        facts["switches"] = f"at most {most_switches(oracle):,}"
    notes = []
    if oracle.local:
        notes.append("Experts sleep, so this is a local optimum.")
    if oracle.numerical:
        notes.append("It was found by a numerical search.")
    return Card(
        f"{capital(oracle.model)} oracle of {count(len(weights), 'expert')}" + _for(oracle.y.name),
        facts,
        _weights_table(weights, _leaders(weights), "share" if oracle.model == "shifting" else "weight", {}),
        " ".join(notes),
    )


def band_facts(band: Band) -> dict[str, str]:
    """How good a band was. It is empty where nothing is observed."""
    if band.y.empty:
        return {}
    whole, faults = band.summary().iloc[0], {}
    if "left_out" in whole:
        with_them = {"coverage": percent(whole["raw_coverage"]), "interval score": number(whole["raw_score"])}
        faults["set aside"] = _left_out(int(whole["left_out"]), with_them)
    if not whole["rows"]:
        return faults
    counted = count(int(whole["rows"]), "row" if has_leads(band.y.index) else "observation")
    misses = f"{percent(whole['below'])} fell below, {percent(whole['above'])} above"
    return {
        "coverage": f"{percent(whole['coverage'])} of {counted}: {misses}",
        "mean width": number(whole["width"]),
        "interval score": number(whole["score"]),
        **faults,
    }


def band_card(band: Band) -> Card:
    """The repr of a band."""
    facts = {"method": band.method, "schedule": str(band.schedule)} | rows_facts(band.y)
    quality, unreliable = band_facts(band), int((~band.reliable).sum())
    note = f"Not reliable on {count(unreliable, 'row')}: warm-up, or further ahead than the schedule."
    return Card(
        f"{level_of(band.level)} band" + _for(band.y.name),
        facts | quality,
        None if quality else limits_table(band.to_frame(), 10),
        note if unreliable else "",
    )


def limits_table(rows: pd.DataFrame, most: int | None = None) -> TextTable:
    """Forecasts with their limits, from `Band.to_frame`."""
    if has_leads(rows.index) and len(rows.index.unique(ISSUED)) == 1:
        rows = rows.droplevel(ISSUED)
    limits = rows[["lower", "forecast", "upper"]]
    if not rows["reliable"].all():
        limits = limits.assign(**{"": np.where(rows["reliable"], "", "*")})
    return table_of(limits, most)


def quantiles_card(mixture: QuantileMixture) -> Card:
    """The repr of a quantile mixture."""
    facts = {"schedule": str(mixture.schedule)} | covariates_fact(mixture.covariates)
    if mixture.empty:
        return Card("Quantile mixture", facts | {"rows": _EMPTY})
    levels, y = mixture.levels, mixture.y
    facts |= {"levels": f"{len(levels)}, from {levels[0]:g} to {levels[-1]:g}"} | rows_facts(y)
    if y.count():
        facts["CRPS"] = number(mixture.crps)
    snapshot = mixture.snapshot()
    if snapshot.findings().has_faults():
        raw = 2 * pinball(snapshot.given.y, snapshot.predictions, levels.to_numpy())
        facts |= fault_fact(snapshot, {"CRPS": number(raw)})
    return Card("Quantile mixture" + _for(y.name), facts)


def _for(target: Any) -> str:
    return "" if target is None else f" for {name_of(target)}"


def _leaders(weights: pd.Series) -> np.ndarray:
    return np.argsort(-weights.abs().to_numpy(), kind="stable")[:_MOST_EXPERTS]


def _weights_table(
    weights: pd.Series, shown: np.ndarray, name: str, more: dict[str, list[float]]
) -> TextTable:
    names = pd.Index([name_of(each) for each in weights.index[shown]], name="expert")
    table, values = table_of(pd.DataFrame(more, names)), weights.iloc[shown].tolist()
    rows = list(table.rows)
    rest = len(weights) - len(shown)
    if rest:
        rows.append([count(rest, "other"), *[""] * len(more)])
        values.append(weights.sum() - sum(values))
    sizes = np.nan_to_num(np.abs(values))
    rows = [[*row, number(value, 1.0)] for row, value in zip(rows, values, strict=True)]
    return TextTable([*table.header, name], rows, bars=(sizes / (sizes.max() or 1)).tolist())
