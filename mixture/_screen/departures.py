"""Whether a value lies further from a series than news could take it.

A fault multiplies a value or replaces it, so the tests are on ratios. How large a ratio is still news depends
on how rough the series is.
"""

import math
from typing import Any

from mixture._engine.jit import out_of_line
from mixture._screen.profile import NEAR_ZERO, YOUNG_ROWS, is_young
from mixture._screen.verdicts import CLOSE, NEW_UNIT, within

# The factors by which news may move a series at once.
STEADY_JUMP = 4.9  # the least, for one as smooth as load
YOUNG_JUMP = 5.9  # for one whose first values lie close together
LARGEST_JUMP = 199.0  # the most, for one as rough as prices
PAST_THE_RANGE = 1.49  # a wild value also lies this factor outside the recent range
FAR_PAST_THE_RANGE = 49.0  # and one that lies this far outside is wild however it came
NEWS_SURPRISES = 60  # between those, the logarithm of the jump is this many relative surprises
STEADY_SURPRISES = 7.9  # in a steady series, zero lies this many surprises away
ROUGH_SURPRISES = 3.9  # within this many, as with small counts, it is no surprise at all
YOUNG_TIGHTNESS = 0.49  # a young range is clear of zero if its low end is this share of its high one
AGREED = 1.69  # experts within this factor of each other stand in for a series that has no past


def is_clear_of_zero(profile: Any, low: float, high: float) -> bool:
    """Whether the series, on this range, is never near zero. A young range must be tight: it may widen."""
    share = YOUNG_TIGHTNESS if is_young(profile) else NEAR_ZERO
    return profile.wary <= 0 and (low > share * high > 0 or high < share * low < 0)


def is_steady(profile: Any, low: float, high: float) -> bool:
    """Whether zero also lies many surprises away, as it does for load and not for prices."""
    return (
        is_clear_of_zero(profile, low, high)
        and min(abs(low), abs(high)) > STEADY_SURPRISES * profile.roughness
    )


def largest_jump(profile: Any, clear: bool) -> float:
    """The factor by which news may move the series at once. `clear` says that it is clear of zero."""
    if is_young(profile) and not clear:
        return LARGEST_JUMP
    if profile.count < YOUNG_ROWS or profile.level == 0:
        return YOUNG_JUMP if clear else LARGEST_JUMP
    surprise = min(profile.roughness, profile.best_error) if profile.best_error > 0 else profile.roughness
    logarithm = min(NEWS_SURPRISES * surprise / profile.level, math.log(LARGEST_JUMP))
    return max(math.exp(logarithm), STEADY_JUMP)


@out_of_line
def fits(profile: Any, value: float, factor: float = CLOSE) -> bool:
    """Whether a value is within a factor of the recent ones."""
    if is_steady(profile, profile.low, profile.high):
        return within(value, min(max(value, profile.low), profile.high), factor)
    return abs(value) <= factor * profile.peak


@out_of_line
def is_wild(profile: Any, value: float, lowest: float, highest: float, most: float) -> bool:
    """Whether a value is too far from the series, and from the others that lie from `lowest` to `highest`.

    There may be no others, and then `lowest` is the greater. No jump by more than `most` counts as news.
    """
    backed, young = lowest <= highest, is_young(profile)
    if profile.count == 0 and not backed:
        return False
    low, high, last = profile.low, profile.high, profile.last
    if profile.count == 0:
        low, high, last = lowest, highest, (lowest + highest) / 2
    elif young and backed and lowest != 0:
        low, high = min(low, lowest), max(high, highest)
    agreed = lowest < highest and within(lowest, highest, AGREED)
    clear = is_clear_of_zero(profile, low, high) and (profile.count > 2 or agreed)
    steady, jump = clear and is_steady(profile, low, high), largest_jump(profile, clear)
    if clear or not young:
        jump = min(jump, most)

    size, others = max(abs(low), abs(high)), max(abs(lowest), abs(highest)) if backed else 0.0
    reverses = steady and value * last < 0 and profile.count > 2
    if abs(value) > max(PAST_THE_RANGE * size, CLOSE * others) and size > 0 and not reverses:  # a rise
        if young:
            return abs(value) > (min(jump, FAR_PAST_THE_RANGE) if lowest < highest else jump) * size
        return abs(value) > min(jump * max(abs(last), profile.level, others), FAR_PAST_THE_RANGE * size)
    if not clear or abs(last) < ROUGH_SURPRISES * profile.roughness:  # then any fall may be real
        return False

    least = min(abs(low), abs(high), abs(last))
    is_a_bound = (lowest == 0 or highest == 0) and low < high  # an expert at zero, which backs nothing
    if backed and not is_a_bound:
        least = min(least, abs(lowest), abs(highest)) if lowest * highest > 0 else 0.0
    if reverses and least > 0 and (jump <= YOUNG_JUMP or abs(value) > least / PAST_THE_RANGE):
        return True
    if not steady:
        jump = min(LARGEST_JUMP, most)
    if young:
        jump = jump * PAST_THE_RANGE if profile.count > 2 else NEW_UNIT
    return PAST_THE_RANGE * abs(value) < least and jump * abs(value) < min(abs(last), CLOSE * least)
