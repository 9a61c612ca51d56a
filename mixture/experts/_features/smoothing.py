"""Forms of a measurement that remember its past, since buildings follow the weather slowly."""

import numpy as np
import pandas as pd

from mixture._base.arrays import Floats, Ints
from mixture.experts._features.grid import TimeGrid
from mixture.experts._features.lags import values_at

_HALF_LIVES = {"3h": 1 / 8, "12h": 1 / 2, "1h": 1 / 24, "3D": 3}  # in days, the most telling first


def smoothed(name: str, values: Floats, grid: TimeGrid) -> dict[str, Floats]:
    """The measurement itself, and then its smoothed forms."""
    series = pd.Series(values)
    forms = {name: series}
    for label, half_life in _half_lives(name, grid).items():
        forms[label] = series.ewm(halflife=half_life).mean()
    if grid.per_day > 1:
        day = series.rolling(grid.per_day, min_periods=1)
        forms |= {f"{name} max 24h": day.max(), f"{name} min 24h": day.min()}
    return {label: form.to_numpy() for label, form in forms.items()}


def smoothed_ahead(
    lines: Floats, observed: dict[str, Floats], origins: Ints, grid: TimeGrid
) -> dict[str, Floats]:
    """Each `observed` form, carried on from each origin along its line of expected values."""
    name = next(iter(observed))
    forms = {name: lines}
    for label, half_life in _half_lives(name, grid).items():
        if label in observed:
            forms[label] = _averaged(lines, values_at(observed[label], origins - 1), 0.5 ** (1 / half_life))
    for word, extreme in (("max", np.fmax), ("min", np.fmin)):
        if (label := f"{name} {word} 24h") in observed:
            forms[label] = _daily_extremes(lines, observed[name], origins, grid.per_day, extreme)
    return forms


def _half_lives(name: str, grid: TimeGrid) -> dict[str, float]:
    """In slots, by the name of the form."""
    return {
        f"{name} smoothed {label}": days / grid.days
        for label, days in _HALF_LIVES.items()
        if days >= grid.days
    }


def _averaged(lines: Floats, average: Floats, memory: float) -> Floats:
    averages = np.empty_like(lines)
    for step, values in enumerate(lines.T):
        average = np.where(np.isnan(average), values, memory * average + (1 - memory) * values)
        averages[:, step] = average
    return averages


def _daily_extremes(lines: Floats, observed: Floats, origins: Ints, day: int, extreme: np.ufunc) -> Floats:
    extremes = lines.copy()
    seen = np.full(len(lines), np.nan)  # the extreme of the last `back` observations
    for back in range(1, day):
        extremes[:, back:] = extreme(extremes[:, back:], lines[:, :-back])
        seen = extreme(seen, values_at(observed, origins - back))
        if (step := day - 1 - back) < lines.shape[1]:
            extremes[:, step] = extreme(extremes[:, step], seen)
    return extremes
