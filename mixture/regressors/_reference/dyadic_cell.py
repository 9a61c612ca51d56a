"""One cell of Dyadic Chaining: EWA over coarse lines, each refined on the cell's halves, quarters, and so on.

Every visited sub-interval is a node of a binary tree, with a row of gradient sums for each of its terms.
"""

import math
from typing import NamedTuple

import numpy as np

from mixture._base.arrays import Floats, require_memory
from mixture._engine.run import Runner
from mixture._kernel.contract import NUMBERS, Kernel, Outcome, Row, blank
from mixture._kernel.maths import decay
from mixture._kernel.stretch import Stretch

LEVEL, TILT, LOSS, REFINED, ROOT = range(5)  # rows of the state; the nodes follow the root
VISITS, CHILDREN = -3, -2  # the end of a node's first row; a child is a row number, or 0 until visited
FREE = 0  # the number of the first row that no node has taken


class Tuning(NamedTuple):
    """The kernel's parameters. With no depth, it is plain EWA over the coarse lines."""

    rate: float  # of EWA
    depth: int = 0
    radius: float = 0.0  # of the increments on the halves
    shrink: float = 0.0  # of the radius, from one depth to the next
    gradient_bound: float = 1.0
    terms: int = 1  # a constant, or also a slope


RATE, DEPTH, RADIUS, SHRINK, GRADIENT_BOUND, TERMS = range(6)


def tanh(x: float) -> float:
    small = decay(-2 * abs(x))
    return math.copysign((1 - small) / (1 + small), x)


def play(state: Floats, row: Row, weights: Floats) -> float:
    tuning, size, position = row.parameters, state.shape[1] + VISITS, row.experts[0]
    refined, losses = state[REFINED], state[LOSS]
    for j in range(size):
        refined[j] = min(max(state[LEVEL, j] + state[TILT, j] * (2 * position - 1), -1.0), 1.0)
    node, radius = ROOT, tuning[RADIUS]
    for _ in range(int(tuning[DEPTH])):
        half = int(2 * position)
        node, position = int(state[node, CHILDREN + half]), 2 * position - half
        if node == 0:
            break
        # Adaptive EG over two opposite increments comes to a tanh.
        eta = math.sqrt(math.log(2) / (1 + state[node, VISITS])) / tuning[GRADIENT_BOUND]
        for term in range(int(tuning[TERMS])):
            sums, increment = state[node + term], radius * (2 * position - 1 if term else 1.0)
            for j in range(size):
                refined[j] -= increment * tanh(eta * sums[j])
        radius *= tuning[SHRINK]

    rate, total, prediction = tuning[RATE], 0.0, 0.0
    for j in range(size):
        weight = decay(-rate * losses[j])
        total += weight
        prediction += weight * refined[j]
    return prediction / total


def learn(state: Floats, row: Row, outcome: Outcome) -> None:
    """Add the row to the losses and the gradient sums. `REFINED` still holds its forecasts, from `play`."""
    size, position, terms = state.shape[1] + VISITS, row.experts[0], int(row.parameters[TERMS])
    refined, losses, y, least = state[REFINED], state[LOSS], outcome.y, math.inf
    for j in range(size):
        losses[j] += (refined[j] - y) ** 2
    for j in range(size):
        least = losses[j] if losses[j] < least else least
    for j in range(size):
        losses[j] -= least
    node = ROOT
    for _ in range(int(row.parameters[DEPTH])):
        half = int(2 * position)
        if state[node, CHILDREN + half] == 0:
            state[node, CHILDREN + half] = state[NUMBERS, FREE]
            state[NUMBERS, FREE] += terms
        node, position = int(state[node, CHILDREN + half]), 2 * position - half
        state[node, VISITS] += 1
        for term in range(terms):
            sums, factor = state[node + term], 2 * (2 * position - 1 if term else 1.0)
            for j in range(size):
                sums[j] += factor * (refined[j] - y)


def forecast_cell(rows: Stretch, levels: Floats, tilts: Floats, tuning: Tuning) -> Floats:
    """Forecast one cell's rows, whose only column is their position in it, from 0 up to 1."""
    nodes, visited = 0, (rows.experts[:, 0] * 2.0**tuning.depth).astype(np.int64)
    for _ in range(tuning.depth):
        visited = np.unique(visited)
        nodes, visited = nodes + len(visited), visited // 2
    shape = ROOT + 1 + nodes * tuning.terms, max(len(levels) * len(tilts), 5) - VISITS
    require_memory(16 * math.prod(shape), "One cell of this regressor", "Give a shorter horizon.")

    def start(prior: Floats) -> Floats:
        state, size = blank(*shape), len(levels) * len(tilts)
        state[LEVEL, :size], state[TILT, :size] = np.repeat(levels, len(tilts)), np.tile(tilts, len(levels))
        state[LOSS, size:] = math.inf  # a state has a least width, and its spare places get no weight
        state[NUMBERS, FREE] = ROOT + 1
        return state

    lanes = Runner()(Kernel(play, learn), start, rows, parameters=np.array([tuning]), width=0)
    return lanes.predictions[:, 0]
