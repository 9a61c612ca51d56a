"""Bernstein Online Aggregation with ranges that double."""

import math
from dataclasses import dataclass

from mixture._base.arrays import Floats
from mixture._kernel.contract import NUMBERS, Kernel, Outcome, Row
from mixture._kernel.weights import (
    EXPONENT,
    EXPONENTIAL_ROWS,
    FACTOR,
    exponential_at_prior,
    exponentiate,
    keep_prior_if_no_regret,
    play_exponential,
)
from mixture.rules._parts.base import KernelRule, forgetting, positive_or_none
from mixture.rules._parts.tuning import Tunable

# The state's rows, after those of `exponential_at_prior`.
REGRET = EXPONENTIAL_ROWS  # each expert's regret so far, less the penalty
VARIANCE = REGRET + 1  # the sum of its squares, which sets the expert's rate
RANGE = VARIANCE + 1  # twice the power of two that bounds its regrets, which caps that rate
VECTORS = RANGE + 1
# Its single numbers.
UNIT = 0  # what the powers of two are counted in; zero until it is known
FORGET = 0  # `row.parameters`: the rule's tunable fields, in their order


def learn(state: Floats, row: Row, outcome: Outcome) -> None:
    size, forget = row.prior.size, row.parameters[FORGET]
    if state[NUMBERS, UNIT] == 0:
        for k in range(size):
            state[NUMBERS, UNIT] = max(state[NUMBERS, UNIT], abs(outcome.regret[k]))
    unit, complexity = state[NUMBERS, UNIT], math.log(size)
    for k in range(size):
        keep, regret = 1 - forget * row.awake[k], outcome.regret[k]
        if 2 * abs(regret) > state[RANGE, k]:
            # The margin keeps a regret of exactly one unit from doubling the range by rounding.
            state[RANGE, k] = unit * 2.0 ** (math.ceil(math.log2(abs(regret) / unit) - 1e-9) + 1)
        variance = state[VARIANCE, k] = keep * state[VARIANCE, k] + regret * regret
        eta = min(1 / state[RANGE, k], math.sqrt(complexity / variance)) if variance > 0 else 0.0
        total = state[REGRET, k] = keep * state[REGRET, k] + regret - eta * regret * regret
        state[EXPONENT, k], state[FACTOR, k] = eta * total, row.prior[k] * eta
    exponentiate(state, size)
    keep_prior_if_no_regret(state, state[VARIANCE], row.prior)


@dataclass(frozen=True, repr=False)
class AdaptiveBOA(KernelRule):
    """`BOA` with η = min(1/E, √(ln K / Σ r²)), where E is twice the power of two that bounds |r|.

    From Wintenberger's talk (2019), with each row's own η in its penalty. The powers of two are counted in
    `unit`: the talk's is 1, and the default, the first regret seen, makes the rule free of scale. Pick it to
    follow the talk.

    Args:
        forget: The share of an expert's past regret that is dropped on each row it is awake. A list is
            tuned over, and None tunes it over the rule's own grid.
        unit: What the powers of two are counted in.

    >>> from mixture import Mixture, rules
    >>> y, experts = [1, 4, 2], [[0, 4, 2], [1, 5, 9], [2, 6, 7]]
    >>> Mixture(y, experts, rules.AdaptiveBOA()).coefficients.round(2).tolist()
    [0.73, 0.15, 0.12]
    """

    forget: Tunable = forgetting()
    unit: float | None = None

    kernel = Kernel(play_exponential, learn)

    def __post_init__(self) -> None:
        super().__post_init__()
        positive_or_none(self.unit, "unit")

    def start(self, prior: Floats) -> Floats:
        state = exponential_at_prior(VECTORS, prior)
        state[NUMBERS, UNIT] = self.unit or 0.0
        return state
