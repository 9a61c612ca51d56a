"""Follow the regularised leader."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from mixture._base.arrays import Floats
from mixture._kernel.contract import NUMBERS, Kernel, Outcome, Row
from mixture._kernel.stretch import Forecast, Run, Stretch
from mixture._kernel.weights import (
    EXPONENT,
    at_prior,
    exponential_at_prior,
    exponentiate,
    fill,
    play_convex,
    play_exponential,
    play_linear,
)
from mixture.rules._parts.base import KernelRule

REGRET = 3
SQUARES = 0


def learn_closed_form(state: Floats, row: Row, outcome: Outcome) -> None:
    # The gradient g f is g p less the regret, and the share g p that all have in common cancels.
    for k in range(row.prior.size):
        state[NUMBERS, SQUARES] += (outcome.slope * outcome.prediction - outcome.regret[k]) ** 2
        state[REGRET, k] += outcome.regret[k]
    if state[NUMBERS, SQUARES] > 0:
        eta = 1 / math.sqrt(state[NUMBERS, SQUARES])
        for k in range(row.prior.size):
            state[EXPONENT, k] = eta * state[REGRET, k]
        exponentiate(state, row.prior.size)


@dataclass(frozen=True, repr=False)
class FTRL(KernelRule):
    """w minimises ρ(w) + η Σ g f·w over a convex set, with η = 1/√(Σ ‖g f‖²).

    From Shalev-Shwartz and Singer (2007). By default ρ is the Kullback–Leibler divergence from the prior
    and the set is the simplex, which has a closed form. Pick it to impose your own `regulariser(w)`, with
    its `derivative` if you have it, or your own set: `constraints` and `bounds` as `scipy.optimize.minimize`
    takes them, which then replace the simplex. scipy then solves a problem on every row, which is slow.

    >>> from mixture import Mixture, rules
    >>> mix = Mixture([1, 2, 3], [[0, 4], [1, 5], [2, 6]], rules.FTRL())
    >>> mix.coefficients.round(2).tolist()
    [0.75, 0.25]
    """

    regulariser: Callable[[Floats], float] | None = None
    derivative: Callable[[Floats], Floats] | None = None
    constraints: Any = None
    bounds: Any = None

    kernel = Kernel(play_exponential, learn_closed_form)

    def __post_init__(self) -> None:
        convex = self.constraints is None and self.bounds is None
        if self.regulariser is not None or not convex:
            vars(self).update(
                convex=convex, kernel=Kernel(play_convex if convex else play_linear, self._learn)
            )

    def forecast(self, rows: Stretch, run: Run) -> Forecast:
        return super().forecast(rows._replace(gradient=True), run)

    def start(self, prior: Floats) -> Floats:
        if self.kernel is FTRL.kernel:
            return exponential_at_prior(4, prior)
        return at_prior(3, self._minimise(np.zeros(len(prior)), prior, prior))

    def _learn(self, state: Floats, row: Row, outcome: Outcome) -> None:
        weights, gradient, features = state[:3, : row.prior.size]
        if self.convex:
            features[:] = outcome.slope * outcome.prediction - outcome.regret
        else:
            fill(row, features)
            features *= outcome.slope
        gradient += features
        state[NUMBERS, SQUARES] += features @ features
        if state[NUMBERS, SQUARES] > 0:
            weights[:] = self._minimise(gradient / math.sqrt(state[NUMBERS, SQUARES]), weights, row.prior)

    def _minimise(self, pull: Floats, guess: Floats, prior: Floats) -> Floats:
        from scipy.optimize import LinearConstraint, minimize
        from scipy.special import rel_entr

        regulariser = self.regulariser or (lambda w: rel_entr(np.maximum(w, 0), prior.clip(1e-300)).sum())
        derivative, constraints, bounds = self.derivative, self.constraints or (), self.bounds
        if self.convex:
            constraints = LinearConstraint(np.ones(len(prior)), 1, 1)
        if bounds is None and (self.convex or self.regulariser is None):
            bounds = [(0, None)] * len(prior)
        result = minimize(
            lambda w: regulariser(w) + pull @ w,
            guess,
            jac=(lambda w: derivative(w) + pull) if derivative else "3-point",
            method="SLSQP",
            bounds=bounds,
            constraints=constraints,
            options={"ftol": 1e-12, "maxiter": 500},
        )
        if not result.success:
            raise ValueError(
                f"FTRL found no weights ({result.message}). Check that the constraints can be met, and "
                "that the regulariser is strictly convex."
            )
        return np.maximum(result.x, 0) if self.convex else result.x
