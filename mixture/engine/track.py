"""A rule's progress along the rows: its states, and everything that it has issued."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from mixture.engine.run import Memory, Runner
from mixture.engine.table import Table
from mixture.rules.base import Rule
from mixture.rules.rows import Rows

PARAMETER = "parameter "  # starts the names of the columns that hold a rule's choices
STRETCH = 250_000  # numbers issued by one kernel in one stretch, so that stretches fit the processor's cache
FIRST_STRETCH = 128  # rows, before the rule's appetite is known


class Track(NamedTuple):
    """The states follow from the rows alone, so they can be dropped and learned again. Results stay."""

    rule: Rule
    results: Table
    stored: int = 0  # rows of `results` that are issued, and never change
    issued: int = 0  # rows that the states have passed
    learned: int = 0
    memories: Sequence[Memory] = ()
    stretch: int = FIRST_STRETCH
    built_in: bool = False

    def advanced(self, rows_between: Callable[[int, int], Rows], stop: int) -> "Track":
        """The track once it has issued the rows before `stop`."""
        track = self
        while track.issued < stop:
            # A stretch repeats the pending rows, so it adds at least as many new ones.
            end = min(stop, track.issued + max(track.stretch, track.issued - track.learned))
            track = track._over(rows_between(track.learned, end), end, stop)
        return track

    def _over(self, rows: Rows, end: int, stop: int) -> "Track":
        runner = Runner(self.memories)
        forecast = self.rule.forecast(rows, runner)
        if end > self.stored:
            columns = dict(zip(forecast._fields[:3], forecast[:3], strict=True))
            columns.update({PARAMETER + name: values for name, values in forecast.parameters.items()})
            for name, values in columns.items():
                if values is not None:
                    self.results.write(name, self.stored, values[self.stored - rows.first :], stop)
        return Track(
            self.rule,
            self.results,
            max(end, self.stored),
            end,
            int(rows.known[-1]),
            runner.memories,
            1 + STRETCH // runner.row_size,
            runner.built_in,
        )
