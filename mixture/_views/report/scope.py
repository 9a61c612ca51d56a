"""The rows that a report is about, and those that it sets beside them."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from mixture._bands.result import Band
from mixture._base.arrays import Ints
from mixture._base.clock import DAY, TIME_INDEXES, wall_clock
from mixture._base.leads import ISSUED, distinct_times, has_leads, times_of
from mixture._base.losses import Loss
from mixture._inputs.lead_rows import rows_of_issue
from mixture._inputs.selection import rows_of
from mixture._scores.naive import usual_step
from mixture._scores.rows import Observed, band_on, snapshot_on
from mixture._state.snapshot import Snapshot
from mixture._views.drawing.leads import Excerpt
from mixture._views.text.formats import labels_of, number

_RECENT_DAYS = 28


class Extent(NamedTuple):
    """A run of rows, and what the page calls it."""

    name: str
    rows: Ints


@dataclass(frozen=True)
class Scope:
    """A mixture, and what was asked of its report.

    Attributes:
        mix: a `Mixture` or a `QuantileMixture`.
        whole_band: its band on every row.
        loss: what its point forecast is scored by.
        period, unit: as they were given.
    """

    mix: Any
    whole_band: Band
    loss: Loss
    period: Any
    unit: str | None

    @cached_property
    def index(self) -> pd.Index:
        """The labels of every row."""
        return self.whole_band.y.index

    @cached_property
    def step(self) -> float:
        """The usual days from one time to the next. NaN without times."""
        return usual_step(distinct_times(self.index))

    @cached_property
    def main(self) -> Extent:
        """The rows that the report is about."""
        return self._extent(rows_of(self._issues, self.period), self._calendar_period)

    @cached_property
    def beside(self) -> Extent | None:
        """The period before that one. Of a report on everything, the latest weeks, if there are many more."""
        if self.period is None:
            return self._latest_weeks()
        chosen = rows_of(self._issues, self.period)
        if chosen.start == 0:
            return None
        if self._calendar_period is None:
            return self._extent(slice(max(2 * chosen.start - chosen.stop, 0), chosen.start), None)
        before = self._calendar_period - 1
        try:
            return self._extent(rows_of(self._issues, (before.start_time, before.end_time)), before)
        except ValueError:  # it has no rows
            return None

    @cached_property
    def band(self) -> Band:
        """The band on the `main` rows."""
        return band_on(self.whole_band, self.main.rows)

    @cached_property
    def part(self) -> Any:
        """The mixture on the `main` rows, for its figures."""
        return self.mix if self.period is None else Excerpt(self.mix, self.main.rows, self.band.y.index)

    @cached_property
    def snapshot(self) -> Snapshot:
        """The `main` rows."""
        whole = self.mix.snapshot()
        return whole if self.period is None else snapshot_on(whole, self.main.rows)

    @cached_property
    def points(self) -> Snapshot:
        """The same with a point forecast, which of quantiles is the median."""
        return replace(self.snapshot, predictions=self.band.predictions.to_numpy(), loss=self.loss)

    @cached_property
    def flags(self) -> pd.DataFrame:
        """What was set aside on the `main` rows."""
        flags = self.snapshot.flags()
        if self.period is None or np.isnan(self.step):
            return flags
        return flags[flags["end"] >= times_of(self.band.y.index).min()]  # covariates' runs may be older

    @cached_property
    def coming(self) -> Ints:
        """Those of the `main` rows that come after the last observation. With leads, of the latest issue."""
        rows = rows_of_issue(self.index) if has_leads(self.index) else np.arange(len(self.index))
        waiting = rows[Observed.of_band(band_on(self.whole_band, rows)).first_waiting() :]
        return np.intersect1d(waiting, self.main.rows)

    def amount(self, value: float) -> str:
        """A number with its unit."""
        return f"{number(value)} {self.unit}" if self.unit else number(value)

    @cached_property
    def _issues(self) -> pd.Index:
        """What a period chooses among: the times of issue, or the rows' own labels where there are none."""
        return self.index.unique(ISSUED) if has_leads(self.index) else self.index

    @cached_property
    def _calendar_period(self) -> pd.Period | None:
        """The year, quarter, month or day that `period` names, if it names one."""
        if not (isinstance(self.period, str) and isinstance(self._issues, TIME_INDEXES)):
            return None
        named = pd.Period(self.period)
        return named if named.freqstr[0] in "YQMD" else None

    def _extent(self, issues: slice, named: pd.Period | None) -> Extent:
        rows = np.arange(issues.start, issues.stop)
        if has_leads(self.index):
            rows = np.flatnonzero(self.index.get_level_values(ISSUED).isin(self._issues[issues]))
        if named is not None:
            return Extent(named.strftime("%B %Y") if named.freqstr == "M" else str(named), rows)
        ends = self._issues[[issues.start, issues.stop - 1]]
        if isinstance(ends, pd.DatetimeIndex) and (ends[1] - ends[0]).days > 1:
            ends = ends.tz_localize(None).normalize()
        return Extent(" to ".join(dict.fromkeys(labels_of(ends))), rows)

    def _latest_weeks(self) -> Extent | None:
        observed = self.whole_band.y.notna().to_numpy()
        if not (self.step <= 1 and observed.any()):
            return None
        clock = wall_clock(times_of(self.index))
        age = (clock[observed].max() - clock) / DAY
        if age.max() < 2 * _RECENT_DAYS:
            return None
        return Extent(f"the last {_RECENT_DAYS} days", np.flatnonzero(age < _RECENT_DAYS))
