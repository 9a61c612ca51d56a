"""Statistics of the rows learned so far, as they stood when each row was issued: above all, running means.

A mean gives each new value the share max(1 / mass, least share), where the mass counts its values, less a
discount. So there are two ways to forget, which differ only while the mean is young. With a discount, the
weights fall geometrically from the start. With a least share, they are equal until that share is reached.
"""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from mixture._base.arrays import Floats
from mixture._base.losses import SQUARE_LOSS
from mixture._kernel.calendar import ALL, DAILY, SLOT_COUNTS, WEEKLY, Seasons
from mixture._kernel.contract import Kernel, Outcome, Row, blank
from mixture._kernel.stretch import Lanes, Run, Stretch

# What is issued for a signal: its mean, its sum, or the row's own value as it was when issued.
AVERAGE, TOTAL, OWN = range(3)
QUICK_SHARES = {ALL: 0.03, DAILY: 0.5, WEEKLY: 1.0}  # the least shares under full extra forgetting

# The state's rows, with a place for each slot of each signal.
MEAN = 0  # or the sum
MASS = MEAN + 1  # the discounted count of its values; zero before the first
VECTORS = MASS + 1
# The context is the signals, then the columns of slots, and last the extra forgetting.
EXTRA_FORGETTING = -1
# The parameters are a block of these fields for each signal.
KIND = 0  # AVERAGE, TOTAL or OWN
SLOT_COLUMN = KIND + 1  # the column of the context that holds its slot
FIRST_PLACE = SLOT_COLUMN + 1  # where its slots begin in the state
DISCOUNT = FIRST_PLACE + 1  # the share of the mass that each value drops
LEAST_SHARE = DISCOUNT + 1  # the floor under a new value's share
QUICK_SHARE = LEAST_SHARE + 1  # another floor, which the extra forgetting scales
FIELDS = QUICK_SHARE + 1


def run_statistic(
    kernel: Kernel, state: Floats, values: Floats, rows: Stretch, run: Run, **options: Any
) -> Lanes:
    """Run a kernel that keeps statistics of `values`, its context, and does not weigh experts.

    By default it issues one number for each column. The options are those of `Run`. The user's loss is kept
    out, since it may be slow, or undefined for what such a kernel returns.
    """
    options.setdefault("width", values.shape[1])
    plain = rows._replace(context=values, loss=SQUARE_LOSS, importance=None)
    return run(kernel, lambda prior: state, plain, **options)


def running_mean_by_slot(values: Floats, forget: ArrayLike, rows: Stretch, run: Run, **slots: Any) -> Floats:
    """Each column's discounted mean over the known rows of the same slot, as rows × lanes × columns.

    It is NaN before any. `forget` is the discount, for each lane and column: 1 gives the latest value.
    `slots` are the `slots` and `slot_count` of `Run`. The values may depend on y, since a row is read only
    once it is learned.
    """
    count, size = values.shape
    discounts = np.atleast_2d(forget)
    fields = np.zeros((len(discounts), size, FIELDS))
    fields[..., KIND] = AVERAGE
    fields[..., SLOT_COLUMN] = size
    fields[..., FIRST_PLACE] = np.arange(size)
    fields[..., DISCOUNT] = discounts
    context = np.zeros((count, size + 2))  # one slot within each lane's state, and no extra forgetting
    context[:, :size] = values
    parameters = fields.reshape(len(fields), -1)
    state = blank(VECTORS, size)
    return run_statistic(
        KERNEL, state, context, rows, run, parameters=parameters, width=size, **slots
    ).weights


class Mean(NamedTuple):
    """A request for one running mean."""

    signal: np.ndarray  # its NaN are passed over
    rate: float = 0.0  # the least share of a new value
    among: int = ALL  # the rows that share a mean
    kind: int = AVERAGE


class RunningMeans(NamedTuple):
    """Works out many named means in one pass over a stretch of rows."""

    rows: Stretch
    run: Run
    seasons: Seasons

    def __call__(self, extra_forgetting: Floats | None = None, /, **means: Mean) -> dict[str, Floats]:
        """Each mean over the rows that were known; NaN before its first value. Signals may depend on y.

        Where `extra_forgetting` nears 1, even the slow means forget within a few dozen rows or a few days.
        """
        size, places = len(means), 0
        fields = np.zeros((size, FIELDS))
        for own, mean in zip(fields, means.values(), strict=True):
            own[KIND] = mean.kind
            own[SLOT_COLUMN] = size + mean.among
            own[FIRST_PLACE] = places
            own[LEAST_SHARE] = mean.rate
            own[QUICK_SHARE] = QUICK_SHARES[mean.among]
            places += SLOT_COUNTS[mean.among]
        if extra_forgetting is None:
            extra_forgetting = np.zeros(len(self.rows.y))
        signals = [mean.signal for mean in means.values()]
        context = np.array([*signals, *self.seasons.slots.T, extra_forgetting]).T
        state, parameters = blank(VECTORS, places), fields.reshape(1, -1)
        issued = run_statistic(KERNEL, state, context, self.rows, self.run, parameters=parameters, width=size)
        return dict(zip(means, issued.weights[:, 0].T.copy(), strict=True))


def play(state: Floats, row: Row, means: Floats) -> float:
    for k in range(means.size):
        at = _place(row, k)
        mean = state[MEAN, at] if state[MASS, at] > 0 else np.nan
        means[k] = row.context[k] if _field(row, k, KIND) == OWN else mean
    return 0.0


def learn(state: Floats, row: Row, outcome: Outcome) -> None:
    for k in range(row.parameters.size // FIELDS):
        signal, at = row.context[k], _place(row, k)
        if math.isnan(signal):
            continue
        mass = state[MASS, at] = (1 - _field(row, k, DISCOUNT)) * state[MASS, at] + 1
        if _field(row, k, KIND) == TOTAL:
            state[MEAN, at] += signal
        else:
            quick = row.context[EXTRA_FORGETTING] * _field(row, k, QUICK_SHARE)
            share = max(1 / mass, _field(row, k, LEAST_SHARE), quick)
            state[MEAN, at] += share * (signal - state[MEAN, at])


def _field(row: Row, k: int, field: int) -> float:
    return row.parameters[k * FIELDS + field]


def _place(row: Row, k: int) -> np.uint32:
    """Where signal k keeps its mean for this row's slot. Unsigned, an index needs no check of its sign."""
    slot = row.context[np.uint32(_field(row, k, SLOT_COLUMN))]
    return np.uint32(_field(row, k, FIRST_PLACE) + slot)


KERNEL = Kernel(play, learn)
