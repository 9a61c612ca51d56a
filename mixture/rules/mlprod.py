"""Multiplicative weights, with a rate for each expert."""

import math
from dataclasses import dataclass

from mixture.arrays import Floats
from mixture.rules.base import KernelRule, forgetting
from mixture.rules.kernel import Kernel, Outcome, Row
from mixture.rules.play import (
    EXPONENT,
    FACTOR,
    exponential_at_prior,
    exponentiate,
    play_exponential,
    spare_the_untried,
)
from mixture.rules.tuning import Tunable

VARIANCE, LARGEST, RATE = 3, 4, 5


def learn(state: Floats, row: Row, outcome: Outcome) -> None:
    forget, complexity = row.parameters[0], math.log(row.prior.size)
    for k in range(row.prior.size):
        keep, regret = 1 - forget * row.awake[k], outcome.regret[k]
        variance = state[VARIANCE, k] = keep * state[VARIANCE, k] + regret * regret
        largest = state[LARGEST, k] = max(keep * state[LARGEST, k], abs(regret))
        if variance > 0 and largest > 0:
            eta = min(0.5 / largest, math.sqrt(complexity / variance))
            carried = keep * eta / state[RATE, k] * state[EXPONENT, k] if state[RATE, k] > 0 else 0.0
            state[EXPONENT, k] = carried + math.log(1 + eta * regret)
            state[RATE, k], state[FACTOR, k] = eta, row.prior[k] * eta
        else:
            state[FACTOR, k] = 0.0
    exponentiate(state, row.prior.size)
    spare_the_untried(state, state[VARIANCE], row.prior)


@dataclass(frozen=True, repr=False)
class MLprod(KernelRule):
    """w ∝ π η Π (1 + η r), with η = min(1 / (2 max |r|), √(ln K / Σ r²)) for each expert.

    From Gaillard, Stoltz and van Erven (2014). Pick it for the second-order regret bound that they prove;
    in practice it is close to `BOA`.

    >>> from mixture import Mixture, rules
    >>> Mixture([1, 2, 3], [[1, 3], [2, 4], [3, 5]], rules.MLprod()).coefficients.round(2).tolist()
    @@
    """

    forget: Tunable = forgetting()

    kernel = Kernel(play_exponential, learn)

    def start(self, prior: Floats) -> Floats:
        return exponential_at_prior(6, prior)
