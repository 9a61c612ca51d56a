"""A forecast that the user already has, as a builder."""

from __future__ import annotations

from collections.abc import Hashable
from dataclasses import dataclass

from mixture._base.arrays import Floats
from mixture.experts._features.grid import TimeGrid
from mixture.experts._features.table import Features
from mixture.experts.builder import Builder


@dataclass(frozen=True)
class Given(Builder):
    """A forecast that you already have, such as an operator's or a vendor's. It sleeps where it is NaN.

    Its column is no covariate of the other builders.

    Args:
        column: its name in `data`, or in `vintages` if it changes from issue to issue.
        correct: whether the forecasts are corrected online, from their own errors.
    """

    column: Hashable
    floored = fenced = False

    def __post_init__(self) -> None:
        if not isinstance(self.column, Hashable):
            raise TypeError("column must be one column's name. Put the forecast in data, and name it here.")

    @property
    def name(self) -> str:
        """The column's own name, unless `builders` is a dict."""
        return str(self.column)

    @property
    def given_columns(self) -> list[Hashable]:
        """The one column."""
        return [self.column]

    def needs(self, grid: TimeGrid) -> int:
        """No observation at all.

        Args:
            grid: the data's frequency and seasons.
        """
        return 0

    def fit(self, features: Features, y: Floats) -> Given:
        """The builder itself, since it has nothing to learn.

        Args:
            features: the training rows.
            y: their target, NaN where it is missing.
        """
        return self

    def predict(self, features: Features) -> Floats:
        """The column, as each row's issue could read it.

        Args:
            features: the rows to forecast.
        """
        return features.given(self.column)
