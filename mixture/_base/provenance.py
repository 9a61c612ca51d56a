"""What built experts carry in their frame's `attrs`, beside the schedule."""

from __future__ import annotations

import json
import math
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

import pandas as pd

from mixture._base.arguments import NO_LIMITS, Limits, read_limits
from mixture._base.clock import DAY, TIME_INDEXES, wall_clock
from mixture._base.holidays import NO_HOLIDAYS, Holidays
from mixture._base.leads import times_of

_KEYS = {"covariates", "flags", "limits", "resting"}
_FLAG_COLUMNS = ["start", "end", "column", "reason", "rows"]


class Provenance(NamedTuple):
    """How some experts were built. The default says nothing."""

    covariates: tuple[str, ...] = ()  # those that were taken as known
    flags: str = "[]"  # what was set aside or filled. It is JSON, since pandas copies `attrs` at every step.
    limits: Limits = NO_LIMITS  # as stated
    resting: Limits = NO_LIMITS  # the floor and the ceiling that the target rested on at the first issue
    holidays: Holidays = NO_HOLIDAYS

    @classmethod
    def of(cls, experts: Any) -> Provenance:
        """What a frame of experts carries."""
        return cls.from_attrs(getattr(experts, "attrs", {}))

    @staticmethod
    def may_grow_with(experts: Any) -> bool:
        """Whether later rows carry anything that has to be joined. It is quicker than reading them."""
        attrs = getattr(experts, "attrs", {})
        return bool(attrs.get("covariates") or attrs.get("holidays"))

    @classmethod
    def from_attrs(cls, attrs: Mapping[Any, Any]) -> Provenance:
        if not attrs.keys() >= _KEYS:
            return UNKNOWN
        limits, resting = read_limits(attrs["limits"]), read_limits(attrs["resting"])
        holidays = Holidays.from_text(attrs.get("holidays", ""))
        return cls(tuple(attrs["covariates"]), attrs["flags"], limits, resting, holidays)

    def attrs(self) -> dict[str, Any]:
        """Plain values, which `from_attrs` reads."""
        if self == UNKNOWN:
            return {}
        limits, resting = (
            [end if math.isfinite(end) else None for end in ends] for ends in (self.limits, self.resting)
        )
        return {
            "covariates": list(self.covariates),
            "flags": self.flags,
            "limits": limits,
            "resting": resting,
            "holidays": self.holidays.as_text(),
        }

    def joined(self, later: Provenance) -> Provenance:
        """With the covariates and flags of later rows. A run that has grown replaces its earlier self."""
        if later in (UNKNOWN, self):
            return self
        runs = {(run[0], *run[2:4]): run for each in (self, later) for run in json.loads(each.flags)}
        covariates = tuple(sorted({*self.covariates, *later.covariates}))
        return self._replace(covariates=covariates, flags=flags_as_text(runs.values()))

    def with_holidays(self, later: Holidays, held: pd.Index) -> Provenance:
        """With the holidays that later rows bring. The days up to the last label `held` stay as they are."""
        times = times_of(held)
        if not isinstance(times, TIME_INDEXES):
            return self
        return self._replace(holidays=self.holidays.joined(later, int(wall_clock(times)[-1] // DAY)))

    def added_to(self, flags: pd.DataFrame, index: pd.Index) -> pd.DataFrame:
        """A mixture's own flags, and those of the covariates that have begun by the end of its index."""
        listed = [run for run in json.loads(self.flags) if run[2] in self.covariates]
        index = times_of(index)
        if not listed or not isinstance(index, TIME_INDEXES):
            return flags
        runs = pd.DataFrame(listed, columns=_FLAG_COLUMNS)
        for name in ("start", "end"):
            if isinstance(index, pd.PeriodIndex):
                runs[name] = pd.PeriodIndex(runs[name], dtype=index.dtype)
            else:
                runs[name] = pd.to_datetime(runs[name], utc=True, format="ISO8601").dt.tz_convert(index.tz)
        runs = runs[runs["start"] <= index.max()].astype(flags.dtypes)
        return pd.concat([flags, runs]).sort_values("start", kind="stable", ignore_index=True)


UNKNOWN = Provenance()


def flags_as_text(runs: Iterable[Any]) -> str:
    """Runs of (start, end, column, reason, rows), as a `Provenance` holds them."""
    return json.dumps([[*map(str, run[:-1]), int(run[-1])] for run in runs])
