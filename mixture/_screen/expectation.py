"""What the forecasts of one row are held against."""

import math
from typing import Any, NamedTuple

from mixture._base.arrays import Floats
from mixture._screen.consensus import (
    AGREE,
    AGREE_CLOSELY,
    all_near_zero,
    backers_of,
    is_shared,
    is_unanimous,
    scatter_of,
)
from mixture._screen.departures import STEADY_JUMP, YOUNG_JUMP, is_clear_of_zero, is_steady, largest_jump
from mixture._screen.profile import NEAR_ZERO, YOUNG_ROWS, is_young, resting_value

UPPER_BOUND = 1.29  # an upper bound lies at least this factor above the consensus


class Expectation(NamedTuple):
    """The row's consensus, and the series as it was known. All is in the unit of the first rows."""

    consensus: float  # NaN where no forecast is credible
    previous: float  # the consensus before it
    backers: int  # the forecasts that agree with it
    shared: bool  # whether most lie close to it. Scattered experts prove nothing about one another.
    scatter: float  # their size, where they are scattered
    low: float  # the recent range
    high: float
    size: float  # the largest recent absolute value
    clear: bool  # of zero
    smooth: bool  # as load is, so that no sound forecast falls far below the range
    settled: bool  # whether enough rows, or all the other experts, show a moderate departure to be wild
    astray: float  # the consensus's own recent error
    latest: float  # the last observation, where it vouches for forecasts near it; otherwise NaN
    idle: bool  # whether all are next to nothing, so that their ratios say nothing
    takes_bounds: bool  # whether an expert that has always been zero is a lower bound


def expectation_of(
    profile: Any, experts: Any, values: Floats, consensus: float, previous: float, takes_bounds: bool
) -> Expectation:
    """The expectation for a row of forecasts, the `values`."""
    low, high, young = profile.low, profile.high, is_young(profile)
    if profile.count == 0:
        low = high = consensus
    elif young and not math.isnan(consensus):
        low, high = min(low, consensus), max(high, consensus)
    size, shared = max(abs(low), abs(high), profile.peak), is_shared(consensus, values)

    evident = profile.count > 2 or backers_of(consensus, values, AGREE_CLOSELY) > 1
    clear = evident and is_clear_of_zero(profile, low, high) and (shared or not young)
    smooth = clear and is_steady(profile, low, high) and largest_jump(profile, clear) <= YOUNG_JUMP
    at_rest = abs(profile.last) < NEAR_ZERO * size and resting_value(profile.floor) > -math.inf
    return Expectation(
        consensus,
        previous,
        backers_of(consensus, values, AGREE),
        shared,
        0.0 if shared or clear else scatter_of(experts, values),
        low,
        high,
        size,
        clear,
        smooth,
        profile.count >= YOUNG_ROWS or is_unanimous(consensus, values),
        profile.consensus_error,
        math.nan if smooth or at_rest or young else profile.last,
        all_near_zero(values, profile.level),
        takes_bounds or _has_upper_bound(consensus, values),
    )


def _has_upper_bound(consensus: float, values: Floats) -> bool:
    found = False
    for k in range(values.size):
        found = found or UPPER_BOUND * abs(consensus) < values[k] < STEADY_JUMP * abs(consensus)
    return found
