"""Discounted means of what the rows learned so far held, such as their errors."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from mixture._base.arrays import Floats
from mixture._kernel.contract import Kernel, Outcome, Row, blank
from mixture._kernel.statistic import watch
from mixture._kernel.stretch import Run, Stretch

MEAN, MASS = 0, 1


def recall(values: Floats, forget: ArrayLike, rows: Stretch, run: Run, **slots: Any) -> Floats:
    """Each column's mean over the known rows of the same slot, as rows × lanes × columns; NaN before any.

    `forget` is the share of the past that is dropped on a row, for each lane and column: 1 recalls the
    latest value. The values may depend on y, since a row is read only once it is learned.
    """
    size = values.shape[1]
    rates = np.ones((1, size)) * np.asarray(forget)
    return watch(Kernel(play, learn), blank(2, size), values, rows, run, parameters=rates, **slots).weights


def play(state: Floats, row: Row, means: Floats) -> float:
    for j in range(means.size):
        means[j] = state[MEAN, j] if state[MASS, j] > 0 else np.nan
    return 0.0


def learn(state: Floats, row: Row, outcome: Outcome) -> None:
    for j in range(row.context.size):
        if row.context[j] == row.context[j]:
            mass = state[MASS, j] = (1 - row.parameters[j]) * state[MASS, j] + 1
            state[MEAN, j] += (row.context[j] - state[MEAN, j]) / mass
