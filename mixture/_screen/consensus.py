"""What the experts of one row say together."""

import math
from typing import Any

from mixture._base.arrays import Floats
from mixture._engine.jit import out_of_line
from mixture._screen.departures import is_steady
from mixture._screen.profile import NEAR_ZERO, is_young
from mixture._screen.verdicts import NEW_UNIT, within

AGREE, AGREE_CLOSELY = 1.9, 1.24  # forecasts within these factors of each other


@out_of_line
def consensus_of(profile: Any, experts: Any, values: Floats, previous: float) -> float:
    """The median of the most credible forecasts, or NaN if there is none. `previous` is the last row's.

    Forecasts of a size that the series has had come first, and then those of experts that are not in doubt.
    """
    low, high, median = -AGREE * profile.peak, AGREE * profile.peak, math.nan
    if is_steady(profile, profile.low, profile.high):
        low, high = (profile.low / AGREE, high) if profile.low > 0 else (low, profile.high / AGREE)
    if profile.peak > 0:
        median = _median(experts, values, low, high, True, previous)
    if math.isnan(median) and (profile.misled or not is_young(profile)):
        median = _median(experts, values, low, high, False, previous)
    if math.isnan(median):
        median = _median(experts, values, -math.inf, math.inf, True, previous)
    if math.isnan(median):
        median = _median(experts, values, -math.inf, math.inf, False, previous)
    return median


def backers_of(consensus: float, values: Floats, factor: float) -> int:
    """How many forecasts lie within a factor of the consensus."""
    backers = 0
    for k in range(values.size):
        backers += within(values[k], consensus, factor)
    return backers


def is_shared(consensus: float, values: Floats) -> bool:
    """Whether, any one forecast aside, half of them lie close to the consensus."""
    return 2 * backers_of(consensus, values, AGREE_CLOSELY) >= _count_awake(values) - 1


@out_of_line
def is_unanimous(consensus: float, values: Floats) -> bool:
    """Whether all the forecasts but one lie close to the consensus."""
    return backers_of(consensus, values, AGREE_CLOSELY) >= _count_awake(values) - 1


def scatter_of(experts: Any, values: Floats) -> float:
    """The size of the middle half of the forecasts, or zero if they are too few to have one."""
    awake = _count_awake(values)
    if awake < 5:
        return 0.0
    lower = _ranked(experts, values, -math.inf, math.inf, False, awake // 4)
    upper = _ranked(experts, values, -math.inf, math.inf, False, awake - 1 - awake // 4)
    return (upper - lower) / 2 if lower < 0 < upper else min(abs(lower), abs(upper))


def all_near_zero(values: Floats, level: float) -> bool:
    """Whether there are several forecasts, all tiny beside a level but not zero, as for a planned outage."""
    near = 0
    for k in range(values.size):
        near += 0 < abs(values[k]) < NEAR_ZERO * level
    return near == _count_awake(values) > 1


def is_split(consensus: float, values: Floats) -> bool:
    """Whether there are just two forecasts, and they seem to be in different units."""
    apart = 0
    for k in range(values.size):
        apart += values[k] * consensus > 0 and not within(values[k], consensus, NEW_UNIT)
    return apart == 1 and _count_awake(values) == 2


def _count_awake(values: Floats) -> int:
    awake = 0
    for k in range(values.size):
        awake += not math.isnan(values[k])
    return awake


@out_of_line
def _median(experts: Any, values: Floats, low: float, high: float, trusted: bool, previous: float) -> float:
    """The median of the values in a range. Of two in the middle, it is the nearer to `previous`."""
    count = 0
    for k in range(values.size):
        count += low <= values[k] <= high and not (trusted and _in_doubt(experts[k]))
    if count == 0:
        return math.nan
    lower = upper = _ranked(experts, values, low, high, trusted, (count - 1) // 2)
    if count % 2 == 0:
        upper = _ranked(experts, values, low, high, trusted, count // 2)
    if lower == 0 or upper == 0:  # a dead feed is likelier than a fall to nothing
        return lower + upper
    return lower if abs(lower - previous) < abs(upper - previous) else upper


@out_of_line
def _ranked(experts: Any, values: Floats, low: float, high: float, trusted: bool, rank: int) -> float:
    """The value of some rank among those in a range, found by halving the range. It needs no memory."""
    pivot = math.nan
    while True:
        below, least, under, over, greatest = 0, math.inf, -math.inf, math.inf, -math.inf
        for k in range(values.size):
            value = values[k]
            if low <= value <= high and not (trusted and _in_doubt(experts[k])):
                least, greatest = min(least, value), max(greatest, value)
                if value < pivot:
                    below, under = below + 1, max(under, value)
                else:
                    over = min(over, value)
        if rank == below:
            return over
        if rank == below - 1:
            return under
        low, high, rank = (least, under, rank) if rank < below else (over, greatest, rank - below)
        if low == high:
            return low
        pivot = (low + high) / 2 if (low + high) / 2 > low else high


def _in_doubt(expert: Any) -> bool:
    return expert.suspect or expert.repeats.stuck
