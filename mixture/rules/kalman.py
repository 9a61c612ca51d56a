"""A Kalman filter on the weights."""

from dataclasses import dataclass

import numpy as np

from mixture._base.arrays import Floats
from mixture._kernel.contract import NUMBERS, Kernel, Outcome, Row
from mixture._kernel.maths import running_mean, shrink_covariance
from mixture._kernel.weights import SCORE, at_prior, fill, play_linear
from mixture.rules._parts.base import KernelRule, positive
from mixture.rules._parts.tuning import Tunable, tunable

FEATURES, GAIN = 1, 2
VECTORS = 3  # the covariance follows
ESTIMATED, NOISE = 0, 1


def learn(state: Floats, row: Row, outcome: Outcome) -> None:
    drift, size = row.parameters[0], row.prior.size
    covariance, error = state[VECTORS:], outcome.y - outcome.prediction
    fill(row, state[FEATURES])
    noise = state[NUMBERS, NOISE]
    if state[NUMBERS, ESTIMATED]:
        noise = running_mean(state[NUMBERS], NOISE, error * error)
    if noise > 0:
        variance = shrink_covariance(covariance, state[FEATURES], state[GAIN], noise, size)
        for k in range(size):
            state[SCORE, k] += state[GAIN, k] * error / variance
            covariance[k, k] += drift


@dataclass(frozen=True, repr=False)
class Kalman(KernelRule):
    """y = w·f + noise, where w starts at π with variance 1/K and takes a random step on each observed row.

    From Kalman (1960). `drift` is the variance of each weight's step, and `noise` that of an observation,
    by default the mean squared error so far; their ratio sets how fast the weights move. Pick it to follow
    a bias that drifts, or a break. Square loss only. A row costs K².

    >>> from mixture import Mixture, rules
    >>> mix = Mixture([1, 2, 3], [[0, 4], [1, 5], [2, 6]], rules.Kalman(drift=1e-4))
    >>> mix.coefficients.round(2).tolist()
    [0.59, 0.29]
    """

    drift: Tunable = tunable(10.0 ** np.arange(-10, -1), within="[0, inf)")
    noise: float | None = None

    kernel = Kernel(play_linear, learn)
    convex = False
    square_only = True

    def __post_init__(self) -> None:
        super().__post_init__()
        positive(self.noise, "noise")

    def start(self, prior: Floats) -> Floats:
        size = len(prior)
        state = at_prior(VECTORS + size, prior)
        np.fill_diagonal(state[VECTORS:NUMBERS], 1 / size)
        state[NUMBERS, NOISE], state[NUMBERS, ESTIMATED] = self.noise or 0.0, self.noise is None
        return state
