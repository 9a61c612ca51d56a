"""The features in forms that general-purpose learners can use."""

from collections.abc import Iterable, Mapping
from typing import TypeAlias

import numpy as np

from mixture._base.arrays import Floats, Ints
from mixture.experts._features.table import Features

_HARMONICS = 3
_MOST_LEVELS = 40

Levels: TypeAlias = dict[str, Floats | None]  # for each feature, the codes that get a column of their own


def commonest(values: Floats) -> Floats:
    """The levels that get an effect of their own, commonest first."""
    levels, counts = np.unique(values[~np.isnan(values)], return_counts=True)
    return levels[np.argsort(-counts, kind="stable")[:_MOST_LEVELS]]


def levels_of(features: Features, names: Iterable[str]) -> Levels:
    """The levels of the weekday and of each category. A number has none."""
    levels: Levels = {}
    for name in names:
        is_weekday = name == "weekday" and features.grid.has_week
        categorical = is_weekday or features.levels(name) is not None
        levels[name] = commonest(features.numbers(name)) if categorical else None
    return levels


def encoded(columns: Mapping[str, Floats], levels: Levels) -> dict[str, Floats]:
    """The columns, with indicators in place of categories, and sines and cosines of the time of day."""
    result: dict[str, Floats] = {}
    for name, values in columns.items():
        if (codes := levels.get(name)) is not None:
            result |= {f"{name} is {code:g}": (values == code).astype(float) for code in np.sort(codes)}
            continue
        result[name] = values
        if name == "time_of_day":
            for turns in range(1, _HARMONICS + 1):
                angle = 2 * np.pi * turns * values / 24
                result |= {f"sin_day_{turns}": np.sin(angle), f"cos_day_{turns}": np.cos(angle)}
    return result


def recent_profile(features: Features) -> Floats:
    """The last days' mean at each row's time of day, or else the last known value."""
    last = features.numbers("last")
    profile = features.numbers("usual_day") if "usual_day" in features.roles.lags else last
    return np.where(np.isnan(profile), last, profile)


def thinned(departure: Floats, most: int) -> Ints:
    """A random choice of the rows that have a value. Neighbours are near copies, so little is lost."""
    rows = np.flatnonzero(~np.isnan(departure))
    return np.sort(np.random.default_rng(0).permutation(rows)[:most])


def relative_inputs(
    features: Features, baseline: Floats, rows: Ints | slice = slice(None)
) -> dict[str, Floats]:
    """The features but for the trend, with lags less a baseline, and past weather less the present.

    They then stay within the range of the training rows, even when the target's level does not.
    """
    roles = features.roles
    columns = {name: features.numbers(name, rows) for name in features.names if name != "trend"}
    differences = {name: columns[name] - baseline[rows] for name in roles.past_values}
    for lagged, source in roles.lagged.items():
        if source in (*roles.weather, *roles.measurements):
            differences[lagged] = columns[lagged] - columns[source]
    for name in roles.weather[1:]:
        differences[f"{name} less now"] = columns[name] - columns[roles.weather[0]]
    return columns | differences
