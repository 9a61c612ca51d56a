"""AdaHedge (de Rooij, van Erven, Grünwald and Koolen, 2014): the master that tuning puts over its lanes.

Exponential weights at the rate ln K / Δ, where Δ adds up what mixing has cost. It has no parameter and no
unit, and once one lane leads clearly it simply follows that one.
"""

import math

from mixture._base.arrays import Floats
from mixture._kernel.contract import NUMBERS, Kernel, Outcome, Row
from mixture._kernel.weights import (
    EXPONENT,
    EXPONENTIAL_ROWS,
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
    # The gap between the weighted loss and the mix loss, by its second-order bound.
    total = mean = 0.0
    best = -math.inf
    for k in range(size):
        total += state[SCORE, k]
        mean += state[SCORE, k] * outcome.regret[k]
        best = max(best, outcome.regret[k])
    mean /= total
    variance = 0.0
    for k in range(size):
        variance += state[SCORE, k] * (outcome.regret[k] - mean) ** 2 / total
    complexity = math.log(size)
    gap = state[NUMBERS, GAP]
    gap += min(best - mean, complexity * variance / (2 * gap)) if gap > 0 else best - mean
    state[NUMBERS, GAP] = gap
    eta = complexity / gap if gap > 0 else 0.0
    for k in range(size):
        state[REGRET, k] += outcome.regret[k]
        state[EXPONENT, k] = eta * state[REGRET, k]
    exponentiate(state, size)


KERNEL = Kernel(play_exponential, learn)
