"""Forecasts that this process has built, recognised by their values.

pandas drops a frame's `attrs`, and so its schedule, in a join. What is recognised here only ever leads to a
refusal, and never picks a schedule, so that no number depends on what a process did before.
"""

from collections import deque
from typing import NamedTuple

import numpy as np
import pandas as pd

from mixture._base.arrays import Floats
from mixture._base.clock import TIME_INDEXES
from mixture._base.schedule import ONE_STEP, Schedule
from mixture._inputs.frames import Data

_ROWS_READ, _MATCHES = 32, 5  # a column is recognised by this many distinct values, among this many rows


class _Build(NamedTuple):
    schedule: Schedule
    index: pd.Index
    forecasts: Floats  # NaN where it is an observation too, and so could be anybody's naive forecast
    values: Floats  # the same, in order

    def has(self, sample: Floats) -> np.ndarray:
        """Which columns of a sample hold values of this build, on whatever rows."""
        places = np.minimum(self.values.searchsorted(sample), len(self.values) - 1)
        return _are_many(sample, self.values[places] == sample)

    def has_at(self, sample: Floats, index: pd.Index) -> np.ndarray:
        """Which columns hold them on the very rows that they were built for."""
        rows = self.index.get_indexer(index)
        same = (self.forecasts[rows, None, :] == sample[:, :, None]).any(axis=2)
        return _are_many(sample, same & (rows >= 0)[:, None])


_built: deque[_Build] = deque(maxlen=8)  # the latest builds


def remember(forecasts: pd.DataFrame, y: Floats, schedule: Schedule) -> None:
    """Note a build."""
    table = forecasts.to_numpy(float)
    table = np.where(np.isin(table, y), np.nan, table)
    values = np.unique(table[~np.isnan(table)])
    if len(values):
        _built.append(_Build(schedule, forecasts.index, table, values))


def anything_built() -> bool:
    return bool(_built)


def recognised_schedules(forecasts: Floats, index: pd.Index) -> list[Schedule]:
    """The schedules that some columns were built with, for these very rows.

    Values that came out the same under two schedules, as those of a model with no lags do, tell nothing.
    """
    builds = [build for build in _built.copy() if build.index.dtype == index.dtype]
    if len(index) < _MATCHES or not builds or not isinstance(index, TIME_INDEXES):
        return []
    rows = _sampled(len(index))
    sample, schedules = forecasts[rows], [set[Schedule]() for _ in forecasts.T]
    for build in builds:
        if build.has(sample).any():  # the quick look
            for column in np.flatnonzero(build.has_at(sample, index[rows])):
                schedules[column].add(build.schedule)
    return [found.pop() for found in schedules if len(found) == 1]


def refuse_if_built_further_ahead(data: Data) -> None:
    """Refuse to assume one step ahead for a column that was built under another schedule."""
    sample = data.experts[_sampled(len(data.y))]
    unclaimed = np.ones(len(data.names), bool)
    for build in reversed(_built.copy()):  # the same values may be built again: the latest counts
        claimed, schedule = unclaimed & build.has(sample), build.schedule
        if claimed.any() and _is_further_ahead(schedule, data):
            raise ValueError(
                f"No schedule was given, and {data.names[claimed.argmax()]!r} has lost the one that it was "
                f"built with ({schedule}), as happens in a join. Pass schedule={schedule!r}, or "
                'schedule="one step" if each row\'s observation is known before the next is forecast.'
            )
        unclaimed &= ~claimed


def _sampled(rows: int) -> slice:
    return slice(None, None, rows // _ROWS_READ + 1)


def _are_many(sample: Floats, found: np.ndarray) -> np.ndarray:
    """For each column, whether enough distinct values were found."""
    many = found.sum(axis=0) >= _MATCHES
    for column in np.flatnonzero(many):
        many[column] = len(np.unique(sample[found[:, column], column])) >= _MATCHES
    return many


def _is_further_ahead(schedule: Schedule, data: Data) -> bool:
    if schedule.timed and not isinstance(data.index, TIME_INDEXES):
        return False  # a day ahead may be one step, for all that these rows say
    return bool((schedule.known(data.index) < ONE_STEP.known(data.index)).any())
