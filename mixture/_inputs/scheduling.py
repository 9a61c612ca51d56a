"""Which schedule applies to some forecasts, and whether it can be true of them."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import pandas as pd

from mixture._base.arrays import Floats, Ints
from mixture._base.clock import TIME_INDEXES
from mixture._base.leads import AS_ISSUED, has_leads
from mixture._base.schedule import ONE_STEP, Schedule
from mixture._base.timing import Timing, carried, carried_by_all, has_horizon, read_schedule, schedule_for
from mixture._inputs.frames import Data
from mixture._inputs.one_step import refuse_if_further_ahead
from mixture._inputs.recognition import anything_built, recognised_schedules, refuse_if_built_further_ahead


class Scheduling(NamedTuple):
    """The schedule that applies, and where it comes from."""

    schedule: Timing
    built_with: tuple[Schedule, ...] = ()  # the schedules that the experts carry
    assumed: bool = False  # whether it is one step ahead only because nobody said otherwise

    @classmethod
    def of(cls, experts: Any, stated: Any) -> Scheduling:
        """From the arguments `experts` and `schedule`."""
        if has_leads(getattr(experts, "index", None)):  # the index says what was known
            return cls(read_schedule(stated) if stated is not None else carried_by_all(experts) or AS_ISSUED)
        built_with = tuple(dict.fromkeys(each for each in carried(experts) if each is not None))
        assumed = stated is None and carried_by_all(experts) is None
        return cls(schedule_for(experts, stated), built_with, assumed)

    @property
    def others(self) -> list[Schedule]:
        """The schedules that experts were built with, apart from the one that applies."""
        return [each for each in self.built_with if each != self.schedule]

    @property
    def is_in_question(self) -> bool:
        """Whether `check` can find anything. It lets callers skip the work of laying out the series."""
        return self.assumed or bool(self.others) or (not self.built_with and anything_built())

    def recognising(self, forecasts: Floats, index: pd.Index) -> Scheduling:
        """The same, with the schedules of built columns that have lost their mark."""
        if self.built_with or self.schedule == ONE_STEP:  # no expert knows more than one step ahead
            return self
        return self._replace(built_with=tuple(dict.fromkeys(recognised_schedules(forecasts, index))))

    def check(self, series: Sequence[Data]) -> None:
        """Refuse a schedule that is plainly untrue of the forecasts of one series, or of several."""
        for data in series:
            self.recognising(data.experts, data.index).check_knowledge(data.index)
        if self.assumed:
            refuse_if_further_ahead(series)
            for data in series:
                refuse_if_built_further_ahead(data)

    def check_knowledge(self, index: pd.Index, known: Callable[[Timing], Ints] | None = None) -> None:
        """Refuse a schedule under which some row knows less than its experts did.

        Args:
            index: the rows.
            known: what they know under a schedule, if they are not the first rows.
        """
        known = known or (lambda schedule: schedule.known(index))
        for built in self.others:
            if built.timed and not isinstance(index, TIME_INDEXES):
                continue  # the times were dropped, so nothing can be said
            unseen = known(built) > known(self.schedule)
            if unseen.any():
                raise ValueError(
                    f"The schedule ({self.schedule}) claims less knowledge than the experts were built with "
                    f"({built}): at row {index[unseen.argmax()]} they used observations that it says were "
                    f"unknown. Build them again under this schedule, or mix them with schedule={built!r}. "
                    'If you have moved them to later rows since, delete their attrs["schedule"].'
                )


def fitting(schedule: Timing, index: pd.Index) -> Timing:
    """The schedule of the first rows, provided that it has a horizon just if they have leads."""
    if has_leads(index) == has_horizon(schedule):
        return schedule
    if not has_leads(index):
        raise ValueError(
            f"The schedule ({schedule}) has a horizon, so experts needs an index named (issued, time), as "
            "experts.build returns. Or leave the horizon out."
        )
    raise ValueError(
        f"The index (issued, time) already says what was known. Leave the schedule ({schedule}) out."
    )
