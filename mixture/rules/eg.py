"""Exponentiated Gradient."""

import math
from dataclasses import dataclass

from mixture._kernel.stretch import Forecast, Run, Stretch
from mixture.rules._parts.base import positive_or_none
from mixture.rules.ewa import EWA


@dataclass(frozen=True, repr=False)
class EG(EWA):
    """w ∝ π exp(−η Σ g f), with g the slope of the loss: `EWA` with the gradient trick always on.

    From Kivinen and Warmuth (1997). Given a `bound` G on |g f| and the `horizon` T, it takes
    η = √(2 ln K / T) / G, and its regret against the best convex mix is at most G √(2 T ln K). Pick it for
    that guarantee.

    Args:
        eta: The learning rate η. A list is tuned over, and None tunes it over the rule's own grid.
        forget: The share of an expert's past regret that is dropped on each row it is awake. A list is
            tuned over, and None tunes it over the rule's own grid.
        bound: G. Give it with `horizon`, in place of `eta`.
        horizon: T, the number of rows.

    >>> from mixture import Mixture, rules
    >>> y, experts = [1, 4, 2], [[0, 4, 2], [1, 5, 9], [2, 6, 7]]
    >>> Mixture(y, experts, rules.EG(bound=10, horizon=3)).coefficients.round(2).tolist()
    [0.85, 0.08, 0.06]
    """

    bound: float | None = None
    horizon: int | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        positive_or_none(self.bound, "bound")
        positive_or_none(self.horizon, "horizon")
        if (self.bound is None) != (self.horizon is None) or (self.bound and self.eta is not None):
            raise ValueError("Give EG either eta, or both bound and horizon, or none of them.")

    def forecast(self, rows: Stretch, run: Run) -> Forecast:
        rows = rows._replace(gradient=True)
        if self.bound is None or self.horizon is None:
            return super().forecast(rows, run)
        eta = math.sqrt(2 * math.log(max(len(rows.prior), 2)) / self.horizon) / self.bound
        return EWA(eta, self.forget).forecast(rows, run)
