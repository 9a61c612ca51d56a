"""Online Newton Step."""

import math
from dataclasses import dataclass

import numpy as np

from mixture._base.arrays import Floats
from mixture._kernel.contract import NUMBERS, Kernel, Outcome, Row, blank
from mixture._kernel.maths import dot, running_mean
from mixture.rules._parts import newton
from mixture.rules._parts.base import KernelRule
from mixture.rules._parts.newton import PROJECTED, centre, play_offset, project, start_learner, step
from mixture.rules._parts.tuning import Tunable, tunable

DISTANCES = 0  # the learner follows
RATE, SCALE = 0, 1


def play(state: Floats, row: Row, weights: Floats) -> float:
    low, high = centre(row, state[DISTANCES])
    project(state[1:], state[DISTANCES], low, high, weights.size)
    return play_offset(state[1 + PROJECTED], row, weights)


def learn(state: Floats, row: Row, outcome: Outcome) -> None:
    gamma, size, distances = row.parameters[0], row.prior.size, state[DISTANCES]
    if row.relative:
        norm = abs(outcome.slope) * math.sqrt(dot(distances, distances, size))
        scale = running_mean(state[NUMBERS], SCALE, norm)
        gamma = state[NUMBERS, RATE] = gamma / scale if scale > 0 else 0.0
    step(state[1:], distances, (gamma * outcome.slope) ** 2, gamma * outcome.slope, size)


@dataclass(frozen=True, repr=False)
class ONS(KernelRule):
    """w ← w − A⁻¹∇ / γ, with A = I / (2γ²) + Σ ∇∇ᵀ and ∇ the gradient of the loss in the weights.

    From Hazan, Agarwal and Kale (2007). The weights sum to one and may be negative, and the forecast stays
    within the experts' range. Pick it for many correlated experts under the square loss, where its regret
    grows like K ln T. A row costs K².

    >>> from mixture import Mixture, rules
    >>> mix = Mixture([1, 2, 3], [[0, 4], [1, 5], [2, 6]], rules.ONS())
    >>> mix.coefficients.round(2).tolist()
    [0.78, 0.22]
    """

    gamma: Tunable = tunable(2.0 ** np.arange(-9, 0), has_unit=True)

    kernel = Kernel(play, learn)
    convex = False

    def start(self, prior: Floats) -> Floats:
        state = blank(1 + newton.VECTORS + len(prior), len(prior))
        start_learner(state[1:], len(prior))
        return state
