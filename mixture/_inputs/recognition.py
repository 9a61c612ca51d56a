"""Forecasts that this process has built, recognised by their values.

pandas drops a frame's `attrs`, and so its schedule, in a join. What is recognised here only ever leads to a
refusal, and never picks a schedule, so that no number depends on what a process did before.
"""

from collections import deque

import numpy as np

from mixture._base.arrays import Floats
from mixture._base.clock import TIME_INDEXES
from mixture._base.schedule import ONE_STEP, Schedule
from mixture._inputs.frames import Data

_ROWS_READ, _MATCHES = 32, 5  # a column is recognised by this many distinct values, among this many rows
_built: deque[tuple[Schedule, Floats]] = deque(maxlen=8)  # the latest builds, each with its values in order


def remember(forecasts: Floats, y: Floats, schedule: Schedule) -> None:
    """Note a build. Values that are observations too, as a naive forecast's are, could be anybody's."""
    values = np.setdiff1d(forecasts[~np.isnan(forecasts)], y)
    if len(values):
        _built.append((schedule, values))


def refuse_if_built_further_ahead(data: Data) -> None:
    """Refuse to assume one step ahead for a column that was built under another schedule."""
    sample = data.experts[:: len(data.y) // _ROWS_READ + 1]
    unclaimed = np.ones(len(data.names), bool)
    for schedule, values in reversed(_built.copy()):  # the same values may be built again: the latest counts
        found = values[np.minimum(values.searchsorted(sample), len(values) - 1)] == sample
        for column in np.flatnonzero(unclaimed & (found.sum(axis=0) >= _MATCHES)):
            if len(np.unique(sample[found[:, column], column])) < _MATCHES:
                continue
            unclaimed[column] = False
            if _is_further_ahead(schedule, data):
                raise ValueError(
                    f"No schedule was given, and {data.names[column]!r} has lost the one that it was built "
                    f"with ({schedule}), as happens in a join. Pass schedule={schedule!r}, or "
                    'schedule="one step" if each row\'s observation is known before the next is forecast.'
                )


def _is_further_ahead(schedule: Schedule, data: Data) -> bool:
    if schedule.timed and not isinstance(data.index, TIME_INDEXES):
        return False  # a day ahead may be one step, for all that these rows say
    return bool((schedule.known(data.index) < ONE_STEP.known(data.index)).any())
