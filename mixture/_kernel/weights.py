"""The ways to turn a state into weights, when some experts may be asleep."""

import math

from mixture._base.arrays import Floats
from mixture._kernel.contract import Row, blank
from mixture._kernel.maths import decay, larger

# The state's first rows, which the functions here share with the kernels that call them.
SCORE = 0  # what the weights are in proportion to, or a linear rule's weights themselves
EXPONENT = SCORE + 1  # exponential rules keep score = factor × exp(exponent) in parts, which never underflow
FACTOR = EXPONENT + 1  # the prior, times the expert's own rate if it has one
EXPONENTIAL_ROWS = FACTOR + 1  # such a rule's own rows begin here

UNDERFLOW = 1e-200


def at_prior(vectors: int, prior: Floats) -> Floats:
    """A state whose scores are the prior, and whose other vectors are zero.

    Args:
        vectors: How many vectors the kernel keeps, the scores included. See `blank`.
        prior: The experts' starting weights. The state's rows may be longer than it.
    """
    state = blank(vectors, len(prior))
    state[SCORE, : len(prior)] = prior
    return state


def exponential_at_prior(vectors: int, prior: Floats) -> Floats:
    """As `at_prior`, with the factors at the prior too."""
    state = at_prior(vectors, prior)
    state[FACTOR] = state[SCORE]
    return state


def play_convex(state: Floats, row: Row, weights: Floats) -> float:
    """A `play` with weights in proportion to activation × score, or to the prior where those are all zero.

    Returns the forecast.

    Args:
        state: The kernel's state, with the scores in its first row.
        row: The row to forecast.
        weights: Filled in with a weight for each expert.
    """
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
    """A `play` with the weights as they are. What a sleeper leaves passes to the others, by their prior.

    Returns the forecast.

    Args:
        state: The kernel's state, with the weights in its first row.
        row: The row to forecast.
        weights: Filled in with a weight for each expert.
    """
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


def keep_prior_if_no_regret(state: Floats, variance: Floats, prior: Floats) -> None:
    """Experts with no regret yet, and so no learning rate, keep their prior. The others share the rest."""
    kept = 0.0
    for k in range(prior.size):
        kept += prior[k] if variance[k] == 0 else 0.0
    if kept > 0:
        total = 0.0
        for k in range(prior.size):
            total += state[SCORE, k]
        share = max(1 - kept, 0.0) / total if total > UNDERFLOW else 0.0
        for k in range(prior.size):
            state[SCORE, k] = state[SCORE, k] * share if variance[k] > 0 else prior[k]
