"""Gradient-boosted trees, by LightGBM."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from mixture.arrays import Floats
from mixture.experts.builder import Builder
from mixture.experts.features import Features


@dataclass(frozen=True)
class LightGBM(Builder):
    quantiles: Sequence[float] | None = None
    trees: int = 200
    parameters: Mapping[str, Any] = field(default_factory=dict)

    def fit(self, features: Features, y: Floats) -> FittedLightGBM:
        import lightgbm

        inputs, level = _inputs(features)
        label = y - level
        rows = ~np.isnan(label)
        scale = label[rows].std() or 1.0
        settings = {
            "learning_rate": 0.08,
            "num_leaves": 31,
            "min_data_in_leaf": int(np.clip(rows.sum() // 100, 3, 40)),
            "feature_fraction": 0.5,
            "max_bin": 63,
            "verbose": -1,
            "num_threads": 1,
            "force_row_wise": True,
            **self.parameters,
        }
        booster = lightgbm.train(settings, lightgbm.Dataset(inputs[rows], label[rows] / scale), self.trees)
        return FittedLightGBM(booster, scale)


@dataclass(frozen=True)
class FittedLightGBM:
    booster: Any
    scale: float

    def predict(self, features: Features) -> Floats:
        inputs, level = _inputs(features)
        return level + self.scale * self.booster.predict(inputs, num_threads=1)


def _inputs(features: Features) -> tuple[Floats, Floats]:
    lags = features.roles.lags
    level = features.numbers(next((name for name in lags if name.startswith("mean")), "last"))
    columns = [
        features.numbers(name) - (level if name in lags and not name.startswith("change") else 0)
        for name in features.table
        if name != "trend"
    ]
    return np.column_stack(columns), level
