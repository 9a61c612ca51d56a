"""Follow the regularised leader."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from mixture._base.arrays import Floats
from mixture._kernel.contract import NUMBERS, Kernel, Outcome, Row
from mixture._kernel.stretch import Forecast, Run, Stretch
from mixture._kernel.weights import (
    EXPONENT,
    EXPONENTIAL_ROWS,
    SCORE,
    at_prior,
    exponential_at_prior,
    exponentiate,
    fill,
    play_convex,
    play_exponential,
    play_linear,
)
from mixture.rules._parts.base import KernelRule

# The closed form's rows, after those of `exponential_at_prior`.
REGRET = EXPONENTIAL_ROWS  # each expert's regret so far
CLOSED_FORM_VECTORS = REGRET + 1
# The rows where scipy solves it, after the weights.
GRADIENT = SCORE + 1  # Σ g f
FEATURES = GRADIENT + 1  # scratch: this row's g f
SOLVED_VECTORS = FEATURES + 1
# The single number of both.
SQUARES = 0  # Σ ‖g f‖², which sets the rate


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
    and the set is the simplex, which has a closed form. Pick it to impose your own regulariser or your own
    set. scipy then solves a problem on every row, which is slow.

    Args:
        regulariser: ρ, a strictly convex function of the weights.
        derivative: Its gradient. Without it, finite differences stand in.
        constraints: Constraints on the weights, as `scipy.optimize.minimize` takes them.
        bounds: Bounds on the weights, likewise. Either one replaces the simplex.

    >>> from mixture import Mixture, rules
    >>> y, experts = [1, 4, 2], [[0, 4, 2], [1, 5, 9], [2, 6, 7]]
    >>> Mixture(y, experts, rules.FTRL()).coefficients.round(2).tolist()
    [0.5, 0.26, 0.24]
    """

    regulariser: Callable[[Floats], float] | None = None
    derivative: Callable[[Floats], Floats] | None = None
    constraints: Any = None
    bounds: Any = None

    @cached_property
    def convex(self) -> bool:  # type: ignore[override]
        return self.constraints is None and self.bounds is None

    @cached_property
    def kernel(self) -> Kernel:  # type: ignore[override]
        if self._has_closed_form:
            return Kernel(play_exponential, learn_closed_form)
        return Kernel(play_convex if self.convex else play_linear, self._learn)

    @property
    def _has_closed_form(self) -> bool:
        return self.regulariser is None and self.convex

    def forecast(self, rows: Stretch, run: Run) -> Forecast:
        return super().forecast(rows._replace(gradient=True), run)

    def start(self, prior: Floats) -> Floats:
        if self._has_closed_form:
            return exponential_at_prior(CLOSED_FORM_VECTORS, prior)
        return at_prior(SOLVED_VECTORS, self._minimise(np.zeros(len(prior)), prior, prior))

    def _learn(self, state: Floats, row: Row, outcome: Outcome) -> None:
        weights, gradient, features = (state[at, : row.prior.size] for at in (SCORE, GRADIENT, FEATURES))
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
