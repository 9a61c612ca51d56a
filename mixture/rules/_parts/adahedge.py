"""AdaHedge (de Rooij, van Erven, Grünwald and Koolen, 2014): the master that tuning puts over its lanes.

Exponential weights at the rate ln K / Δ, where Δ adds up the mixability gaps. It has no parameter and no
unit, and once one lane leads clearly it simply follows that one.
"""

import math

from mixture._base.arrays import Floats
from mixture._kernel.contract import NUMBERS, Kernel, Outcome, Row
from mixture._kernel.maths import decay, larger
from mixture._kernel.weights import (
    EXPONENT,
    EXPONENTIAL_ROWS,
    FACTOR,
    SCORE,
    exponential_at_prior,
    exponentiate,
    play_exponential,
)

# The state's rows, after those of `exponential_at_prior`.
REGRET = EXPONENTIAL_ROWS  # each lane's regret so far
VECTORS = REGRET + 1
# Its single numbers.
GAP = 0  # Δ, which sets the rate


def start(prior: Floats) -> Floats:
    return exponential_at_prior(VECTORS, prior)


def learn(state: Floats, row: Row, outcome: Outcome) -> None:
    size = row.prior.size
    state[NUMBERS, GAP] += mixability_gap(state, outcome.regret, size)
    eta = rate(state, size)
    for k in range(size):
        state[REGRET, k] += outcome.regret[k]
        state[EXPONENT, k] = eta * state[REGRET, k]
    exponentiate(state, size)


def rate(state: Floats, size: int) -> float:
    """Zero until there is a gap. The lanes are level until then, so every rate gives the same weights."""
    gap = state[NUMBERS, GAP]
    return math.log(size) / gap if gap > 0 else 0.0


def mixability_gap(state: Floats, regret: Floats, size: int) -> float:
    """The weighted loss less the mix loss: ln(Σ w exp(η r)) / η − Σ w r, where η starts out infinite."""
    eta = rate(state, size)
    total = mean = 0.0
    best = top = new_top = -math.inf
    for k in range(size):
        total += state[SCORE, k]
        mean += state[SCORE, k] * regret[k]
        best = larger(best, regret[k])
        top = larger(top, state[EXPONENT, k])
        new_top = larger(new_top, state[EXPONENT, k] + eta * regret[k])
    mean /= total
    if eta == 0:
        return max(best - mean, 0.0)
    # From the exponents, since a lane whose score has underflowed may win it all back on this row.
    new_total = 0.0
    for k in range(size):
        new_total += state[FACTOR, k] * decay(state[EXPONENT, k] + eta * regret[k] - new_top)
    return max((new_top - top + math.log(new_total / total)) / eta - mean, 0.0)


KERNEL = Kernel(play_exponential, learn)
