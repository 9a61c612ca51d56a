"""Mix the series of one pandas frame. Dask runs the same on each partition."""

from collections.abc import Hashable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd

from mixture._bands.design import ADAPTIVE, POINTS, adaptive_quantiles
from mixture._bands.levels import tails
from mixture._base.arguments import Limits
from mixture._base.arrays import Floats, Ints
from mixture._base.cutoffs import Cutoffs
from mixture._base.schedule import Schedule
from mixture._inputs.frames import Data, check_observations, refuse_target_as_expert
from mixture._inputs.times import duplicate_time
from mixture._inputs.vetting import VOUCHED, Vetting
from mixture._panel.long_frame import CORRECTION, FORECAST, WEIGHT, ColumnRoles, Columns, gather
from mixture._state.learner import Learner
from mixture._state.settings import Settings

Results = dict[str, Floats]


class Job(NamedTuple):
    """What `panel` was asked to do, in a form that can be sent to a worker."""

    roles: ColumnRoles
    settings: Settings
    levels: tuple[float, ...]
    limits: Limits
    weights: bool
    vetting: Vetting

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
        results = {name: np.empty(len(frame)) for name in self.outputs()}
        job = self
        if shared and len(frame):
            if not columns.y.all():  # a zero may be refused, and only then are labels with the id needed
                labels = pd.MultiIndex.from_arrays([frame[self.roles.id], columns.times])
                check_observations(columns.y, labels, self.settings.loss)
            by_series = np.argsort(columns.series, kind="stable")
            self._replace(levels=()).mix(columns, self._names(), results, by_series)
            # Series differ in size and noise, so each has a band of its own around the shared forecast.
            settings = Settings.read(schedule=self.settings.schedule)
            job = self._replace(
                roles=self.roles._replace(experts=[FORECAST]), settings=settings, weights=False
            )
            columns = columns._replace(experts=[results[FORECAST].copy()], context=[])
        if self.levels or not shared:
            job.mix_each_series(columns, results, workers, progress)
        result = pd.concat([frame, pd.DataFrame(results, frame.index, copy=False)], axis=1)
        result.attrs[VOUCHED] = list(self.roles.experts)
        return result

    def _names(self) -> pd.Index:
        return pd.Index(self.roles.experts, dtype=object, tupleize_cols=False)

    def mix_each_series(self, columns: Columns, results: Results, workers: int, progress: bool) -> None:
        from tqdm.auto import tqdm

        groups = columns.groups()
        size = max(1, min(len(groups) // (8 * workers), 50_000 * len(groups) // max(len(columns.y), 1)))
        batches = [groups[start : start + size] for start in range(0, len(groups), size)]
        pool = ThreadPoolExecutor(workers)
        try:
            with tqdm(total=len(groups), desc="Mixing", unit=" series", delay=1, disable=not progress) as bar:
                for done in pool.map(partial(self._mix_batch, columns, results), batches):
                    bar.update(done)
        finally:
            pool.shutdown(wait=False, cancel_futures=True)

    def _mix_batch(self, columns: Columns, results: Results, batch: list[Ints]) -> int:
        names = self._names()
        for rows in batch:
            try:
                self.mix(columns, names, results, rows)
            except (ValueError, TypeError) as error:
                raise ValueError(
                    f"Series {_plain(columns.ids[columns.series[rows[0]]])!r}: {error}"
                ) from error
        return len(batch)

    def mix(self, columns: Columns, names: pd.Index, results: Results, rows: Ints) -> None:
        """Mix rows, sorted by series, under one set of weights, and write their results in place."""
        times, series = columns.times[rows], columns.series[rows]
        several = series[0] != series[-1]
        if not times.is_monotonic_increasing:
            order = times.argsort(kind="stable")
            rows, times, series = rows[order], times[order], series[order]
        if not (
            times.is_unique or (several and not pd.MultiIndex.from_arrays([series, times]).has_duplicates)
        ):
            for part in _by_lead(columns, rows):
                self.mix(columns, names, results, part[np.argsort(columns.series[part], kind="stable")])
            return

        schedule = self.settings.schedule
        if columns.cutoffs is not None:
            schedule = Cutoffs.from_times(times, columns.cutoffs[rows], several)
        elif several:
            assert isinstance(schedule, Schedule)
            schedule = Cutoffs.stacked(schedule, times)
        context = gather(columns.context, rows) if columns.context else None
        data = Data(times, names, columns.y[rows], gather(columns.experts, rows), context=context)
        refuse_target_as_expert(data)
        learner = Learner.from_data(POINTS, replace(self.settings, schedule=schedule), data)

        snapshot = learner.snapshot(ADAPTIVE) if self.levels else learner.snapshot()
        values = [snapshot.predictions]
        for level in self.levels:
            values.extend(adaptive_quantiles(snapshot, tails(level), self.limits))
        if self.weights:
            assert snapshot.weights is not None
            values.extend(snapshot.weights.T)
            values.append(np.zeros(len(rows)) if snapshot.correction is None else snapshot.correction)
        for name, column in zip(self.outputs(), values, strict=True):
            results[name][rows] = column


def band_names(level: float) -> tuple[str, str]:
    return f"{FORECAST}-lo-{100 * level:g}", f"{FORECAST}-hi-{100 * level:g}"


def _by_lead(columns: Columns, rows: Ints) -> list[Ints]:
    """Where windows overlap, a time is forecast from several cutoffs. Split the rows by step ahead."""
    keys = pd.DataFrame({"series": columns.series[rows], "time": columns.times[rows]})
    if columns.cutoffs is not None:
        keys["cutoff"] = columns.cutoffs[rows]
    repeated = keys.duplicated()
    if repeated.any():
        first = keys[repeated].iloc[0]
        own = keys["series"] == first["series"]
        if "cutoff" in keys:
            own &= keys["cutoff"] == first["cutoff"]
        name = f"series {_plain(columns.ids[int(first['series'])])!r}"
        raise duplicate_time(pd.Index(keys["time"][own]), name, "Keep one row for each time and cutoff.")
    leads = keys.groupby(["series", "cutoff"]).cumcount()
    # Windows with rows missing may still clash within a lead.
    turns = keys.assign(lead=leads).groupby(["series", "time", "lead"]).cumcount()
    return [part.to_numpy() for _, part in pd.Series(rows).groupby([leads, turns])]


def _plain(label: Hashable) -> Hashable:
    return label.item() if isinstance(label, np.generic) else label
