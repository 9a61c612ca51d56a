"""The two ways to say what was known when, and which of them applies to a frame."""

from typing import Any

from mixture._base.cutoffs import Cutoffs
from mixture._base.schedule import ONE_STEP, Schedule

Timing = Schedule | Cutoffs  # both have `timed`, `known`, `block_number` and `phase`


def read_schedule(schedule: Any) -> Timing:
    """The `schedule` argument, checked."""
    if not isinstance(schedule, Timing):
        raise TypeError(f"schedule must be a Schedule, such as Schedule.day_ahead(), not {schedule!r}.")
    return schedule


def schedule_for(experts: Any, schedule: Any) -> Any:
    """The schedule given, else the one that the experts' frame carries, else one step ahead."""
    if schedule is not None:
        return read_schedule(schedule)
    carried = getattr(experts, "attrs", {}).get("schedule")
    return Schedule(**carried) if isinstance(carried, dict) else ONE_STEP
