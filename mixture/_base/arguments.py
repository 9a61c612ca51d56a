"""Checks on the numbers that users pass as arguments. Each returns the value as a plain number."""

import math
from numbers import Integral, Real
from typing import Any

import numpy as np
import pandas as pd

from mixture._base.arrays import Floats

Limits = tuple[float, float]
NO_LIMITS = (-math.inf, math.inf)


def is_whole(value: Any) -> bool:
    """Whether a value is an integer. True and False are not."""
    return isinstance(value, Integral) and not isinstance(value, bool)


def is_number(value: Any) -> bool:
    """Whether a value is a real number. True and False are not."""
    return isinstance(value, Real) and not isinstance(value, bool)


def as_moment(value: Any) -> pd.Timestamp | None:
    """The time that a value names, or None. A period names its start, and a number nothing."""
    try:
        moment = value.start_time if isinstance(value, pd.Period) else pd.Timestamp(value)
    except (TypeError, ValueError):
        return None
    return None if moment is pd.NaT or is_number(value) else moment


def whole(value: Any, name: str, least: int = 0, most: int | None = None) -> int:
    """A whole number from `least` to `most`, both included."""
    if not is_whole(value) or value < least or (most is not None and value > most):
        span = f"from {least}" if most is None else f"from {least} to {most}"
        raise ValueError(f"{name} must be a whole number {span}, not {value!r}.")
    return int(value)


def finite(value: Any, name: str) -> float:
    """Any finite number."""
    if not (is_number(value) and math.isfinite(value)):
        raise ValueError(f"{name} must be a finite number, not {value!r}.")
    return float(value)


def positive(value: Any, name: str) -> float:
    """A finite number above zero."""
    if not (is_number(value) and 0 < value < math.inf):
        raise ValueError(f"{name} must be a positive number, not {value!r}.")
    return float(value)


def between(value: Any, name: str, low: float, high: float) -> float:
    """A number above `low`, and up to `high`."""
    if not (is_number(value) and low < value <= high):
        raise ValueError(f"{name} must be a number above {low:g} and up to {high:g}, not {value!r}.")
    return float(value)


def read_level(level: Any, name: str = "level") -> float:
    """A probability strictly between 0 and 1."""
    if not is_number(level):
        raise TypeError(f"{name} must be a number between 0 and 1, such as 0.9, not {level!r}.")
    number = float(level)
    if not 0 < number < 1:
        hint = f" For {number:g}%, write {number / 100:g}." if 1 < number < 100 else ""
        raise ValueError(f"{name} must lie strictly between 0 and 1, not {number:g}.{hint}")
    return number


def read_levels(levels: Any, name: str) -> Floats:
    """One probability or several, in the order given."""
    several = np.iterable(levels) and not isinstance(levels, str)
    values = [read_level(level, name) for level in (levels if several else [levels])]
    if not values:
        raise ValueError(f"{name} is empty. Give levels between 0 and 1, such as [0.1, 0.5, 0.9].")
    return np.array(values)


def read_limits(limits: Any) -> Limits:
    """The lowest and highest possible values, with None for a side that is open."""
    if limits is None:
        return NO_LIMITS
    pair = list(limits) if np.iterable(limits) else []
    if len(pair) != 2 or not all(end is None or isinstance(end, Real) for end in pair):
        raise TypeError(f"limits must be a pair (lowest, highest), such as (0, None), not {limits!r}.")
    lowest = -math.inf if pair[0] is None else float(pair[0])
    highest = math.inf if pair[1] is None else float(pair[1])
    if not lowest < highest:
        raise ValueError(f"limits must be (lowest, highest), with the lowest first, not {limits!r}.")
    return lowest, highest
