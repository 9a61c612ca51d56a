"""Quantiles of the standardised errors, moved until each is passed as often as its level says.

A quantile's total move is its steps times its surplus of misses, so coverage holds in the long run on any
bounded sequence (Angelopoulos, Candès and Tibshirani, 2023).
"""

import numpy as np

from mixture._bands.levels import LEVELS
from mixture._base.arrays import Floats, Ints
from mixture._kernel.contract import Kernel, Outcome, Row
from mixture._kernel.stretch import Run, Stretch

SIZE = len(LEVELS)
KEPT, HOURS = 384, 24
# The state's rows. Each holds a value for each level, and then the weight of the rows that it has learned.
RECENT = 0  # the quantiles after each of the last KEPT rows, since a miss is judged by what was issued
HOURLY = RECENT + KEPT  # each hour's offsets from the quantiles
LATEST = HOURLY + HOURS  # the quantiles as they stand
COUNT = SIZE  # the column of that weight
# The context: one past the last row known, the hour, and how much the row teaches.
REACH, HOUR, WEIGHT = range(3)
LEVEL, GAIN = 0, SIZE  # where `LEVELS` and `GAINS` begin among the parameters

LOGISTIC = 0.7  # the scale of the logistic law that is assumed at first. Its mean absolute value is near 1.
TRUST, LEAST_STEP = 80.0, 0.003  # how many observations that law is worth, and the step's floor
HOURLY_TRUST, LEAST_HOURLY_STEP = 120.0, 0.005
# One over that law's density. Central levels miss more erratically, so they move faster still.
_SPREADS = LEVELS * (1 - LEVELS)
GAINS = LOGISTIC / _SPREADS * np.maximum(1, _SPREADS / 0.05)


def calibrated(rows: Stretch, run: Run, errors: Floats, weight: Floats, reach: Floats, hours: Ints) -> Floats:
    """Sorted quantiles of the errors, rows × levels. NaN errors teach nothing."""
    blank = np.isnan(errors)
    context = np.column_stack([reach, hours, np.where(blank, 0, weight)])
    rows = rows._replace(y=np.where(blank, rows.y, errors), context=context)
    issued = run(Kernel(play, learn), start, rows, parameters=np.append(LEVELS, GAINS)[None], width=SIZE)
    return np.sort(issued.weights[:, 0])


def start(prior: Floats) -> Floats:
    state = np.zeros((LATEST + 1, SIZE + 1))
    state[[RECENT, LATEST], :SIZE] = LOGISTIC * np.log(LEVELS / (1 - LEVELS))
    return state


def play(state: Floats, row: Row, quantiles: Floats) -> float:
    then, hour = RECENT + int(row.context[REACH]) % KEPT, HOURLY + int(row.context[HOUR])
    for j in range(SIZE):
        quantiles[j] = state[then, j] + state[hour, j]
    return 0.0


def learn(state: Floats, row: Row, outcome: Outcome) -> None:
    then, hour = RECENT + int(row.context[REACH]) % KEPT, HOURLY + int(row.context[HOUR])
    now, weight = RECENT + (row.number + 1) % KEPT, row.context[WEIGHT]
    state[LATEST, COUNT] += weight
    state[hour, COUNT] += weight
    step, hourly_step = weight * max(LEAST_STEP, 1 / (state[LATEST, COUNT] + TRUST)), 0.0
    if weight > 0 and 2 * state[hour, COUNT] < state[LATEST, COUNT]:  # daily data has no hours to tell apart
        hourly_step = max(LEAST_HOURLY_STEP, 1 / (state[hour, COUNT] / weight + HOURLY_TRUST))
    for j in range(SIZE):
        below = 1.0 if outcome.y < state[then, j] + state[hour, j] else 0.0
        push = (row.parameters[LEVEL + j] - below) * row.parameters[GAIN + j]
        state[now, j] = state[LATEST, j] = state[LATEST, j] + step * push
        state[hour, j] += hourly_step * push
