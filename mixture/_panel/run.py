"""Mix the series of one pandas frame. Dask runs the same on each partition."""

from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd

from mixture._bands.design import ADAPTIVE, POINTS, adaptive_quantiles
from mixture._bands.levels import tails
from mixture._base.arguments import NO_LIMITS
from mixture._base.arrays import Floats, Ints
from mixture._base.timing import carrying
from mixture._inputs.frames import Data, check_observations, refuse_target_as_expert
from mixture._inputs.scheduling import Scheduling
from mixture._inputs.vetting import VOUCHED, Vetting
from mixture._panel.faults import Faults
from mixture._panel.long_frame import CORRECTION, FORECAST, SCREEN, WEIGHT, ColumnRoles, Columns, gather
from mixture._panel.series import for_each_series, histories
from mixture._state.learner import Learner
from mixture._state.settings import Settings
from mixture._state.snapshot import Snapshot

Results = dict[str, Floats]
_SERIES_JUDGED = 15  # one schedule serves them all, so a few series tell whether it is true


class Job(NamedTuple):
    """What `panel` was asked to do, in a form that can be sent to a worker."""

    roles: ColumnRoles
    settings: Settings
    levels: tuple[float, ...]
    weights: bool
    vetting: Vetting
    scheduling: Scheduling

    def outputs(self) -> list[str]:
        """The names of the columns that the job adds."""
        bands = [name for level in self.levels for name in band_names(level)]
        explained = [*(f"{WEIGHT}{name}" for name in self.roles.experts), CORRECTION]
        return [FORECAST, *bands, *explained] if self.weights else [FORECAST, *bands]

    def run(
        self, frame: pd.DataFrame, shared: bool = False, workers: int = 1, progress: bool = False
    ) -> pd.DataFrame:
        columns = Columns.of(frame, self.roles)
        columns.vet(self.roles, self.vetting)
        self._check_schedule(columns)
        results = {name: np.empty(len(frame)) for name in self.outputs()}
        if shared and len(frame):
            if not columns.y.all():  # a zero may be refused, and only then are labels with the id needed
                labels = pd.MultiIndex.from_arrays([frame[self.roles.id], columns.times])
                check_observations(columns.y, labels, self.settings.loss)
            faults = self._mix_together(columns, results, workers, progress)
        else:
            faults = Faults.none(columns)
            for_each_series(columns, partial(self.mix, columns, results, faults), workers, progress)
        faults.warn(columns, self.roles)
        result = pd.concat([frame, pd.DataFrame(results, frame.index, copy=False)], axis=1)
        result.attrs[VOUCHED] = list(self.roles.experts)
        result.attrs[SCREEN] = self.settings.screens
        return result if columns.cutoffs is not None else carrying(result, self.scheduling.schedule)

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
            settings = Settings.read(schedule=settings.schedule, screen=False, limits=settings.limits)
            roles = self.roles._replace(experts=[FORECAST], names=pd.Index([FORECAST]))
            job = self._replace(roles=roles, settings=settings, weights=False)
            columns = columns._replace(experts=[free], context=[])
            for_each_series(columns, partial(job.mix, columns, results, None), workers, progress)
        if faults.resting is not None:
            for name in self._replace(weights=False).outputs():
                np.clip(results[name], *faults.resting.T, out=results[name])
            if self.weights:
                results[CORRECTION] += np.nan_to_num(results[FORECAST] - free)
        return faults

    def mix(self, columns: Columns, results: Results, faults: Faults | None, rows: Ints) -> None:
        """Mix rows, sorted by series, under one set of weights. Results and faults are written in place."""
        for part, data, schedule in histories(columns, self.roles.names, self.settings.schedule, rows):
            refuse_target_as_expert(data)
            learner = Learner.from_data(POINTS, replace(self.settings, schedule=schedule), data)
            snapshot = learner.snapshot(ADAPTIVE) if self.levels else learner.snapshot()
            for name, column in zip(self.outputs(), self._values(snapshot), strict=True):
                results[name][part] = column
            if faults is not None:
                faults.record(part, snapshot.verdicts)

    def _values(self, snapshot: Snapshot) -> list[Floats]:
        """The values of each of the `outputs`."""
        values = [snapshot.predictions]
        for level in self.levels:
            values.extend(adaptive_quantiles(snapshot, tails(level), NO_LIMITS))
        if self.weights:
            assert snapshot.weights is not None
            values.extend(snapshot.weights.T)
            values.append(
                np.zeros(len(snapshot.known)) if snapshot.correction is None else snapshot.correction
            )
        return values


def band_names(level: float) -> tuple[str, str]:
    return f"{FORECAST}-lo-{100 * level:g}", f"{FORECAST}-hi-{100 * level:g}"
