"""The errors of each day, week or month, and the worst of them."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from mixture._bands.coverage import covered
from mixture._bands.result import Band
from mixture._base.arguments import is_whole, whole
from mixture._base.arrays import Floats, Ints
from mixture._base.clock import TIME_INDEXES, on_wall_clock, wall_clock
from mixture._base.leads import distinct_times, has_leads, time_numbers, times_of
from mixture._inputs.lead_rows import rows_at_lead
from mixture._inputs.selection import rows_in
from mixture._inputs.sleepers import AwakeForecasts
from mixture._paths.periods import read_over
from mixture._scores.errors import in_unit
from mixture._scores.means import numbered_means
from mixture._scores.tables import Summary, captioned
from mixture._state.snapshot import Snapshot


class Spans(NamedTuple):
    """Rows, cut into periods by the time that they forecast. Unlike a band's, a period may lack rows."""

    numbers: Ints  # each row's period
    starts: pd.Index  # each period's label

    @classmethod
    def of(cls, index: pd.Index, over: Any) -> Spans:
        """Periods of the calendar, or of so many rows. By default days, or rows that have no times."""
        times = distinct_times(index)
        timed = isinstance(times, TIME_INDEXES)
        if is_whole(over) or (over is None and not timed):
            size = whole(1 if over is None else over, "over", least=1)
            return cls(time_numbers(index) // size, times[::size].to_flat_index().rename("start"))
        if not timed:
            raise ValueError(
                f"over={over!r} needs a time index, and the rows have none. Give a number of rows, such as "
                "over=24, or set an index with pd.to_datetime."
            )
        recurrence = read_over("1D" if over is None else over)
        numbers, found = pd.factorize(recurrence.number(wall_clock(times_of(index))), sort=True)
        starts = on_wall_clock(recurrence.time(found), times).as_unit(getattr(times, "unit", "us"))
        return cls(numbers, starts.rename("start"))

    def means(self, values: Floats, rows: slice | Ints) -> Floats:
        """The mean in each period, of values that are given on some rows."""
        return numbered_means(values, self.numbers[rows], len(self.starts))

    def counts(self, marked: np.ndarray, rows: slice | Ints) -> Ints:
        """How many of some rows are marked, in each period."""
        return np.bincount(self.numbers[rows][marked], minlength=len(self.starts))


def period_errors(snapshot: Snapshot, spans: Spans, rows: slice | Ints) -> pd.DataFrame:
    """For each period: the `error` and the `bias` on some rows, and how many of those `rows` are scored."""
    forecast, y = snapshot.predictions[rows], snapshot.data.y[rows]
    losses = snapshot.loss(forecast, y)
    columns = {
        "error": in_unit(snapshot.loss, spans.means(losses, rows)),
        "bias": spans.means(forecast - y, rows),
        "rows": spans.counts(~np.isnan(losses), rows),
    }
    return pd.DataFrame(columns, spans.starts)


def worst_places(errors: pd.DataFrame, n: int) -> Ints:
    """Where the n worst of some `period_errors` lie, the worst first."""
    return np.argsort(-errors["error"].to_numpy(), kind="stable")[: min(n, errors["error"].count())]


def worst_table(
    snapshot: Snapshot, band: Band, flags: pd.DataFrame, n: int, over: Any, period: Any, lead: Any
) -> Summary:
    """The worst periods, with their band's misses, their flags and each expert's error."""
    n, index = whole(n, "n", least=1), snapshot.data.index
    spans, rows = Spans.of(index, over), np.arange(len(index))[rows_in(index, period)]
    if lead is not None:
        if not has_leads(index):
            raise ValueError("lead= needs forecasts on an index named (issued, time). Leave it out.")
        rows = np.intersect1d(rows, rows_at_lead(index, lead))
    errors = period_errors(snapshot, spans, rows)
    places = worst_places(errors, n)
    rows = rows[np.isin(spans.numbers[rows], places)]
    data = snapshot.data.take(rows)
    inside = covered(data.y, band.lower.to_numpy()[rows], band.upper.to_numpy()[rows])
    members = pd.Series(rows).groupby(spans.numbers[rows]).indices
    table = errors.iloc[places].assign(
        misses=spans.counts(inside == 0, rows)[places],
        flags=pd.array([_flags_in(snapshot, flags, rows[members[place]]) for place in places], str),
    )
    losses = snapshot.loss(AwakeForecasts.of(data.experts, data.awake).own(), data.y[:, None])
    means = pd.DataFrame(losses).groupby(spans.numbers[rows]).mean().loc[places].to_numpy()
    experts = pd.DataFrame(
        in_unit(snapshot.loss, means), table.index, [f"expert_{name}" for name in data.names]
    )
    table = pd.concat([table, experts], axis=1)
    return captioned(table, "worst", snapshot.schedule, snapshot.loss, level=band.level)


def _flags_in(snapshot: Snapshot, flags: pd.DataFrame, rows: Ints) -> str:
    """The columns that were flagged on some rows, with the reasons."""
    if flags.empty:
        return ""
    times = times_of(snapshot.data.index[rows])
    if isinstance(times, TIME_INDEXES):
        runs = flags[(flags["start"] <= times.max()) & (flags["end"] >= times.min())]
    else:  # such labels need have no order
        runs = snapshot.findings().take(rows).flags()
    return ", ".join(
        dict.fromkeys(f"{name} ({reason})" for name, reason in runs[["column", "reason"]].to_numpy())
    )
