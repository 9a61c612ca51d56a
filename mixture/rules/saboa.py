"""Sparse accelerated BOA on an ℓ1-ball."""

import math
from dataclasses import dataclass

from mixture._base.arrays import Floats
from mixture._kernel.contract import NUMBERS, ROUNDING, Kernel, Outcome, Row, blank
from mixture._kernel.maths import dot
from mixture._kernel.weights import (
    SCORE,
    fill,
    play_linear,
)
from mixture.rules._parts.base import KernelRule
from mixture.rules._parts.tuning import Tunable, tunable
from mixture.rules.boa import REGRET, VARIANCE, VECTORS, absorb

# A candidate is a vector of weights: the 2d corners, and then points made from the last epoch's mean.
# The state's rows, after the weights.
FEATURES = SCORE + 1  # scratch: the row's forecasts
TOTAL = FEATURES + 1  # the sum of the weights played in this epoch, for their mean
MAGNITUDES = TOTAL + 1  # scratch: the sizes of that mean's entries, sorted
PRIOR = MAGNITUDES + 1  # over the candidates; zero for one that is left out
REGRETS = PRIOR + 1  # scratch: the candidates' regrets on this row
MASTER = REGRETS + 1  # from this row on, the state of BOA over the candidates
POINTS = MASTER + VECTORS  # from this row on, the candidates that are not corners
# Its single numbers.
SEEN = 0  # the rows learned in this epoch
LENGTH = SEEN + 1  # the epoch's length
RESTART = LENGTH + 1  # whether the corners start afresh in each epoch
RADIUS = 0  # `row.parameters`: the rule's tunable fields, in their order


def next_sparsity(kept: int) -> int:
    """1, 2, 3, 4, 6, 8, 12, 16, 24, …"""
    return kept + (max(kept // 2, 1) if kept & (kept - 1) == 0 else kept // 3)


def learn(state: Floats, row: Row, outcome: Outcome) -> None:
    radius, size, features = row.parameters[RADIUS], row.prior.size, state[FEATURES]
    count = state.shape[0] - 1 - POINTS
    fill(row, features)
    for k in range(size):
        state[TOTAL, k] += state[SCORE, k]
        state[REGRETS, k] = radius * features[k]
        state[REGRETS, size + k] = -radius * features[k]
    for i in range(count):
        state[REGRETS, 2 * size + i] = dot(state[POINTS + i], features, size)
    prior = state[PRIOR, : 2 * size + count]
    for i in range(prior.size):
        gap = outcome.prediction - state[REGRETS, i]
        counts = prior[i] > 0 and abs(gap) > ROUNDING * radius * (abs(outcome.y) + abs(outcome.prediction))
        state[REGRETS, i] = outcome.slope * gap if counts else 0.0
    state[NUMBERS, SEEN] += 1
    absorb(state[MASTER:], state[REGRETS], prior, prior, 0.0)
    if state[NUMBERS, SEEN] == state[NUMBERS, LENGTH]:
        begin_epoch(state, radius, size, prior)
        absorb(state[MASTER:], state[REGRETS], prior, prior, 0.0)  # with no regret, this only sets the scores

    scores, total = state[MASTER + SCORE], 0.0
    for i in range(prior.size):
        total += scores[i]
    for k in range(size):
        state[SCORE, k] = radius * (scores[k] - scores[size + k]) / total
    for i in range(count):
        share = scores[2 * size + i] / total
        for k in range(size):
            state[SCORE, k] += share * state[POINTS + i, k]


def begin_epoch(state: Floats, radius: float, size: int, prior: Floats) -> None:
    mean = state[POINTS]
    for k in range(size):
        mean[k], state[TOTAL, k] = state[TOTAL, k] / state[NUMBERS, LENGTH], 0.0
    state[NUMBERS, SEEN], state[NUMBERS, LENGTH] = 0, 2 * state[NUMBERS, LENGTH]
    for i in range(prior.size):
        prior[i], state[REGRETS, i] = 1.0, 0.0
        if i >= 2 * size or state[NUMBERS, RESTART]:
            state[MASTER + REGRET, i] = state[MASTER + VARIANCE, i] = 0.0
    sort_magnitudes(mean, state[MAGNITUDES], size)
    kept, i = 1, 1
    while kept < size:
        if not sparsify(mean, kept, state[MAGNITUDES, kept], radius, state[POINTS + i :], size):
            prior[2 * size + i + 1] = 0.0
        kept, i = next_sparsity(kept), i + 2
    total = dot(prior, prior, prior.size)
    for i in range(prior.size):
        prior[i] /= total


def sort_magnitudes(values: Floats, descending: Floats, size: int) -> None:
    for k in range(size):
        place = k
        while place > 0 and descending[place - 1] < abs(values[k]):
            descending[place] = descending[place - 1]
            place -= 1
        descending[place] = abs(values[k])


def sparsify(mean: Floats, kept: int, cut: float, radius: float, points: Floats, size: int) -> bool:
    """Write the mean cut down to its largest entries, and its dilated soft threshold, if that is not zero."""
    norm = 0.0
    for k in range(size):
        excess = abs(mean[k]) - cut if abs(mean[k]) - cut > 1e-12 * radius else 0.0  # ties fall together
        points[0, k], points[1, k] = mean[k] if excess > 0 else 0.0, math.copysign(excess, mean[k])
        norm += excess
    if norm > 0:
        for k in range(size):
            points[1, k] *= min(1 + 2 * kept * cut / norm, radius / norm)
    return norm > 0


@dataclass(frozen=True, repr=False)
class SABOA(KernelRule):
    """BOA over the corners of the ball ‖w‖₁ ≤ `radius`, and over sparse versions of the last epoch's mean w.

    From Gaillard and Wintenberger (2018). Epochs double in length. With `restart`, the corners start afresh
    in each epoch, as the published guarantee needs; the default keeps them, and does better. Pick it for
    sparse regression on many centred features, with a generous radius. It starts from w = 0 and takes no
    prior, so it is poor on forecasts that share a large level.

    Args:
        radius: The ball's radius. A list is tuned over, and None tunes it over the rule's own grid.
        restart: Whether the corners start afresh in each epoch.

    >>> from mixture import Mixture, rules
    >>> y, experts = [1, 4, 2], [[0, 4, 2], [1, 5, 9], [2, 6, 7]]
    >>> Mixture(y, experts, rules.SABOA(radius=2)).coefficients.round(2).tolist()
    [0.66, 0.15, 0.18]
    """

    radius: Tunable = tunable([1, 2, 4, 8])
    restart: bool = False

    kernel = Kernel(play_linear, learn)
    convex = False

    def start(self, prior: Floats) -> Floats:
        size, kept, count = len(prior), 1, 1
        while kept < size:
            kept, count = next_sparsity(kept), count + 2
        state = blank(POINTS + count, 2 * size + count)
        state[NUMBERS, LENGTH], state[NUMBERS, RESTART] = 0.5, self.restart
        begin_epoch(state, 1.0, size, state[PRIOR, : 2 * size + count])
        return state
