"""What the screen can find, and the tests that observations and forecasts share."""

import math
from typing import Any

import numpy as np

from mixture._engine.jit import out_of_line

SOUND, WILD, WRONG_UNIT, SENTINEL, ZERO, STUCK = range(6)
REASONS = ("sound", "wild value", "wrong unit", "sentinel", "zero", "stuck")

# Thresholds are not round numbers, with which whole values could tie in one unit and not in another.
CLOSE = 2.9  # values within this factor of each other back each other up
NEW_UNIT = 59.0  # a jump by more than this factor is read as a power of ten
SENTINEL_MARGIN = 0.09  # a value this near the range, as a share of it, may be real whatever its digits
_LARGEST_INTEGERS = (2.0**15, 2.0**16, 2.0**31, 2.0**32)
_LEAST_CHANCE = 1e-7  # a run of equal values that is less likely than this is stuck

# How one column repeats itself.
REPEATS = np.dtype(
    [
        ("run", float),  # how often the latest value has been repeated
        ("longest", float),  # the longest finished run that was sound
        ("total", float),  # all sound repeats
        ("stuck", bool),  # whether the present run was found stuck
    ],
    align=True,
)


def is_sentinel(value: float) -> bool:
    """Whether a value is a common mark for "missing": three nines or more, or an integer type's limit."""
    size = abs(value)
    if not 999 <= size < 1e15:
        return False
    whole = int(size)
    return (whole % 1000 == 999 or (whole + 1) % 2**15 < 2) and _has_sentinel_digits(size)


@out_of_line
def _has_sentinel_digits(size: float) -> bool:
    for limit in _LARGEST_INTEGERS:
        if size == limit or size == limit - 1:
            return True
    power = 10.0 ** math.ceil(math.log10(size))
    return power - size == 1 or abs(power - size - 0.1) < 1e-6 or abs(power - size - 0.01) < 1e-6


def within(first: float, second: float, factor: float) -> bool:
    """Whether two values have the same sign, and neither is more than `factor` times the other."""
    return first * second >= 0 and abs(first) <= factor * abs(second) and abs(second) <= factor * abs(first)


@out_of_line
def unit_between(value: float, usual: float) -> float:
    """The power of ten that takes `usual` to about `value`, or 1 where they are too near for a new unit."""
    if value * usual <= 0 or within(value, usual, NEW_UNIT):
        return 1.0
    decades = math.log10(value / usual)
    thousands = 3 * np.rint(decades / 3)
    return 10.0 ** (thousands if abs(decades - thousands) < 0.75 else np.rint(decades))


def nearest_power(factor: float) -> float:
    """The nearest power of ten, so that units that are multiplied and divided come back exactly."""
    return 10.0 ** np.rint(math.log10(factor))


@out_of_line
def reason_for(value: float, usual: float) -> int:
    """The verdict on a faulty value that should have been about `usual`."""
    if value == 0:
        return ZERO
    unit = unit_between(value, usual)
    return WRONG_UNIT if unit != 1 and within(value, unit * usual, 1.9) else WILD


def count_repeat(repeats: Any, repeated: bool) -> None:
    """Lengthen the present run of equal values, or end it."""
    if repeated:
        repeats.run += 1
        return
    if not repeats.stuck:
        repeats.longest = max(repeats.longest, repeats.run)
        repeats.total += repeats.run
    repeats.run, repeats.stuck = 0.0, False


def repeats_too_long(repeats: Any, rows: float) -> bool:
    """Whether the present run is far longer than the column's habit, over `rows` values, allows."""
    chance = (repeats.total + 1) / max(rows - repeats.run, 1.0)
    return repeats.run > 2 * repeats.longest + 1 and chance**repeats.run < _LEAST_CHANCE
