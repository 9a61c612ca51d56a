"""The calendar: as covariates, each a fraction of its cycle, and as slots that group the rows."""

from typing import NamedTuple

import numpy as np

from mixture._base.arrays import Floats, Ints
from mixture._base.clock import DAY, TIME_INDEXES, wall_clock, weekday
from mixture._base.holidays import NO_HOLIDAYS, ORDINARY
from mixture._kernel.stretch import Stretch

YEAR = round(365.2425 * DAY)
NEW_YEAR = -7 * DAY  # a week early, so that leap years move no month's first or last day to another twelfth
NUDGE = 1e-9  # whole numbers fall on the edges of slots and cells, where rounding must not pick the side
QUARTERS = 96  # of an hour, in a day
# The ways to group rows: all together, by time of day, by time of week and by month.
ALL, DAILY, WEEKLY, MONTHLY = range(4)
SLOT_COUNTS = (1, QUARTERS, 7 * QUARTERS, 12)


def calendar(rows: Stretch, blocks_a_week: int = 7) -> Floats:
    """The time of day, the weekday and the time of year, or as many of them as the rows can tell.

    Without a time index, a block of several rows is taken for a day, and `blocks_a_week` for a week.
    """
    index = rows.labels()
    if isinstance(index, TIME_INDEXES):
        clock = wall_clock(index)
        return np.column_stack([clock % DAY / DAY, weekday(clock) / 7, (clock - NEW_YEAR) % YEAR / YEAR])
    phase = rows.schedule.phase(index, rows.first)
    if phase is None:
        return np.empty((len(index), 0))
    blocks = rows.schedule.block_number(index, rows.first)
    return np.column_stack([phase, blocks % blocks_a_week / 7])


def day_kinds(rows: Stretch) -> Ints:
    """Whether each row lies on an ordinary day, a holiday or a day around one."""
    if rows.holidays == NO_HOLIDAYS or not isinstance(index := rows.labels(), TIME_INDEXES):
        return np.full(len(rows.y), ORDINARY)
    return rows.holidays.kinds(wall_clock(index) // DAY)


def yearly_waves(cycles: Floats, harmonics: int) -> Floats:
    """Sines and cosines of the time of year, as waves × rows. There are none if a `calendar` lacks it."""
    angles = 2 * np.pi * np.vstack([harmonic * cycles[:, 2:].T for harmonic in range(1, harmonics + 1)])
    return np.vstack([np.sin(angles), np.cos(angles)])


class Seasons(NamedTuple):
    """Each row's slot, in each of the ways to group rows."""

    slots: Ints  # rows × ways

    @classmethod
    def of(cls, cycles: Floats) -> "Seasons":
        """The slots of a `calendar`. Where it lacks a cycle, all rows share that cycle's first slot."""
        fractions = np.zeros((3, len(cycles)))
        fractions[: cycles.shape[1]] = cycles.T
        quarter, day, month = (fractions * [[QUARTERS], [7], [12]] + NUDGE).astype(np.int64)
        return cls(np.column_stack([np.zeros_like(quarter), quarter, quarter + QUARTERS * day, month % 12]))

    @property
    def hours(self) -> Ints:
        return self.slots[:, DAILY] // 4
