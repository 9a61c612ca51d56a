"""The object that users get from `Forecaster` for a long frame."""

from __future__ import annotations

import copy
from collections.abc import Hashable, Iterator, Mapping
from typing import Any, Self

import pandas as pd

from mixture._base.leads import ISSUED, TIME, has_leads, times_of
from mixture._base.timing import carrying
from mixture._fleet.hierarchy import Hierarchy
from mixture._fleet.ids import plain, with_hint
from mixture._fleet.long_frames import CUTOFF, computed, ids_in, stacked
from mixture._fleet.raw import Keys, RawRows
from mixture._fleet.work import FAILURES, raise_first, report_failures
from mixture._forecaster.audit import Account, fits_of, flags_of, issues_of
from mixture._forecaster.fleet import deliveries, issuing, saving
from mixture._forecaster.fleet.state import FleetState
from mixture._forecaster.forecaster import Forecaster, Reading, account_in, part_of_issue
from mixture._forecaster.rows import first_rows
from mixture._forecaster.state import State
from mixture._forecaster.timetable import read_issued
from mixture._inputs.vetting import VOUCHED
from mixture._mixture import Mixture
from mixture._panel import panel_plot, panel_summary
from mixture._panel.long_frame import CORRECTION, FORECAST, SCREEN
from mixture._panel.run import band_names
from mixture._state import storage
from mixture.experts._backtest.inputs import named_covariates
from mixture.experts._features.grid import TimeGrid


class Mixtures(Mapping[Hashable, Mixture]):
    """The mixture of each series that has issued something, by id. Each is a copy, to use as you like."""

    def __init__(self, fleet: FleetState) -> None:
        self._fleet, self._states = fleet, fleet.begun

    def __getitem__(self, id: Hashable) -> Mixture:
        return copy.copy(_state_of(self._fleet, id).mixture)

    def __iter__(self) -> Iterator[Hashable]:
        return iter(self._states)

    def __len__(self) -> int:
        return len(self._states)

    def __repr__(self) -> str:
        return f"<The mixtures of {len(self):,} series. Take one by its id, as in [{next(iter(self))!r}]>"


class Fleet(Forecaster):
    """A `Forecaster` of many series. Its results have the id as the first level of their index.

    Without a hierarchy, each series gets the numbers of a forecaster of its own.
    """

    _CARD = "fleet"
    _fleet: FleetState

    def __init__(
        self,
        data: Any,
        target: Hashable,
        start: Any,
        *,
        id: Hashable = None,
        time: Hashable = None,
        hierarchy: Any = None,
        covariates: Any = None,
        vintages: Any = None,
        progress: bool = True,
        **options: Any,
    ) -> None:
        keys, tree = Keys.read(id, time), Hierarchy.read(hierarchy)
        frame, vintages = computed(keys.long(data)), keys.vintages(vintages)
        lacking = tree.lacking(ids_in(frame, keys.id))
        vintages = None if vintages is None else computed(vintages)
        raw = RawRows.of(keys, frame, keys.shared(covariates, "covariates"), vintages)
        example = _example(frame, raw, target)
        super().__init__(raw.data(example), target, start, vintages=raw.vintages(example), **options)

        fleet = FleetState(self._state, keys, {}, tree, dict.fromkeys(lacking), {}, None, None, [], {}, {})
        fleet, _ = deliveries.delivered(fleet, raw, False)
        fleet = deliveries.with_sums(fleet, fleet.series)
        deliveries.require_near(fleet, [parent for parent in tree.children if parent not in lacking])
        fleet, made = issuing.caught_up(fleet, fleet.active, "Backtesting" if progress else None)
        made.require_any()
        report_failures(fleet.failures, where=".failures")
        self._fleet = fleet

    @property
    def mixture(self) -> Mixtures:  # type: ignore[override]
        """Each series' `Mixture` by id, as in `mixture["north"]`. Its correction has the reconciliation."""
        return Mixtures(self._fleet)

    @property
    def failures(self) -> dict[Hashable, str]:
        """By id, why a series' latest rows were not taken, or why it lacks the latest issue."""
        return self._fleet.failures

    @property
    def hierarchy(self) -> dict[Hashable, list[Hashable]]:
        """The children of each parent, as they now stand."""
        return copy.deepcopy(self._fleet.hierarchy.children)

    @property
    def fits(self) -> pd.DataFrame:
        """Each series' fitted builders."""
        return self._by_id({id: fits_of(state) for id, state in self._fleet.begun.items()})

    @property
    def flags(self) -> pd.DataFrame:
        """What was set aside or filled in each series."""
        return self._by_id({id: flags_of(state) for id, state in self._fleet.begun.items()}).droplevel(1)

    @property
    def data(self) -> pd.DataFrame:
        """The raw rows as a long frame, with those of the summed parents."""
        id, time = self._fleet.keys
        rows = {name: state.rows for name, state in self._fleet.series.items()}
        return stacked({name: each.rename_axis(time).reset_index() for name, each in rows.items()}, id)

    @property
    def issues(self) -> pd.DatetimeIndex:
        """The times of the issues that any series has made."""
        first, *others = map(issues_of, self._fleet.begun.values())
        return first.append(others).unique().sort_values()

    def update(
        self, data: Any = None, *, vintages: Any = None, revise: bool = False, hierarchy: Any = None
    ) -> Self:
        """Add raw rows by label, in place. A series whose rows are refused stays as it was, and is reported.

        Args:
            data: a long frame, in which a new id joins. A frame with no id column is for every series.
            vintages: further forecasts of covariates, shared or by id.
            revise: allow new values in place of settled ones.
            hierarchy: the whole hierarchy from now on, as when a child joins.
        """
        with self._lock:
            before = fleet = self._fleet
            tree = fleet.hierarchy if hierarchy is None else Hierarchy.read(hierarchy)
            raw = deliveries.read_delivery(fleet, data, vintages)
            fleet, taken = deliveries.delivered(fleet, raw, revise)
            if tree != fleet.hierarchy:
                fleet = deliveries.under(fleet, tree)
                new = tree.children.keys() - before.hierarchy.children.keys() - fleet.summed.keys()
                deliveries.require_near(fleet, new)
            else:
                fleet = deliveries.with_sums(fleet, taken.results)
            fleet, made = issuing.caught_up(fleet, list(taken.results))
            news = {id: cause for id, cause in made.failures.items() if id not in before.unissued}
            report_failures(news | taken.failures, where=".failures")
            self._fleet = fleet
        return self

    def retire(self, *ids: Hashable) -> Self:
        """Stop forecasting some series, and take them out of the hierarchy. What they issued is kept.

        Args:
            ids: the series.
        """
        with self._lock:
            self._fleet = deliveries.retired(self._fleet, [plain(id) for id in ids])
        return self

    def account(self, id: Hashable, issued: Any = None) -> Account:  # type: ignore[override]
        """How one series' issue came about.

        Args:
            id: the series.
            issued: the time of the issue, or its date. The default is its latest.
        """
        return account_in(_state_of(self._fleet, id), issued)

    def to_frame(self, level: float = 0.9) -> pd.DataFrame:
        """All that is issued, as the long frame that `panel` would return.

        Args:
            level: that of the band.
        """
        with self._lock:
            fleet = self._fleet
            frames = {id: _long_rows(state, fleet.keys.time, level) for id, state in fleet.begun.items()}
            experts = [name for state in fleet.begun.values() for name in state.mixture.snapshot().data.names]
        frame, recipe = stacked(frames, fleet.keys.id), fleet.blank.recipe
        frame.attrs = {VOUCHED: list(dict.fromkeys(experts)), SCREEN: recipe.screen, FAILURES: self.failures}
        return frame if recipe.schedule.horizon else carrying(frame, recipe.schedule)

    def summary(self, by: Any = None, level: float = 0.9) -> pd.DataFrame:
        """The scores of each series, as `panel_summary` gives them.

        Args:
            by: as for `panel_summary`.
            level: that of the band whose coverage is given.
        """
        keys, blank = self._fleet.keys, self._fleet.blank
        loss = blank.mixture.loss_function
        return panel_summary(self.to_frame(level), *keys, blank.recipe.target, by=by, loss=loss)

    def plot(self, **options: Any) -> Any:
        """A figure that shows which series are forecast badly or have faults.

        Args:
            options: as for `panel_plot`.
        """
        return panel_plot(self.to_frame(), *self._fleet.keys, self._fleet.blank.recipe.target, **options)

    def __getstate__(self) -> Any:
        return super().__getstate__(), self._fleet

    def __setstate__(self, parts: Any) -> None:
        super().__setstate__(parts[0])
        self._fleet = parts[1]

    @staticmethod
    def _begun(state: State, progress: bool) -> State:
        """The example's state issues nothing: it only lends its options and columns to every series."""
        vintages = None if state.vintages is None else state.vintages[:0]
        return state._replace(rows=state.rows[:0], vintages=vintages)

    def _as_arrays(self) -> storage.Arrays:
        return saving.as_arrays(self._fleet)

    def _of_issue(self, read: Reading, issued: Any, without: Any) -> Any:
        with self._lock:
            blank = self._fleet.blank
            named = None if issued is None else read_issued(issued, blank.rows.index)
            without = named_covariates(without, blank.covariates, "without")
            fleet, made = issuing.issued(self._fleet, named, without)
            steps = {id: step for id, step in made.results.items() if step is not None}
            parts = fleet.each(lambda id: part_of_issue(read, *steps[id]), list(steps))
            parts.require_any()
            report_failures(made.failures | parts.failures, where=".failures")
            result = self._by_id(parts.results).rename_axis(index={TIME: fleet.keys.time})
            result.attrs[ISSUED] = next(iter(steps.values())).moment.isoformat()
            self._fleet = fleet
        return result

    def _by_id(self, tables: Mapping[Hashable, Any]) -> Any:
        return pd.concat(tables, names=[self._fleet.keys.id])


def _example(frame: pd.DataFrame, raw: RawRows, target: Hashable) -> Hashable:
    """A series that can be read, and that shows as much as any: the most columns, up to the latest time."""
    id, time = raw.keys
    if frame.empty:
        raise ValueError("data has no rows.")
    groups = frame.groupby(id, observed=True)
    merits = pd.DataFrame({"columns": groups.count().gt(0).sum(axis=1), "end": groups[time].max()})
    errors: dict[Hashable, Exception] = {}
    for name in map(plain, merits.sort_values(["end", "columns"], ascending=False).index):
        try:
            TimeGrid.from_index(first_rows(raw.data(name), target).index)
        except (ValueError, TypeError) as error:
            errors[name] = error
        else:
            return name
    raise_first(errors)


def _state_of(fleet: FleetState, id: Hashable) -> State:
    if id in fleet.series and fleet.series[id].has_begun:
        return fleet.series[id]
    failures = fleet.failures
    if id in failures or id in fleet.series:
        raise KeyError(f"Series {id!r} has issued nothing. {failures.get(id, '')}".strip())
    raise KeyError(f"The fleet has no series {with_hint(id, fleet.series)}.")


def _cutoffs(issued: pd.Index, times: pd.Index) -> pd.Index:
    """The last time that each issue knew. Where that row is absent, it lies a step before the issue."""
    step = times.diff().min()
    latest = issued - step
    rows = times[times.searchsorted(latest, "right") - 1]
    return latest.where(latest - rows >= step, rows)


def _long_rows(state: State, time: Hashable, level: float) -> pd.DataFrame:
    mixture, (lower, upper) = state.mixture, band_names(level)
    band, index = mixture.band(level), mixture.y.index
    columns = {time: times_of(index)}
    if has_leads(index):
        columns[CUTOFF] = _cutoffs(index.get_level_values(ISSUED), state.rows.index)
    values = {state.recipe.target: mixture.y, **mixture.experts, FORECAST: mixture.predictions}
    values |= {lower: band.lower, upper: band.upper, CORRECTION: mixture.correction}
    return pd.DataFrame(columns | {name: column.to_numpy() for name, column in values.items()})
