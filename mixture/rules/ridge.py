"""Online ridge regression, with or without a discount."""

from dataclasses import dataclass

import numpy as np

from mixture._base.arrays import Floats
from mixture._kernel.contract import NUMBERS, READING, Kernel, Outcome, Row
from mixture._kernel.maths import dot, update_scale
from mixture._kernel.weights import SCORE, at_prior, fill, play_linear
from mixture.rules._parts.base import KernelRule
from mixture.rules._parts.tuning import Tunable, tunable

# The state's rows, after the weights.
FEATURES = SCORE + 1  # scratch: the row's forecasts
MOMENT = FEATURES + 1  # the discounted sum of the forecasts times the prior's error
STEP = MOMENT + 1  # scratch: the weights less the prior
GRAM = STEP + 1  # from this row on, the Gram matrix, and then its factor, which spares a solve
# Its single numbers.
FACTORED_PENALTY = READING  # the λ in that factor, which `parameters` reports
SCALE = FACTORED_PENALTY + 1  # the mean square of a forecast, which gives the grid its unit
SCALE_COUNT = SCALE + 1  # how many rows that mean holds
PENALTY, DISCOUNT = range(2)  # `row.parameters`: the rule's tunable fields, in their order


def learn(state: Floats, row: Row, outcome: Outcome) -> None:
    penalty, discount, size = row.parameters[PENALTY], row.parameters[DISCOUNT], row.prior.size
    features, gram, factor = state[FEATURES], state[GRAM:], state[GRAM + size :]
    fill(row, features)
    # The unknown is the step away from the prior, which keeps the sums small.
    error = outcome.y - dot(row.prior, features, size)
    for j in range(size):
        state[MOMENT, j] = discount * state[MOMENT, j] + error * features[j]
        for k in range(size):
            gram[j, k] = discount * gram[j, k] + features[j] * features[k]
    before = state[NUMBERS, FACTORED_PENALTY]
    if row.relative:
        # The penalty follows the data's scale in jumps, since each change costs a new factorisation.
        penalty *= update_scale(state[NUMBERS], SCALE, SCALE_COUNT, dot(features, features, size) / size)
        penalty = before if before / 3.9 <= penalty <= before * 3.9 else penalty
    if penalty == 0:
        return
    state[NUMBERS, FACTORED_PENALTY] = penalty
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

    From Azoury and Warmuth (2001); the discount is from Mallet, Stoltz and Mauricette (2009). The weights
    may be negative and need not sum to one, so pick it when the experts share a bias. Square
    loss only. A row costs K², or K³ with a discount.

    Args:
        penalty: λ, in the unit of y squared. A list is tuned over, and None tunes it over the rule's own
            grid.
        discount: γ, above 0 and at most 1. It is tuned likewise.

    >>> from mixture import Mixture, rules
    >>> y, experts = [1, 4, 2], [[0, 4, 2], [1, 5, 9], [2, 6, 7]]
    >>> Mixture(y, experts, rules.Ridge(penalty=1)).coefficients.round(2).tolist()
    [-0.27, -0.02, 0.45]
    """

    penalty: Tunable = tunable(10.0 ** np.arange(2, -6, -1), has_unit=True)
    discount: Tunable = tunable([1, 0.999, 0.99], default=1.0, within="(0, 1]")

    kernel = Kernel(play_linear, learn)
    convex = False
    square_only = True

    def start(self, prior: Floats) -> Floats:
        return at_prior(GRAM + 2 * len(prior), prior)
