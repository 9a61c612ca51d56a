"""A Kalman filter on the weights."""

from dataclasses import dataclass

import numpy as np

from mixture._base.arrays import Floats
from mixture._kernel.contract import NUMBERS, Kernel, Outcome, Row
from mixture._kernel.maths import shrink_covariance, update_scale
from mixture._kernel.weights import SCORE, at_prior, fill, play_linear
from mixture.rules._parts.base import KernelRule, positive_or_none
from mixture.rules._parts.tuning import Tunable, tunable

# The state's rows, after the weights.
FEATURES = SCORE + 1  # scratch: the row's forecasts
GAIN = FEATURES + 1  # scratch: the covariance times them
COVARIANCE = GAIN + 1  # of the weights, from this row on
# Its single numbers.
ESTIMATED = 0  # whether the noise is learned
NOISE = ESTIMATED + 1  # the variance of an observation
NOISE_COUNT = NOISE + 1  # how many errors its estimate holds
DRIFT = 0  # `row.parameters`: the rule's tunable fields, in their order


def learn(state: Floats, row: Row, outcome: Outcome) -> None:
    drift, size = row.parameters[DRIFT], row.prior.size
    covariance, error = state[COVARIANCE:], outcome.y - outcome.prediction
    fill(row, state[FEATURES])
    noise = state[NUMBERS, NOISE]
    if state[NUMBERS, ESTIMATED]:
        noise = update_scale(state[NUMBERS], NOISE, NOISE_COUNT, error * error)
    if noise > 0:
        variance = shrink_covariance(covariance, state[FEATURES], state[GAIN], noise, size)
        for k in range(size):
            state[SCORE, k] += state[GAIN, k] * error / variance
            covariance[k, k] += drift


@dataclass(frozen=True, repr=False)
class Kalman(KernelRule):
    """y = w·f + noise, where w starts at π with variance 1/K and takes a random step on each observed row.

    From Kalman (1960). The ratio of `drift` to `noise` sets how fast the weights move. Pick it to follow a
    bias that drifts, or a break. Square loss only. A row costs K².

    Args:
        drift: The variance of each weight's step. A list is tuned over, and None tunes it over the rule's
            own grid.
        noise: The variance of an observation, by default the mean squared error so far.

    >>> from mixture import Mixture, rules
    >>> y, experts = [1, 4, 2], [[0, 4, 2], [1, 5, 9], [2, 6, 7]]
    >>> Mixture(y, experts, rules.Kalman(drift=1e-4)).coefficients.round(2).tolist()
    [0.07, 0.03, 0.38]
    """

    drift: Tunable = tunable(10.0 ** np.arange(-10, -1), within="[0, inf)")
    noise: float | None = None

    kernel = Kernel(play_linear, learn)
    convex = False
    square_only = True

    def __post_init__(self) -> None:
        super().__post_init__()
        positive_or_none(self.noise, "noise")

    def start(self, prior: Floats) -> Floats:
        size = len(prior)
        state = at_prior(COVARIANCE + size, prior)
        np.fill_diagonal(state[COVARIANCE:NUMBERS], 1 / size)
        state[NUMBERS, NOISE], state[NUMBERS, ESTIMATED] = self.noise or 0.0, self.noise is None
        return state
