"""Carry what was issued over from a history to its revision, whose rows may have moved."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from mixture._base.arrays import Floats, Ints
from mixture._base.leads import time_numbers
from mixture._engine.column_store import ColumnStore
from mixture._screen.screening import Verdicts
from mixture._screen.verdicts import SOUND
from mixture._state.history import History
from mixture._state.snapshot import FirstReadings
from mixture._state.superseded import Superseded


class Revision(NamedTuple):
    """A history before and after its past was changed, and the rows that the two share."""

    old: History
    new: History
    old_rows: Ints
    new_rows: Ints

    @classmethod
    def between(cls, old: History, new: History) -> Revision:
        if new.origins is None:
            return cls(old, new, np.arange(old.size), np.arange(old.size))
        shared = np.flatnonzero(new.origins < old.size)
        return cls(old, new, new.origins[shared], shared)

    @property
    def moves_rows(self) -> bool:
        """Whether rows were filled in or taken back."""
        return self.new.origins is not None

    def known(self) -> Ints:
        """How many rows each knows, once rows have moved: what the schedule allows and has come in.

        A row that was issued before its observations were in knows no more than it did, unless a filled row
        before it does: a rule cannot unlearn.
        """
        old, new = self.old, self.new
        known = np.minimum(new.schedule.known(new.index), new.observed_until)
        knew = old.table["known"][self.old_rows]
        early = knew < old.schedule.known(old.index)[self.old_rows]
        same_rows = np.append(0, self.new_rows + 1)[self.old_rows.searchsorted(knew[early])]
        known[self.new_rows[early]] = np.minimum(known[self.new_rows[early]], same_rows)
        return np.maximum.accumulate(known)

    def superseded(self) -> Superseded:
        """The forecasts, as they were first given, that differ from those of the new history."""
        data, verdicts = self.old.as_issued()
        codes = np.zeros(data.experts.shape, np.int8) if verdicts.experts is None else verdicts.experts
        given = self._widened(data.experts, np.nan)[self.old_rows]
        codes = self._widened(codes, SOUND)[self.old_rows]
        rows, columns = np.nonzero(_differ(given, self.new.table["experts"][self.new_rows]))
        return Superseded(self.new_rows[rows], columns, given[rows, columns], codes[rows, columns])

    def first_readings(self) -> FirstReadings:
        """The sound observations that some issue has known, where those of the new history differ."""
        old = self.old
        first = old.first_readings.restored(old.screened().sound().y)[self.old_rows]
        times = time_numbers(old.index)
        used = times[self.old_rows] <= times[: old.table["known"][old.size - 1]].max(initial=-1)
        changed = used & _differ(first, self.new.screened().sound().y[self.new_rows])
        return FirstReadings(self.new_rows[changed], first[changed])

    def new_faults(self) -> Verdicts:
        """The screen's verdicts on the new history, but for the faulty values that the old one had too."""
        old, new = self.old, self.new
        faults, before = new.verdicts(slice(new.size)), old.verdicts(slice(old.size))
        for name, now, then in zip(Verdicts._fields, faults, before, strict=True):
            if now is not None and then is not None:
                then, values = self._widened(then, SOUND), self._widened(old.table[name][: old.size], np.nan)
                unchanged = values[self.old_rows] == new.table[name][self.new_rows]
                warned = unchanged & (then[self.old_rows] != SOUND)
                now[self.new_rows] = np.where(warned, SOUND, now[self.new_rows])
        return faults

    def results(self, issued: ColumnStore, relearned: ColumnStore | None = None) -> ColumnStore:
        """What a track issued under the old history, among the results of a run over the new one, if any."""
        results = ColumnStore() if relearned is None else relearned.first(self.new.size)
        for name, column in issued.items():
            if name == "weights":
                column = self._widened(column, 0.0)
            if name not in results:
                size = self.old.size if relearned is None else self.new.size
                results.reserve(name, size, size, column.shape[1:], column.dtype)
            results[name][self.new_rows] = column[self.old_rows]
        for name in results.keys() - issued.keys():  # a correction, where limits first apply
            results[name][self.new_rows] = 0.0
        return results

    def _widened(self, values: np.ndarray, blank: float) -> np.ndarray:
        """Values by row and old expert, with a column for each that has joined. Others as they are."""
        joined = len(self.new.names) - len(self.old.names)
        if values.ndim == 1 or not joined:
            return values
        return np.pad(values, ((0, 0), (0, joined)), constant_values=blank)


def _differ(first: Floats, second: Floats) -> np.ndarray:
    return (first != second) & ~(np.isnan(first) & np.isnan(second))
