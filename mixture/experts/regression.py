"""Regressions on the departures from a recent weekly profile, relearned every day."""

from __future__ import annotations

from dataclasses import KW_ONLY, dataclass
from math import gcd

import numpy as np

from mixture._base.arguments import positive
from mixture._base.arrays import Floats
from mixture.experts._features.grid import TimeGrid
from mixture.experts._features.lags import cycle_slots, usual
from mixture.experts._features.relearning import (
    Sample,
    daily_cuts,
    huber_weights,
    lead_weights,
    part_of_day,
    ridge,
)
from mixture.experts._features.table import Features
from mixture.experts._features.warp import Warp
from mixture.experts.builder import Builder, widening_groups
from mixture.experts.gam.default_terms import few_terms, models_per_day
from mixture.experts.gam.model import Part

_PROFILE_HALF_LIFE = 12  # weeks, or years where rows are further apart than a day
_LONG_HALF_LIFE = 365  # days
_LONG_PENALTY, _SHORT_PENALTY = 0.3, 3.0  # days that speak for no effect, and for no change of it
_MEMORY = 4  # half-lives, beyond which the daily regression does not look
_OUTLYING = 1.5  # mean absolute errors


@dataclass(frozen=True)
class Regression(Builder):
    """A recent weekly profile, plus a robust regression for each time of day that is relearned every day.

    The target, its lags and the covariates all enter as departures from their own profiles, so a new shape of
    the week is followed within weeks. Each refit learns the coefficients with a memory of a year. The daily
    regression has a short memory, and learns how they have changed.

    Args:
        half_life: the short memory, in days, or in rows where these are further apart.
        correct: whether the forecasts are corrected online, from their own errors.
    """

    half_life: float = 45
    _: KW_ONLY
    correct: bool = True

    def __post_init__(self) -> None:
        positive(self.half_life, "half_life")

    def lead_groups(self, count: int) -> list[range]:
        """Lead 0, and then wide groups, since each lead is relearned on its own.

        Args:
            count: how many leads there are.
        """
        return [range(1), *widening_groups(1, 4, count)]

    def fit(self, features: Features, y: Floats) -> FittedRegression:
        """Learn the coefficients with the long memory.

        Args:
            features: the training rows.
            y: their target, NaN where it is missing.
        """
        recent = features.slots > features.slots.max() - 2 * _LONG_HALF_LIFE * features.grid.per_day
        if np.isfinite(y[recent]).sum() >= features.grid.ample_rows:
            first = int(recent.argmax())
            features, y = features.between(features.span.start + first, features.span.stop), y[first:]
        warp = Warp.of(y)
        features, y = features.on_scale(warp.forward), warp.forward(y)
        grid, slots, terms = features.grid, features.slots, few_terms(features)
        rows = np.flatnonzero(~np.isnan(y))
        parts = [part for term in terms if (part := Part.learn(term, features, rows)) is not None]
        inputs, profile = _departures(parts, features, y)
        departure = features.trainable(y, (term.feature for term in terms)) - profile
        scales = _scales(inputs)
        inputs, models, end = inputs / scales, _models(grid), int(slots.max()) + 1

        def solved(weights: Floats) -> Floats:
            sample = Sample.of(inputs, departure, weights, slots, grid, models)
            return ridge(sample.moments(0, end, _LONG_HALF_LIFE), _LONG_PENALTY)

        # The second solution discounts the first one's outliers.
        errors = departure - _effects(inputs, solved(np.ones(len(y))), features)
        slopes = solved(_weights(errors, features, self.half_life))
        since = max(end - round(_MEMORY * self.half_life * grid.per_day), int(slots.min()))
        return FittedRegression(warp, parts, scales, slopes, since, self.half_life)


@dataclass(frozen=True, repr=False, eq=False)
class FittedRegression:
    """A fitted `Regression`. It goes on learning from the rows that each issue knows."""

    _warp: Warp
    _parts: list[Part]
    _scales: Floats
    _slopes: Floats  # for each time of day
    _since: int  # the first slot that the daily regression reads
    half_life: float

    def predict(self, features: Features) -> Floats:
        """A forecast for each row.

        Args:
            features: the rows to forecast.
        """
        rows = features.since(self._since).on_scale(self._warp.forward)
        grid, slots, y = rows.grid, rows.slots, rows.known_target()
        inputs, profile = _departures(self._parts, rows, y)
        inputs, models = inputs / self._scales, len(self._slopes)
        steady = profile + _effects(inputs, self._slopes, rows)
        errors = y - steady
        sample = Sample.of(inputs, errors, _weights(errors, rows, self.half_life), slots, grid, models)
        cuts, new = daily_cuts(rows.origins, grid), slice(len(rows) - len(features), None)
        changes = sample.relearned(inputs[new], slots[new], cuts[new], self.half_life, _SHORT_PENALTY)
        return self._warp.back(steady[new] + changes)

    def __repr__(self) -> str:
        return f"<Regression on {len(self._scales)} columns, with a half-life of {self.half_life:g}>"


def _departures(parts: list[Part], features: Features, y: Floats) -> tuple[Floats, Floats]:
    """The terms' columns less their profiles, with a constant, and the target's own profile."""
    table = np.vstack([*(part.columns(features, slice(None)).T for part in parts), y]).T.copy()
    # The inputs' profiles must come from the same rows as the target's.
    profiles = _profiles(np.where(np.isnan(y)[:, None], np.nan, table), features)
    inputs = np.nan_to_num(table - profiles)
    inputs[:, -1] = 1
    return inputs, np.where(np.isnan(profiles[:, -1]), features.numbers("last"), profiles[:, -1])


def _profiles(table: Floats, features: Features) -> Floats:
    """Each column's recent mean at the row's point of the week, or of the day until that has been seen."""
    grid, first = features.grid, features.slots.min()
    values = grid.on_own_slots(table, features.span)
    profiles, lacking = np.full(table.shape, np.nan), np.arange(len(table))
    for span in (grid.season, grid.per_day):
        sources = cycle_slots(features.slots[lacking], features.origins[lacking], span) - first
        rows, sources = lacking[sources >= 0], sources[sources >= 0]
        profiles[rows] = usual(values[: sources.max(initial=0) + 1], span, _PROFILE_HALF_LIFE)[sources]
        lacking = np.flatnonzero(np.isnan(profiles[:, -1]))
    return profiles


def _effects(inputs: Floats, slopes: Floats, features: Features) -> Floats:
    """Each row's inputs times the slopes of its time of day."""
    return (inputs * slopes[part_of_day(features.slots, features.grid.per_day, len(slopes))]).sum(axis=1)


def _scales(inputs: Floats) -> Floats:
    """Each column's root mean square. A rare flag's is raised, lest one day settle its effect."""
    scales = np.maximum(np.sqrt(np.square(inputs).mean(axis=0)), np.abs(inputs).max(axis=0) / 4)
    return np.where(scales > 1e-9, scales, 1)


def _weights(errors: Floats, features: Features, half_life: float) -> Floats:
    """Huber's weights, against the usual error at each time of day."""
    grid, first = features.grid, features.slots.min()
    sizes = usual(grid.on_own_slots(np.abs(errors), features.span), grid.per_day, half_life)
    robust = huber_weights(errors, _OUTLYING * sizes[features.slots - first])
    return robust * lead_weights(features.slots, features.origins, grid)


def _models(grid: TimeGrid) -> int:
    return gcd(grid.per_day, models_per_day(grid))
