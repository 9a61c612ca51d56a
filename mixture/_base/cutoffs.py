"""Schedules that are given row by row."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from mixture._base.arrays import Floats, Ints
from mixture._base.schedule import Schedule
from mixture._base.words import count


@dataclass(frozen=True, eq=False, repr=False)
class Cutoffs:
    """A schedule that lists how many leading rows each row may use. Rows that know the same make a block.

    It answers the same questions as a `Schedule`, for the rows that it lists and no others.

    >>> print(Cutoffs(np.array([0, 0, 1, 1, 2, 2])))
    3 cutoffs, up to 4 rows ahead
    """

    counts: Ints
    block: int | None = None  # the usual rows in a block, where later rows must not change it

    timed = False

    def __post_init__(self) -> None:
        if not is_causal(self.counts):
            raise ValueError("A row can know only earlier rows, and no fewer than the row before it.")

    @classmethod
    def from_times(cls, times: pd.Index, cutoffs: pd.Index, several: bool) -> Cutoffs:
        """Each row knows the rows up to its cutoff, that one included.

        The rows are in time order, and may be of `several` series or overlapping windows.
        """
        known = times.searchsorted(cutoffs, "right")
        late = known > times.searchsorted(times)
        if late.any():
            raise ValueError(
                f"the row at {times[late.argmax()]} has the cutoff {cutoffs[late.argmax()]}. A cutoff is the "
                "last time that was known, so it comes before the row's own."
            )
        back = np.diff(known) < 0
        if back.any() and not several:
            raise ValueError(
                f"the cutoff goes back at {times[back.argmax() + 1]}, to {cutoffs[back.argmax() + 1]}. "
                "A later row cannot know less than an earlier one."
            )
        # A rule cannot unlearn, so no row may know more than a later one does.
        return cls(np.minimum.accumulate(known[::-1])[::-1])

    @classmethod
    def stacked(cls, schedule: Schedule, times: pd.Index) -> Cutoffs:
        """A schedule over the distinct times, for rows of several series that are sorted by time."""
        distinct = times.unique()
        starts = times.searchsorted(distinct)
        return cls(starts[schedule.known(distinct)].repeat(np.diff(starts, append=len(times))))

    def known(self, index: pd.Index | range, first: int = 0) -> Ints:
        """How many leading rows each row may use. `index` starts at row number `first`."""
        return self.counts[self._rows(index, first)]

    def block_number(self, index: pd.Index, first: int = 0) -> Ints:
        """The number of each row's block."""
        return self._block_numbers[self._rows(index, first)]

    def phase(self, index: pd.Index, first: int = 0) -> Floats | None:
        """How far each row lies into the usual or else longest block, from 0 up to 1. None for one row."""
        block = self.block or self._longest
        if block == 1:
            return None
        return self._places[self._rows(index, first)] % block / block

    def _rows(self, index: pd.Index | range, first: int) -> slice:
        if first + len(index) > len(self.counts):
            raise ValueError(f"The cutoffs cover {count(len(self.counts), 'row')}, and no later ones.")
        return slice(first, first + len(index))

    @cached_property
    def _places(self) -> Ints:
        return np.arange(len(self.counts)) - self.counts.searchsorted(self.counts)

    @cached_property
    def _longest(self) -> int:
        return int(self._places.max(initial=0)) + 1

    @cached_property
    def _block_numbers(self) -> Ints:
        return np.cumsum(self._places == 0) - 1

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Cutoffs) and np.array_equal(self.counts, other.counts)

    def __hash__(self) -> int:
        return hash(tuple(self.counts.tolist()))

    def __repr__(self) -> str:
        return f"Cutoffs({self.counts!r})"

    def __str__(self) -> str:
        ahead = np.arange(1, len(self.counts) + 1) - self.counts
        cutoffs = count(len(np.unique(self.counts)), "cutoff")
        return f"{cutoffs}, up to {count(int(ahead.max(initial=0)), 'row')} ahead"


def is_causal(known: Ints) -> bool:
    """Whether counts of known rows never fall, and never reach a row's own. The loop relies on both."""
    return bool((np.diff(known, prepend=0) >= 0).all() and (known <= np.arange(len(known))).all())
