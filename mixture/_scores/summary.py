"""The table of scores that `Mixture.summary` and `compare` return."""

from collections.abc import Hashable, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from mixture._base.arrays import Floats
from mixture._base.losses import Loss
from mixture._base.timing import Timing
from mixture._base.waiting import announced
from mixture._base.words import listing
from mixture._inputs.frames import Data, as_labelled, read_beside
from mixture._inputs.selection import rows_in
from mixture._scores.comparison import AVERAGE, Comparison, distinct
from mixture._scores.contest import SIGNIFICANCE, Contest
from mixture._scores.diebold_mariano import Dependence
from mixture._scores.errors import comes_near_zero, error_scores
from mixture._scores.faults import fault_columns, without_empty_counts
from mixture._scores.means import group_tables, mean
from mixture._scores.tables import Summary, captioned, names_index
from mixture._state.snapshot import Screened

ORACLES = ("convex", "linear")  # the expert oracle is in every table already, as the best expert
_ON_SLEEP = ["awake", "mixture_RMSE", "mixture_gain"]


@announced("scoring the forecasts and solving the oracles")
def score_table(
    screened: Screened,
    loss: Loss,
    forecasts: Mapping[str, Floats],
    *,
    schedule: Timing,
    covariates: tuple[str, ...] = (),
    oracles: Sequence[str] = ORACLES,
    by: Any = None,
    period: Any = None,
    against: Any = None,
) -> Summary:
    """Score named forecasts beside the plain average, the experts and the oracles.

    Each group of `by` is scored as a period of its own, with its own best expert and oracles. Faulty values
    are left out, and a period that has some gets the `fault_columns` too.
    """
    data = screened.sound()
    rows = rows_in(data.index, period)
    has_faults = screened.take(rows).has_faults()
    dependence = Dependence.on(data.index, schedule)
    benchmark, outside = _read_against(against, data, forecasts)

    def scored(rows: slice | np.ndarray) -> pd.DataFrame:
        given = {name: values[rows] for name, values in forecasts.items()}
        part = data.take(rows)
        comparison = Comparison.of(part, loss, given, oracles)
        if outside is not None:
            comparison = comparison.with_benchmark(benchmark, outside[rows])
        scores = _scores(comparison, dependence(part.index), benchmark)
        if not has_faults:
            return scores
        return pd.concat([scores, fault_columns(screened.take(rows), given, scores.index)], axis=1)

    table = group_tables(data.index, by, rows, scored)
    if (table["awake"] == 1).all():
        table = table.drop(columns=_ON_SLEEP)
    table = without_empty_counts(table) if has_faults else table
    return captioned(table, "summary", schedule, loss, covariates=list(covariates), against=benchmark)


def _read_against(
    against: Any, data: Data, forecasts: Mapping[str, Floats]
) -> tuple[Hashable, Floats | None]:
    """The benchmark's name in the table, and its values if it is none of the table's own forecasts."""
    if against is None:
        return None, None
    experts = data.names.to_flat_index().tolist()
    names = [*(distinct(name, experts) for name in (*forecasts, AVERAGE)), *experts]
    if isinstance(series := as_labelled(against), pd.Series):
        name = "benchmark" if series.name is None else series.name
        return distinct(name, names), read_beside(series, data, "against")
    if not isinstance(against, Hashable):
        raise TypeError(
            f"against must be a name, or a Series on the rows' own labels, not {type(against).__name__}."
        )
    if against in names:
        return against, None
    if against == "average":
        return distinct(AVERAGE, experts), None
    known = ", ".join(map(repr, names[: -len(experts)]))
    raise ValueError(
        f"against={against!r} names no forecast. Give a Series, {known} or an expert: "
        f"{listing([repr(name) for name in experts])}."
    )


def _scores(comparison: Comparison, dependence: Dependence, against: Hashable) -> pd.DataFrame:
    """A row for each entry: the given forecasts, the average, the experts from the best, the oracles."""
    experts = comparison.ranked_experts()
    oracles = [entry for entry in comparison.entries if entry.kind == "oracle"]
    entries = [*comparison.entries[: -len(experts) - len(oracles)], *experts, *oracles]
    benchmark = next(
        (entry for entry in entries if against is not None and entry.name == against), experts[0]
    )
    benchmark_losses, mixture_losses = comparison.losses(benchmark), comparison.losses(entries[0])
    y, records = comparison.y, []
    mixture_squares = (entries[0].values - y) ** 2
    for entry in entries:
        losses = comparison.losses(entry)
        own, contest = Contest.of(mixture_losses, losses), Contest.of(losses, benchmark_losses)
        tested = entry.kind != "oracle" and entry is not benchmark  # an oracle was fitted to these very rows
        p_value, verdict = contest.test(dependence) if tested else (np.nan, None)
        records.append(
            {
                "kind": entry.kind,
                **error_scores(entry.values[own.rows], y[own.rows]),
                "loss": mean(own.benchmark),
                "gain": contest.gain(),
                "p_value": p_value,
                "significant": p_value < SIGNIFICANCE,
                "verdict": verdict,
                "rows": len(own.losses),
                "awake": entry.awake,
                "mixture_RMSE": np.sqrt(mean(mixture_squares[own.rows])),
                "mixture_gain": own.gain(),
            }
        )
    table = pd.DataFrame(records, names_index((entry.name for entry in entries), "forecast"))
    return table.assign(MAPE=np.nan) if comes_near_zero(y) else table
