"""The screen on one series that has no forecasts beside it, such as a builder's target or a covariate."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from mixture._base.arrays import Floats, Ints
from mixture._base.clock import days_per_stamp, stamps_of
from mixture._screen.departures import STEADY_JUMP
from mixture._screen.observations import PATIENCE_DAYS
from mixture._screen.scan import CEILING, FLOOR, RESTARTS, UNIT, ScreenedRows
from mixture._screen.screening import Screening
from mixture._screen.verdicts import SOUND, STUCK, WRONG_UNIT, ZERO, within

OPENING_DAYS, OPENING_ROWS = 28, 24  # the first rows are held against this much of the series, if it is known
_HABITUAL_ZEROS, _LEAP = 0.0099, 1.49  # a share of the rows; a factor on their largest usual step
_TINY = 0.0049  # a share of the median size
_CENTRAL = (0.2, 0.8)


class ScreenedSeries(NamedTuple):
    """What the screen found. Entry n of the last four is what is known once n rows are, from 0 to all."""

    verdicts: np.ndarray  # a code from `verdicts` for each row; zero where it is sound or missing
    units: Floats  # a sound row n, over `units[n + 1]`, is in the unit of the first rows
    level_start: Ints  # the row at which the latest lasting change of level was taken up, or 0
    floor: Floats  # in the unit of the time; minus infinity where the series rests on none
    ceiling: Floats


def screen_series(
    values: Floats, index: pd.Index, known_at_start: int = 0, still_days: float = 0.0
) -> ScreenedSeries:
    """Judge each value by the earlier ones.

    The first rows have no past, so they are held against the series' opening weeks. Only the first
    `known_at_start` rows serve for that: those that are known before anything is issued.
    A value may stay the same for `still_days` without being stuck.
    """
    stamps, tick = stamps_of(index), days_per_stamp(index.dtype)
    lead_in = _lead_in(values[:known_at_start], stamps[:known_at_start], tick)
    # The lead-in takes the times of the opening rows, moved earlier. One more row closes the series.
    y = np.concatenate([values[lead_in], values, [np.nan]])
    early = stamps[: len(lead_in)] - (stamps[min(len(lead_in), len(stamps) - 1)] - stamps[0])
    times = np.concatenate([early, stamps, stamps[-1:]])
    rows = ScreenedRows(y, np.empty((len(y), 0)), np.empty((0, 0)), np.arange(len(y)), times, tick)
    columns = Screening.start(0, False).advanced(rows, len(y) - 1).columns
    verdicts, notes = columns["y"][len(lead_in) : len(y) - 1], columns["notes"][len(lead_in) : len(y)]
    fallen = _sudden_zeros(values / notes[1:, UNIT], stamps.astype(float) * tick, known_at_start)
    fallen &= verdicts == SOUND
    verdicts[fallen] = np.where(values[fallen] == 0, ZERO, WRONG_UNIT)
    if (stuck := verdicts == STUCK).any():
        verdicts[stuck & (_time_unchanged(values, stamps) * tick < still_days)] = SOUND
    restarted = np.diff(notes[:, RESTARTS], prepend=notes[0, RESTARTS]) > 0
    level_start = np.maximum.accumulate(np.where(restarted, np.arange(len(notes)) - 1, 0))
    return ScreenedSeries(verdicts, notes[:, UNIT], level_start, notes[:, FLOOR], notes[:, CEILING])


def _time_unchanged(values: Floats, stamps: Ints) -> Ints:
    """How long each value has stayed the same, in steps of the stamps."""
    held = pd.Series(values).ffill().to_numpy()
    runs = np.cumsum(np.diff(held, prepend=np.nan) != 0)
    return stamps - stamps[runs.searchsorted(runs)]


def _sudden_zeros(values: Floats, days: Floats, known_at_start: int) -> np.ndarray:
    """The runs of zeros that begin with a leap, in a series that seldom leaps, or rests at zero.

    A temperature is one, though it passes through zero. Among the rows known at the start,
    a leap at the run's end tells as much. Tiny values count as zeros, until they have lasted.
    """
    rows, sudden = np.flatnonzero(~np.isnan(values)), np.zeros(len(values), bool)
    sizes, steps, known = np.abs(values[rows]), np.abs(np.diff(values[rows])), rows < known_at_start
    if not (sizes <= _TINY * sizes.max(initial=0)).any():
        return sudden
    usual = steps[known[1:]]
    if len(usual) < OPENING_ROWS or np.median(usual) == 0:
        return sudden
    zero = sizes <= _TINY * np.median(sizes[known])
    leap = steps > _LEAP * np.quantile(usual, 0.99)
    telling = np.append(False, leap) | np.append(leap & known[1:], False)
    runs = np.cumsum(~zero)
    leapt = zero & np.isin(runs, runs[zero & telling])
    habit = np.cumsum(zero & ~leapt) / np.arange(1, len(rows) + 1)
    habit[known] = habit[known][-1]
    lasted = days[rows] - days[rows[runs.searchsorted(runs)]]
    sudden[rows] = leapt & (habit < _HABITUAL_ZEROS) & ((sizes == 0) | (lasted < PATIENCE_DAYS))
    return sudden


def _lead_in(values: Floats, stamps: Ints, tick: float) -> Ints:
    """The opening rows backwards, less those far from their bulk. The screen warms up on them."""
    if len(values) == 0:
        return np.empty(0, np.int64)
    count = max(np.count_nonzero((stamps - stamps[0]) * tick < OPENING_DAYS), OPENING_ROWS)
    rows = np.flatnonzero(~np.isnan(values))[:count]
    if len(rows) == 0:
        return rows
    opening = values[rows]
    low, high = np.quantile(opening, _CENTRAL)
    size = max(abs(low), abs(high))
    kept = (np.abs(opening) <= STEADY_JUMP * size) | (size == 0)
    if low * high > 0 and within(low, high, STEADY_JUMP):  # the bulk is clear of zero
        kept &= opening * np.sign(high) > min(abs(low), abs(high)) / STEADY_JUMP
    if low < high:
        kept &= (np.diff(opening, prepend=np.nan) != 0) | ~_in_long_run(opening) | (opening == 0)
    return rows[kept][::-1]


def _in_long_run(values: Floats) -> np.ndarray:
    """Whether each value lies in one of the three longest runs of equal values, which may be stuck."""
    runs = np.cumsum(np.diff(values, prepend=np.nan) != 0)
    lengths = np.bincount(runs)
    return lengths[runs] > np.sort(lengths)[max(len(lengths) - 4, 0)]
