"""The adaptive band: quantiles of the mixture's error, tracked in units of its recent size."""

import numpy as np

from mixture.arrays import Floats
from mixture.bands.levels import LEVELS
from mixture.bands.trust import overdue, verdict
from mixture.losses import read_loss
from mixture.rules import Rule
from mixture.rules.kernel import NUMBERS, Kernel, Outcome, Row, blank
from mixture.rules.rows import Forecast, Rows, Run

SCALE, SEEN, REACH = range(3)
QUANTILE, TAU = range(2)
COUNT = len(LEVELS)


def start(prior: Floats) -> Floats:
    state = blank(2, COUNT)
    state[QUANTILE], state[TAU] = 0.7 * np.log(LEVELS / (1 - LEVELS)), LEVELS
    return state


def play(state: Floats, row: Row, issued: Floats) -> float:
    for k in range(COUNT):
        issued[k] = row.experts[0] + state[QUANTILE, k] * state[NUMBERS, SCALE]
    issued[COUNT], issued[COUNT + 1] = state[NUMBERS, SEEN], state[NUMBERS, REACH]
    return row.experts[0]


def learn(state: Floats, row: Row, outcome: Outcome) -> None:
    error, scale = outcome.y - row.experts[0], state[NUMBERS, SCALE]
    for k in range(COUNT):
        state[QUANTILE, k] += 0.02 * (state[TAU, k] - (error < state[QUANTILE, k] * scale))
    state[NUMBERS, SEEN] += 1
    state[NUMBERS, REACH] = row.number + 1
    state[NUMBERS, SCALE] += (abs(error) - scale) / min(state[NUMBERS, SEEN], 100)


class Adaptive(Rule):
    """Issues the quantiles at `LEVELS` for each row."""

    def forecast(self, rows: Rows, run: Run) -> Forecast:
        assert rows.issued is not None
        plain = rows.over(rows.issued[:, None])._replace(loss=read_loss("square"))
        issued = run(Kernel(play, learn), start, plain, width=COUNT + 2).weights[:, 0]
        trust = verdict(issued[:, COUNT], overdue(rows, issued[:, COUNT + 1]))
        return Forecast(np.sort(issued[:, :COUNT]) + 0 * rows.issued[:, None], parameters=trust)
