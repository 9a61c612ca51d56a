"""Online Newton Step."""

import math
from dataclasses import dataclass

import numpy as np

from mixture._base.arrays import Floats
from mixture._kernel.contract import NUMBERS, READING, Kernel, Outcome, Row, blank
from mixture._kernel.maths import dot, update_scale
from mixture.rules._parts.base import KernelRule
from mixture.rules._parts.newton import (
    PROJECTED,
    centre,
    learner_rows,
    play_offset,
    project,
    start_learner,
    step,
)
from mixture.rules._parts.tuning import Tunable, tunable

# The state's rows.
DISTANCES = 0  # scratch: each expert's distance from the prior's forecast
LEARNER = DISTANCES + 1  # the Newton learner's rows, from this one on
# Its single numbers.
RATE = READING  # γ as it stands, for `parameters` to report
SCALE = RATE + 1  # the mean size of a gradient, which gives the grid its unit
SCALE_COUNT = SCALE + 1  # how many rows that mean holds
GAMMA = 0  # `row.parameters`: the rule's tunable fields, in their order


def play(state: Floats, row: Row, weights: Floats) -> float:
    low, high = centre(row, state[DISTANCES])
    project(state[LEARNER:], state[DISTANCES], low, high, weights.size)
    return play_offset(state[LEARNER + PROJECTED], row, weights)


def learn(state: Floats, row: Row, outcome: Outcome) -> None:
    gamma, size, distances = row.parameters[GAMMA], row.prior.size, state[DISTANCES]
    if row.relative:
        norm = abs(outcome.slope) * math.sqrt(dot(distances, distances, size))
        scale = update_scale(state[NUMBERS], SCALE, SCALE_COUNT, norm)
        gamma = state[NUMBERS, RATE] = gamma / scale if scale > 0 else 0.0
    step(state[LEARNER:], distances, (gamma * outcome.slope) ** 2, gamma * outcome.slope, size)


@dataclass(frozen=True, repr=False)
class ONS(KernelRule):
    """w ← w − A⁻¹∇ / γ, with A = I / (2γ²) + Σ ∇∇ᵀ and ∇ the gradient of the loss in the weights.

    From Hazan, Agarwal and Kale (2007). The weights sum to one and may be negative, and the forecast stays
    within the experts' range. Pick it for many correlated experts under the square loss, where its regret
    grows like K ln T. A row costs K².

    Args:
        gamma: γ: the larger, the shorter the steps. A list is tuned over, and None tunes it over the rule's
            own grid.

    >>> from mixture import Mixture, rules
    >>> y, experts = [1, 4, 2], [[0, 4, 2], [1, 5, 9], [2, 6, 7]]
    >>> Mixture(y, experts, rules.ONS()).coefficients.round(2).tolist()
    [0.85, 0.1, 0.05]
    """

    gamma: Tunable = tunable(2.0 ** np.arange(-9, 0), has_unit=True)

    kernel = Kernel(play, learn)
    convex = False

    def start(self, prior: Floats) -> Floats:
        state = blank(LEARNER + learner_rows(len(prior)), len(prior))
        start_learner(state[LEARNER:], len(prior))
        return state
