"""Any regressor with `fit` and `predict`, as a builder."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from copy import deepcopy
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from mixture._base.arrays import Floats
from mixture.experts._features.encoding import Levels, encoded, levels_of
from mixture.experts._features.table import Features
from mixture.experts.builder import Builder


@dataclass(frozen=True)
class Regressor(Builder):
    """A builder that fits a copy of any regressor on a frame of floats.

    Categories and the weekday become indicator columns, the time of day gains sines and cosines,
    and missing values take the training mean, so that plain scikit-learn models work as they are.

    Args:
        model: an object with `fit` and `predict`.
        features: the names of the features to give it. The default is all of them.
        correct: whether the forecasts are corrected online, from their own errors.
    """

    model: Any
    features: Sequence[Hashable] | None = None

    def __post_init__(self) -> None:
        if isinstance(self.model, type) or not (
            hasattr(self.model, "fit") and hasattr(self.model, "predict")
        ):
            raise TypeError(
                f"{self.model!r} is neither a builder, such as experts.GAM(), nor a regressor with fit and "
                "predict, such as Ridge()."
            )

    @property
    def name(self) -> str:
        """The model's class, in lower case."""
        return type(self.model).__name__.lower()

    def fit(self, features: Features, y: Floats) -> FittedRegressor:
        """Fit a copy of the model on the rows that have a target.

        Args:
            features: the training rows.
            y: their target, NaN where it is missing.
        """
        names = features.names if self.features is None else [str(name) for name in self.features]
        levels = levels_of(features, names)
        observed = ~np.isnan(y)
        inputs = _inputs(features, levels)[observed]
        means, model = inputs.mean().fillna(0), deepcopy(self.model)
        model.fit(inputs.fillna(means), y[observed])
        return FittedRegressor(model, means, levels)


@dataclass(frozen=True, repr=False)
class FittedRegressor:
    """A fitted `Regressor`. `model` is the fitted copy, and `means` has the names of its columns."""

    model: Any
    means: pd.Series
    levels: Levels

    def predict(self, features: Features) -> Floats:
        """The model's forecast for each row.

        Args:
            features: the rows to forecast.
        """
        return np.ravel(self.model.predict(_inputs(features, self.levels).fillna(self.means)))

    def __repr__(self) -> str:
        return f"<{type(self.model).__name__} on {len(self.means)} columns>"


def _inputs(features: Features, levels: Levels) -> pd.DataFrame:
    columns = encoded({name: features.numbers(name) for name in levels}, levels)
    # Boosting libraries refuse names with brackets or commas.
    names = pd.Index(list(columns)).str.replace(r"\W+", "_", regex=True)
    names = names.where(~names.duplicated(), [f"{name}_{place}" for place, name in enumerate(names)])
    return pd.DataFrame(dict(zip(names, columns.values(), strict=True)), features.table.index)
