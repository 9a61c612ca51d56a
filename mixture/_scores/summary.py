"""The table of scores that `Mixture.summary` and `compare` return."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import pandas as pd

from mixture._base.arrays import Floats
from mixture._base.leads import has_leads
from mixture._base.losses import Loss
from mixture._base.timing import Timing
from mixture._inputs.selection import rows_in
from mixture._scores.comparison import Comparison
from mixture._scores.diebold_mariano import Dependence
from mixture._scores.faults import fault_columns, without_empty_counts
from mixture._scores.means import group_tables
from mixture._state.snapshot import Screened

ORACLES = ("convex", "linear")  # the expert oracle is in every table already, as the best expert


class Summary(pd.DataFrame):
    """A frame of scores that prints with its caption. Whatever is derived from it is a plain DataFrame."""

    def __repr__(self) -> str:
        from mixture import _views

        return _views.card("summary", self).text()

    def _repr_html_(self) -> str:
        from mixture import _views

        return _views.card("summary", self).html()


def score_table(
    screened: Screened,
    loss: Loss,
    forecasts: Mapping[str, Floats],
    *,
    schedule: Timing,
    covariates: tuple[str, ...] = (),
    oracles: Iterable[str] = ORACLES,
    by: Any = None,
    period: Any = None,
) -> Summary:
    """Score named forecasts beside the plain average, the experts and the oracles.

    Each group of `by` is scored as a period of its own, with its own best expert and oracles. Faulty values
    are left out, and a period that has some gets the `fault_columns` too.
    """
    data = screened.sound()
    rows = rows_in(data.index, period)
    has_faults = screened.take(rows).has_faults()
    # From the schedule, and not from what was known: rows that still wait would stretch the horizon.
    ahead = np.arange(1, len(data.y) + 1) - schedule.known(data.index)
    plain = Dependence.of_steps(ahead)

    def scored(rows: slice | np.ndarray) -> pd.DataFrame:
        given = {name: values[rows] for name, values in forecasts.items()}
        part = data.take(rows)
        dependence = Dependence.of_leads(part.index) if has_leads(part.index) else plain
        scores = Comparison.of(part, loss, given, oracles).scores(dependence)
        if not has_faults:
            return scores
        return pd.concat([scores, fault_columns(screened.take(rows), given, scores.index)], axis=1)

    table = group_tables(data.index, by, rows, scored)
    if (table["awake"] == 1).all():
        table = table.drop(columns="awake")
    table = Summary(without_empty_counts(table) if has_faults else table)
    table.attrs = {"schedule": str(schedule), "loss": str(loss), "covariates": list(covariates)}
    return table
