"""Bernstein Online Aggregation with ranges that double."""

import math
from dataclasses import dataclass

from mixture._base.arrays import Floats
from mixture._kernel.contract import NUMBERS, Kernel, Outcome, Row
from mixture._kernel.weights import (
    EXPONENT,
    FACTOR,
    exponential_at_prior,
    exponentiate,
    play_exponential,
    spare_the_untried,
)
from mixture.rules._parts.base import KernelRule, forgetting, positive
from mixture.rules._parts.tuning import Tunable

REGRET, VARIANCE, RANGE = 3, 4, 5
UNIT = 0


def learn(state: Floats, row: Row, outcome: Outcome) -> None:
    size, forget = row.prior.size, row.parameters[0]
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
    spare_the_untried(state, state[VARIANCE], row.prior)


@dataclass(frozen=True, repr=False)
class AdaptiveBOA(KernelRule):
    """`BOA` with η = min(1/E, √(ln K / Σ r²)), where E is twice the power of two that bounds |r|.

    From Wintenberger's talk (2019), with each row's own η in its penalty. The powers of two are counted in
    `unit`: the talk's is 1, and the default, the first regret seen, makes the rule free of scale. Pick it to
    follow the talk.

    >>> from mixture import Mixture, rules
    >>> mix = Mixture([1, 2, 3], [[0, 4], [1, 5], [2, 6]], rules.AdaptiveBOA())
    >>> mix.coefficients.round(2).tolist()
    [0.75, 0.25]
    """

    forget: Tunable = forgetting()
    unit: float | None = None

    kernel = Kernel(play_exponential, learn)

    def __post_init__(self) -> None:
        super().__post_init__()
        positive(self.unit, "unit")

    def start(self, prior: Floats) -> Floats:
        state = exponential_at_prior(6, prior)
        state[NUMBERS, UNIT] = self.unit or 0.0
        return state
