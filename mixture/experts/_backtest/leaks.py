"""Covariates that give the target away, and would flatter a backtest."""

from collections.abc import Hashable, Mapping

import numpy as np
import pandas as pd

from mixture._base.arrays import Floats
from mixture.experts._features.covariates import Column, is_varied

_FEWEST_VALUES = 10  # a column with no more than this is a flag or a code
_ROUNDING = 0.01  # a share of the target's daily change, as are the next two
_LOSSES = 0.12  # no forecast of the parts comes this close
_SLOW_LOSSES = 0.1  # nor follows the target's surprises this closely


def refuse_leaks(y: Floats, covariates: Mapping[Hashable, Column], per_day: int) -> None:
    """Raise if a covariate is the target in disguise, or if several add up to it."""
    measured = {
        name: values
        for name, values in covariates.items()
        if isinstance(values, np.ndarray) and is_varied(values, _FEWEST_VALUES)
    }
    if not is_varied(y, _FEWEST_VALUES):
        return
    daily_change = y[per_day:] - y[:-per_day]
    for name, column in measured.items():
        if _size(_remainder(y, column)) < _ROUNDING * _size(daily_change):
            raise ValueError(
                f"Column {name!r} of data is the target itself, perhaps in other units. Drop it: covariates "
                "are taken as known in advance."
            )
    if len(measured) < 2:
        return
    numeric, target = pd.DataFrame(measured), pd.Series(y)
    # Changes from row to row find the parts, since slow losses hardly show in them.
    signs = _parts(target.diff(), numeric.loc[:, numeric.count() > target.count() / 2].diff())
    if len(signs) < 2:
        return
    remainder = _remainder(y, numeric[list(signs)].to_numpy() @ np.array(list(signs.values())))
    close = _size(remainder) < _LOSSES * _size(daily_change)
    if close or _size(np.diff(remainder)) < _SLOW_LOSSES * _size(np.diff(daily_change)):
        raise ValueError(
            f"Columns {list(signs)} of data add up to the target. Drop them: covariates are taken as known "
            "in advance. If they really are forecasts, give their sum as one column."
        )


def _parts(target: pd.Series, numeric: pd.DataFrame) -> dict[Hashable, float]:
    """The columns that weigh about as much in the target as its largest part does, with their signs."""
    rows = target.notna() & numeric.notna().all(axis=1)
    if numeric.shape[1] < 2 or rows.sum() < 3 * numeric.shape[1] + _FEWEST_VALUES:
        return {}
    spreads = numeric[rows].std().replace(0, 1).to_numpy()
    scaled, centred = (numeric[rows] - numeric[rows].mean()) / spreads, target[rows] - target[rows].mean()
    # Zones can be nearly copies of each other, and must then share their weight.
    shares = np.linalg.lstsq(scaled, centred, rcond=1e-4)[0]
    slopes = shares / spreads
    largest = abs(slopes[np.abs(shares).argmax()])
    alike = (np.abs(slopes) > largest / 3) & (np.abs(slopes) < 3 * largest)
    chance = 3 * np.std(centred - scaled @ shares) / np.sqrt(rows.sum())
    chosen = alike & (np.abs(shares) > chance)
    return dict(zip(numeric.columns[chosen], np.sign(slopes[chosen]), strict=True))


def _remainder(target: Floats, column: Floats) -> Floats:
    """What a straight line in the column leaves of the target. It is NaN where few rows have both."""
    both = ~np.isnan(target + column)
    y, x = target[both], column[both]
    if not (is_varied(y, _FEWEST_VALUES) and is_varied(x, _FEWEST_VALUES)):
        return np.full(len(target), np.nan)
    centred = x - x.mean()
    return target - y.mean() - (column - x.mean()) * (centred @ (y - y.mean()) / (centred @ centred))


def _size(values: Floats) -> float:
    known = values[~np.isnan(values)]
    return float(np.abs(known).mean()) if len(known) else np.nan
