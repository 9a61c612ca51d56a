"""When forecasts are issued, and how far the observations have come by then."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
import pandas as pd

from mixture._base.arrays import Ints
from mixture._base.clock import ended_by, instants, on_wall_clock
from mixture._base.schedule import Schedule
from mixture.experts._features.grid import TimeGrid


class Issues(NamedTuple):
    """The issues that forecast some rows, in order.

    A lead counts issues: at lead 0 a row is forecast by its `latest` issue, at lead 1 by the one before, and
    so on. The rows at one lead are thus a plain series with a delay. Without a horizon there is only lead 0.
    """

    moments: Ints  # when each is made, as `instants`
    known: Ints  # how many leading rows each knows
    origins: Ints  # the first slot that each does not know
    latest: Ints  # for each row, the last issue that forecasts it
    has_horizon: bool

    @classmethod
    def of(cls, schedule: Schedule, times: pd.Index, grid: TimeGrid, first: int) -> Issues:
        """Blocks of rows count from row `first`, as those of a mixture of the forecasts will."""
        if schedule.timed:
            clock, latest = schedule.issues(times)
            moments = instants(on_wall_clock(clock, times))
            if schedule.horizon is not None:
                known = ended_by(moments, instants(times))
                latest = moments.searchsorted(instants(times), "right") - 1  # differs if an hour comes twice
                return cls(moments, known, grid.origins_at(clock, known), latest, True)
            known, moments = schedule.known(times), moments[latest]
        else:
            known = np.maximum(first + schedule.known_at(np.arange(len(times)) - first), 0)
            moments = instants(times)[known]
        by_row = np.array([moments, known, grid.origins(schedule, known)])
        new = np.append(True, np.diff(by_row).any(axis=0))
        moments, known, origins = by_row[:, new]
        return cls(moments, known, origins, np.cumsum(new) - 1, False)

    @property
    def leads(self) -> int:
        """How many issues can forecast one row."""
        return int(self.latest[0]) + 1

    def at(self, leads: range) -> Ints:
        """The issue that forecasts each row at one of these leads. It is drawn, so as to follow no cycle."""
        if len(leads) == 1:
            return np.maximum(self.latest - leads.start, 0)
        drawn = np.random.default_rng(0).integers(leads.start, leads.stop, len(self.latest))
        return np.maximum(self.latest - drawn, 0)
