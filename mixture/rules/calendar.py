"""The calendar as covariates, each a fraction of its cycle."""

import numpy as np

from mixture.arrays import Floats
from mixture.clock import DAY, MONDAY, TIME_INDEXES, wall_clock
from mixture.rules.rows import Rows

YEAR = round(365.2425 * DAY)


def calendar(rows: Rows) -> Floats:
    """The time of day, of the week and of the year. Without times, the position in the block, or nothing."""
    index = rows.labels()
    if not isinstance(index, TIME_INDEXES):
        phase = rows.schedule.phase(index, rows.first)
        return np.empty((len(index), 0)) if phase is None else phase[:, None]
    clock = wall_clock(index)
    weekday = (clock - MONDAY) // DAY % 7
    return np.column_stack([clock % DAY / DAY, weekday / 7, clock % YEAR / YEAR])
