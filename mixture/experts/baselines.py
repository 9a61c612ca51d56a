"""Experts with next to nothing to learn."""

from __future__ import annotations

from dataclasses import dataclass
from numbers import Integral, Real

import numpy as np
import pandas as pd

from mixture._base.arrays import Floats
from mixture.experts._features.grid import TimeGrid
from mixture.experts._features.table import Features
from mixture.experts.builder import Builder


@dataclass(frozen=True)
class Constant(Builder):
    """One value on every row: by default, the mean of the training rows."""

    value: float | None = None

    def __post_init__(self) -> None:
        _require_number(self.value, "value")

    def needs(self, grid: TimeGrid) -> int:
        return int(self.value is None)

    def fit(self, features: Features, y: Floats) -> Constant:
        return Constant(float(np.nanmean(y))) if self.value is None else self

    def predict(self, features: Features) -> Floats:
        return np.full(len(features), self.value, np.float64)


@dataclass(frozen=True)
class Bounds(Builder):
    """Two constant experts, `lower` and `upper`, that let a convex mixture leave the range of the others.

    By default they are 0 and 1.5 times the training maximum. Where the target goes below zero, the lower
    one is 1.5 times the training minimum.
    """

    lower: float | None = None
    upper: float | None = None

    def __post_init__(self) -> None:
        _require_number(self.lower, "lower")
        _require_number(self.upper, "upper")
        if self.lower is not None and self.upper is not None and self.lower > self.upper:
            raise ValueError(f"The lower bound, {self.lower:g}, lies above the upper one, {self.upper:g}.")

    def needs(self, grid: TimeGrid) -> int:
        return int(self.lower is None or self.upper is None)

    def fit(self, features: Features, y: Floats) -> Bounds:
        return Bounds(
            1.5 * float(np.nanmin(y, initial=0)) if self.lower is None else self.lower,
            1.5 * float(np.nanmax(y, initial=0)) if self.upper is None else self.upper,
        )

    def predict(self, features: Features) -> pd.DataFrame:
        return pd.DataFrame({"lower": self.lower, "upper": self.upper}, features.table.index, dtype=float)


@dataclass(frozen=True)
class SeasonalNaive(Builder):
    """The latest known value at the same point of the season, on the wall clock.

    `period` is a duration such as '1D', or a number of steps. The default is a week, or a year where rows
    are further apart than a day. It sleeps until that point has been observed once.
    """

    period: int | str | None = None

    @property
    def name(self) -> str:
        return "seasonal_naive"

    def needs(self, grid: TimeGrid) -> int:
        if self.period is None:
            return grid.season
        given = self.period
        try:
            steps = (
                given if isinstance(given, Integral) else pd.Timedelta(given) / pd.Timedelta(days=grid.days)
            )
        except ValueError:
            steps = 0
        if not (steps >= 0.99 and abs(steps - round(steps)) < 0.01):
            raise ValueError(
                f"period={given!r} must be a whole number of the data's steps, as in 12 or '7D'."
            )
        return round(steps)

    def fit(self, features: Features, y: Floats) -> SeasonalNaive:
        return self

    def predict(self, features: Features) -> Floats:
        return features.last_in_cycle(self.needs(features.grid))


def _require_number(value: object, name: str) -> None:
    if value is not None and not (isinstance(value, Real) and np.isfinite(float(value))):
        raise ValueError(f"{name} must be a finite number, or None, not {value!r}.")
