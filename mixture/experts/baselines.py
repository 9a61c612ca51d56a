"""Experts with next to nothing to learn."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from mixture._base.arguments import is_number, is_whole
from mixture._base.arrays import Floats
from mixture.experts._features.grid import TimeGrid
from mixture.experts._features.table import Features
from mixture.experts.builder import Builder


@dataclass(frozen=True)
class Constant(Builder):
    """One value on every row.

    Args:
        value: by default, the mean of the training rows.
        correct: whether the forecasts are corrected online, from their own errors.
    """

    value: float | None = None
    floored = fenced = False

    def __post_init__(self) -> None:
        _require_number(self.value, "value")

    def needs(self, grid: TimeGrid) -> int:
        """One observation, or none where the value is given.

        Args:
            grid: the data's frequency and seasons.
        """
        return 1 if self.value is None else 0

    def fit(self, features: Features, y: Floats) -> Constant:
        """A `Constant` whose value is settled.

        Args:
            features: the training rows.
            y: their target, NaN where it is missing.
        """
        return Constant(float(np.nanmean(y))) if self.value is None else self

    def predict(self, features: Features) -> Floats:
        """The value on every row.

        Args:
            features: the rows to forecast.
        """
        return np.full(len(features), self.value, np.float64)


@dataclass(frozen=True)
class Bounds(Builder):
    """Two constant experts, `lower` and `upper`, that let a convex mixture leave the range of the others.

    Args:
        lower: by default 0, or 1.5 times the training minimum where the target goes below zero.
        upper: by default 1.5 times the training maximum.
        correct: whether the forecasts are corrected online, from their own errors.
    """

    lower: float | None = None
    upper: float | None = None
    floored = fenced = False

    def __post_init__(self) -> None:
        _require_number(self.lower, "lower")
        _require_number(self.upper, "upper")
        if self.lower is not None and self.upper is not None and self.lower > self.upper:
            raise ValueError(f"The lower bound, {self.lower:g}, lies above the upper one, {self.upper:g}.")

    def needs(self, grid: TimeGrid) -> int:
        """One observation, or none where both bounds are given.

        Args:
            grid: the data's frequency and seasons.
        """
        return 1 if self.lower is None or self.upper is None else 0

    def fit(self, features: Features, y: Floats) -> Bounds:
        """A `Bounds` whose two values are settled.

        Args:
            features: the training rows.
            y: their target, NaN where it is missing.
        """
        return Bounds(
            1.5 * float(np.nanmin(y, initial=0)) if self.lower is None else self.lower,
            1.5 * float(np.nanmax(y, initial=0)) if self.upper is None else self.upper,
        )

    def predict(self, features: Features) -> pd.DataFrame:
        """The columns `lower` and `upper`.

        Args:
            features: the rows to forecast.
        """
        return pd.DataFrame({"lower": self.lower, "upper": self.upper}, features.table.index, dtype=float)


@dataclass(frozen=True)
class SeasonalNaive(Builder):
    """The latest known value at the same point of the season, on the wall clock.

    It sleeps until that point has been observed once.

    Args:
        period: a duration such as '1D', or a number of steps. The default is a week, or a year where rows
            are further apart than a day. 'day' is a day, or there one row.
        correct: whether the forecasts are corrected online, from their own errors.
    """

    period: int | str | None = None
    fenced = False

    @property
    def name(self) -> str:
        """The builder's column, unless `builders` is a dict."""
        return "seasonal_naive"

    def needs(self, grid: TimeGrid) -> int:
        """One period of observations.

        Args:
            grid: the data's frequency and seasons.
        """
        if self.period is None:
            return grid.season
        if self.period == "day":
            return grid.per_day
        given: Any = self.period
        try:
            steps = given if is_whole(given) else pd.Timedelta(given) / pd.Timedelta(days=grid.days)
        except ValueError:
            steps = 0
        if not (steps >= 0.99 and abs(steps - round(steps)) < 0.01):
            raise ValueError(
                f"period={given!r} must be a whole number of the data's steps, as in 12 or '7D'."
            )
        return round(steps)

    def fit(self, features: Features, y: Floats) -> SeasonalNaive:
        """The builder itself, since it has nothing to learn.

        Args:
            features: the training rows.
            y: their target, NaN where it is missing.
        """
        return self

    def predict(self, features: Features) -> Floats:
        """Each row's latest known value from a whole number of periods before.

        Args:
            features: the rows to forecast.
        """
        return features.last_in_cycle(self.needs(features.grid))


def _require_number(value: Any, name: str) -> None:
    if value is not None and not (is_number(value) and np.isfinite(float(value))):
        raise ValueError(f"{name} must be a finite number, or None, not {value!r}.")
