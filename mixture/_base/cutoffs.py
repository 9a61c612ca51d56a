"""Schedules that are given row by row: by cutoffs, or by stacking series on common times."""

import numpy as np
import pandas as pd

from mixture._base.arrays import Floats, Ints
from mixture._base.schedule import Schedule


class Cutoffs(Schedule):
    """Says outright how many rows each row knows. Rows that know the same make a block."""

    _known: Ints
    _places: Ints

    def __init__(self, known: Ints) -> None:
        places = np.arange(len(known)) - known.searchsorted(known)
        vars(self).update(_known=known, _places=places, _block=int(places.max()) + 1, _delay=0, timed=False)

    def known(self, index: pd.Index | range, first: int = 0) -> Ints:
        return self._known[first : first + len(index)]

    def phase(self, index: pd.Index, first: int = 0) -> Floats | None:
        return None if self._block == 1 else self._places[first : first + len(index)] / self._block


def from_cutoffs(times: pd.Index, cutoffs: pd.Index, several: bool) -> Cutoffs:
    """Each row knows the rows up to its cutoff, that one included. The rows may be of `several` series."""
    known = times.searchsorted(cutoffs, "right")
    late = known > np.arange(len(known))
    if late.any():
        raise ValueError(
            f"the row at {times[late.argmax()]} has the cutoff {cutoffs[late.argmax()]}. A cutoff is the "
            "last time that was known, so it comes before the row's own."
        )
    if not several and (back := np.diff(known) < 0).any():
        raise ValueError(
            f"the cutoff goes back at {times[back.argmax() + 1]}, to {cutoffs[back.argmax() + 1]}. "
            "A later row cannot know less than an earlier one."
        )
    # A rule cannot unlearn, so no row may know more than a later one does.
    return Cutoffs(np.minimum.accumulate(known[::-1])[::-1])


def stacked(schedule: Schedule, times: pd.Index) -> Cutoffs:
    """A schedule over the distinct times, for rows of several series that are sorted by time."""
    distinct = times.unique()
    starts = times.searchsorted(distinct)
    return Cutoffs(starts[schedule.known(distinct)].repeat(np.diff(starts, append=len(times))))
