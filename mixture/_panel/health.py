"""How well each series of a long frame is forecast, and where it has faults, day by day."""

from __future__ import annotations

import math
from collections.abc import Collection, Hashable
from typing import NamedTuple

import numpy as np
import pandas as pd

from mixture._fleet.work import TELLING
from mixture._panel.faults import Faults
from mixture._panel.long_frame import FORECAST, ColumnRoles, Readable
from mixture._state.settings import Settings

_MOST_PERIODS = 92


def daily_health(result: pd.DataFrame, roles: ColumnRoles, settings: Settings) -> pd.DataFrame:
    """Sums for each series and day: of the rows scored, their errors and sizes, and the rows with a fault."""
    readable, given, _ = Readable.of(result, roles, TELLING)
    faults, days = Faults.of(given, roles.names, settings), given.times
    y = faults.sound(given).y
    errors = np.abs(result[FORECAST].to_numpy(float)[readable] - y)
    if isinstance(days, pd.PeriodIndex):
        days = days.to_timestamp()
    if isinstance(days, pd.DatetimeIndex):
        days = days.tz_localize(None).normalize()
    rows = {
        "id": given.ids[given.series],
        "day": days,
        "rows": ~np.isnan(errors),
        "error": errors,
        "size": np.where(np.isnan(errors), np.nan, np.abs(y)),
        "faults": faults.on_rows(),
    }
    return pd.DataFrame(rows).groupby(["id", "day"], observed=True, as_index=False).sum()


class Health(NamedTuple):
    """Mean absolute errors, in per cent of each series' mean size. The worst series comes first."""

    errors: pd.Series  # NaN for a series with no forecast to score
    faults: pd.Series  # how many of its rows have one
    period_errors: pd.DataFrame  # series × the first day of each period
    period_faults: pd.DataFrame

    @classmethod
    def of(cls, days: pd.DataFrame, failed: Collection[Hashable]) -> Health:
        """From what `daily_health` gives, and the ids that may have no rows in it."""
        if not days["rows"].any():
            raise ValueError("No row has both a forecast and an observation, so there is nothing to draw.")
        distinct = pd.Index(days["day"].unique()).sort_values()
        starts = distinct[:: math.ceil(len(distinct) / _MOST_PERIODS)]
        period = starts[starts.searchsorted(days["day"], "right") - 1]
        sums = days.drop(columns="day").groupby(["id", period], observed=True, sort=False).sum()
        totals = sums.groupby("id", observed=True, sort=False).sum()
        totals = totals.reindex(list(dict.fromkeys([*totals.index, *failed])), fill_value=0)
        error, size = totals["error"] / totals["rows"], totals["size"] / totals["rows"]
        size = size.mask(size == 0, error).replace(0, 1)  # for a series that is all zero
        errors = (100 * error / size).sort_values(ascending=False, na_position="first")

        def by_period(values: pd.Series) -> pd.DataFrame:
            return values.unstack().reindex(index=errors.index, columns=starts)

        period_errors = 100 * by_period(sums["error"] / sums["rows"]).div(size[errors.index], axis=0)
        return cls(errors, totals["faults"][errors.index], period_errors, by_period(sums["faults"]) > 0)
