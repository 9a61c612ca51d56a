"""Names, numbers and dates as text."""

import math
from collections.abc import Iterable
from typing import Any

import pandas as pd

from mixture._base.losses import Loss
from mixture._scores.errors import error_name

MISSING = "–"


def name_of(name: Any) -> str:
    """A label as text, with the parts of a tuple joined."""
    return " / ".join(map(str, name)) if isinstance(name, tuple) else str(name)


def capital(text: str) -> str:
    """The text with a capital first letter."""
    return text[:1].upper() + text[1:]


def number(value: float, like: float | None = None, digits: int = 4) -> str:
    """A number with the decimals that give `like` so many significant digits.

    >>> number(1234.56), number(0.012345), number(3.14159, like=150)
    ('1,235', '0.01235', '3.1')
    """
    size = abs(value if like is None else like)
    if math.isnan(value):
        return MISSING
    if not (1e-4 <= size < 1e12 and abs(value) < 1e12):
        return f"{value:z.{digits}g}"
    return f"{value:z,.{max(digits - 1 - math.floor(math.log10(size)), 0)}f}"


def typical(values: Iterable[float]) -> float | None:
    """The size that sets the decimals of a column of numbers."""
    sizes = sorted(abs(value) for value in values if value and math.isfinite(value))
    return sizes[(len(sizes) - 1) // 2] if sizes else None


def percent(share: float, decimals: int = 1) -> str:
    """A share from 0 to 1, in per cent."""
    return MISSING if math.isnan(share) else f"{100 * share:z,.{decimals}f}%"


def signed_percent(value: float) -> str:
    """A change that is already in per cent, with its sign."""
    sign = "+" if value >= 0.05 else ""  # anything less prints as zero
    return sign + percent(value / 100)


def level_of(level: float) -> str:
    """A level in per cent, with no more digits than it has."""
    return f"{100 * level:g}%"


def error_suffix(loss: Loss) -> str:
    """What follows a mean loss as people quote it."""
    return "%" if error_name(loss) == "MAPE" else ""


def labels_of(index: pd.Index) -> list[str]:
    """Row labels, with times on their own clock and no finer than they need to be."""
    if isinstance(index, pd.TimedeltaIndex):
        return _durations(index)
    if not isinstance(index, pd.DatetimeIndex):
        return [name_of(label) for label in index]
    pattern = "%Y-%m-%d"
    if index.second.any():
        pattern += " %H:%M:%S"
    elif (index.hour + index.minute).any():
        pattern += " %H:%M"
    distinct = index.unique()
    repeated = index.isin(distinct[distinct.tz_localize(None).duplicated(keep=False)])  # at a clock change
    return [
        time.strftime(f"{pattern} %Z" if twice else pattern)
        for time, twice in zip(index, repeated, strict=True)
    ]


def _durations(spans: pd.TimedeltaIndex) -> list[str]:
    """Durations in one unit: days if all are whole ones, and else the largest that the longest fills."""
    seconds = spans.total_seconds().to_numpy()
    longest = abs(seconds).max(initial=0)
    if longest and not (seconds % 86_400).any():
        size, unit = 86_400, "d"
    elif longest >= 3600 or not longest:
        size, unit = 3600, "h"
    else:
        size, unit = (60, "min") if longest >= 60 else (1, "s")
    return [f"{value:,g} {unit}" for value in (seconds / size).round(3)]


def lead_span(leads: pd.Index) -> str:
    """The shortest and the longest of some leads.

    >>> lead_span(pd.to_timedelta([48, 49, 71], "h")), lead_span(pd.Index([3, 3]))
    ('48 h to 71 h', '3')
    """
    return " to ".join(labels_of(pd.Index([leads.min(), leads.max()]).unique()))


def span_of(index: pd.Index) -> str:
    """The first and last labels, with the time zone."""
    first, last = labels_of(index[[0, -1]]) if len(index) > 1 else labels_of(index) * 2
    zone = getattr(index, "tz", None)
    return f"{first} to {last}" + (f" ({zone})" if zone else "")
