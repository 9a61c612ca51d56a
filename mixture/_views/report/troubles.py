"""What went wrong, and when: the worst periods, and the values that were set aside."""

from __future__ import annotations

import pandas as pd

from mixture._base.words import count
from mixture._scores.errors import error_name
from mixture._scores.periods import worst_table
from mixture._views.report import page
from mixture._views.report.scope import Scope
from mixture._views.text import tables
from mixture._views.text.cards import TextTable
from mixture._views.text.formats import MISSING, labels_of, level_of, name_of

_MOST_WORST, _MOST_FLAGS = 5, 15


def worst_periods(scope: Scope) -> pd.DataFrame:
    """The worst days, or rows where those are longer than a day or have no times."""
    over = "1D" if scope.step <= 1 else 1
    return worst_table(scope.points, scope.band, scope.flags, _MOST_WORST, over, None, None)


def worst_section(scope: Scope, worst: pd.DataFrame, figures: list[str], *, with_experts: bool) -> str:
    """The table of the `worst` periods, above some figures."""
    frame, measure = pd.DataFrame(worst[["error", "bias", "misses", "rows"]]), error_name(scope.loss)
    words = (
        "Bias is forecast less observation. "
        f"Misses are the rows outside the {level_of(scope.band.level)} range."
    )
    if with_experts:
        errors = worst.iloc[:, -len(scope.snapshot.data.names) :].set_axis(scope.snapshot.data.names, axis=1)
        frame["best expert"] = [MISSING if row.isna().all() else row.idxmin() for _, row in errors.iterrows()]
        frame["best expert"] = frame["best expert"].map(name_of)
        frame[f"its {measure}"] = errors.min(axis=1)
    if worst["flags"].any():
        frame["set aside"] = worst["flags"]
    names = [name for name in ("best expert", "set aside") if name in frame]
    text = tables.table_of(frame.rename(columns={"error": measure}).rename_axis(None))
    parts = [page.table(text, names), page.note(words), *figures]
    return page.section("The worst days" if scope.step <= 1 else "The worst forecasts", parts)


def faults_section(scope: Scope, summary: pd.DataFrame | None) -> str:
    """The longest runs of faulty values, and what they would have cost. A period's report says if none."""
    flags, parts = scope.flags, []
    if len(flags):
        parts = _longest_runs(flags)
    elif scope.period is not None:
        parts = [page.paragraph("None in this period.")]
    if summary is not None and "raw_RMSE" in summary:
        parts.append(_cost_of_faults(summary))
    return page.section("Values set aside", parts)


def _longest_runs(flags: pd.DataFrame) -> list[str]:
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
    return [page.paragraph(words), page.table(table)]


def _cost_of_faults(summary: pd.DataFrame) -> str:
    """The RMSE of the mixture and of the experts at fault, without the faulty values and with them."""
    faulty = summary.get("faulty", pd.Series(0, summary.index))
    table = summary[["RMSE", "raw_RMSE"]].assign(faulty=faulty)
    at_fault = table[table["faulty"] > 0].nlargest(_MOST_FLAGS, "faulty")
    text = tables.table_of(pd.concat([table.iloc[:1], at_fault]))
    header = ["forecast", "RMSE as scored", "with the faulty values", "faulty forecasts"]
    return page.table(text._replace(header=header))
