"""Exponentiated Gradient."""

import math
from dataclasses import dataclass

from mixture._kernel.stretch import Forecast, Run, Stretch
from mixture.rules._parts.base import positive
from mixture.rules.ewa import EWA


@dataclass(frozen=True, repr=False)
class EG(EWA):
    """w ∝ π exp(−η Σ g f), with g the slope of the loss: `EWA` with the gradient trick always on.

    From Kivinen and Warmuth (1997). Given a `bound` G on |g f| and the `horizon` T, it takes
    η = √(2 ln K / T) / G, and its regret against the best convex mix is at most G √(2 T ln K). Pick it for
    that guarantee.

    >>> from mixture import Mixture, rules
    >>> mix = Mixture([1, 2, 3], [[0, 4], [1, 5], [2, 6]], rules.EG(bound=10, horizon=3))
    >>> mix.coefficients.round(2).tolist()
    [0.72, 0.28]
    """

    bound: float | None = None
    horizon: int | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        positive(self.bound, "bound")
        positive(self.horizon, "horizon")
        if (self.bound is None) != (self.horizon is None) or (self.bound and self.eta is not None):
            raise ValueError("Give EG either eta, or both bound and horizon, or none of them.")

    def forecast(self, rows: Stretch, run: Run) -> Forecast:
        rows = rows._replace(gradient=True)
        if self.bound is None or self.horizon is None:
            return super().forecast(rows, run)
        eta = math.sqrt(2 * math.log(max(len(rows.prior), 2)) / self.horizon) / self.bound
        return EWA(eta, self.forget).forecast(rows, run)
