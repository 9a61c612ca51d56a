"""A regressor's inputs, checked, and its rows as the time loop takes them."""

from __future__ import annotations

import math
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from mixture._base.arguments import whole
from mixture._base.arrays import Floats, Ints
from mixture._base.losses import SQUARE_LOSS, Loss
from mixture._base.schedule import Schedule
from mixture._base.timing import Timing, carrying
from mixture._inputs.frames import Data, check_observations, read
from mixture._inputs.scheduling import Scheduling
from mixture._kernel.stretch import Stretch

Range = tuple[float, float]
LARGEST_COUNT = 10**12  # of rows or cells


class Problem(NamedTuple):
    """A regression problem: checked rows, and what each may know. The covariates are `data.experts`."""

    data: Data
    known: Ints
    schedule: Timing
    loss: Loss

    @classmethod
    def of(cls, y: Any, x: Any, schedule: Schedule | str | None, loss: Loss = SQUARE_LOSS) -> Problem:
        """The problem that a regressor's arguments state."""
        try:
            data = read(y, x)
        except (TypeError, ValueError) as error:
            error.add_note("For a regressor, read x in place of experts.")
            raise
        check_observations(data.y, data.index, loss)
        scheduling = Scheduling.of(x, schedule)
        scheduling.check_knowledge(data.index)  # covariates are no forecasts, so their errors tell nothing
        return cls(data, scheduling.schedule.known(data.index), scheduling.schedule, loss)

    def rows(self, picked: Ints, y: Floats, x: Floats) -> Stretch:
        """Some of the rows, in order and with these values, for a learner that sees no others."""
        return Stretch(
            first=0,
            y=y,
            known=np.searchsorted(picked, self.known[picked]),
            experts=x,
            awake=None,
            context=None,
            prior=np.full(x.shape[1], 1 / x.shape[1]),
            loss=self.loss,
            gradient=False,
            schedule=self.schedule,
            labels=lambda: self.data.index[picked],
        )

    def horizon(self, given: int | None) -> int:
        """The number of rows to tune for: the one given, or else the problem's own."""
        if given is None:
            return max(len(self.known), 1)
        return whole(given, "horizon", 1, LARGEST_COUNT)

    def rescaled(self, values: Floats, limits: Range, role: str, option: str) -> Floats:
        """The values on a scale from −1 to 1. The user gives the limits: finding them would look ahead."""
        if np.shape(limits) != (2,) or not -math.inf < limits[0] < limits[1] < math.inf:
            raise ValueError(f"{option} must be two finite numbers, (low, high), not {limits!r}.")
        low, high = limits
        outside = (values < low) | (values > high)
        if outside.any():
            place = np.unravel_index(outside.argmax(), outside.shape)
            title = f"Column {self.data.names[place[1]]!r} of {role}" if values.ndim == 2 else role
            raise ValueError(
                f"{title} is {values[place]:g} at row {self.data.index[place[0]]}, outside "
                f"{option}=({low:g}, {high:g}). Give as {option} limits that it never passes, or clip it."
            )
        return (values - (low + high) / 2) / ((high - low) / 2)

    def result(self, predictions: Floats, name: str, limits: Range = (-1, 1)) -> pd.Series:
        """The forecasts, back on the scale of `limits`. They carry their schedule."""
        low, high = limits
        series = pd.Series((low + high) / 2 + (high - low) / 2 * predictions, self.data.index, name=name)
        return carrying(series, self.schedule)
