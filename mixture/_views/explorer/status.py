"""A line about how a mixture did in the chosen period."""

from __future__ import annotations

from typing import Any

import numpy as np

from mixture._base.leads import distinct_times, has_leads
from mixture._base.words import count
from mixture._inputs.selection import rows_in
from mixture._scores.comparison import Comparison
from mixture._scores.contest import Contest
from mixture._scores.diebold_mariano import Dependence
from mixture._scores.errors import error_name
from mixture._scores.rows import Observed, snapshot_on
from mixture._state.snapshot import Snapshot
from mixture._views.drawing.leads import chosen_rows, in_words
from mixture._views.drawing.selection import why_unscored
from mixture._views.text import reprs
from mixture._views.text.formats import error_suffix, name_of, number, span_of

_BESIDE = {"better": "better than", "worse": "worse than", "unclear": "not clearly different from"}


def status_of(whole: Snapshot, period: Any = None, lead: Any = None, issued: Any = None) -> str:
    """The span of the chosen rows, the error on them beside the best expert's, and what was set aside."""
    index = whole.data.index
    rows = np.arange(len(index))[rows_in(index, period)]
    choice = ["all leads"] if has_leads(index) else []
    if lead is not None or issued is not None:
        chosen = chosen_rows(index, lead, issued)
        rows, choice = np.intersect1d(rows, chosen), [in_words(index[chosen])]
    if not len(rows):
        return f"No row of this period is {choice[0]}."
    part = snapshot_on(whole, rows)
    faults = reprs.error_facts(part).get("set aside")
    sentences = [
        f"{', '.join([span_of(distinct_times(part.data.index)), *choice])}: {_scores(whole, part)}.",
        f"Set aside: {faults}." if faults else "",
        f"Schedule: {whole.schedule}.",
    ]
    return " ".join(filter(None, sentences))


def _scores(whole: Snapshot, part: Snapshot) -> str:
    comparison = Comparison.of(part.data, part.loss, {"mixture": part.predictions})
    ours, best = comparison.entries[0], comparison.ranked_experts()[0]
    losses, suffix = comparison.losses(ours), error_suffix(part.loss)
    scored = int(np.count_nonzero(~np.isnan(losses)))
    if not scored:
        return why_unscored(Observed.of(part))
    words = f"{error_name(part.loss)} of {number(comparison.error(ours))}{suffix} on {count(scored, 'row')}"
    contest = Contest.of(losses, comparison.losses(best))
    _, verdict = contest.test(Dependence.on(whole.data.index, whole.schedule)(part.data.index))
    if verdict is None:
        return words
    rival = number(comparison.error(best)) + suffix
    if len(contest.losses) < scored:
        rival += f" on its {count(len(contest.losses), 'row')}"
    return f"{words}, {_BESIDE[verdict]} the best expert, {name_of(best.name)} ({rival})"
