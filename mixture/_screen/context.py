"""The screen on a mixture's context, which is known as soon as its row is issued.

Rules place each column within its range so far, which one huge value would stretch for good. Only such
values and sentinels are set aside, since flags and counters jump and stick by their nature.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from mixture._base.arrays import Floats, Ints
from mixture._engine.column_store import ColumnStore
from mixture._screen.scan import ScreenedRows, ScreenState
from mixture._screen.screening import Screening
from mixture._screen.verdicts import CLOSE, SENTINEL, SOUND


class ContextScreening(NamedTuple):
    """The screen's state for each column, and its verdicts on the rows so far."""

    states: tuple[ScreenState, ...]
    peaks: Floats  # each column's largest sound size
    store: ColumnStore
    size: int = 0

    @classmethod
    def start(cls, columns: int) -> ContextScreening:
        return cls((Screening.start(0, False).state,) * columns, np.zeros(columns), ColumnStore())

    @property
    def verdicts(self) -> np.ndarray:
        return self.store["verdicts"][: self.size]

    def advanced(self, context: Floats, stamps: Ints, tick: float) -> ContextScreening:
        """The screening once it has passed all the rows. `stamps` and `tick` are as in `ScreenedRows`."""
        if self.size == len(context):
            return self
        new = context[self.size :]
        # One blank row gives the first new one its step in time, and another makes the last one known.
        rows = np.arange(self.size - 1, len(context) + 1).clip(0, len(context) - 1)
        times, known = stamps[rows] if len(stamps) else stamps, np.arange(len(rows))
        states, verdicts = [], np.empty(new.shape, np.int8)
        for column, state in enumerate(self.states):
            values = np.concatenate([[np.nan], new[:, column], [np.nan]])
            given = ScreenedRows(values, np.empty((len(rows), 0)), np.empty((0, 0)), known, times, tick)
            passed = Screening(False, state, ColumnStore()).advanced(given, len(new) + 1)
            states.append(passed.state)
            verdicts[:, column] = passed.columns["y"][1 : len(new) + 1]
        sound_sizes = np.where(verdicts == SOUND, np.abs(new), np.nan)
        peaks = np.fmax.accumulate(np.vstack([self.peaks, sound_sizes]))
        harmful = (verdicts == SENTINEL) | (np.abs(new) > CLOSE * peaks[:-1])
        self.store.write("verdicts", self.size, np.where(harmful, verdicts, np.int8(SOUND)))
        return ContextScreening(tuple(states), peaks[-1].copy(), self.store, len(context))
