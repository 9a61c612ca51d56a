"""What the backtest asks of a builder."""

from abc import ABC, abstractmethod
from dataclasses import KW_ONLY, dataclass
from typing import ClassVar, Protocol

import pandas as pd

from mixture._base.arrays import Floats
from mixture.experts._features.grid import TimeGrid
from mixture.experts._features.table import Features


class Fit(Protocol):
    def predict(self, features: Features) -> Floats | pd.DataFrame:
        """A forecast for each row, or a frame of them: with named columns, or a float level for each."""


@dataclass(frozen=True)
class Builder(ABC):
    """Settings only. Each fit is a new object, so that fits can run side by side and be kept.

    With `correct`, a Kalman filter learns from the builder's own errors between refits, so that its expert
    follows a break.
    """

    _: KW_ONLY
    correct: bool = False
    floored: ClassVar[bool] = False  # whether it stays above zero for a target that rests there

    @property
    def name(self) -> str:
        """The builder's column, unless `builders` is a dict."""
        return type(self).__name__.lower()

    def needs(self, grid: TimeGrid) -> int:
        """How many observations a fit needs."""
        return grid.enough

    @abstractmethod
    def fit(self, features: Features, y: Floats) -> Fit:
        """Learn from rows whose target is known. `y` is NaN where it is missing."""

    def select(self, forecasts: pd.DataFrame) -> pd.DataFrame:
        """The columns to publish, where a fit gives more for the correction's sake."""
        return forecasts
