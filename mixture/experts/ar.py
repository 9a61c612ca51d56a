"""Autoregression, on the target itself or on the residuals of a medium-term model."""

from __future__ import annotations

from collections.abc import Hashable
from dataclasses import KW_ONLY, dataclass, field

import numpy as np
import pandas as pd

from mixture._base.arguments import whole
from mixture._base.arrays import Floats
from mixture.experts._features.table import Features
from mixture.experts.builder import Builder, Fit
from mixture.experts.gam.model import GAM

_MOST_LAGS = 1000
_GAP_ROUNDS = 4
_FEW_GAPS = 0.002  # so small a share, as from clock changes, may stay straight lines
_MOST_STEPS = 40_000  # the latest so many settle the coefficients, and Burg's passes over more are slow


@dataclass(frozen=True)
class AR(Builder):
    """An autoregression on the residuals of `base`, or on the target itself where `base` is None.

    Burg's method keeps the model stationary, so forecasts stay bounded however far ahead they reach.

    Args:
        order: the number of lags. By default Akaike's criterion chooses it, up to a little over a season.
        base: a builder, or None. The default is a GAM of the calendar and the covariates, as in opera.
        correct: whether the forecasts are corrected online, from their own errors.
    """

    order: int | None = None
    base: Builder | None = field(default_factory=lambda: GAM(lags=False))
    _: KW_ONLY
    correct: bool = True

    def __post_init__(self) -> None:
        if self.order is not None:
            whole(self.order, "order", 1, _MOST_LAGS)
        if not isinstance(self.base, Builder | None):
            raise TypeError(f"base must be a builder, such as GAM(lags=False), or None, not {self.base!r}.")

    @property
    def given_columns(self) -> list[Hashable]:
        """Those of the base."""
        return self.base.given_columns if self.base else []

    def lead_groups(self, count: int) -> list[range]:
        """One fit for all leads, unless the base may read the lags, whose worth depends on the lead.

        Args:
            count: how many leads there are.
        """
        if self.base is None or (type(self.base) is GAM and self.base.terms is None and not self.base.lags):
            return [range(1)]
        return self.base.lead_groups(count)

    def fit(self, features: Features, y: Floats) -> FittedAR:
        """Fit the base, and then the autoregression on what it leaves.

        Args:
            features: the training rows.
            y: their target, NaN where it is missing.
        """
        grid = features.grid
        base = self.base.fit(features, y) if self.base else None
        unexplained = y
        if base is not None:
            unexplained = features.trainable(y, features.roles.weather) - base.predict(features)
        residuals = pd.Series(grid.on_slots(unexplained, features.span))
        residuals = residuals.loc[: residuals.last_valid_index()].iloc[-_MOST_STEPS:]
        residuals = residuals.loc[residuals.first_valid_index() :]
        mean, scale = residuals.mean(), residuals.std()
        if not scale > 1e-12 * np.nanmax(np.abs(y)):
            return FittedAR(base, mean, np.zeros(1))
        residuals = (residuals - mean) / scale
        most = self.order or min(grid.season + max(grid.per_day // 4, 4), residuals.count() // 4, _MOST_LAGS)
        # Gaps start as straight lines, and are then filled by the model's own forecasts.
        coefficients = self._burg(residuals.interpolate().to_numpy(), most)
        if residuals.isna().mean() > _FEW_GAPS:
            for _ in range(_GAP_ROUNDS):
                coefficients = self._burg(_filled(residuals.to_numpy()[None], coefficients)[0], most)
        return FittedAR(base, mean, coefficients)

    def _burg(self, series: Floats, most: int) -> Floats:
        from statsmodels.tsa.stattools import levinson_durbin_pacf, pacf_burg

        # A little noise, without which an exactly predictable series divides zero by zero.
        series = series + np.random.default_rng(0).normal(0, 1e-5, len(series))
        partial = pacf_burg(series, most, demean=False)[0]
        # On a very smooth series, rounding spoils the higher orders.
        partial[1:][np.logical_or.accumulate(~(np.abs(partial[1:]) < 1))] = 0
        akaike = len(series) * np.cumsum(np.log1p(-(partial[1:] ** 2))) + 2 * np.arange(most)
        return levinson_durbin_pacf(partial, self.order or int(akaike.argmin()) + 1)[0]


@dataclass(frozen=True, repr=False)
class FittedAR:
    """A fitted `AR`. `coefficients` go from lag 1 up, and act on the base's residuals less their `mean`."""

    base: Fit | None
    mean: float
    coefficients: Floats

    @property
    def order(self) -> int:
        """The number of lags."""
        return len(self.coefficients)

    def predict(self, features: Features) -> Floats:
        """The base's forecasts, plus those of its residuals from each row's issue time.

        Args:
            features: the rows to forecast.
        """
        baseline = self.base.predict if self.base else None
        forecasts = self.mean + (baseline(features) if baseline else np.zeros(len(features)))
        # Twice the order, so that a gap among the lags can be forecast from what came before it.
        for recent in features.recent(2 * self.order, baseline):
            lags = _filled(recent.values - self.mean, self.coefficients)[:, -self.order :]
            furthest = np.zeros(len(lags), int)
            np.maximum.at(furthest, recent.lines, recent.steps)
            for ahead in np.unique(furthest):
                lines, chosen = furthest == ahead, furthest[recent.lines] == ahead
                paths = _forecast_gaps(
                    np.hstack([lags[lines], np.full((lines.sum(), ahead), np.nan)]), self.coefficients
                )
                line = np.cumsum(lines)[recent.lines[chosen]] - 1
                forecasts[recent.rows[chosen]] += paths[line, self.order - 1 + recent.steps[chosen]]
        return forecasts

    def __repr__(self) -> str:
        if self.base is None:
            return f"<AR of order {self.order}>"
        return f"<AR of order {self.order} on the residuals of {self.base!r}>"


def _filled(series: Floats, coefficients: Floats) -> Floats:
    """Each line with its gaps filled. Where most values are missing, the few others can set it swinging."""
    largest = np.nanmax(np.abs(series), axis=1, initial=0)
    return _forecast_gaps(series, coefficients, 3 * largest)


def _forecast_gaps(series: Floats, coefficients: Floats, bounds: Floats | None = None) -> Floats:
    """Each line with its missing values forecast from those before them, within any bound on their size."""
    order, weights = len(coefficients), coefficients[::-1].copy()
    filled = np.hstack([np.zeros((len(series), order)), series])
    missing = np.isnan(filled)
    for step in np.flatnonzero(missing.any(axis=0)):
        lines = missing[:, step]
        values = filled[lines, step - order : step] @ weights
        filled[lines, step] = values if bounds is None else values.clip(-bounds[lines], bounds[lines])
    return filled[:, order:]
