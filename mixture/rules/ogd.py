"""Online gradient descent."""

import math
from dataclasses import dataclass
from functools import cached_property

from mixture._base.arrays import Floats
from mixture._kernel.contract import NUMBERS, Kernel, Outcome, Row
from mixture._kernel.maths import dot
from mixture._kernel.weights import (
    SCORE,
    at_prior,
    fill,
    play_convex,
    play_linear,
)
from mixture.rules._parts.base import KernelRule
from mixture.rules._parts.tuning import Tunable, tunable

# The state's rows, after the weights.
FEATURES = SCORE + 1  # scratch: the row's forecasts
VECTORS = FEATURES + 1
# Its single numbers.
LARGEST = 0  # the largest gradient so far, G
STEPS = LARGEST + 1  # how many rows were learned, t
ALPHA = 0  # `row.parameters`: the rule's tunable fields, in their order


def descend(state: Floats, row: Row, slope: float) -> None:
    size = row.prior.size
    norm = abs(slope) * math.sqrt(dot(state[FEATURES], state[FEATURES], size))
    largest = state[NUMBERS, LARGEST] = max(state[NUMBERS, LARGEST], norm)
    state[NUMBERS, STEPS] += 1
    if largest > 0:
        step = state[NUMBERS, STEPS] ** -row.parameters[ALPHA] * slope / largest
        for k in range(size):
            state[SCORE, k] -= step * state[FEATURES, k]


def learn_free(state: Floats, row: Row, outcome: Outcome) -> None:
    fill(row, state[FEATURES])
    descend(state, row, outcome.slope)


def learn_on_simplex(state: Floats, row: Row, outcome: Outcome) -> None:
    for k in range(row.prior.size):
        state[FEATURES, k] = row.awake[k] * row.experts[k] + (1 - row.awake[k]) * outcome.prediction
    descend(state, row, outcome.slope)
    project(state[SCORE], row.prior.size)


def project(weights: Floats, size: int) -> None:
    """The nearest point of the simplex, by Michelot's rising threshold, which needs no sort."""
    threshold, before = -math.inf, size + 1
    while True:
        total, count = 0.0, 0
        for k in range(size):
            total += weights[k] if weights[k] > threshold else 0.0
            count += weights[k] > threshold
        if count >= before:
            break
        threshold, before = (total - 1) / count, count
    for k in range(size):
        # What rounding leaves must be zero: it would take all the weight if the others slept.
        weights[k] = weights[k] - threshold if weights[k] - threshold > 1e-14 else 0.0


@dataclass(frozen=True, repr=False)
class OGD(KernelRule):
    """w ← w − t^(−α) g f / G, with G the largest ‖g f‖ so far, projected on the simplex unless told not to.

    From Zinkevich (2003). Pick it for experts that are centred and far apart. On forecasts that share a
    large level, that level fills G and the steps are small.

    Args:
        alpha: The power α at which the steps decay. A list is tuned over, and None tunes it over the rule's
            own grid.
        simplex: Whether the weights stay convex.

    >>> from mixture import Mixture, rules
    >>> y, experts = [1, 4, 2], [[0, 4, 2], [1, 5, 9], [2, 6, 7]]
    >>> Mixture(y, experts, rules.OGD()).coefficients.round(2).tolist()
    [0.6, 0.0, 0.4]
    """

    alpha: Tunable = tunable([0.25, 0.5, 0.75, 1.0], default=0.5, within="[0, inf)")
    simplex: bool = True

    @cached_property
    def kernel(self) -> Kernel:  # type: ignore[override]
        return Kernel(play_convex, learn_on_simplex) if self.simplex else Kernel(play_linear, learn_free)

    @cached_property
    def convex(self) -> bool:  # type: ignore[override]
        return self.simplex

    def start(self, prior: Floats) -> Floats:
        return at_prior(VECTORS, prior)
