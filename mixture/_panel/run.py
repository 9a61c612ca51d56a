"""Mix the series of one pandas frame. Dask runs the same on each partition."""

from collections.abc import Hashable, Mapping
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd

from mixture._bands.design import ADAPTIVE, POINTS, adaptive_quantiles
from mixture._bands.levels import tails
from mixture._base.arguments import NO_LIMITS
from mixture._base.arrays import Floats, Ints
from mixture._base.holidays import Holidays
from mixture._base.leads import has_leads, lead_index
from mixture._base.provenance import Provenance
from mixture._base.timing import carrying
from mixture._base.warning import warn_user
from mixture._fleet.hierarchy import Hierarchy
from mixture._fleet.reconcile import Node, forecast_apart, reconciled
from mixture._fleet.work import (
    FAILURES,
    TELLING,
    Outcomes,
    causes_of,
    on_each,
    report_failures,
    warn_from_worker,
)
from mixture._inputs.frames import Data, check_observations, refuse_target_as_expert
from mixture._inputs.scheduling import Scheduling
from mixture._inputs.vetting import VOUCHED, Vetting
from mixture._panel.faults import Faults
from mixture._panel.long_frame import (
    CORRECTION,
    FORECAST,
    SCREEN,
    WEIGHT,
    ColumnRoles,
    Columns,
    Readable,
    gather,
)
from mixture._panel.series import for_each_series, histories
from mixture._panel.windows import issue_times
from mixture._state.learner import Learner
from mixture._state.settings import Settings
from mixture._state.snapshot import Snapshot

Results = dict[str, Floats]
Learned = list[tuple[Ints, Learner]]  # each history's row numbers, and its learner
_SERIES_JUDGED = 15  # one schedule serves them all, so a few series tell whether it is true


class Job(NamedTuple):
    """What `panel` was asked to do, in a form that can be sent to a worker."""

    roles: ColumnRoles
    settings: Settings
    levels: tuple[float, ...]
    weights: bool
    vetting: Vetting
    scheduling: Scheduling
    holidays: Holidays  # those that the experts were built with
    hierarchy: Hierarchy
    distributed: bool  # whether a frame is one partition, which may hold nothing but a bad series

    def outputs(self) -> list[str]:
        """The names of the columns that the job adds."""
        names = [FORECAST, *(name for level in self.levels for name in band_names(level))]
        if self.weights:
            names += [f"{WEIGHT}{name}" for name in self.roles.experts]
        return [*names, CORRECTION] if self.weights or self.hierarchy.children else names

    def run(
        self,
        frame: pd.DataFrame,
        forecasts: Mapping[Hashable, Floats] | None = None,
        *,
        shared: bool = False,
        workers: int = 1,
        progress: bool = False,
    ) -> pd.DataFrame:
        """The frame with the outputs. A partition of a hierarchy is given its reconciled `forecasts`."""
        telling = TELLING if self.distributed else 1
        rows, columns, errors = Readable.of(frame, self.roles, telling)
        columns.vet(self.roles, self.vetting)
        self._check_schedule(columns)
        results = {name: np.full(len(columns.y), np.nan) for name in self.outputs()}
        if shared and len(frame):
            if not columns.y.all():  # a zero may be refused, and only then are labels with the id needed
                labels = pd.MultiIndex.from_arrays([columns.ids[columns.series], columns.times])
                check_observations(columns.y, labels, self.settings.loss)
            faults = self._mix_together(columns, results, workers, progress)
        else:
            faults = Faults.none(columns)
            if self.hierarchy.children:
                outcomes = self._mix_and_reconcile(columns, results, faults, forecasts, workers, progress)
            else:
                outcomes = for_each_series(
                    columns, partial(self.mix, columns, results, faults), workers, progress
                )
            outcomes.require_any(telling)
            errors |= outcomes.errors
        faults.warn(columns, self.roles)
        failures = causes_of(errors)
        report_failures(failures, self.distributed)
        outputs = pd.DataFrame(results, np.arange(len(frame))[rows] if errors else None, copy=False)
        result = pd.concat([frame, outputs.reindex(range(len(frame))).set_axis(frame.index)], axis=1)
        result.attrs[VOUCHED] = list(self.roles.experts)
        result.attrs[SCREEN] = self.settings.screens
        result.attrs[FAILURES] = frame.attrs.get(FAILURES, {}) | failures
        return result if columns.cutoffs is not None else carrying(result, self.scheduling.schedule)

    def nodes(self, frame: pd.DataFrame) -> dict[Hashable, Node]:
        """The own forecasts of the series in a partition."""
        columns = Readable.of(frame, self.roles, TELLING).columns
        return self._nodes(columns, for_each_series(columns, partial(self._learned, columns), 1).results)

    def reconcile(self, nodes: Mapping[Hashable, Node]) -> dict[Hashable, Floats]:
        """The forecasts that add up, from each series' own."""
        if unmatched := forecast_apart(self.hierarchy, nodes):
            (warn_from_worker if self.distributed else warn_user)(
                f"{unmatched} from different cutoffs, so those rows are not reconciled. Forecast every "
                "series from the same cutoffs, as a schedule in durations does."
            )
        return reconciled(self.hierarchy, nodes, self.scheduling.schedule, self.settings.limits)

    def _check_schedule(self, columns: Columns) -> None:
        if columns.cutoffs is not None or not self.scheduling.is_in_question:
            return
        groups, sample = columns.groups(), []
        for rows in groups[:: len(groups) // _SERIES_JUDGED + 1]:
            rows = rows[columns.times[rows].argsort(kind="stable")]
            forecasts = gather(columns.experts, rows)
            sample.append(Data(columns.times[rows], self.roles.names, columns.y[rows], forecasts))
        self.scheduling.check(sample)

    def _mix_together(self, columns: Columns, results: Results, workers: int, progress: bool) -> Faults:
        """Mix all the series under one set of weights. Each is screened first, on its own."""
        faults = Faults.of(columns, self.roles.names, self.settings, workers, shared=True)
        columns, settings = faults.sound(columns), replace(self.settings, screen=False)
        by_series = np.argsort(columns.series, kind="stable")
        self._replace(settings=settings, levels=()).mix(columns, results, None, by_series)
        free = results[FORECAST].copy()
        if self.levels:
            # Series differ in size and noise, so each has a band of its own around the shared forecast.
            settings = Settings.read(
                schedule=settings.schedule, screen=False, limits=settings.limits, holidays=settings.holidays
            )
            roles = self.roles._replace(experts=[FORECAST], names=pd.Index([FORECAST]))
            job = self._replace(roles=roles, settings=settings, weights=False)
            columns = columns._replace(experts=[free], context=[])
            for_each_series(
                columns, partial(job.mix, columns, results, None), workers, progress
            ).require_all()
        if faults.resting is not None:
            for name in self._replace(weights=False).outputs():
                np.clip(results[name], *faults.resting.T, out=results[name])
            if self.weights:
                results[CORRECTION] += np.nan_to_num(results[FORECAST] - free)
        return faults

    def _mix_and_reconcile(
        self,
        columns: Columns,
        results: Results,
        faults: Faults,
        forecasts: Mapping[Hashable, Floats] | None,
        workers: int,
        progress: bool,
    ) -> Outcomes[None]:
        """Mix each series, put the reconciled forecasts in place of its own, and then make its bands."""
        learned = for_each_series(columns, partial(self._learned, columns), workers, progress)
        if forecasts is None:
            forecasts = self.reconcile(self._nodes(columns, learned.results))

        def finish(id: Hashable) -> None:
            [(rows, learner)] = learned.results.pop(id)
            if id in forecasts:
                learner.reissue(forecasts[id])
            self._write(rows, learner, results, faults)

        finished = on_each(finish, list(learned.results), workers)
        return finished._replace(errors=learned.errors | finished.errors)

    def mix(self, columns: Columns, results: Results, faults: Faults | None, rows: Ints) -> None:
        """Mix rows, sorted by series, under one set of weights. Results and faults are written in place."""
        for part, learner in self._learned(columns, rows):
            self._write(part, learner, results, faults)

    def _learned(self, columns: Columns, rows: Ints) -> Learned:
        learned = []
        for part, data, schedule in histories(columns, self.roles.names, self.settings.schedule, rows):
            refuse_target_as_expert(data)
            settings, built = replace(self.settings, schedule=schedule), Provenance(holidays=self.holidays)
            learned.append((part, Learner.from_data(POINTS, settings, data, built)))
        return learned

    def _nodes(self, columns: Columns, learned: Mapping[Hashable, Learned]) -> dict[Hashable, Node]:
        nodes = {}
        for id in learned.keys() & self.hierarchy.nodes:
            [(rows, learner)] = learned[id]
            snapshot = learner.snapshot()
            index = snapshot.data.index
            if columns.cutoffs is not None and not has_leads(index):  # one step ahead
                index = lead_index(*issue_times(columns.times[rows], columns.cutoffs[rows]))
            if not np.isnan(snapshot.predictions).all():
                nodes[id] = Node(index, snapshot.data.y, snapshot.predictions, learner.resting())
        return nodes

    def _write(self, rows: Ints, learner: Learner, results: Results, faults: Faults | None) -> None:
        snapshot = learner.snapshot(ADAPTIVE) if self.levels else learner.snapshot()
        for name, column in zip(self.outputs(), self._values(snapshot), strict=True):
            results[name][rows] = column
        if faults is not None:
            faults.record(rows, snapshot.verdicts)

    def _values(self, snapshot: Snapshot) -> list[Floats]:
        """The values of each of the `outputs`."""
        values = [snapshot.predictions]
        for level in self.levels:
            values.extend(adaptive_quantiles(snapshot, tails(level), NO_LIMITS))
        if self.weights:
            assert snapshot.weights is not None
            values.extend(snapshot.weights.T)
        if CORRECTION in self.outputs():
            correction = snapshot.correction
            values.append(np.zeros(len(snapshot.known)) if correction is None else correction)
        return values


def band_names(level: float) -> tuple[str, str]:
    return f"{FORECAST}-lo-{100 * level:g}", f"{FORECAST}-hi-{100 * level:g}"
