"""Nested cells over covariates whose ranges are found as the rows come."""

import math
from typing import NamedTuple

import numpy as np

from mixture._base.arrays import Floats, Ints
from mixture._kernel.calendar import NUDGE
from mixture._kernel.contract import ROUNDING, Kernel, Outcome, Row, blank
from mixture._kernel.running import run_statistic
from mixture._kernel.stretch import Run, Stretch

# The state's rows.
LOW = 0  # each covariate's lowest value so far
HIGH = LOW + 1  # and its highest
VECTORS = HIGH + 1

JOINT_DEPTH = 8


class Cells(NamedTuple):
    """The cells that hold each row.

    Each column is one way to cut the covariates, into 2^level cells. The first is the root.
    """

    active: Ints  # rows × cuts: the cell that holds the row, or −1 where a covariate is missing
    levels: Ints

    @classmethod
    def of(cls, positions: Floats, depth: int) -> "Cells":
        """The root, each covariate halved up to `depth` times, and then all of them halved in turn."""
        count, size = positions.shape
        finest = np.where(np.isnan(positions), -1, (positions + NUDGE) * 2**depth).astype(np.int64)
        own = np.minimum(finest, 2**depth - 1)[:, :, None] >> np.arange(depth - 1, -1, -1)
        columns = [np.zeros(count, np.int64), own.reshape(count, size * depth)]
        levels = [0] + [*range(1, depth + 1)] * size
        if size > 1:
            joint = own[:, 0, 0]
            for split in range(1, min(depth, JOINT_DEPTH)):
                cell = own[:, split % size, split // size]
                joint = np.where((joint < 0) | (cell < 0), -1, 2 * joint + (cell & 1))
                columns.append(joint)
                levels.append(split + 1)
        return cls(np.column_stack(columns), np.array(levels))

    @property
    def size(self) -> int:
        return int((2**self.levels).sum())

    def nodes(self) -> Ints:
        """As `active`, with the cells of all the cuts numbered in one sequence."""
        sizes = 2**self.levels
        return np.where(self.active < 0, -1, self.active + (sizes.cumsum() - sizes))


def positions(covariates: Floats, rows: Stretch, run: Run) -> Floats:
    """Where each covariate lies, from 0 to 1, in the range that it had on the rows learned so far."""
    state = blank(VECTORS, covariates.shape[1])
    state[LOW], state[HIGH] = np.inf, -np.inf
    return run_statistic(Kernel(play, learn), state, covariates, rows, run).weights[:, 0]


def play(state: Floats, row: Row, out: Floats) -> float:
    for j in range(out.size):
        x, low, high = row.context[j], state[LOW, j], state[HIGH, j]
        if math.isnan(x):
            out[j] = x
        elif high - low > ROUNDING * abs(high):
            out[j] = min(max((x - low) / (high - low), 0.0), 1.0)
        else:
            out[j] = 0.5
    return 0.0


def learn(state: Floats, row: Row, outcome: Outcome) -> None:
    for j in range(row.context.size):
        if row.context[j] < state[LOW, j]:
            state[LOW, j] = row.context[j]
        if row.context[j] > state[HIGH, j]:
            state[HIGH, j] = row.context[j]
