"""Multiplicative weights, with a rate for each expert."""

import math
from dataclasses import dataclass

from mixture._base.arrays import Floats
from mixture._kernel.contract import Kernel, Outcome, Row
from mixture._kernel.maths import larger
from mixture._kernel.weights import (
    EXPONENT,
    EXPONENTIAL_ROWS,
    FACTOR,
    exponential_at_prior,
    exponentiate,
    keep_prior_if_no_regret,
    play_exponential,
)
from mixture.rules._parts.base import KernelRule, forgetting
from mixture.rules._parts.tuning import Tunable

# The state's rows, after those of `exponential_at_prior`.
VARIANCE = EXPONENTIAL_ROWS  # the sum of each expert's squared regrets, which sets its rate
LARGEST = VARIANCE + 1  # its largest |r|, which caps that rate
GAIN = LARGEST + 1  # Σ ln(1 + η r) / η
VECTORS = GAIN + 1
FORGET = 0  # `row.parameters`: the rule's tunable fields, in their order


def log_ratio(x: float) -> float:
    """ln(1 + x) / x for |x| ≤ ½, to 1e-14, by the series of 2 artanh(x / (2 + x)), which vectorises."""
    inverse = 1 / (2 + x)
    square, even, odd = (x * inverse) ** 2, 0.0, 0.0
    for n in range(25, 0, -4):
        even, odd = even * square**2 + 1 / n, odd * square**2 + 1 / (n + 2)
    return 2 * inverse * (even + square * odd)


def learn(state: Floats, row: Row, outcome: Outcome) -> None:
    forget, spread = row.parameters[FORGET], 1 / math.log(max(row.prior.size, 2))
    # Short loops vectorise for a few experts, where one long one would not.
    for k in range(row.prior.size):
        keep, regret = 1 - forget * row.awake[k], outcome.regret[k]
        state[VARIANCE, k] = keep * state[VARIANCE, k] + regret * regret
        state[LARGEST, k] = larger(keep * state[LARGEST, k], abs(regret))
        state[GAIN, k] *= keep
    for k in range(row.prior.size):
        inverse = larger(2 * state[LARGEST, k], math.sqrt(spread * state[VARIANCE, k]))
        state[FACTOR, k] = 1 / inverse if state[VARIANCE, k] > 0 else 0.0
    for k in range(row.prior.size):
        state[GAIN, k] += outcome.regret[k] * log_ratio(state[FACTOR, k] * outcome.regret[k])
    for k in range(row.prior.size):
        state[EXPONENT, k] = state[FACTOR, k] * state[GAIN, k]
        state[FACTOR, k] *= row.prior[k]
    exponentiate(state, row.prior.size)
    keep_prior_if_no_regret(state, state[VARIANCE], row.prior)


@dataclass(frozen=True, repr=False)
class MLprod(KernelRule):
    """w ∝ π η Π (1 + η r), with η = min(1 / (2 max |r|), √(ln K / Σ r²)) for each expert.

    From Gaillard, Stoltz and van Erven (2014). Pick it for the second-order regret bound that they prove;
    in practice it is close to `BOA`.

    Args:
        forget: The share of an expert's past regret that is dropped on each row it is awake. A list is
            tuned over, and None tunes it over the rule's own grid.

    >>> from mixture import Mixture, rules
    >>> y, experts = [1, 4, 2], [[0, 4, 2], [1, 5, 9], [2, 6, 7]]
    >>> Mixture(y, experts, rules.MLprod()).coefficients.round(2).tolist()
    [0.84, 0.09, 0.07]
    """

    forget: Tunable = forgetting()

    kernel = Kernel(play_exponential, learn)

    def start(self, prior: Floats) -> Floats:
        return exponential_at_prior(VECTORS, prior)
