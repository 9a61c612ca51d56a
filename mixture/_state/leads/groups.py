"""Which leads are learned together.

A group is as wide as the time between issues, so that its rows follow one another from issue to
issue as those of a plain mixture do. Beyond eight such widths, groups widen with the lead.
"""

from typing import NamedTuple

import numpy as np
import pandas as pd

from mixture._base.arrays import Floats, Ints
from mixture._base.clock import DAY
from mixture._base.leads import wall_leads
from mixture._state.leads.near import PART_ENDS

# Where the groups start, in widths: 0 to 7, and then 8, 10, 12, 16, 20, 24, 32 and so on.
_STARTS = np.concatenate([np.arange(8), np.outer(2 ** np.arange(1, 50), [4, 5, 6]).ravel()])
LONG_GAP = 5 * DAY


class Grouping(NamedTuple):
    """The first group starts at the lead `origin`. Both are in microseconds, unless times are numbers."""

    origin: int
    width: int

    @classmethod
    def of(cls, issued: pd.Index, times: pd.Index) -> "Grouping":
        """The first two issues settle it. That changes nothing for the first, which has learned nothing."""
        second = int(issued.searchsorted(issued[0], "right"))
        first, next_issue = issued[:1], issued[min(second, len(issued) - 1) :][:1]
        gap, origin = wall_leads(first, next_issue).item(), wall_leads(first, times[:1]).item()
        if not isinstance(issued, pd.DatetimeIndex):
            return cls(origin, max(gap, 1))
        # A gap of a few days is likelier a weekend or a missed issue than the rule. Where an issue has one
        # row to a gap, as with months, narrower groups keep the leads apart though the gaps differ.
        shares_gap = second > 1 and wall_leads(times[:1], times[1:2]).item() < gap / 1.5
        return cls(origin, gap if 0 < gap < DAY or (gap >= LONG_GAP and shares_gap) else DAY)

    def numbers(self, leads: Ints) -> Ints:
        """The group of each of the `wall_leads`."""
        return _STARTS.searchsorted(np.maximum(leads - self.origin, 0) // self.width, "right") - 1

    def parts(self, leads: Ints) -> Floats:
        """Which part of the first group each of its leads lies in."""
        return np.searchsorted(PART_ENDS, (leads - self.origin) / self.width, "right").astype(float)

    def may_teach(self, number: int, leads: Ints, issued: Ints) -> np.ndarray:
        """Which of a group's rows lie no further than its middle, so that it learns errors typical of it.

        In a group of one width, all do.
        """
        widths = _STARTS[number + 1] - _STARTS[number]
        first_of_issue = leads[issued.searchsorted(issued)]
        return (widths == 1) | (2 * (leads - first_of_issue) < (widths + 1) * self.width)

    def first_leads(self, numbers: list[int], model: pd.Index) -> pd.Index:
        """The lead at which each of some groups starts."""
        leads = self.origin + self.width * _STARTS[numbers]
        return pd.Index(
            leads.astype("timedelta64[us]") if isinstance(model, pd.DatetimeIndex) else leads, name="lead"
        )
