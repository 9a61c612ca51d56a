"""Checks on an index named (issued, time), and values lined up with one."""

from typing import Any

import numpy as np
import pandas as pd

from mixture._base.arrays import Floats
from mixture._base.leads import ISSUED, TIME, has_leads, lead_index
from mixture._inputs.times import require_comparable

_LEAD_NAMES = {"lead", "leads", "lead_time", "leadtime", "horizon", "h"}
_ISSUE_NAMES = {"issued", "issue", "issue_time", "origin", "cutoff", "vintage", "run"}


def with_leads(table: Any, role: str) -> Any:
    """A table on (issued, time) with its levels in that order, in one zone and unit. Others as they are."""
    index = getattr(table, "index", None)
    if not isinstance(index, pd.MultiIndex):
        return table
    if set(index.names) != {ISSUED, TIME} or index.nlevels != 2:
        _refuse_other_spellings(index, role)
        return table
    issued, times = (_level(index, name, role) for name in (ISSUED, TIME))
    if isinstance(issued, pd.DatetimeIndex) != isinstance(times, pd.DatetimeIndex):
        raise TypeError(
            f"The level 'issued' of {role} is {issued.dtype}, and 'time' is {times.dtype}. Make them alike."
        )
    if issued.dtype != times.dtype and isinstance(times, pd.DatetimeIndex):
        require_comparable(issued, times, (f"the level 'issued' of {role}", "its level 'time'"))
        unit = max(issued.unit, times.unit, key=["s", "ms", "us", "ns"].index)
        issued, times = in_zone_of(issued, times).as_unit(unit), times.as_unit(unit)
    elif has_leads(index) and [level.dtype for level in index.levels] == [issued.dtype, times.dtype]:
        return table
    return table.set_axis(lead_index(issued, times))


def in_zone_of(times: pd.Index, model: pd.Index) -> pd.Index:
    return times if getattr(model, "tz", None) is None else times.tz_convert(model.tz)


def one_for_each_time(y: Floats, index: pd.MultiIndex) -> Floats:
    """Observations by row, where each time's one value serves all the rows that forecast it."""
    codes, seen = index.codes[1], ~np.isnan(y)
    values = np.full(len(index.levels[1]), np.nan)
    values[codes[seen]] = y[seen]
    spread = values[codes]
    if (differs := seen & ~np.isclose(y, spread, rtol=1e-12, atol=0)).any():
        row = differs.argmax()
        raise ValueError(
            f"y is both {y[row]:.12g} and {spread[row]:.12g} at {index[row][1]}. A time has one observation, "
            "whichever issue forecast it: give y on the times alone."
        )
    return spread


def _level(index: pd.MultiIndex, name: str, role: str) -> pd.Index:
    level = index.get_level_values(name)
    if level.hasnans:
        raise ValueError(
            f"The level {name!r} of {role} is missing on row {level.isna().argmax()}. Drop that row."
        )
    if level.dtype.kind in "iu":
        return level.astype(np.int64)
    if level.dtype.kind == "M" or level.inferred_type in ("date", "datetime"):
        return pd.DatetimeIndex(level)
    raise TypeError(
        f"The level {name!r} of {role} must hold times, not {level[:1].tolist()}. Convert it with "
        "pd.to_datetime, or with to_timestamp if it holds periods."
    )


def _refuse_other_spellings(index: pd.MultiIndex, role: str) -> None:
    """Rows by issue and lead under other names would be learned one by one, and so from the future."""
    names = {str(name).lower() for name in index.names}
    kinds = [level.dtype.kind for level in index.levels]
    two_times = kinds.count("M") > 1 or ("M" in kinds and "m" in kinds)
    if two_times or names & _LEAD_NAMES or names & _ISSUE_NAMES:
        raise ValueError(
            f"The index of {role}, {list(index.names)}, seems to hold forecasts from several issues. Give it "
            "two levels named 'issued' and 'time', as in frame.rename_axis(['issued', 'time']), where time "
            "is what the row forecasts: the issue plus the lead."
        )
