"""What the backtest asks of a builder."""

from abc import ABC, abstractmethod
from dataclasses import KW_ONLY, dataclass
from typing import ClassVar, Protocol

import pandas as pd

from mixture._base.arrays import Floats
from mixture.experts._features.grid import TimeGrid
from mixture.experts._features.table import Features


class Fit(Protocol):
    """A fitted builder."""

    def predict(self, features: Features) -> Floats | pd.DataFrame:
        """A forecast for each row, or a frame of them: with named columns, or a float level for each.

        Args:
            features: the rows to forecast.
        """


@dataclass(frozen=True)
class Builder(ABC):
    """The recipe for an expert. It holds settings only, and each fit is a new object that can be kept.

    Args:
        correct: whether a Kalman filter corrects the forecasts between refits, from their own errors.
            The expert then follows a break.
    """

    _: KW_ONLY
    correct: bool = False
    floored: ClassVar[bool] = True  # whether it keeps to a floor or a ceiling that the target rests on
    fenced: ClassVar[bool] = True  # whether it learns without spikes, which are added back while they last

    @property
    def name(self) -> str:
        """The builder's column, unless `builders` is a dict."""
        return type(self).__name__.lower()

    def needs(self, grid: TimeGrid) -> int:
        """How many observations a fit needs.

        Args:
            grid: the data's frequency and seasons.
        """
        return grid.fewest_rows

    @abstractmethod
    def fit(self, features: Features, y: Floats) -> Fit:
        """Learn from rows whose target is known.

        Args:
            features: the training rows.
            y: their target, NaN where it is missing.
        """

    def select(self, forecasts: pd.DataFrame) -> pd.DataFrame:
        """The columns to publish, where a fit gives more for the correction's sake.

        Args:
            forecasts: all the columns that the fits gave, after any correction.
        """
        return forecasts
