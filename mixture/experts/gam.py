"""Generalised additive models, one for each time of day."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from mixture.arrays import Floats, Ints
from mixture.clock import DAY
from mixture.experts.builder import Builder
from mixture.experts.features import Features
from mixture.experts.smoothing import choose_penalties, solve
from mixture.experts.terms import Basis, Categorical, Cyclic, Linear, Smooth, Term

_MOST_MODELS = 96
_TUNING_MODELS = 8


@dataclass(frozen=True)
class GAM(Builder):
    terms: Sequence[Term] | None = None
    lags: bool = True
    by_time_of_day: bool = True

    def fit(self, features: Features, y: Floats) -> FittedGAM:
        observed = ~np.isnan(y)
        terms = default_terms(features, self.lags) if self.terms is None else self.terms
        parts = []
        for term in terms:
            values = features.numbers(term.feature)[observed]
            values = values[~np.isnan(values)]
            if len(values) and values.min() < values.max():
                basis = term.learn(values)
                parts.append((term, basis, basis.at(values[:: len(values) // 997 + 1]).mean(axis=0)))
        models = min(features.grid.per_day, _MOST_MODELS) if self.by_time_of_day else 1
        groups = _groups(features, models)
        scale = y[observed].std() or 1.0
        rows = np.flatnonzero(observed)
        rows = rows[np.argsort(groups[rows], kind="stable")]
        table = np.column_stack([_design(parts, features, rows), y[rows] / scale])
        present, counts = np.unique(groups[rows], return_counts=True)
        pieces = np.split(table, np.cumsum(counts)[:-1])
        means = np.array([piece.mean(axis=0) for piece in pieces])
        moments = np.array([(c := piece - mean).T @ c for piece, mean in zip(pieces, means, strict=True)])
        blocks = np.array([size for _, basis, _ in parts for size in basis.blocks])
        every = slice(None, None, max(len(present) // _TUNING_MODELS, 1))
        penalties = choose_penalties(moments[every], counts[every], blocks)
        slopes = np.array([solve(each, penalties) for each in moments])
        intercepts = means[:, -1] - (means[:, :-1] * slopes).sum(axis=1)
        nearest = np.abs(np.arange(models)[:, None] - present).argmin(axis=1)
        return FittedGAM(parts, scale * intercepts[nearest], scale * slopes[nearest])


@dataclass(frozen=True)
class FittedGAM:
    parts: list[tuple[Term, Basis, Floats]]
    intercepts: Floats
    slopes: Floats

    def predict(self, features: Features) -> Floats:
        groups = _groups(features, len(self.intercepts))
        design = _design(self.parts, features, slice(None))
        return self.intercepts[groups] + np.einsum("ij,ij->i", design, self.slopes[groups])


def default_terms(features: Features, lags: bool) -> list[Term]:
    roles, table = features.roles, features.table
    terms: list[Term] = [Categorical(name) for name in roles.flags]
    if "weekday" in table:
        terms.append(Categorical("weekday"))
    if len(features) and np.ptp(features.numbers("trend")) > 0.9:
        terms += [Linear("trend"), Cyclic("time_of_year", 1, 20)]
        if "year_end" in table:
            terms.append(Cyclic("year_end", 24, 8))
    terms += [Smooth(name, 8) for name in roles.weather]
    terms += [Smooth(name, 4) for name in roles.measurements if name not in roles.weather]
    for name in roles.echoes:
        flag = name.rpartition(" at ")[0] in roles.flags
        if lags or (flag and name.endswith("last_day")):
            terms.append(Categorical(name) if flag else Smooth(name, 3))
    if lags:
        terms += [Linear(name) for name in roles.lags]
    return terms


def _groups(features: Features, models: int) -> Ints:
    return features.grid.clock[features.span] % DAY * models // DAY


def _design(parts: Any, features: Features, rows: Any) -> Floats:
    columns = []
    for term, basis, centre in parts:
        values = features.numbers(term.feature)[rows]
        missing = np.isnan(values)
        block = basis.at(np.where(missing, 0, values)) - centre
        block[missing] = 0
        columns.append(block)
    return np.hstack(columns)
