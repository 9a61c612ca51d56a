"""A rule's progress along the rows: its states, and everything that it has issued."""

import functools
from collections.abc import Callable, Sequence
from contextlib import nullcontext
from typing import NamedTuple

import numpy as np

from mixture._base.waiting import announced
from mixture._engine.column_store import ColumnStore
from mixture._engine.run import KernelState, Runner
from mixture._kernel.stretch import Stretch
from mixture.rules._parts.base import Rule

COLUMNS = ("predictions", "weights", "correction")  # saved files hold these names
PARAMETER = "parameter "  # starts the names of the columns that hold a rule's choices
STRETCH = 250_000  # numbers issued by one kernel in one stretch, so that stretches fit the processor's cache


@functools.cache
def _keep_freed_memory() -> None:
    """Free one large block, once, after which glibc keeps freed memory in place of handing it back.

    Paging it in again on each stretch would cost as much as the loop. The block is never touched.
    """
    np.empty(8 * STRETCH)


class Track(NamedTuple):
    """A rule, the states of its kernels, and the results that it has issued.

    The states follow from the rows alone, so they can be dropped and learned again. Results stay.
    """

    rule: Rule
    results: ColumnStore
    stored: int = 0  # rows of `results` that are issued, and never change
    issued: int = 0  # rows that the states have passed
    learned: int = 0
    kernel_states: Sequence[KernelState] | None = None
    row_size: int = 0  # the most numbers that a kernel issues for one row, once that is known
    built_in: bool = False

    def advanced(self, rows_between: Callable[[int, int], Stretch], stop: int, experts: int) -> "Track":
        """The track once it has issued the rows before `stop`."""
        _keep_freed_memory()
        track = self
        # A countdown would cost a short run more than the run itself.
        is_long = (stop - self.issued) * self._numbers_per_row(experts) > 2 * STRETCH
        with announced("learning from the rows") if is_long else nullcontext():
            while track.issued < stop:
                stretch = 1 + STRETCH // track._numbers_per_row(experts)
                # A stretch repeats the pending rows, so it adds at least as many new ones.
                end = min(stop, track.issued + max(stretch, track.issued - track.learned))
                track = track._over(rows_between(track.learned, end), end, stop)
        return track

    def _numbers_per_row(self, experts: int) -> int:
        return self.row_size or experts * self.rule.breadth()

    def _over(self, rows: Stretch, end: int, stop: int) -> "Track":
        runner = Runner(self.kernel_states)
        forecast = runner.forecast(self.rule, rows)
        results = self.results if self.stored else ColumnStore()
        if end > self.stored:
            issued = forecast.predictions, forecast.weights, forecast.correction
            columns = dict(zip(COLUMNS, issued, strict=True))
            if forecast.correction is None and "correction" in results:  # limits applied to earlier rows
                columns["correction"] = np.zeros(len(rows.y))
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
            stored=max(end, self.stored),
            issued=end,
            learned=int(rows.known[-1]),
            kernel_states=runner.after,
            row_size=runner.row_size,
            built_in=runner.built_in,
        )
