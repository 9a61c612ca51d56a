"""An index named (issued, time): forecasts of one time from several issues."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from mixture._base.arrays import Floats, Ints
from mixture._base.clock import ended_by, stamps_of, wall_clock

ISSUED, TIME = "issued", "time"


def has_leads(index: object) -> bool:
    """Whether an index is named (issued, time)."""
    return isinstance(index, pd.MultiIndex) and list(index.names) == [ISSUED, TIME]


def times_of(index: pd.Index) -> pd.Index:
    """The time that each row forecasts. Any index without leads is its own."""
    return index.get_level_values(TIME) if has_leads(index) else index


def leads_of(index: pd.MultiIndex) -> pd.Index:
    """Each row's time less its time of issue."""
    return (index.get_level_values(TIME) - index.get_level_values(ISSUED)).rename("lead")


def wall_leads(issued: pd.Index, times: pd.Index) -> Ints:
    """Leads on the wall clock, in microseconds unless times are numbers. A clock change moves none."""
    if isinstance(times, pd.DatetimeIndex):
        return wall_clock(times) - wall_clock(issued)
    return times.to_numpy() - issued.to_numpy()


def distinct_times(index: pd.Index) -> pd.Index:
    """Each time that is forecast, once and in order. Any index without leads is its own."""
    return times_of(index).unique().sort_values() if has_leads(index) else index


def time_numbers(index: pd.Index) -> Ints:
    """Each row's place among the `distinct_times`."""
    return pd.factorize(times_of(index), sort=True)[0] if has_leads(index) else np.arange(len(index))


def count_times(index: pd.Index, marked: np.ndarray) -> int:
    """How many times have a marked row. So an observation counts once, however often it was forecast."""
    return len(distinct_times(index[marked]))


def lead_index(issued: pd.Index, times: pd.Index) -> pd.MultiIndex:
    return pd.MultiIndex.from_arrays([issued, times], names=[ISSUED, TIME])


def first_unknown(issued: Ints, times: Ints) -> Ints:
    """For each row, the earliest of the times that has not ended when it is issued. All are stamps."""
    distinct = np.unique(times)
    issues, which = np.unique(issued, return_inverse=True)
    return distinct[ended_by(issues, distinct)][which]


def rows_before(times: Ints, cutoffs: Ints) -> Ints:
    """For each cutoff, how many leading rows all lie before it."""
    return np.maximum.accumulate(times).searchsorted(cutoffs)


def known_by_issue(index: pd.MultiIndex) -> Ints:
    """How many leading rows have all ended when each row is issued."""
    issued, times = (stamps_of(index.get_level_values(name)) for name in (ISSUED, TIME))
    return rows_before(times, first_unknown(issued, times))


@dataclass(frozen=True)
class AsIssued:
    """The timing of rows whose index says when each was issued."""

    timed = True

    def known(self, index: pd.MultiIndex, first: int = 0) -> Ints:
        """How many leading rows have all ended when each row is issued."""
        return first + known_by_issue(index)

    def block_number(self, index: pd.MultiIndex, first: int = 0) -> Ints:
        """The number of each row's issue."""
        return pd.factorize(index.get_level_values(ISSUED))[0]

    def phase(self, index: pd.MultiIndex, first: int = 0) -> Floats | None:
        """None: the times tell more than a place in the issue would."""
        return None

    def __str__(self) -> str:
        return "issued at the times in the index"


AS_ISSUED = AsIssued()
