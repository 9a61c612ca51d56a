"""Weights smoothed across levels, and the master that tunes how strongly."""

import numpy as np

from mixture._base.arrays import Floats
from mixture._base.losses import PINBALL, value
from mixture._kernel.contract import ROUNDING, Kernel, Outcome, Row
from mixture._kernel.stretch import Run, Stretch
from mixture._kernel.weights import SCORE, exponential_at_prior
from mixture.rules._parts.adahedge import VECTORS as HEDGE_VECTORS
from mixture.rules._parts.adahedge import learn as hedge

BANDWIDTHS = (0.0, 0.02, 0.06, 0.2, 0.6, 5.0)  # in units of probability: from none to nearly flat

# The master's rows, after AdaHedge's.
GAINS = HEDGE_VECTORS  # scratch: what each candidate gains on this row
VECTORS = GAINS + 1


def smoothed(weights: Floats, experts: Floats, levels: Floats, bandwidth: float, out: Floats) -> Floats:
    """Put in `out` the weights (rows × levels × experts) averaged under exp(−|τ − τ′| / bandwidth).

    Experts with no forecast keep zero. Returns the forecasts that these weights make.
    """
    from mixture._engine.jit import compiled

    with np.errstate(divide="ignore"):
        fades = np.exp(-np.diff(levels, prepend=0, append=1) / bandwidth)
    forecasts = np.empty(weights.shape[:2])
    compiled(_smooth)(weights, experts, fades, out, forecasts, np.empty(weights.shape[2]))
    return forecasts


def _smooth(
    weights: Floats, experts: Floats, fades: Floats, out: Floats, forecasts: Floats, carried: Floats
) -> None:
    """One pass up the levels and one down, so that the cost is linear in their number."""
    count, levels, size = weights.shape
    for t in range(count):
        for k in range(size):
            carried[k] = 0.0
        for j in range(levels):
            for k in range(size):
                out[t, j, k] = carried[k] = fades[j] * carried[k] + weights[t, j, k]
        for k in range(size):
            carried[k] = 0.0
        for j in range(levels - 1, -1, -1):
            total = forecast = 0.0
            for k in range(size):
                above, given = fades[j + 1] * carried[k], experts[t, j, k]
                carried[k] = above + weights[t, j, k]
                weight = out[t, j, k] = out[t, j, k] + above if given == given else 0.0
                total += weight
                forecast += weight * given if given == given else 0.0
            forecasts[t, j] = forecast / total
            scale = 1 / total if total > 0 else 0.0
            for k in range(size):
                out[t, j, k] *= scale


def shares(candidates: Floats, levels: Floats, rows: Stretch, run: Run) -> Floats:
    """AdaHedge's weights on the candidates (rows × candidates × levels), by their summed pinball loss."""
    count, size, _ = candidates.shape
    flat = rows.over(candidates.reshape(count, -1), np.full(size, 1 / size))
    return run(Kernel(play, learn), start, flat, parameters=levels[None], width=size).weights[:, 0]


def start(prior: Floats) -> Floats:
    return exponential_at_prior(VECTORS, prior)


def play(state: Floats, row: Row, weights: Floats) -> float:
    total = 0.0
    for k in range(weights.size):
        total += state[SCORE, k]
    for k in range(weights.size):
        weights[k] = state[SCORE, k] / total
    return 0.0


def learn(state: Floats, row: Row, outcome: Outcome) -> None:
    """The row's parameters are the levels. Gains are counted against the first candidate."""
    levels, y = row.parameters, outcome.y
    for k in range(row.prior.size):
        gain = noise = 0.0
        for j in range(levels.size):
            first, own = row.experts[j], row.experts[k * levels.size + j]
            gain += value(PINBALL, levels[j], first, y) - value(PINBALL, levels[j], own, y)
            noise += ROUNDING * abs(own)
        state[GAINS, k] = gain if abs(gain) > noise else 0.0
    hedge(state, row, Outcome(y, 0.0, 0.0, state[GAINS]))
