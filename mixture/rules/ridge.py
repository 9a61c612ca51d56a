"""Online ridge regression, with or without a discount."""

from dataclasses import dataclass

import numpy as np

from mixture._base.arrays import Floats
from mixture._kernel.contract import NUMBERS, Kernel, Outcome, Row
from mixture._kernel.maths import dot, running_mean
from mixture._kernel.weights import SCORE, at_prior, fill, play_linear
from mixture.rules._parts.base import KernelRule
from mixture.rules._parts.tuning import Tunable, tunable

FEATURES, MOMENT, STEP = 1, 2, 3
VECTORS = 4  # the Gram matrix follows, and then its factor
PENALTY, SCALE = 0, 1


def learn(state: Floats, row: Row, outcome: Outcome) -> None:
    penalty, discount, size = row.parameters[0], row.parameters[1], row.prior.size
    features, gram, factor = state[FEATURES], state[VECTORS:], state[VECTORS + size :]
    fill(row, features)
    # The unknown is the step away from the prior, which keeps the sums small.
    error = outcome.y - dot(row.prior, features, size)
    for j in range(size):
        state[MOMENT, j] = discount * state[MOMENT, j] + error * features[j]
        for k in range(size):
            gram[j, k] = discount * gram[j, k] + features[j] * features[k]
    before = state[NUMBERS, PENALTY]
    if row.relative:
        # The penalty follows the data's scale in jumps, since each change costs a new factorisation.
        penalty *= running_mean(state[NUMBERS], SCALE, dot(features, features, size) / size)
        penalty = before if before / 3.9 <= penalty <= before * 3.9 else penalty
    if penalty == 0:
        return
    state[NUMBERS, PENALTY] = penalty
    if discount < 1 or penalty != before:
        factorise(gram, penalty, factor, size)
    else:
        add_to_factor(factor, features, size)
    solve(factor, state[MOMENT], state[STEP], size)
    for k in range(size):
        state[SCORE, k] = row.prior[k] + state[STEP, k]


def factorise(gram: Floats, penalty: float, factor: Floats, size: int) -> None:
    """gram + penalty × I = Uᵀ D U. D goes on the diagonal of `factor`, and U, whose own is 1, above it."""
    for j in range(size):
        for k in range(j, size):
            factor[j, k] = gram[j, k]
        # Collinear experts need a penalty that rounding cannot swallow.
        factor[j, j] += max(penalty, 1e-14 * gram[j, j])
    for j in range(size):
        pivot = factor[j, j] = max(factor[j, j], penalty, 1e-14 * gram[j, j])
        for i in range(j + 1, size):
            ratio = factor[j, i] / pivot
            subtract(factor[i, i:size], ratio, factor[j, i:size])
            factor[j, i] = ratio


def add_to_factor(factor: Floats, features: Floats, size: int) -> None:
    """The factor of the matrix plus f fᵀ (Gill, Golub, Murray and Saunders, 1974). It uses up `features`."""
    weight = 1.0
    for j in range(size):
        entry, pivot = features[j], factor[j, j]
        factor[j, j] += weight * entry * entry
        weight /= factor[j, j]
        subtract(features[j + 1 : size], entry, factor[j, j + 1 : size])
        subtract(factor[j, j + 1 : size], -weight * entry, features[j + 1 : size])
        weight *= pivot


def solve(factor: Floats, moment: Floats, step: Floats, size: int) -> None:
    for j in range(size):
        step[j] = moment[j]
    for j in range(size):
        subtract(step[j + 1 : size], step[j], factor[j, j + 1 : size])
    for j in range(size - 1, -1, -1):
        step[j] = step[j] / factor[j, j] - dot(factor[j, j + 1 :], step[j + 1 :], size - j - 1)


def subtract(target: Floats, multiple: float, source: Floats) -> None:
    for k in range(target.size):
        target[k] -= multiple * source[k]


@dataclass(frozen=True, repr=False)
class Ridge(KernelRule):
    """w minimises Σ γⁿ (y − w·f)² + λ ‖w − π‖², where a row of age n counts γⁿ.

    From Azoury and Warmuth (2001); the discount is from Mallet, Mauricette and Stoltz (2009). The weights
    may be negative and need not sum to one, so pick it when the experts share a bias. `discount=None` tunes
    γ. Square loss only. A row costs K², or K³ with a discount.

    >>> from mixture import Mixture, rules
    >>> mix = Mixture([1, 2, 3], [[0, 4], [1, 5], [2, 6]], rules.Ridge(penalty=1))
    >>> mix.coefficients.round(2).tolist()
    [0.62, 0.28]
    """

    penalty: Tunable = tunable(10.0 ** np.arange(2, -6, -1), has_unit=True)
    discount: Tunable = tunable([1, 0.999, 0.99], default=1.0, within="(0, 1]")

    kernel = Kernel(play_linear, learn)
    convex = False
    square_only = True

    def start(self, prior: Floats) -> Floats:
        return at_prior(VECTORS + 2 * len(prior), prior)
