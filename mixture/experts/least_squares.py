"""A linear model that is fitted in milliseconds, for fleets of many series."""

from __future__ import annotations

from dataclasses import KW_ONLY, dataclass
from math import gcd

import numpy as np
import pandas as pd

from mixture._base.arguments import positive, whole
from mixture._base.arrays import Floats
from mixture.experts._features.encoding import Levels, encoded, levels_of, recent_profile
from mixture.experts._features.lags import cycle_slots, usual, values_at
from mixture.experts._features.relearning import part_of_day, ridge
from mixture.experts._features.table import Features
from mixture.experts.builder import Builder, widening_groups

_PENALTY = 1.0  # days that speak for no effect
_ERRORS_HALF_LIFE = 5  # days
_MEMORY = 4  # half-lives, beyond which a fit does not look
_REACH, _KNOT = 5, 0.4  # in standard deviations: how far an input goes, and where the weather's effect bends


@dataclass(frozen=True)
class LeastSquares(Builder):
    """A ridge regression for each time of day, on the departure from the last days' profile.

    Its inputs are the lags, the weekday and the covariates. The weather's effect bends on the cold side and
    on the warm one. It gives two experts: `steady`, and `adjusted`, which adds the last days' errors at that
    time of day. Their weights then do the work of a correction, at less cost.

    Args:
        half_life: its memory, in days, or in rows where these are further apart.
        per_day: into how many equal parts it splits the day at most, each with a regression of its own.
        correct: whether the forecasts are corrected online, from their own errors.
    """

    half_life: float = 365
    _: KW_ONLY
    per_day: int = 24

    def __post_init__(self) -> None:
        positive(self.half_life, "half_life")
        whole(self.per_day, "per_day", 1)

    @property
    def name(self) -> str:
        """What the builder's columns start with, unless `builders` is a dict."""
        return "linear"

    def lead_groups(self, count: int) -> list[range]:
        """Lead 0, and then groups that double in width.

        Args:
            count: how many leads there are.
        """
        return widening_groups(0, 2, count)

    def fit(self, features: Features, y: Floats) -> FittedLeastSquares:
        """Standardise the inputs, and solve.

        Args:
            features: the training rows.
            y: their target, NaN where it is missing.
        """
        grid = features.grid
        end = int(features.slots[~np.isnan(y)].max()) + 1
        recent = features.between(features.span.stop, features.span.stop).since(
            end - max(round(_MEMORY * self.half_life * grid.per_day), 1)
        )
        if len(recent) < len(y):
            features, y = recent, y[-len(recent) :]
        levels = levels_of(features, _names(features))
        columns, baseline = _inputs(features, levels)
        departure = features.trainable(y, levels) - baseline
        standards = np.array([_standard(values) for values in columns.values()])
        parts = gcd(grid.per_day, self.per_day)
        # A regression counts its rows of one day as one observation, since they err alike.
        weights = 0.5 ** ((end - features.slots) / grid.per_day / self.half_life) * parts / grid.per_day
        part = part_of_day(features.slots, grid.per_day, parts)
        rows = np.flatnonzero(~np.isnan(departure))
        rows = rows[np.argsort(part[rows].astype(np.int16), kind="stable")]
        inputs = _standardised({name: values[rows] for name, values in columns.items()}, standards, features)
        table = np.array([*inputs, departure[rows]])
        table *= np.sqrt(weights[rows])
        blocks = np.split(table, part[rows].searchsorted(range(1, parts)), axis=1)
        slopes = ridge(np.array([each @ each.T for each in blocks]), _PENALTY)
        return FittedLeastSquares(levels, standards, slopes, end - _MEMORY * _ERRORS_HALF_LIFE * grid.per_day)


@dataclass(frozen=True, repr=False, eq=False)
class FittedLeastSquares:
    """A fitted `LeastSquares`."""

    _levels: Levels
    _standards: Floats  # each input's centre and spread
    _slopes: Floats  # for each part of the day
    _since: int  # the first slot whose error is read

    def predict(self, features: Features) -> pd.DataFrame:
        """The two forecasts of each row.

        Args:
            features: the rows to forecast.
        """
        grid, day = features.grid, features.grid.per_day
        rows = features.since(self._since)
        columns, baseline = _inputs(rows, self._levels)
        slopes = self._slopes[part_of_day(rows.slots, day, len(self._slopes))]
        steady = baseline + np.einsum("it,ti->t", _standardised(columns, self._standards, rows), slopes)

        first = int(rows.slots.min())
        errors = grid.on_slots(rows.known_target() - steady, rows.span)[first:]
        same_time = cycle_slots(features.slots, features.origins, day) - first
        lately = np.nan_to_num(values_at(usual(errors, day, _ERRORS_HALF_LIFE), same_time))
        steady = steady[len(rows) - len(features) :]
        return pd.DataFrame({"steady": steady, "adjusted": steady + lately})

    def __repr__(self) -> str:
        return f"<LeastSquares on {self._slopes.shape[1]} columns>"


def _names(features: Features) -> list[str]:
    """The features that are read. Each costs time, so those that add least are left out."""
    roles = features.roles
    lags = [name for name in roles.lags if not name.endswith("h_before")]
    lagged = [name for name in roles.few_lagged if roles.lagged[name] not in ("weekend", "summer_time")]
    names = [*lags, *roles.weather[:3], *roles.measurements, *lagged, *roles.flags, *roles.holidays]
    return [*names, "weekday"] if features.grid.has_week else names


def _inputs(features: Features, levels: Levels) -> tuple[dict[str, Floats], Floats]:
    """The inputs, and the baseline from which the departure is forecast."""
    baseline = recent_profile(features)
    columns = {name: features.numbers(name) for name in levels}
    columns |= {name: columns[name] - baseline for name in features.roles.past_values if name in levels}
    return encoded(columns, levels), baseline


def _standard(values: Floats) -> tuple[float, float]:
    """An input's centre and spread. A rare flag's spread is raised, and a constant's is infinite."""
    values = values[~np.isnan(values)]
    if not len(values):
        return 0.0, np.inf
    centre = values.mean()
    gaps = values - centre
    spread = max(np.sqrt(gaps @ gaps / len(gaps)), np.abs(gaps).max() / _REACH)
    return centre, spread if spread > 1e-9 * abs(centre) else np.inf


def _standardised(columns: dict[str, Floats], standards: Floats, features: Features) -> list[Floats]:
    """The columns of the regression: a constant, the inputs with zero in gaps, and the weather's bends."""
    roles, table = features.roles, [np.ones(len(columns["last"]))]
    for (name, values), (centre, spread) in zip(columns.items(), standards, strict=True):
        scores = ((values - centre) / spread).clip(-_REACH, _REACH)
        scores[np.isnan(scores)] = 0
        table.append(scores)
        if roles.lagged.get(name, name) in roles.weather:
            table += [2 * np.maximum(scores - _KNOT, 0), 2 * np.minimum(scores + _KNOT, 0)]
    return table
