"""One self-contained HTML page about a mixture, for the screen and for print."""

from __future__ import annotations

import base64
import os
from collections.abc import Mapping
from functools import partial
from html import escape
from pathlib import Path
from string import Template
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from mixture._base.files import write_atomically
from mixture._base.leads import ISSUED, distinct_times, has_leads
from mixture._base.waiting import announced
from mixture._base.words import count
from mixture._inputs.lead_rows import clock_leads, lead_grouping, rows_of_issue
from mixture._scores.errors import error_name, in_unit
from mixture._scores.rows import Observed, band_on
from mixture._views import view_of
from mixture._views.drawing.figure import png
from mixture._views.drawing.timeline import Timeline
from mixture._views.plots.seasons import cycles
from mixture._views.text import reprs, tables
from mixture._views.text.cards import Card, TextTable
from mixture._views.text.formats import capital, error_suffix, labels_of, level_of, name_of, number, percent

if TYPE_CHECKING:
    from mixture import Mixture, QuantileMixture
    from mixture._bands.result import Band

_DPI, _WIDE = 170, (9.0, 3.3)
_MOST_COMING, _COLUMN = 960, 24  # rows of coming forecasts in all, and in each of their tables
_MOST_FLAGS, _MOST_SCORES = 15, 19
_ON_FAULTS = ["faulty", "raw_RMSE"]  # the summary's columns that get a table of their own, to fit the page


@announced("writing the report")
def write_report(
    mix: Mixture, path: str | os.PathLike[str], title: str | None, level: float, unit: str | None
) -> Path:
    """Write the page and return its path. The arguments are those of `Mixture.report`."""
    target, band, summary = _target(path), mix.band(level), mix.summary()
    facts = reprs.mixture_facts(mix) | {"experts": f"{len(mix.snapshot().data.names):,}"}
    faults = reprs.error_facts(mix.snapshot()).get("set aside")
    if faults:
        facts["set aside"] = faults
    time, leads = Timeline(distinct_times(band.y.index)), has_leads(band.y.index)
    figure = partial(_figure, "mixture", mix, unit=unit)

    latest = time.latest()
    sections = {"Forecasts": [figure("forecast", level=level)]}
    if leads:
        sections["Forecasts"].insert(0, figure("issue", levels=[level]))
    elif latest.start:
        recent = figure("forecast", period=latest, level=level, title="Latest forecasts and observations")
        sections["Forecasts"].insert(0, recent)
    sections["Weights"] = [figure("weights")]
    if leads:
        sections["Weights"].insert(0, figure("weights", by=lead_grouping(band.y.index)))
    if mix.correction.fillna(0).any():
        sections["Weights"].append(figure("correction"))
    observed = summary["rows"].iloc[0] > 0
    if observed:
        accuracy = [
            _scores(summary.drop(columns=[*_ON_FAULTS, "mixture_RMSE", "mixture_gain"], errors="ignore")),
            figure("ranking", top=7),
            figure("loss"),
        ]
        if "faulty" in summary:
            accuracy.insert(1, "<p>Faulty forecasts are not scored: see Values set aside, below.</p>")
        coverage = [Card("", reprs.band_facts(band)).html(), figure("coverage", level=level)]
        if time.timed:
            accuracy.append(figure("errors"))
        if time.timed and time.long:
            coverage.append(figure("coverage", level=level, by=cycles(time)[0]))
        sections["Accuracy"] = accuracy
        if leads:
            sections["By lead"] = [figure("leads", size=None, level=level), _by_lead(mix, band)]
        sections[f"Coverage of the {level_of(level)} band"] = coverage
    if faults:
        sections["Values set aside"] = [*_flags(mix.flags), *_cost_of_faults(summary)]
    sections["Coming forecasts"] = _coming(band, unit)
    headline = _headline(mix, summary, band, unit) if observed else ""
    return _write(target, title, band, facts, headline, sections)


@announced("writing the report")
def write_quantile_report(
    mix: QuantileMixture, path: str | os.PathLike[str], title: str | None, level: float, unit: str | None
) -> Path:
    """The same for a `QuantileMixture`."""
    target, band = _target(path), mix.band(level)
    figure, leads = partial(_figure, "quantiles", mix, unit=unit), has_leads(band.y.index)
    sections = {"Forecasts": [figure("issue" if leads else "fan")], "Weights": [figure("weights")]}
    if not np.isnan(band.coverage):
        summary = mix.summary()
        best = summary[(np.arange(len(summary)) < _MOST_SCORES) | (summary.index == "mixture")]
        sections["Accuracy"] = [tables.table_of(best).html(), figure("reliability")]
        if leads:
            sections["By lead"] = [figure("leads", size=None)]
        sections[f"Coverage of the {level_of(band.level)} band"] = [
            Card("", reprs.band_facts(band)).html(),
            _figure("band", band, "coverage"),
        ]
    if len(mix.flags):
        sections["Values set aside"] = _flags(mix.flags)
    sections["Coming forecasts"] = _coming(band, unit)
    return _write(target, title, band, reprs.quantiles_card(mix).facts, "", sections)


def _target(path: str | os.PathLike[str]) -> Path:
    target = Path(path).expanduser()
    if target.is_dir() or not target.parent.is_dir():
        raise ValueError(f"path must name a file in a folder that exists, not {str(path)!r}.")
    return target


def _figure(subject_type: str, subject: Any, kind: str, size: Any = _WIDE, **options: Any) -> str:
    image = base64.b64encode(png(view_of(subject_type, kind), subject, _DPI, size, **options)).decode()
    return f'<img alt="Figure: {kind}" src="data:image/png;base64,{image}">'


def _write(
    target: Path,
    title: str | None,
    band: Band,
    facts: Mapping[str, str],
    headline: str,
    sections: dict[str, list[str]],
) -> Path:
    if title is None:
        title = "Forecast report" + ("" if band.y.name is None else f": {name_of(band.y.name)}")
    body = "".join(
        f"<section><h2>{escape(name)}</h2>{''.join(parts)}</section>" for name, parts in sections.items()
    )
    page = Template(Path(__file__).with_name("report.html").read_text(encoding="utf-8")).substitute(
        title=escape(str(title)),
        facts=Card("", facts).html(),
        headline=headline,
        body=body,
    )
    write_atomically(target, lambda file: file.write(page.encode()))
    return target


def _headline(mix: Mixture, summary: pd.DataFrame, band: Band, unit: str | None) -> str:
    """The three numbers that a reader wants first."""
    ours, best = summary.iloc[0], summary.index[summary["kind"] == "expert"][0]
    name = error_name(mix.loss_function)
    error = number(in_unit(mix.loss_function, ours["loss"]))
    if error_suffix(mix.loss_function):
        error += error_suffix(mix.loss_function)
    elif unit:
        error += f" {unit}"
    if np.isnan(ours["p_value"]):
        significance = "not tested"
    else:
        significance = "significant" if ours["significant"] else "not significant"
    change = f"{'more' if ours['gain'] < 0 else 'less'} {mix.loss_function.name} loss"
    tiles = [
        (error, f"{name}, on {count(ours['rows'], 'row')}"),
        (
            percent(abs(ours["gain"]) / 100),
            f"{change} than {name_of(best)}, the best expert ({significance})",
        ),
        (percent(band.coverage), f"of the observations fell inside the {level_of(band.level)} band"),
    ]
    return "".join(f"<div><b>{escape(value)}</b>{escape(words)}</div>" for value, words in tiles)


def _scores(summary: pd.DataFrame) -> str:
    """The summary as HTML. To fit a page, it goes without `kind`, and without a MAPE that has no value."""
    if summary["MAPE"].isna().all():
        summary = summary.drop(columns="MAPE")
    card = tables.summary_card(summary, most=_MOST_SCORES)
    assert card.table is not None
    header, *rows = ([name, *rest] for name, _, *rest in [card.table.header, *card.table.rows])
    return card._replace(facts={}, table=card.table._replace(header=header, rows=rows, labels=1)).html()


def _by_lead(mix: Mixture, band: Band) -> str:
    """The scores of the mixture and of its band, for each group of leads that is learned together."""
    starts = mix.coefficients.index
    by = starts[np.maximum(starts.searchsorted(clock_leads(band.y.index), "right") - 1, 0)].rename(
        "from lead"
    )
    summary = mix.summary(by)
    own = summary.loc[summary["kind"] == "mixture", ["rows", "RMSE", "MAE", "bias", "gain"]].droplevel(-1)
    return tables.table_of(own.join(band.summary(by)[["coverage", "width"]])).html()


def _flags(flags: pd.DataFrame) -> list[str]:
    """The longest runs of faulty values, in time order, and a count of the rest."""
    longest = flags.nlargest(_MOST_FLAGS, "rows").sort_index()
    words = f"{count(flags['rows'].sum(), 'faulty value')}, in {count(len(flags), 'run')}."
    words += " A faulty observation is neither learned nor scored, and a faulty forecast is not used."
    rest = flags.drop(longest.index)
    if len(rest):
        words += f" The longest {len(longest)} runs are listed."
        words += f" That leaves {count(rest['rows'].sum(), 'value')} in {count(len(rest), 'run')}."
    ends = labels_of(pd.Index([*longest["start"], *longest["end"]]))  # together, so that all look alike
    starts, stops = ends[: len(longest)], ends[len(longest) :]
    sizes = longest["rows"].map("{:,}".format)
    rows = list(zip(starts, stops, longest["column"].map(name_of), longest["reason"], sizes, strict=True))
    table = TextTable(["start", "end", "column", "reason", "rows"], rows, labels=4)
    return [f"<p>{escape(words)}</p>", table.html()]


def _cost_of_faults(summary: pd.DataFrame) -> list[str]:
    """The RMSE of the mixture and of the experts at fault, without the faulty values and with them."""
    faulty = summary.get("faulty", pd.Series(0, summary.index))
    table = summary[["RMSE", "raw_RMSE"]].assign(faulty=faulty)
    at_fault = table[table["faulty"] > 0].nlargest(_MOST_FLAGS, "faulty")
    text = tables.table_of(pd.concat([table.iloc[:1], at_fault]))
    header = ["forecast", "RMSE as scored", "with the faulty values", "faulty forecasts"]
    return [text._replace(header=header).html()]


def _coming(band: Band, unit: str | None) -> list[str]:
    """The rows after the last observation, with their limits. With leads, those of the latest issue."""
    issued = ""
    if has_leads(band.y.index):
        band = band_on(band, rows_of_issue(band.y.index))
        issued = f" issued {labels_of(band.y.index.unique(ISSUED))[0]},"
    rows = band.to_frame().iloc[Observed.of_band(band).first_waiting() :]
    if rows.empty:
        return ["<p>None: the last row is already observed. Add forecasts with <code>update</code>.</p>"]
    words = f"{count(len(rows), 'forecast')}{issued} with {level_of(band.level)} limits"
    words += f", in {unit}." if unit else "."
    if len(rows) > _MOST_COMING:
        words += f" The first {_MOST_COMING} are listed."
    table = reprs.limits_table(rows.iloc[:_MOST_COMING])
    if not rows["reliable"].all():
        words += " A star marks limits that are not reliable: warm-up, or further ahead than the schedule."
    parts = [
        table._replace(rows=table.rows[start : start + _COLUMN]).html()
        for start in range(0, len(table.rows), _COLUMN)
    ]
    return [f"<p>{escape(capital(words))}</p>", f'<div class="columns">{"".join(parts)}</div>']
