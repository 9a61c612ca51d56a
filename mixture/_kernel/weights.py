"""The ways to turn a state into weights, when some experts may be asleep."""

import math

from mixture._base.arrays import Floats
from mixture._kernel.contract import Row, blank
from mixture._kernel.maths import decay, larger

SCORE = 0  # every rule keeps its scores, or its linear weights, in the state's first row
EXPONENT, FACTOR = 1, 2  # and exponential rules keep score = factor × exp(exponent) in the next two
UNDERFLOW = 1e-200


def at_prior(vectors: int, prior: Floats) -> Floats:
    """A state whose scores are the prior, and whose other vectors are zero. Its rows may be longer."""
    state = blank(vectors, len(prior))
    state[SCORE, : len(prior)] = prior
    return state


def exponential_at_prior(vectors: int, prior: Floats) -> Floats:
    state = at_prior(vectors, prior)
    state[FACTOR] = state[SCORE]
    return state


def play_convex(state: Floats, row: Row, weights: Floats) -> float:
    """Weights in proportion to activation × score, or to the prior where those are all zero."""
    total, forecast = average(state[SCORE], row, weights)
    return forecast if total > 0 else prior_mean(row, weights)


def play_exponential(state: Floats, row: Row, weights: Floats) -> float:
    """As `play_convex`, and still exact when the leader sleeps and the others' scores have underflowed."""
    total, forecast = average(state[SCORE], row, weights)
    if total < UNDERFLOW:
        top = -math.inf
        for k in range(weights.size):
            if row.awake[k] * state[FACTOR, k] > 0:
                top = max(top, state[EXPONENT, k])
        for k in range(weights.size):
            weights[k] = state[FACTOR, k] * math.exp(min(0.0, state[EXPONENT, k] - top))
        total, forecast = average(weights, row, weights)
    return forecast if total > 0 else prior_mean(row, weights)


def play_linear(state: Floats, row: Row, weights: Floats) -> float:
    """Weights as they are. What a sleeping expert leaves passes to the awake ones, by their prior."""
    prior_mean(row, weights)
    left = 0.0
    for k in range(weights.size):
        left += (1 - row.awake[k]) * state[SCORE, k]
    prediction = 0.0
    for k in range(weights.size):
        weights[k] = row.awake[k] * state[SCORE, k] + left * weights[k]
        prediction += weights[k] * row.experts[k]
    return prediction


def fill(row: Row, features: Floats) -> float:
    """The forecasts as a linear rule sees them, with the awake experts' mean standing in for sleepers.

    Returns that mean.
    """
    mean = prior_mean(row, features)
    for k in range(row.experts.size):
        features[k] = row.awake[k] * row.experts[k] + (1 - row.awake[k]) * mean
    return mean


def prior_mean(row: Row, weights: Floats) -> float:
    """Play the prior on the awake experts, or equal weights if it has nothing for them."""
    total, forecast = average(row.prior, row, weights)
    if total == 0:
        for k in range(row.awake.size):
            weights[k] = 1.0
        total, forecast = average(weights, row, weights)
    return forecast


def average(scores: Floats, row: Row, weights: Floats) -> tuple[float, float]:
    """Weights in proportion to activation × score. Returns the total of those products, and the forecast."""
    total = weighted = 0.0
    for k in range(row.awake.size):
        total += row.awake[k] * scores[k]
        weighted += row.awake[k] * scores[k] * row.experts[k]
    divisor = total if total > 0 else 1.0
    for k in range(row.awake.size):
        weights[k] = row.awake[k] * scores[k] / divisor
    return total, weighted / divisor


def exponentiate(state: Floats, size: int) -> None:
    """Set the scores from the factors and exponents."""
    top = -math.inf
    for k in range(size):
        top = larger(top, state[EXPONENT, k])
    for k in range(size):
        state[SCORE, k] = state[FACTOR, k] * decay(state[EXPONENT, k] - top)


def spare_the_untried(state: Floats, variance: Floats, prior: Floats) -> None:
    """Experts with no regret yet, and so no learning rate, keep their prior. The others share the rest."""
    kept = 0.0
    for k in range(prior.size):
        kept += prior[k] * (variance[k] == 0)
    if kept > 0:
        total = 0.0
        for k in range(prior.size):
            total += state[SCORE, k]
        share = max(1 - kept, 0.0) / total if total > UNDERFLOW else 0.0
        for k in range(prior.size):
            state[SCORE, k] = state[SCORE, k] * share if variance[k] > 0 else prior[k]
