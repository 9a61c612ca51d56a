"""A `cutoff` column as an index on (issued, time)."""

import numpy as np
import pandas as pd

from mixture._base.arrays import Ints
from mixture._base.clock import row_length, stamps_of
from mixture._base.leads import ISSUED, TIME, lead_index, wall_leads
from mixture._state.leads.groups import Grouping
from mixture._state.row_index import times_like


def issue_times(times: pd.Index, cutoffs: pd.Index) -> tuple[pd.Index, pd.Index]:
    """When each row was issued, which is once its cutoff's row has ended, and its time of the same kind.

    Periods become their starts, and fractions their ranks.
    """
    if isinstance(times, pd.PeriodIndex):
        times, cutoffs = times.to_timestamp(), cutoffs.to_timestamp()
    elif not isinstance(times, pd.DatetimeIndex):
        both = np.concatenate([times, cutoffs])
        whole = both if (both % 1 == 0).all() else np.unique(both, return_inverse=True)[1]
        times, cutoffs = (pd.Index(part) for part in np.split(whole.astype(np.int64), 2))
    distinct, last_known = np.unique(stamps_of(times)), stamps_of(cutoffs)
    issued = distinct[distinct.searchsorted(last_known, "right").clip(max=len(distinct) - 1)]
    if len(distinct) > 1:  # the row that follows the cutoff's may be missing
        issued = np.minimum(issued, last_known + row_length(np.diff(distinct)[None]))
    return times_like(times, issued), times


def as_pairs(issued: pd.Index, times: pd.Index) -> tuple[Ints, pd.MultiIndex]:
    """The order of some rows by issue and then by time, and their index in that order."""
    stamps = [stamps_of(issued), stamps_of(times)]
    order = np.lexsort(stamps[::-1])
    levels, codes = zip(*(np.unique(each[order], return_inverse=True) for each in stamps), strict=True)
    typed = [times_like(times, level) for level in levels]
    return order, pd.MultiIndex(typed, codes, names=[ISSUED, TIME], verify_integrity=False)


def pairs_by_series(times: pd.Index, cutoffs: pd.Index, series: list[Ints]) -> pd.MultiIndex:
    """The (issued, time) pair of each row of a long frame, given the row numbers of each series."""
    series = series or [np.arange(0)]  # an empty frame still gives the levels their types
    levels = zip(*(issue_times(times[rows], cutoffs[rows]) for rows in series), strict=True)
    return lead_index(*(first.append(rest) for first, *rest in levels))[np.concatenate(series).argsort()]


def lead_groups(times: pd.Index, cutoffs: pd.Index) -> Ints:
    """The group of leads that each row of several series belongs to."""
    issued, times = issue_times(times, cutoffs)
    order, _ = as_pairs(issued, times)
    return Grouping.of(issued[order], times[order]).numbers(wall_leads(issued, times))
