"""BOA that counts a block as one round.

Errors within a block go together. A rule that takes them as separate evidence chases the last block's luck.
"""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from mixture._base.arrays import Floats
from mixture._kernel.contract import NUMBERS, Kernel, Outcome, Row
from mixture._kernel.stretch import Lanes, Run, Stretch
from mixture._kernel.weights import exponential_at_prior, play_exponential
from mixture.rules.boa import VECTORS as BOA_VECTORS
from mixture.rules.boa import absorb

# The state's rows, after BOA's.
PENDING = BOA_VECTORS  # the regrets of the block so far
PRIOR = PENDING + 1  # a copy of the prior, since `settle` is given no row
VECTORS = PRIOR + 1
# Its single numbers.
SIZE = 0  # how many members there are, likewise


def block_boa(members: Floats, rows: Stretch, run: Run, first: ArrayLike = (), **slots: Any) -> Lanes:
    """Mix forecasts, given as rows × members and awake together.

    `first` is the prior weight of the first one, or of the first few. The others share the rest.
    `slots` are the `slots` and `slot_count` of `Run`.
    """
    others = members.shape[1] - np.size(first)
    prior = np.append(first, np.full(others, (1 - np.sum(first)) / others))
    return weigh_experts(rows.over(members, prior)._replace(gradient=True), run, **slots)


def weigh_experts(rows: Stretch, run: Run, **slots: Any) -> Lanes:
    """Mix the rows' own experts."""
    return run(Kernel(play_exponential, learn, settle), start, rows, **slots)


def start(prior: Floats) -> Floats:
    state = exponential_at_prior(VECTORS, prior)
    state[PRIOR, : len(prior)] = prior
    state[NUMBERS, SIZE] = len(prior)
    return state


def learn(state: Floats, row: Row, outcome: Outcome) -> None:
    for k in range(row.prior.size):
        state[PENDING, k] += outcome.regret[k]


def settle(state: Floats) -> None:
    prior = state[PRIOR, : int(state[NUMBERS, SIZE])]
    absorb(state, state[PENDING], prior, prior, 0.0)  # with no forgetting, any activations will do
    for k in range(prior.size):
        state[PENDING, k] = 0.0
