"""Quantiles of the standardised errors, moved until each is passed as often as its level says.

A quantile's total move is its steps times its surplus of misses, so coverage holds in the long run on any
bounded sequence (Angelopoulos, Candès and Tibshirani, 2023).
"""

import numpy as np

from mixture._bands.features import BandFeatures, filled
from mixture._bands.levels import LEVELS, LOGISTIC_GAINS, LOGISTIC_QUANTILES
from mixture._base.arrays import Floats
from mixture._kernel.contract import Kernel, Outcome, Row
from mixture._kernel.running import RunningMeans

SIZE = len(LEVELS)
KEPT, HOURS = 384, 24
HEIGHT_EDGES = np.array([-2.0, -0.7, 0.7, 2.0])  # of the forecast over its long mean, in usual moves
# The state's rows. Each holds a value for each level, and then the weight of the rows that it has learned.
RECENT = 0  # the quantiles after each of the last KEPT rows, since a miss is judged by what was issued
HOURLY = RECENT + KEPT  # each hour's offsets from the quantiles
BY_HEIGHT = HOURLY + HOURS  # the same for each height of the forecast
LATEST = BY_HEIGHT + len(HEIGHT_EDGES) + 1  # the quantiles as they stand
COUNT = SIZE  # the column of that weight
# The context: one past the last row known, the hour, the height, and how much the row teaches.
REACH, HOUR, HEIGHT, WEIGHT = range(4)
LEVEL, GAIN = 0, SIZE  # where `LEVELS` and `LOGISTIC_GAINS` begin among the parameters

TRUST, LEAST_STEP = 120.0, 0.002  # how many observations the logistic law is worth, and the step's floor
HOURLY_TRUST, LEAST_HOURLY_STEP = 120.0, 0.005
# A row teaches its own hour in full, unless blocks are so long that each visits the hour many times.
HOURLY_WEIGHT = 40.0  # times the row's weight


def calibrated(errors: Floats, features: BandFeatures, means: RunningMeans) -> Floats:
    """Sorted quantiles of the errors, rows × levels. NaN errors teach nothing."""
    blank = np.isnan(errors)
    heights = HEIGHT_EDGES.searchsorted(filled(features.moves["long"].signed, 0))
    weight = np.where(blank, 0, features.weight(0.85))
    context = np.column_stack([features.reach, means.seasons.hours, heights, weight])
    rows = means.rows._replace(y=np.where(blank, means.rows.y, errors), context=context)
    parameters = np.append(LEVELS, LOGISTIC_GAINS)[None]
    issued = means.run(KERNEL, start, rows, parameters=parameters, width=SIZE)
    return np.sort(issued.weights[:, 0])


def start(prior: Floats) -> Floats:
    state = np.zeros((LATEST + 1, SIZE + 1))
    state[[RECENT, LATEST], :SIZE] = LOGISTIC_QUANTILES
    return state


def play(state: Floats, row: Row, quantiles: Floats) -> float:
    then, hour, height = _places(row)
    for j in range(SIZE):
        quantiles[j] = state[then, j] + state[hour, j] + state[height, j]
    return 0.0


def learn(state: Floats, row: Row, outcome: Outcome) -> None:
    then, hour, height = _places(row)
    now, weight = RECENT + (row.number + 1) % KEPT, row.context[WEIGHT]
    state[LATEST, COUNT] += weight
    state[hour, COUNT] += weight
    state[height, COUNT] += weight
    step = weight * max(LEAST_STEP, 1 / (state[LATEST, COUNT] + TRUST))
    height_step = weight * max(LEAST_STEP, 1 / (state[height, COUNT] + TRUST))
    hourly_step = 0.0
    if weight > 0 and 2 * state[hour, COUNT] < state[LATEST, COUNT]:  # daily data has no hours to tell apart
        own = min(HOURLY_WEIGHT * weight, 1.0)
        hourly_step = own * max(LEAST_HOURLY_STEP, 1 / (own * state[hour, COUNT] / weight + HOURLY_TRUST))
    for j in range(SIZE):
        below = 1.0 if outcome.y < state[then, j] + state[hour, j] + state[height, j] else 0.0
        push = (row.parameters[LEVEL + j] - below) * row.parameters[GAIN + j]
        state[now, j] = state[LATEST, j] = state[LATEST, j] + step * push
        state[hour, j] += hourly_step * push
        state[height, j] += height_step * push


def _places(row: Row) -> tuple[int, int, int]:
    """The state's rows that add up to this row's quantiles."""
    reach, hour, height = int(row.context[REACH]), int(row.context[HOUR]), int(row.context[HEIGHT])
    return RECENT + reach % KEPT, HOURLY + hour, BY_HEIGHT + height


KERNEL = Kernel(play, learn)
