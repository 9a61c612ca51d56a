"""MetaGrad: second-order learners at many rates, under a tilted master."""

import math
from dataclasses import dataclass

import numpy as np

from mixture._base.arrays import Floats
from mixture._kernel.contract import NUMBERS, Kernel, Outcome, Row, blank
from mixture._kernel.maths import dot
from mixture._kernel.weights import (
    EXPONENT,
    EXPONENTIAL_ROWS,
    FACTOR,
    SCORE,
    exponentiate,
)
from mixture.rules._parts.base import KernelRule
from mixture.rules._parts.newton import (
    DIAMETER,
    PROJECTED,
    centre,
    learner_rows,
    play_offset,
    project,
    start_learner,
    step,
)

LEARNERS = 12  # rates that halve, enough for 4¹¹ rows
# The state's rows. The master's scores, exponents and factors come first, and run over the learners.
MOVES = EXPONENTIAL_ROWS  # scratch: how far each learner moves the forecast from the prior's
DISTANCES = MOVES + 1  # scratch: each expert's distance from the prior's forecast
MEAN = DISTANCES + 1  # scratch: the master's mix of the learners' offsets
FIRST_LEARNER = MEAN + 1  # from this row on, a block of rows for each learner
# Its single numbers.
LARGEST = 0  # the largest gradient so far, G


def learner_at(number: int, size: int) -> int:
    """The first row of a learner's block."""
    return FIRST_LEARNER + number * learner_rows(size)


def play(state: Floats, row: Row, weights: Floats) -> float:
    size = row.prior.size
    low, high = centre(row, state[DISTANCES])
    total = 0.0
    for i in range(LEARNERS):
        total += state[SCORE, i]
    for k in range(size):
        state[MEAN, k] = 0.0
    for i in range(LEARNERS):
        own, share = state[learner_at(i, size) :], state[SCORE, i] / total
        state[MOVES, i] = project(own, state[DISTANCES], low, high, size)
        for k in range(size):
            state[MEAN, k] += share * own[PROJECTED, k]
    return play_offset(state[MEAN], row, weights)


def learn(state: Floats, row: Row, outcome: Outcome) -> None:
    size, distances = row.prior.size, state[DISTANCES]
    move = dot(state[MEAN], distances, size)
    norm = abs(outcome.slope) * math.sqrt(dot(distances, distances, size))
    largest = state[NUMBERS, LARGEST] = max(state[NUMBERS, LARGEST], norm)
    if norm > 0:
        slope = outcome.slope / (5 * DIAMETER * largest)  # times the highest rate
        for i in range(LEARNERS):
            regret = slope * (move - state[MOVES, i])
            state[EXPONENT, i] += regret - regret * regret
            step(state[learner_at(i, size) :], distances, 2 * slope * slope, slope * (1 - 2 * regret), size)
            slope /= 2
        exponentiate(state, LEARNERS)


@dataclass(frozen=True, repr=False)
class MetaGrad(KernelRule):
    """Newton learners at the rates η = 2⁻ⁱ / (5 D G), mixed with weights ∝ η exp(Σ (η r − η² r²)).

    From van Erven and Koolen (2016), with the largest gradient so far for G, and D = √2. The weights sum to
    one and may be negative, and the forecast stays within the experts' range. Pick it for a second-order
    method that suits any loss with nothing to tune. A row costs 12 K².

    >>> from mixture import Mixture, rules
    >>> y, experts = [1, 4, 2], [[0, 4, 2], [1, 5, 9], [2, 6, 7]]
    >>> Mixture(y, experts, rules.MetaGrad()).coefficients.round(2).tolist()
    [0.79, 0.12, 0.1]
    """

    kernel = Kernel(play, learn)
    convex = False

    def start(self, prior: Floats) -> Floats:
        size, i = len(prior), np.arange(LEARNERS)
        state = blank(learner_at(LEARNERS, size), max(size, LEARNERS))
        state[SCORE, :LEARNERS] = state[FACTOR, :LEARNERS] = 0.5**i / ((i + 1) * (i + 2))
        for number in range(LEARNERS):
            start_learner(state[learner_at(number, size) :], size)
        return state
