"""What the sound observations so far say about the series."""

import math
from typing import Any

import numpy as np

from mixture._screen.verdicts import REPEATS

MEMORY_DAYS, LEAST_MEMORY = 30.0, 60.0  # of the running means: this many days, and at least this many rows
GROWTH = 2.5  # how fast the range may grow, in its own sizes a day: a storm builds more slowly than a fault
YOUNG_DAYS, YOUNG_ROWS = 1.9, 11  # before both have passed, the range may lack a whole part of the day
NEAR_ZERO, WARY_DAYS = 0.099, 400.0  # a share of the range's size, and how long such a value is remembered
ORDINARY_MARGIN = 0.49  # a share of the range
RESTING_ZONE, RESTING_SHARE, RESTING_VISITS = 0.0049, 0.05, 3

# An end of all the values so far, on which the series may rest as solar power does at night.
END = np.dtype(
    [
        ("value", float),
        ("share", float),  # of the rows that stayed on it
        ("visits", float),  # how often the series came to it
        ("reached", bool),  # whether the latest row lay on it
        ("inherited", float),  # from before the first row. It stands in for a month, or until it is broken.
    ],
    align=True,
)

# Sizes are in the unit of the first rows.
PROFILE = np.dtype(
    [
        ("count", float),  # sound observations since the series began, or last changed level for good
        ("age", float),  # the days that they span
        ("restarts", float),  # how often it has changed level
        ("low", float),  # the recent range. Both ends drift towards the values.
        ("high", float),
        ("ordinary_low", float),  # that range with a margin, within which forecasts need no closer look
        ("ordinary_high", float),
        ("peak", float),  # the largest recent absolute value, however fast it came
        ("wary", float),  # days to go until the last value near zero is forgotten
        ("last", float),
        ("step", float),  # from the value before the last
        ("level", float),  # the mean absolute value
        ("roughness", float),  # the mean surprise, after the last value and its step
        ("error", float),  # the mean error of each row's worst expert
        ("errors", float),  # how many rows that mean has seen
        ("consensus_error", float),  # the mean error of the experts' consensus, over the last few rows
        ("spell", float),  # the recent days of extreme errors
        ("best_error", float),  # the best expert's typical error, when it was last needed
        ("floor", END),
        ("ceiling", END),  # of the negated values, so that one piece of code serves both ends
        ("repeats", REPEATS),
        ("given", float),  # the last value as it was given, sound or not
        ("faults", float),  # faulty observations since the last sound one
        ("lasted", float),  # the days for which they have kept to one level
        ("echoes", float),  # days to go until no expert that copies past values can repeat a fault
        ("blank", float),  # days to go until the last row of nothing but zeros is forgotten
        ("passes", float),  # how many routine rows may yet pass by the running means
        ("passed_days", float),  # the days of those that have
        ("closed", float),  # the days that the latest run of zeros has lasted
        ("since_closing", float),  # the days since it began
        ("closings", float),  # how many whole days of zeros in a row have each come a week before the next
        ("unit", float),  # what the observations are now divided by
        ("misled", bool),  # whether the experts left together, and the observations did not follow
    ],
    align=True,
)


def size_of(profile: Any) -> float:
    """The largest recent absolute value."""
    return max(abs(profile.low), abs(profile.high))


def is_young(profile: Any) -> bool:
    return profile.count < YOUNG_ROWS or profile.age < YOUNG_DAYS


def rate_after(days: float, count: float) -> float:
    """The weight of a running mean's newest value, which came `days` after the one before."""
    return max(1 / count, min(days / MEMORY_DAYS, 1 / LEAST_MEMORY))


def take_in(profile: Any, y: float, days: float) -> None:
    """Add a sound observation, which came `days` after the row before."""
    if profile.count == 0:
        profile.low = profile.high = profile.last = profile.floor.value = y
        profile.ceiling.value, profile.step, profile.age = -y, 0.0, 0.0
        profile.peak = profile.wary = profile.level = 0.0
        profile.floor.visits = profile.ceiling.visits = 0.0
    else:
        profile.age += days
    profile.count += 1
    rate, drift = rate_after(days, profile.count), rate_after(days, math.inf)
    if profile.wary > 0:  # a series that comes near zero may rest there for a season, and then return
        drift *= MEMORY_DAYS / WARY_DAYS

    size, held = size_of(profile), y
    if abs(y) > size > 0 and not is_young(profile):
        held = math.copysign(min(abs(y), size * (1 + GROWTH * days)), y)
    profile.low = min(held, profile.low + drift * (held - profile.low))
    profile.high = max(held, profile.high + drift * (held - profile.high))

    profile.peak = max(abs(y), profile.peak * (1 - drift))
    near_zero = y * profile.last <= 0 or abs(y) < NEAR_ZERO * size
    profile.wary = WARY_DAYS if near_zero else profile.wary - days

    _mark_ordinary(profile)

    step = held - profile.last
    profile.level += rate * (abs(held) - profile.level)
    profile.roughness += rate * (min(abs(step), abs(step - profile.step)) - profile.roughness)
    profile.last, profile.step = held, step

    zone = RESTING_ZONE * (profile.high - profile.low)
    if profile.age > MEMORY_DAYS:
        profile.floor.inherited = profile.ceiling.inherited = -math.inf
    _visit(profile.floor, y, zone, rate)
    _visit(profile.ceiling, -y, zone, rate)


def _mark_ordinary(profile: Any) -> None:
    below = above = ORDINARY_MARGIN * (profile.high - profile.low)
    if profile.wary <= 0:  # never near zero, so the margin must not reach towards it
        below, above = min(below, abs(profile.low) / 3), min(above, abs(profile.high) / 3)
    if is_young(profile):
        below = above = -math.inf
    profile.ordinary_low, profile.ordinary_high = profile.low - below, profile.high + above


def _visit(end: Any, y: float, zone: float, rate: float) -> None:
    if y < end.inherited:
        end.inherited = y if y >= end.inherited - zone else -math.inf
    if y < end.value:
        if y < end.value - zone:  # it has broken through, so what was counted there no longer holds
            end.share = end.visits = 0.0
        end.value = y
    reached = y <= end.value + zone
    end.share += rate * ((reached and end.reached) - end.share)
    end.visits += reached and not end.reached
    end.reached = reached


def resting_value(end: Any) -> float:
    """The value that the series rests on, or minus infinity."""
    return end.value if end.share > RESTING_SHARE and end.visits >= RESTING_VISITS else end.inherited


def lies_on_an_end(profile: Any, y: float) -> bool:
    """Whether a value lies on an end of all the values so far, as a capacity or a price cap does."""
    margin = 2 * RESTING_ZONE * (profile.high - profile.low)
    return y <= profile.floor.value + margin or -y <= profile.ceiling.value + margin
