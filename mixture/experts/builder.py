"""What the backtest asks of a builder."""

from abc import ABC, abstractmethod
from collections.abc import Hashable
from dataclasses import KW_ONLY, dataclass
from typing import ClassVar, Protocol

import pandas as pd

from mixture._base.arrays import Floats
from mixture.experts._features.grid import TimeGrid
from mixture.experts._features.table import Features


def widening_groups(first: int, factor: int, count: int) -> list[range]:
    """Groups of the leads from `first` up to `count`. Each reaches `factor` times as far as the last."""
    groups = []
    while first < count:
        groups.append(range(first, min(factor * (first + 1) - 1, count)))
        first = groups[-1].stop
    return groups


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
        correct: whether the forecasts are corrected online, from their own errors.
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

    @property
    def given_columns(self) -> list[Hashable]:
        """The columns that it reads with `features.given`. They hold forecasts, and are no covariates."""
        return []

    def needs(self, grid: TimeGrid) -> int:
        """How many observations a fit needs.

        Args:
            grid: the data's frequency and seasons.
        """
        return grid.fewest_rows

    def lead_groups(self, count: int) -> list[range]:
        """The leads that each fit learns from, under a horizon. A fit serves until the next group starts.

        Lead 0 reaches to the next issue, lead 1 to the one after, and so on. By default each of the first
        eight has its own fit, and then the groups double in width.

        Args:
            count: how many leads there are.
        """
        return [range(lead, lead + 1) for lead in range(min(count, 8))] + widening_groups(8, 2, count)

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
