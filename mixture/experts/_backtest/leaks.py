"""Covariates that give the target away, and would flatter a backtest."""

from collections.abc import Hashable

import numpy as np
import pandas as pd

from mixture._base.arrays import Floats

_FEWEST_VALUES = 10  # a column with no more than this is a flag or a code
_ROUNDING = 0.01  # a share of the target's daily change, as are the next two
_LOSSES = 0.12  # no forecast of the parts comes this close
_SLOW_LOSSES = 0.1  # nor follows the target's surprises this closely


def refuse_leaks(y: Floats, covariates: pd.DataFrame, per_day: int) -> None:
    """Raise if a covariate is the target in disguise, or if several add up to it."""
    numeric = covariates.select_dtypes(["integer", "floating"]).astype(float).reset_index(drop=True)
    numeric, target = numeric.loc[:, numeric.nunique() > _FEWEST_VALUES], pd.Series(y)
    if target.nunique() <= _FEWEST_VALUES:
        return
    daily_change = target.diff(per_day)
    for name, column in numeric.items():
        if _size(_remainder(target, column)) < _ROUNDING * _size(daily_change):
            raise ValueError(
                f"Column {name!r} of data is the target itself, perhaps in other units. Drop it: covariates "
                "are taken as known in advance."
            )
    # Changes from row to row find the parts, since slow losses hardly show in them.
    signs = _parts(target.diff(), numeric.loc[:, numeric.count() > target.count() / 2].diff())
    if len(signs) < 2:
        return
    remainder = _remainder(target, numeric[list(signs)] @ pd.Series(signs, dtype=float).to_numpy())
    close = _size(remainder) < _LOSSES * _size(daily_change)
    if close or _size(remainder.diff()) < _SLOW_LOSSES * _size(daily_change.diff()):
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


def _remainder(target: pd.Series, column: pd.Series) -> pd.Series:
    """What a straight line in the column leaves of the target. It is NaN where few rows have both."""
    both = pd.DataFrame({"target": target, "column": column}).dropna()
    if both.nunique().min() <= _FEWEST_VALUES:
        return pd.Series(np.nan, target.index)
    remainder = target - column * (both["target"].cov(both["column"]) / both["column"].var())
    return remainder - remainder.mean()


def _size(values: pd.Series) -> float:
    return float(values.abs().mean())
