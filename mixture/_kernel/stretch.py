"""The stretch of rows that a rule is run on, and what it returns."""

from collections.abc import Callable, Mapping
from typing import NamedTuple, Protocol

import numpy as np
import pandas as pd

from mixture._base.arrays import Floats, Ints
from mixture._base.holidays import NO_HOLIDAYS, Holidays
from mixture._base.losses import Loss
from mixture._base.timing import Timing
from mixture._kernel.contract import Kernel


class Stretch(NamedTuple):
    """The rows to forecast, after those that are issued and not yet learned.

    A rule must give the same numbers however its rows are cut into stretches. So outside a kernel it treats
    each row on its own, and it leaves `y` to the kernels, which see each value only once it is known.
    """

    first: int  # the number of the first row
    y: Floats
    known: Ints  # how many rows each row may use, counted from row 0
    experts: Floats  # rows × experts, or rows × lanes × experts; NaN where missing
    awake: Floats | None
    context: Floats | None
    prior: Floats
    loss: Loss
    gradient: bool
    schedule: Timing
    labels: Callable[[], pd.Index]  # built on demand, since most rules need no calendar
    issued: Floats | None = None  # for a band: the mixture's forecasts
    due: Callable[[], Ints] | None = None  # for a band: what `known` would be if no observation were late
    # For a group of leads, in which not every row teaches.
    positions: Floats | None = None  # how many teaching rows there are up to each
    issue_sizes: Floats | None = None  # about how many of them an issue has
    parts: Floats | None = None  # in the first group: which part of its leads each row lies in
    # What the screen has found. None stands for nothing unusual.
    importance: Floats | None = None  # the factor that shrinks a row's errors before they are learned
    units: Floats | None = None  # each row's unit, in that of the first rows
    resting: Floats | None = None  # rows × 2: the floor and the ceiling that the series rests on
    holidays: Holidays = NO_HOLIDAYS

    def over(self, forecasts: Floats, prior: Floats | None = None) -> "Stretch":
        """The same rows, with other forecasts for experts."""
        size = forecasts.shape[-1]
        return self._replace(
            experts=forecasts, awake=None, prior=np.full(size, 1 / size) if prior is None else prior
        )


class Lanes(NamedTuple):
    """What independent copies of one kernel issued. Rows with no expert awake have NaN and zero weights."""

    predictions: Floats  # rows × lanes
    weights: Floats  # rows × lanes × width
    readings: Floats  # rows × lanes: `state[NUMBERS, READING]` as each row was issued


class Forecast(NamedTuple):
    """What a rule issued: `predictions = (weights * experts).sum(axis=1) + correction`."""

    predictions: Floats
    weights: Floats | None = None
    correction: Floats | None = None
    parameters: Mapping[str, Floats] = {}  # what the rule chose on each row, by name


class Run(Protocol):
    """Runs a kernel over rows, and carries its state on to the next stretch.

    A rule makes the same calls in the same order on every stretch: that is how each finds its state, and
    anything else is refused.

    There is a lane for each row of `parameters`, each level in `taus` (under the pinball loss), each column
    of `slots`, or each entry along the middle axis of the experts. `slots` picks, for each row and lane, one
    of `slot_count` separate states. `width` is the length of the kernel's output, by default one weight for
    each expert.
    """

    def __call__(
        self,
        kernel: Kernel,
        start: Callable[[Floats], Floats],
        rows: Stretch,
        *,
        parameters: Floats | None = None,
        relative: bool = False,
        taus: Floats | None = None,
        slots: Ints | None = None,
        slot_count: int = 1,
        width: int | None = None,
    ) -> Lanes: ...
