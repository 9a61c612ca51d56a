"""What `lead` and `issued` choose among rows on (issued, time): one forecast for each time."""

from typing import Any

import numpy as np
import pandas as pd

from mixture._base.arguments import is_number, is_whole
from mixture._base.arrays import Ints
from mixture._base.leads import ISSUED, time_numbers, times_of, wall_leads
from mixture._inputs.selection import DAY_OF_LEAD, rows_of


def clock_leads(index: pd.MultiIndex) -> pd.Index:
    """Each row's lead on the wall clock, so that a clock change makes no lead of its own."""
    return _between(index.get_level_values(ISSUED), times_of(index)).rename("lead")


def issue_gap(index: pd.MultiIndex) -> Any:
    """The usual time from one issue to the next. None if there is one issue."""
    issues = index.unique(ISSUED)
    gaps = _between(issues[:-1], issues[1:]).sort_values()
    gaps = gaps[gaps.to_numpy().astype(np.int64) > 0]  # a repeated hour takes no time on the wall clock
    return gaps[len(gaps) // 2] if len(gaps) else None


def lead_grouping(index: pd.MultiIndex) -> Any:
    """The `by` that shows best what the lead does.

    Where issues are a day apart or more, each lead has its own time of day, and only whole days compare.
    """
    leads, gap, day = clock_leads(index), issue_gap(index), pd.Timedelta(days=1)
    if (
        isinstance(gap, pd.Timedelta)
        and gap >= day
        and leads.max() >= 2 * day
        and leads.seconds.nunique() > 1
    ):
        return DAY_OF_LEAD
    return leads


def rows_at_lead(index: pd.MultiIndex, lead: Any = None) -> Ints:
    """The rows from a lead on, until the next issue takes over, in time order. By default, from the first."""
    leads, gap = clock_leads(index), issue_gap(index)
    first = leads.min() if lead is None else _read_lead(lead, leads)
    chosen = leads >= first
    if gap is not None:
        chosen &= leads < first + gap
    if not chosen.any():
        raise ValueError(f"No row has the lead {lead!r}. The leads run from {leads.min()} to {leads.max()}.")
    latest_first = np.flatnonzero(chosen)[::-1]
    return latest_first[np.unique(time_numbers(index)[latest_first], return_index=True)[1]]


def rows_of_issue(index: pd.MultiIndex, issued: Any = "latest") -> Ints:
    """The rows of the "latest" issue, or of the last one that a label such as "2014-03-01" covers."""
    issues = index.unique(ISSUED)
    try:
        place = -1 if isinstance(issued, str) and issued == "latest" else rows_of(issues, issued).stop - 1
    except ValueError:
        raise ValueError(
            f"Nothing was issued at {issued!r}. Give 'latest', or the time or the date of an issue: they run "
            f"from {issues[0]} to {issues[-1]}."
        ) from None
    return np.flatnonzero(index.get_level_values(ISSUED) == issues[place])


def _between(earlier: pd.Index, later: pd.Index) -> pd.Index:
    spans = wall_leads(earlier, later)
    return pd.Index(spans.astype("timedelta64[us]") if isinstance(later, pd.DatetimeIndex) else spans)


def _read_lead(lead: Any, leads: pd.Index) -> Any:
    if not isinstance(leads, pd.TimedeltaIndex):
        if not is_whole(lead):
            raise ValueError(f"The times are numbers, so lead must be a whole number too, not {lead!r}.")
        return lead
    problem = f"lead must be a duration such as '2D' or '6h', not {lead!r}."
    if is_number(lead) and not isinstance(lead, np.timedelta64) and lead != 0:
        raise ValueError(problem)
    try:
        return pd.Timedelta(lead)
    except (TypeError, ValueError):
        raise ValueError(problem) from None
