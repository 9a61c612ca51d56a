"""Robust online regression: a Kalman filter on coefficients that drift, for targets without a unit."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from mixture._base.arrays import Floats
from mixture._base.losses import SQUARE_LOSS
from mixture._kernel.contract import NUMBERS, Kernel, Outcome, Row, blank
from mixture._kernel.maths import dot, shrink_covariance
from mixture._kernel.stretch import Run, Stretch

# The state's rows.
COEFFICIENTS = 0  # one for each feature
PREVIOUS = COEFFICIENTS + 1  # the features of the last row learned
FRESH = PREVIOUS + 1  # scratch: what is new in this row's features
GAIN = FRESH + 1  # scratch: the covariance times that
COVARIANCE = GAIN + 1  # of the coefficients, in units of their prior variance, from this row on
# Its single numbers.
PREVIOUS_TARGET = 0
PREVIOUS_BLOCK = PREVIOUS_TARGET + 1
PRODUCTS = PREVIOUS_BLOCK + 1  # a discounted sum of the products of neighbouring surprises in a block
SQUARES = PRODUCTS + 1  # the same of their squares, so that the ratio is their correlation
# The context is the features, and then these.
WEIGHT, BLOCK, EXTRAS = -2, -1, 2
# The parameters are the fields of a `Filter`.
VARIANCE, RETURNING, LARGEST_SURPRISE, MOST_CORRELATION, IS_LOG = range(5)

KEEP = 0.999  # the share of those two sums that each row keeps


class Filter(NamedTuple):
    """How one regression learns."""

    variance: float  # of each coefficient at the start, over that of the noise
    returning: float  # the share of that variance that returns with each independent observation
    largest_surprise: float  # larger ones count as this much
    # The errors within a block go together, so a row can be learned less the share that the row before it
    # foretold (Cochrane and Orcutt, 1949). That share is measured, up to this.
    most_correlation: float = 0.0
    log: bool = False  # whether the forecast is the logarithm of the target's mean


def regress(
    target: Floats,
    features: Floats,
    weight: ArrayLike,
    filters: Sequence[Filter],
    rows: Stretch,
    run: Run,
    *,
    blocks: ArrayLike = 0.0,
    guesses: ArrayLike = 0.0,
    **slots: Any,
) -> Floats:
    """Each filter's forecasts of the target, as rows × filters.

    A missing feature counts as zero. `weight` is how much each row teaches. `blocks` has one number for
    the rows that were issued together, for filters that measure their correlation. `guesses` are the
    coefficients at the start, and `slots` are the `slots` and `slot_count` of `Run`.
    """
    count, size = features.shape
    context = np.empty((count, size + EXTRAS))
    context[:, :size], context[:, WEIGHT], context[:, BLOCK] = features, weight, blocks
    context[np.isnan(context)] = 0.0

    def start(prior: Floats) -> Floats:
        state = blank(COVARIANCE + size, size)
        state[COEFFICIENTS, :size] = guesses
        np.fill_diagonal(state[COVARIANCE:NUMBERS], 1.0)
        state[NUMBERS, PREVIOUS_BLOCK] = -1
        return state

    problem = rows._replace(y=target, context=context, loss=SQUARE_LOSS)
    return run(KERNEL, start, problem, parameters=np.array(filters, float), **slots).predictions


def play(state: Floats, row: Row, weights: Floats) -> float:
    return dot(state[COEFFICIENTS], row.context, row.context.size - EXTRAS)


def learn(state: Floats, row: Row, outcome: Outcome) -> None:
    size, weight, largest = row.context.size - EXTRAS, row.context[WEIGHT], row.parameters[LARGEST_SURPRISE]
    if row.parameters[IS_LOG]:
        surprise = outcome.y * math.exp(-outcome.prediction) - 1
    else:
        surprise = outcome.y - outcome.prediction
    surprise = _whiten(state, row, outcome.y, surprise)

    covariance, noise = state[COVARIANCE:], 1 / (weight * row.parameters[VARIANCE])
    variance = shrink_covariance(covariance, state[FRESH], state[GAIN], noise, size)
    step = min(max(surprise, -largest), largest) / variance
    returning = min(weight * row.parameters[RETURNING], 1.0)
    for k in range(size):
        state[COEFFICIENTS, k] += step * state[GAIN, k]
        covariance[k, k] += returning * max(1 - covariance[k, k], 0.0)


def _whiten(state: Floats, row: Row, target: float, surprise: float) -> float:
    """What is new in the surprise after the row before. What is new in the features is left in `FRESH`."""
    size, numbers = row.context.size - EXTRAS, state[NUMBERS]
    correlation = before = 0.0
    if row.parameters[MOST_CORRELATION] > 0 and row.context[BLOCK] == numbers[PREVIOUS_BLOCK]:
        before = numbers[PREVIOUS_TARGET] - dot(state[COEFFICIENTS], state[PREVIOUS], size)
        numbers[PRODUCTS] = KEEP * numbers[PRODUCTS] + before * surprise
        numbers[SQUARES] = KEEP * numbers[SQUARES] + (before**2 + surprise**2) / 2
        measured = numbers[PRODUCTS] / (numbers[SQUARES] + 1)
        correlation = min(max(measured, 0.0), row.parameters[MOST_CORRELATION])
    stretch = 1 / math.sqrt(1 - correlation**2)
    for k in range(size):
        state[FRESH, k] = stretch * (row.context[k] - correlation * state[PREVIOUS, k])
        state[PREVIOUS, k] = row.context[k]
    numbers[PREVIOUS_TARGET], numbers[PREVIOUS_BLOCK] = target, row.context[BLOCK]
    return stretch * (surprise - correlation * before)


KERNEL = Kernel(play, learn)
