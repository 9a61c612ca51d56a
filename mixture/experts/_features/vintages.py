"""Forecasts of a covariate, as each issue could read them."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import pandas as pd

from mixture._base.arrays import Floats, Ints
from mixture._base.clock import DAY, instants, wall_clock
from mixture._base.leads import ISSUED, TIME
from mixture._screen.verdicts import SENTINEL, SENTINEL_MARGIN, SOUND, WILD, is_sentinel
from mixture.experts._features.grid import TimeGrid

_SETTLED = 200  # so many values show a covariate's range


class Vintage(NamedTuple):
    """One forecast of a covariate, on the slots that it reaches."""

    made: int  # as in `instants`
    slots: Ints
    values: Floats


def judged(column: pd.Series, observed: pd.Series) -> np.ndarray:
    """The screen's verdict on each forecast, from the observations and the vintages that came before it.

    Forecasts jump and repeat from one vintage to the next, so only sentinels and wild values are faults.
    """
    values, made = column.to_numpy(), instants(column.index.get_level_values(ISSUED))
    marks = np.isin(values, [each for each in np.unique(values[np.abs(values) >= 999]) if is_sentinel(each)])
    verdicts, observed = np.full(len(values), SOUND), observed.dropna()
    observed_times, observations = instants(observed.index), observed.to_numpy()
    low, high, count, nonzero, read = np.inf, -np.inf, 0, 0, 0
    sound = np.empty(0)
    for start, stop in pairwise(_edges(made)):
        ended = max(int(observed_times.searchsorted(made[start])) - 1, 0)
        news, read = np.append(sound, observations[read:ended]), ended
        low, high = news.min(initial=low), news.max(initial=high)
        count, nonzero = count + len(news), nonzero + int(np.count_nonzero(news))
        given, found = values[start:stop], verdicts[start:stop]
        beyond = np.maximum(low - given, given - high)
        if count >= _SETTLED and nonzero > count / 2 and low < high:  # rain has no range to go by
            found[beyond > max(3 * (high - low), abs(low), abs(high))] = WILD
        plain = given[~marks[start:stop] & ~np.isnan(given) & (found == SOUND)]
        lowest, highest = plain.min(initial=low), plain.max(initial=high)
        outside = np.maximum(lowest - given, given - highest) > SENTINEL_MARGIN * (highest - lowest)
        found[marks[start:stop] & outside] = SENTINEL  # within the range it may be real, as a pressure is
        sound = given[(found == SOUND) & ~np.isnan(given)]
    return verdicts


def _edges(made: Ints) -> Ints:
    """Where each vintage starts, and where the last one ends."""
    return np.append(np.unique(made, return_index=True)[1], len(made))


def on_grid(column: pd.Series, times: pd.Index, grid: TimeGrid) -> list[Vintage]:
    """The vintages in a column on a sorted (issued, time) index, which is in the zone of the rows' times."""
    column = column.dropna()
    made, clock = (
        instants(column.index.get_level_values(ISSUED)),
        wall_clock(column.index.get_level_values(TIME)),
    )
    values, positions = column.to_numpy(), grid.positions(clock)
    edges = _edges(made)
    # A vintage says nothing of rows that began before it was made, even in an hour that comes twice.
    begun = instants(times).searchsorted(made[edges[:-1]])
    earliest = np.append(0, np.maximum.accumulate(grid.slots) + 1)[begun]
    vintages = []
    for (start, stop), first in zip(pairwise(edges), earliest, strict=True):
        points, once = np.unique(positions[start:stop], return_index=True)
        daily = grid.per_day > 1 and _marks_days(clock[start:stop])
        slots, spread = _spread(points, values[start:stop][once], grid, daily)
        kept = (slots >= first) & (slots < grid.size)
        vintages.append(Vintage(int(made[start]), slots[kept], spread[kept]))
    return vintages


def _marks_days(clock: Ints) -> bool:
    """Whether values are for whole days, as those of `data` are where they mark midnights only."""
    return len(clock) > 1 and not (clock % DAY).any()


def _spread(points: Floats, values: Floats, grid: TimeGrid, daily: bool) -> tuple[Ints, Floats]:
    """Values at any positions, on whole slots: the mean of finer ones, and a line between coarser ones."""
    step = np.median(np.diff(points)) if len(points) > 1 else 1
    if step < 0.75:
        slots, which, counts = np.unique(
            np.floor(points).astype(int), return_inverse=True, return_counts=True
        )
        full = counts > 0.75 * np.median(counts)  # the mean of a night is not that of its day
        return slots[full], (np.bincount(which, values) / counts)[full]
    if grid.per_day == 1:
        points = np.floor(points)  # the value for a day may be stamped at any of its hours
    slots = np.arange(int(np.ceil(points[0])), int(points[-1]) + (grid.per_day if daily else 1))
    before = points.searchsorted(slots, "right") - 1
    if daily:
        near = slots - points[before] < grid.per_day
        return slots[near], values[before[near]]
    gaps = np.diff(points, append=points[-1])
    near = (gaps[before] <= max(2 * step, grid.per_day / 2)) | (slots == points[before])
    return slots[near], np.interp(slots[near], points, values)


def last_word(vintages: list[Vintage], grid: TimeGrid) -> Floats:
    """On each slot, the last forecast that was made of it. It stands in where there is no observation."""
    latest = np.full(grid.size, np.nan)
    for vintage in vintages:
        latest[vintage.slots] = vintage.values
    return latest


def as_read(vintages: list[Vintage], moments: Ints, slots: Ints, grid: TimeGrid) -> Floats:
    """For each moment, the latest forecasts made by then of its line of slots, or NaN."""
    read = np.full(slots.shape, np.nan)
    latest = np.full(max(grid.size, slots.max() + 1), np.nan)
    for vintage, readers in zip(vintages, _readers(vintages, moments), strict=False):
        latest[vintage.slots] = vintage.values
        read[readers] = latest[slots[readers]]
    return read


def _readers(vintages: list[Vintage], moments: Ints) -> Iterator[slice]:
    """For each vintage, the moments at which it is the latest."""
    starts = np.maximum.accumulate(moments).searchsorted([vintage.made for vintage in vintages])
    return (slice(start, stop) for start, stop in pairwise([*starts, len(moments)]))
