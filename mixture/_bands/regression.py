"""Robust online regression, for the centre of the errors and for the logarithm of their size."""

import math

import numpy as np

from mixture._base.arrays import Floats
from mixture._kernel.contract import Kernel, Outcome, Row
from mixture._kernel.maths import dot, shrink_covariance
from mixture._kernel.running import RunningMeans

# The state's rows.
COEFFICIENTS = 0  # one for each feature
GAIN = COEFFICIENTS + 1  # scratch: the covariance times the row's features
COVARIANCE = GAIN + 1  # of the coefficients, from this row on
WEIGHT = -1  # the context is the features, and last the row's weight
IS_LOG = 0  # the one parameter: whether the forecast is the logarithm of the target's mean

PRIOR_VARIANCE = 0.04  # the prior variance of each coefficient
DRIFT = 1e-4  # the share of that variance that returns with each independent observation
LARGEST_FEATURE, LARGEST_SURPRISE = 6.0, 2.0


def fitted(
    means: RunningMeans,
    target: Floats,
    weight: Floats,
    features: list[tuple[Floats, float]],
    log: bool = False,
) -> Floats:
    """A Kalman filter's forecasts of the target, or of the logarithm of its mean. None of them has a unit.

    Each feature comes with the prior mean of its coefficient, and counts as zero where it is missing.
    """
    columns, guesses = zip(*features, strict=True)
    size = len(columns)
    context = np.array([*columns, weight])
    np.clip(context, -LARGEST_FEATURE, LARGEST_FEATURE, out=context)
    context[np.isnan(context)] = 0
    state = np.zeros((COVARIANCE + size, size))
    state[COEFFICIENTS] = guesses
    state[COVARIANCE:] = PRIOR_VARIANCE * np.eye(size)
    return means.run(
        Kernel(play, learn),
        lambda prior: state,
        means.rows._replace(y=target, context=context.T),
        parameters=np.array([[float(log)]]),
    ).predictions[:, 0]


def play(state: Floats, row: Row, weights: Floats) -> float:
    return dot(state[COEFFICIENTS], row.context, row.context.size - 1)


def learn(state: Floats, row: Row, outcome: Outcome) -> None:
    size = row.context.size - 1
    weight, covariance = row.context[WEIGHT], state[COVARIANCE:]
    if row.parameters[IS_LOG]:
        surprise = outcome.y * math.exp(-outcome.prediction) - 1
    else:
        surprise = outcome.y - outcome.prediction
    variance = shrink_covariance(covariance, row.context, state[GAIN], 1 / weight, size)
    step = min(max(surprise, -LARGEST_SURPRISE), LARGEST_SURPRISE) / variance
    for k in range(size):
        state[COEFFICIENTS, k] += step * state[GAIN, k]
        covariance[k, k] += DRIFT * weight * (PRIOR_VARIANCE - covariance[k, k])
