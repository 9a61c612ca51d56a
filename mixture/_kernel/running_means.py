"""Discounted means of any signals, as they stood when each row was issued."""

from typing import NamedTuple

import numpy as np

from mixture._base.arrays import Floats
from mixture._base.clock import DAY, MONDAY, TIME_INDEXES, wall_clock
from mixture._kernel.contract import Kernel, Outcome, Row
from mixture._kernel.stretch import Run, Stretch

ALL, DAILY, WEEKLY = range(3)  # the rows that share a mean: all, or those at the same time of day or of week
SLOTS_A_DAY = 96
_SLOTS = (1, SLOTS_A_DAY, 7 * SLOTS_A_DAY)
_HASTY = (0.03, 0.5, 1.0)
MEAN, COUNT = range(2)
# Rates that ask for something else than a mean: the sum, or the row's own value as it was when issued.
TOTAL, OWN = 0.0, -1.0


class Mean(NamedTuple):
    """A signal, whose NaN are passed over, and the weight of its newest value."""

    signal: np.ndarray
    rate: float
    among: int = ALL


class RunningMeans(NamedTuple):
    """Recalls means on one stretch of rows."""

    rows: Stretch
    run: Run
    slots: Floats  # each row's slot among all rows, in the day and in the week

    @classmethod
    def of(cls, rows: Stretch, run: Run) -> "RunningMeans":
        """Where the rows have no times, a block counts as a day."""
        index, slots = rows.labels(), np.zeros((len(_SLOTS), len(rows.y)))
        if isinstance(index, TIME_INDEXES):
            quarters = (wall_clock(index) - MONDAY) // (DAY // SLOTS_A_DAY)
            slots[DAILY], slots[WEEKLY] = quarters % SLOTS_A_DAY, quarters % _SLOTS[WEEKLY]
        elif (phase := rows.schedule.phase(index, rows.first)) is not None:
            slots[DAILY] = slots[WEEKLY] = np.floor(phase * SLOTS_A_DAY + 1e-9)
        return cls(rows, run, slots)

    @property
    def hours(self) -> Floats:
        return np.floor(self.slots[DAILY] / (SLOTS_A_DAY / 24))

    def __call__(self, haste: Floats | None = None, /, **means: Mean) -> dict[str, Floats]:
        """Each mean over the rows that were known; NaN before its first value. Signals may depend on y.

        On rows where `haste` nears 1, even the slow means forget within a few dozen rows or a few days.
        """
        signals, rates, among = zip(*means.values(), strict=True)
        places = np.cumsum([0, *(_SLOTS[kind] for kind in among)])
        issued = self.run(
            Kernel(play, learn),
            lambda prior: np.zeros((2, places[-1])),
            self.rows._replace(
                context=np.array([*signals, *self.slots, self.slots[ALL] if haste is None else haste]).T
            ),
            parameters=np.array([among, places[:-1], rates, [_HASTY[kind] for kind in among]]).reshape(1, -1),
            width=len(means),
        )
        return dict(zip(means, issued.weights[:, 0].T.copy(), strict=True))


def play(state: Floats, row: Row, means: Floats) -> float:
    for k in range(means.size):
        at = _place(row, k, means.size)
        mean = state[MEAN, at] if state[COUNT, at] else np.nan
        means[k] = row.context[k] if row.parameters[2 * means.size + k] == OWN else mean
    return 0.0


def learn(state: Floats, row: Row, outcome: Outcome) -> None:
    """A young mean weighs its values equally."""
    size = row.parameters.size // 4
    for k in range(size):
        signal, rate, at = row.context[k], row.parameters[2 * size + k], _place(row, k, size)
        if signal == signal:
            count = state[COUNT, at] = state[COUNT, at] + 1
            share = max(rate, 1 / count, row.context[-1] * row.parameters[3 * size + k])
            state[MEAN, at] += signal if rate == TOTAL else share * (signal - state[MEAN, at])


def _place(row: Row, k: int, size: int) -> np.uint64:
    """Parameters: each mean's kind of slot, first place, rate, hasty rate. Context: signals, slots, haste."""
    return np.uint64(row.parameters[size + k] + row.context[np.uint64(size + row.parameters[k])])
