"""The columns beside the target, as numbers or as categories."""

from collections.abc import Collection

import numpy as np
import pandas as pd

from mixture._base.arrays import Floats
from mixture._inputs.numeric import numbers
from mixture.experts._features.grid import TimeGrid

_FIGURES = r"[-+]?\d[-\d.,:/+TZ \u00a0\u202f]*"  # numbers and dates, however they are written
_HALF_LIVES = {"3h": 1 / 8, "12h": 1 / 2, "3D": 3}  # days
_MOST_CODES = 24  # text with more distinct figures than this is a measurement that was read wrongly


def read_covariates(frame: pd.DataFrame, taken: Collection[str]) -> dict[str, Floats | pd.Categorical]:
    """Each column under its name as text, with " (given)" added where that name is `taken`.

    They are sorted by name, so that the order of the columns changes nothing.
    """
    covariates: dict[str, Floats | pd.Categorical] = {}
    for name, column in sorted(frame.items(), key=lambda pair: str(pair[0])):
        label = str(name)
        while label in taken or label in covariates:
            label += " (given)"
        if is_categorical(column):
            # Codes go by first appearance, so that a later category changes no earlier code.
            codes, levels = pd.factorize(column.astype(object).map(str, na_action="ignore"))
            covariates[label] = pd.Categorical.from_codes(codes, levels)
        else:
            covariates[label] = numbers(column, f"Column {name!r} of data")
    return covariates


def is_categorical(column: pd.Series) -> bool:
    if isinstance(column.dtype, pd.CategoricalDtype):
        return True
    if pd.api.types.infer_dtype(column) not in ("string", "mixed", "mixed-integer"):
        return False
    levels = pd.Series(column.dropna().astype(str).unique())
    figures = levels.str.strip().str.fullmatch(_FIGURES).sum()
    return figures <= max(_MOST_CODES, len(levels) / 2)


def is_flag(values: Floats | pd.Categorical) -> bool:
    """Whether a covariate holds categories, or at most two values."""
    return isinstance(values, pd.Categorical) or pd.Series(values).nunique() <= 2


def fill_measurement(values: Floats, grid: TimeGrid) -> Floats:
    """Gaps in a measurement filled from its past: the last value for two hours, then that time of day."""
    series = pd.Series(values).ffill(limit=max(grid.count(2 / 24), 1))
    return series.groupby(series.index % grid.per_day).ffill().ffill().to_numpy()


def smoothed(name: str, values: Floats, grid: TimeGrid) -> dict[str, Floats]:
    """The measurement itself, then forms of it that remember the past, since buildings follow it slowly."""
    series = pd.Series(values)
    forms = {name: series}
    for label, days in _HALF_LIVES.items():
        if days >= grid.days:
            forms[f"{name} smoothed {label}"] = series.ewm(halflife=days / grid.days).mean()
    if grid.per_day > 1:
        day = series.rolling(grid.per_day, min_periods=1)
        forms |= {f"{name} max 24h": day.max(), f"{name} min 24h": day.min()}
    return {label: form.to_numpy() for label, form in forms.items()}


def explained_change(values: Floats, target: Floats, season: int) -> float:
    """How much of the target's change over a season a cubic in this measurement explains."""
    scaled = (values - np.nanmean(values)) / np.nanstd(values)
    table = np.column_stack([target, scaled, scaled**2, scaled**3])
    changes = table[season:] - table[:-season]
    changes = changes[np.isfinite(changes).all(axis=1)]
    slopes = np.linalg.lstsq(changes[:, 1:], changes[:, 0], rcond=None)[0]
    return float(np.square(changes[:, 1:] @ slopes).sum())
