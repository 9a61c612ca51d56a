"""A rule's progress along the rows: its states, and everything that it has issued."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from mixture._engine.column_store import ColumnStore
from mixture._engine.run import KernelState, Runner
from mixture._kernel.stretch import Forecast, Stretch
from mixture.rules._parts.base import Rule

COLUMNS = Forecast._fields[:3]
PARAMETER = "parameter "  # starts the names of the columns that hold a rule's choices
STRETCH = 250_000  # numbers issued by one kernel in one stretch, so that stretches fit the processor's cache

# glibc hands freed memory back, and pages it in again, until it has seen one large block freed. That
# paging would cost as much as the loop does. The block is never touched, so it takes no memory.
np.empty(8 * STRETCH)


class Track(NamedTuple):
    """The states follow from the rows alone, so they can be dropped and learned again. Results stay."""

    rule: Rule
    results: ColumnStore
    stored: int = 0  # rows of `results` that are issued, and never change
    issued: int = 0  # rows that the states have passed
    learned: int = 0
    memories: Sequence[KernelState] = ()
    row_size: int = 0  # the most numbers that a kernel issues for one row, once that is known
    built_in: bool = False

    def advanced(self, rows_between: Callable[[int, int], Stretch], stop: int, experts: int) -> "Track":
        """The track once it has issued the rows before `stop`."""
        track = self
        while track.issued < stop:
            stretch = 1 + STRETCH // (track.row_size or experts * track.rule.breadth())
            # A stretch repeats the pending rows, so it adds at least as many new ones.
            end = min(stop, track.issued + max(stretch, track.issued - track.learned))
            track = track._over(rows_between(track.learned, end), end, stop)
        return track

    def _over(self, rows: Stretch, end: int, stop: int) -> "Track":
        runner = Runner(self.memories)
        forecast = self.rule.forecast(rows, runner)
        results = self.results if self.stored else ColumnStore()
        if end > self.stored:
            columns = dict(zip(COLUMNS, forecast[:3], strict=True))
            for name in forecast.parameters:
                columns[PARAMETER + name] = forecast.parameters[name]
            for name, values in columns.items():
                if values is None:
                    continue
                if self.stored or end < stop:
                    results.write(name, self.stored, values[self.stored - rows.first :], stop)
                else:
                    # One stretch holds it all, so there is no need to copy.
                    results[name] = np.ascontiguousarray(values)
        return Track(
            self.rule,
            results,
            max(end, self.stored),
            end,
            int(rows.known[-1]),
            runner.memories,
            runner.row_size,
            runner.built_in,
        )
