"""Quantiles of the standardised errors, moved until each is passed as often as its level says.

A quantile's total move is its steps times its surplus of misses, so coverage holds in the long run on any
bounded sequence (Angelopoulos, Candès and Tibshirani, 2023).
"""

import numpy as np

from mixture._bands.levels import LEVELS
from mixture._base.arrays import Floats
from mixture._kernel.contract import Kernel, Outcome, Row
from mixture._kernel.stretch import Run, Stretch

SIZE = len(LEVELS)  # each row of the state holds a value for each level, and then a count
# The state's rows are the quantiles as they stood after each of the latest rows, since a miss is judged by
# the quantile that was issued; then each hour's offsets; then the quantiles as they stand.
KEPT, HOURS, LATEST = 384, 24, -1
REACH, HOUR, WEIGHT = range(3)
LOGISTIC = 0.7  # the scale of the logistic law that is assumed at first. Its mean absolute value is near 1.
TRUST, LEAST_STEP = 80.0, 0.003  # how many observations that law is worth, and the step's floor
HOURLY_TRUST, LEAST_HOURLY_STEP = 120.0, 0.005
# One over that law's density. Central levels miss more erratically, so they move faster still.
_SPREADS = LEVELS * (1 - LEVELS)
GAINS = LOGISTIC / _SPREADS * np.maximum(1, _SPREADS / 0.05)


def calibrated(
    rows: Stretch, run: Run, errors: Floats, weight: Floats, reach: Floats, hours: Floats
) -> Floats:
    """Sorted quantiles of the errors, rows × levels. NaN errors teach nothing."""
    blank = np.isnan(errors)
    context = np.column_stack([reach, hours, np.where(blank, 0, weight)])
    rows = rows._replace(y=np.where(blank, rows.y, errors), context=context)
    issued = run(Kernel(play, learn), start, rows, parameters=np.append(LEVELS, GAINS)[None], width=SIZE)
    return np.sort(issued.weights[:, 0])


def start(prior: Floats) -> Floats:
    state = np.zeros((KEPT + HOURS + 1, SIZE + 1))
    state[[0, LATEST], :SIZE] = LOGISTIC * np.log(LEVELS / (1 - LEVELS))
    return state


def play(state: Floats, row: Row, quantiles: Floats) -> float:
    then, hour = int(row.context[REACH]) % KEPT, KEPT + int(row.context[HOUR])
    for j in range(SIZE):
        quantiles[j] = state[then, j] + state[hour, j]
    return 0.0


def learn(state: Floats, row: Row, outcome: Outcome) -> None:
    then, hour = int(row.context[REACH]) % KEPT, KEPT + int(row.context[HOUR])
    now, weight = (row.number + 1) % KEPT, row.context[WEIGHT]
    state[LATEST, SIZE] += weight
    state[hour, SIZE] += weight
    step, hourly_step = weight * max(LEAST_STEP, 1 / (state[LATEST, SIZE] + TRUST)), 0.0
    if weight > 0 and 2 * state[hour, SIZE] < state[LATEST, SIZE]:  # daily data has no hours to tell apart
        hourly_step = max(LEAST_HOURLY_STEP, 1 / (state[hour, SIZE] / weight + HOURLY_TRUST))
    for j in range(SIZE):
        push = (row.parameters[j] - (outcome.y < state[then, j] + state[hour, j])) * row.parameters[SIZE + j]
        state[now, j] = state[LATEST, j] = state[LATEST, j] + step * push
        state[hour, j] += hourly_step * push
