"""`build` on a long frame: the backtest of one series, on each of them."""

from __future__ import annotations

from collections.abc import Callable, Collection, Hashable, Mapping
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from mixture._base.arguments import read_limits
from mixture._base.arrays import Ints
from mixture._base.holidays import Holidays
from mixture._base.leads import ISSUED, TIME, times_of
from mixture._base.provenance import Provenance
from mixture._base.timing import schedule_for
from mixture._fleet.hierarchy import Hierarchy
from mixture._fleet.ids import warn_of_lookalikes
from mixture._fleet.long_frames import CUTOFF, computed, frame_like, ids_in, is_dask, stacked
from mixture._fleet.parents import Summing, without_strays
from mixture._fleet.raw import Keys, RawRows
from mixture._fleet.work import FAILURES, TELLING, Outcomes, on_each, report_failures
from mixture._inputs.numeric import numbers
from mixture._inputs.vetting import VOUCHED
from mixture._screen.flags import holding_back, warn_of_many
from mixture.experts._backtest.inputs import read_data
from mixture.experts._backtest.layout import lay_out
from mixture.experts._backtest.ledger import Ledger
from mixture.experts._backtest.roster import given_columns
from mixture.experts._features.grid import TimeGrid
from mixture.experts.builder import Builder

_SPARE = 1.1  # a late series waits for this much of what it needs, since the screen may set some aside


class SeriesForecasts(NamedTuple):
    """One series' part of the result."""

    rows: pd.DataFrame
    flags: pd.DataFrame


class FleetBuild(NamedTuple):
    """What `build` was asked to do, in a form that can be sent to a worker."""

    resume: Callable[..., Any]  # the backtest of one series
    target: Hashable
    start: Any
    options: dict[str, Any]  # for `resume`, with the builders by name
    keys: Keys
    hierarchy: Hierarchy
    shared: pd.DataFrame | None
    summed: Collection[Hashable] = ()  # the parents that the data lacked

    def run(self, data: Any, vintages: Any, threads: int | None, progress: bool) -> Any:
        """The long frame of forecasts."""
        frame, vintages = self.keys.long(data), self.keys.vintages(vintages)
        if self.target not in frame.columns:
            raise ValueError(f"target must name a column of data, which has {list(frame.columns)}.")
        ids = ids_in(frame, self.keys.id)
        if not ids:
            raise ValueError("data has no rows.")
        warn_of_lookalikes(ids)
        job = self._replace(summed=self.hierarchy.lacking(ids))
        return job.on_all(*job.with_parents(frame, vintages), ids, threads, progress)

    def on_all(
        self, frame: Any, vintages: Any, ids: list[Hashable], threads: int | None, progress: bool
    ) -> Any:
        """The forecasts of a frame that is checked, and has its parents."""
        if is_dask(frame):
            return self._on_dask(frame, vintages, ids)
        if vintages is not None:
            vintages = computed(vintages)
        outcomes = self._each(frame, vintages, threads, "Building experts" if progress else None)
        outcomes.require_any()
        report_failures(outcomes.failures)
        return self._result(frame, outcomes)

    def with_parents(self, frame: Any, vintages: Any) -> tuple[Any, Any]:
        """The rows and the vintages, with those of the parents that are summed."""
        id, lacking = self.keys.id, list(self.summed)
        given = given_columns(self.options["builders"])
        screened = self.target if self.options["screen"] else None
        summing = Summing(self.hierarchy, id, [self.keys.time], [self.target, *given], screened)
        summing.require_near(frame, self.target, lacking)
        if self.hierarchy.children and vintages is not None and id in vintages.columns:
            served = set(ids_in(vintages, id))
            others = [parent for parent in self.hierarchy.children if parent not in served]
            vintages = Summing(self.hierarchy, id, [TIME, ISSUED], given).completed(vintages, others)
        return summing.completed(frame, lacking), vintages

    def _each(
        self,
        frame: pd.DataFrame,
        vintages: pd.DataFrame | None,
        threads: int | None,
        title: str | None = None,
    ) -> Outcomes[SeriesForecasts]:
        raw = RawRows.of(self.keys, frame, self.shared, vintages)
        return on_each(partial(self._one, raw), list(raw.rows), threads, title)

    def _one(self, raw: RawRows, id: Hashable) -> SeriesForecasts:
        rows = raw.data(id)
        if id in self.summed:
            rows = without_strays(rows, self.target)
        backtest = partial(self.resume, vintages=raw.vintages(id), threads=1, progress=False, **self.options)
        try:
            made = backtest(Ledger(), rows, self.target, self.start)
        except ValueError:
            if (later := self._later_start(rows)) is None:
                raise
            made = backtest(Ledger(), rows, self.target, later)
        if isinstance(made.forecasts.columns, pd.MultiIndex):
            raise ValueError("A fleet mixes point forecasts. Leave the builders' quantiles out.")
        times = times_of(made.forecasts.index)
        y = numbers(rows[self.target], "data")[rows.index.get_indexer(times)]
        columns = {self.keys.time: times, CUTOFF: made.cutoffs, self.target: y}
        if taken := [name for name in made.forecasts if name in (self.keys.id, *columns)]:
            raise ValueError(f"An expert is named {taken[0]!r}, as a column is. Name the builders in a dict.")
        columns |= dict(zip(made.forecasts, made.forecasts.to_numpy().T, strict=True))
        return SeriesForecasts(pd.DataFrame(columns), made.flags)

    def _later_start(self, rows: pd.DataFrame) -> Any:
        """When a series has history enough, or None if it has at the fleet's start."""
        y, covariates = read_data(rows, self.target)
        grid, schedule = TimeGrid.from_index(covariates.index), schedule_for(None, self.options["schedule"])
        layout = lay_out(covariates.index, grid, schedule, self.start)[1]
        first = first_with_history(layout.known, y, grid, self.options["builders"])
        return layout.labels.get_level_values(0)[first] if first else None

    def _result(self, frame: pd.DataFrame, outcomes: Outcomes[SeriesForecasts]) -> pd.DataFrame:
        """The forecasts as one frame, after one warning of what was set aside."""
        made = outcomes.results
        if self.options["screen"]:
            warn_of_many(
                {id: each.flags for id, each in made.items()}, "experts.backtest(...).flags, on one series"
            )
        parts = {id: each.rows for id, each in made.items()} | self._stubs(frame, outcomes.errors)
        if not parts:
            return pd.DataFrame()
        result = stacked(parts, self.keys.id)
        limits, holidays = read_limits(self.options["limits"]), Holidays.read(self.options["holidays"])
        result.attrs = Provenance(limits=limits, holidays=holidays).attrs()
        result.attrs[VOUCHED] = list(result.columns.drop([*self.keys, CUTOFF, self.target]))
        result.attrs[FAILURES] = outcomes.failures
        return result

    def _stubs(self, frame: pd.DataFrame, failed: Mapping[Hashable, Any]) -> dict[Hashable, pd.DataFrame]:
        """One empty row for each failed node of the hierarchy, by which `panel` tells it from a wrong id."""
        nodes = [node for node in self.hierarchy.nodes if node in failed]
        if not nodes:
            return {}
        last = self.keys.on_time(frame[list(self.keys)]).index.dropna().sort_values()[-1:]
        before = last - (1 if isinstance(last, pd.PeriodIndex) else pd.Timedelta(days=1).as_unit(last.unit))
        return dict.fromkeys(nodes, pd.DataFrame({self.keys.time: last, CUTOFF: before, self.target: np.nan}))

    def _on_dask(self, frame: Any, vintages: Any, ids: list[Hashable]) -> Any:
        import dask
        import dask.dataframe as dd

        id, count = self.keys.id, frame.npartitions
        like = self._trial(frame, vintages, ids)
        parts = frame.shuffle(on=id, npartitions=count).to_delayed()
        if vintages is not None and id in vintages.columns:
            # Equal ids go to equal partitions only if they are of one type.
            vintages = vintages if is_dask(vintages) else dd.from_pandas(vintages, npartitions=count)
            vintages = vintages.astype({id: frame_like(frame)[id].dtype})
            own = vintages.shuffle(on=id, npartitions=count).to_delayed()
        else:
            own = [dask.delayed(None if vintages is None else computed(vintages))] * len(parts)
        work = dask.delayed(partial(self._partition, like))
        return dd.from_delayed(
            [work(*pair) for pair in zip(parts, own, strict=True)], like, verify_meta=False
        )

    def _trial(self, frame: Any, vintages: Any, ids: list[Hashable]) -> pd.DataFrame:
        """An empty result, from the first series that can be built. So a wrong option is refused at once."""
        id = self.keys.id
        errors: dict[Hashable, Exception] = {}
        for some in (ids[:1], *(ids[at : at + TELLING] for at in range(1, len(ids), TELLING))):
            own = vintages
            if vintages is not None:
                own = computed(vintages[vintages[id].isin(some)] if id in vintages.columns else vintages)
            outcomes = self._each(computed(frame[frame[id].isin(some)]), own, None)
            if outcomes.results:
                break
            errors |= outcomes.errors
        Outcomes(outcomes.results, errors).require_any()
        with holding_back():
            like = self._result(frame, Outcomes(outcomes.results, {}))[:0]
        del like.attrs[FAILURES]
        return like

    def _partition(self, like: pd.DataFrame, frame: pd.DataFrame, vintages: Any) -> pd.DataFrame:
        outcomes = self._each(frame, vintages, 1)
        report_failures(outcomes.failures, distributed=True)
        result = self._result(frame, outcomes).reindex(columns=like.columns).astype(like.dtypes)
        result.attrs = like.attrs
        return result


def first_with_history(known: Ints, y: Any, grid: TimeGrid, builders: Mapping[Hashable, Builder]) -> int:
    """The first of some issues that has readings enough for the builders, given how many rows each knows."""
    needed = max(1, *(builder.needs(grid) for builder in builders.values()))
    seen = np.append(0, np.cumsum(~np.isnan(y)))[np.minimum(known, len(y))]
    if seen[0] >= needed:
        return 0
    if seen[-1] < _SPARE * needed:
        raise ValueError(
            f"Too little history: the builders need {np.ceil(_SPARE * needed):,.0f} observations "
            f"({grid.duration_in_words(round(_SPARE * needed))}), and it has {seen[-1]:,} at its last issue."
        )
    return int(seen.searchsorted(_SPARE * needed))
