"""The ways to say what was known when, and how frames carry a schedule."""

from collections.abc import Mapping
from typing import Any, TypeVar

import pandas as pd

from mixture._base.cutoffs import Cutoffs
from mixture._base.leads import AS_ISSUED, AsIssued, has_leads
from mixture._base.schedule import ONE_STEP, Schedule

Timing = Schedule | Cutoffs | AsIssued  # all have `timed`, `known`, `block_number` and `phase`
Table = TypeVar("Table", pd.Series, pd.DataFrame)

_WORDS = {"day ahead": Schedule.day_ahead(), "one step": ONE_STEP, "one step ahead": ONE_STEP}


def read_schedule(schedule: Any) -> Timing:
    """The `schedule` argument, checked."""
    if isinstance(schedule, Timing):
        return schedule
    problem = f'schedule must be a Schedule, "day ahead" or "one step", not {schedule!r}.'
    if not isinstance(schedule, str):
        raise TypeError(problem)
    words = schedule.lower().replace("-", " ").replace("_", " ")
    if words not in _WORDS:
        raise ValueError(problem)
    return _WORDS[words]


def schedule_for(experts: Any, schedule: Any) -> Any:
    """The schedule given, else the one that the experts carry, else one step ahead."""
    if schedule is not None:
        return read_schedule(schedule)
    return carried_by_all(experts) or ONE_STEP


def carrying(table: Table, schedule: Timing | None) -> Table:
    """Mark a table of forecasts with their schedule, in place. Cutoffs fit no other rows: no mark."""
    if isinstance(schedule, Schedule):
        table.attrs["schedule"] = schedule.to_dict()
    return table


def carried(experts: Any) -> list[Schedule | None]:
    """The schedule that a table is marked with, or that of each Series in a dict."""
    tables = experts.values() if isinstance(experts, Mapping) else [experts]
    return [_mark_of(table) for table in tables]


def _mark_of(table: Any) -> Schedule | None:
    mark = getattr(table, "attrs", {}).get("schedule")
    if not isinstance(mark, dict):
        return None
    schedule = Schedule.from_dict(mark)
    # One lead cut out of a whole horizon keeps the mark, which is then untrue of it. So does the reverse.
    return schedule if (schedule.horizon is not None) == has_leads(table.index) else None


def has_horizon(schedule: Timing) -> bool:
    """Whether a schedule is one for rows on (issued, time)."""
    return schedule == AS_ISSUED or (isinstance(schedule, Schedule) and schedule.horizon is not None)


def carried_by_all(experts: Any) -> Schedule | None:
    """The schedule that the experts carry, if they agree on one. `pd.concat` keeps `attrs` likewise."""
    schedules = set(carried(experts))
    return schedules.pop() if len(schedules) == 1 else None
