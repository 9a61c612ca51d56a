"""Small pieces of maths that several rules use."""

import math

from mixture._base.arrays import Floats


def decay(x: float) -> float:
    """exp(x) for x ≤ 0. The engine compiles it to a form that vectorises."""
    return math.exp(x)


def larger(first: float, second: float) -> float:
    """The larger of two numbers, neither NaN. Unlike `max`, it vectorises in a running maximum."""
    return max(first, second)


def dot(first: Floats, second: Floats, size: int) -> float:
    total = 0.0
    for k in range(size):
        total += first[k] * second[k]
    return total


def typical_regret(regret: Floats, awake: Floats) -> float:
    """The root mean square of one row's regrets, over the experts that are awake."""
    return math.sqrt(dot(regret, regret, regret.size) / dot(awake, awake, awake.size))


def update_scale(numbers: Floats, mean_at: int, count_at: int, value: float) -> float:
    """Add a value to a mean that `numbers` keeps with its count, and return it. Zeros tell no scale."""
    if value > 0:
        numbers[count_at] += 1
        numbers[mean_at] += (value - numbers[mean_at]) / numbers[count_at]
    return numbers[mean_at]


def shrink_covariance(covariance: Floats, features: Floats, gain: Floats, noise: float, size: int) -> float:
    """Condition a covariance on one linear observation, as Sherman and Morrison do.

    Leaves the old covariance × features in `gain`, and returns the observation's variance.
    """
    for k in range(size):
        gain[k] = dot(covariance[k], features, size)
    variance = noise + max(dot(gain, features, size), 0.0)
    inverse = 1 / variance
    for j in range(size):
        for k in range(size):
            covariance[j, k] -= gain[j] * gain[k] * inverse
    return variance
