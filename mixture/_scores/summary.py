"""The table of scores that `Mixture.summary` and `compare` return."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import pandas as pd

from mixture._base.arrays import Floats
from mixture._base.losses import Loss
from mixture._base.timing import Timing
from mixture._inputs.frames import Data
from mixture._inputs.selection import rows_of
from mixture._scores.comparison import Comparison
from mixture._scores.means import group_rows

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
    data: Data,
    loss: Loss,
    forecasts: Mapping[str, Floats],
    *,
    schedule: Timing,
    oracles: Iterable[str] = ORACLES,
    by: Any = None,
    period: Any = None,
) -> Summary:
    """Score named forecasts beside the plain average, the experts and the oracles.

    Each group of `by` is scored as a period of its own, with its own best expert and oracles.
    """
    rows = rows_of(data.index, period)
    # From the schedule, and not from what was known: rows that still wait would stretch the horizon.
    ahead = np.arange(1, len(data.y) + 1) - schedule.known(data.index)
    horizon = int(np.quantile(ahead, 0.99))

    def scored(rows: slice | np.ndarray) -> pd.DataFrame:
        given = {name: values[rows] for name, values in forecasts.items()}
        return Comparison.of(data.take(rows), loss, given, oracles).scores(horizon)

    if by is None:
        table = scored(rows)
    else:
        names, members = group_rows(data.index, by, rows)
        table = pd.concat({key: scored(part) for key, part in members.items()}, names=names)
    if (table["awake"] == 1).all():
        table = table.drop(columns="awake")
    table = Summary(table)
    table.attrs = {"schedule": str(schedule), "loss": str(loss)}
    return table
