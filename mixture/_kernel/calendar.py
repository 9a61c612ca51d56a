"""The calendar as covariates, each a fraction of its cycle."""

import numpy as np

from mixture._base.arrays import Floats
from mixture._base.clock import DAY, TIME_INDEXES, wall_clock, weekday
from mixture._kernel.stretch import Stretch

YEAR = round(365.2425 * DAY)
NEW_YEAR = -7 * DAY  # a week early, so that leap years move no month's first or last day to another twelfth


def calendar(rows: Stretch) -> Floats:
    """The time of day, the weekday and the time of year, or as many of them as the rows can tell.

    Without a time index, a block of several rows is taken for a day.
    """
    index = rows.labels()
    if isinstance(index, TIME_INDEXES):
        clock = wall_clock(index)
        return np.column_stack([clock % DAY / DAY, weekday(clock) / 7, (clock - NEW_YEAR) % YEAR / YEAR])
    phase = rows.schedule.phase(index, rows.first)
    if phase is None:
        return np.empty((len(index), 0))
    blocks = rows.schedule.block_number(index, rows.first)
    return np.column_stack([phase, blocks % 7 / 7])
