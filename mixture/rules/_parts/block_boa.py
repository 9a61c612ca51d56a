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
AWAKE = PRIOR + 1  # all ones: every member forgets at the same pace
VECTORS = AWAKE + 1
# Its single numbers.
SIZE = 0  # how many members there are, likewise
FORGOTTEN = SIZE + 1  # the share of the past that the block so far drops
FORGET = 0  # the one parameter

MOST_FORGOTTEN = 0.02


def block_boa(members: Floats, rows: Stretch, run: Run, first: ArrayLike = (), **options: Any) -> Lanes:
    """Mix forecasts, given as rows × members and awake together.

    `first` is the prior weight of the first one, or of the first few. The others share the rest.
    The options are those of `weigh_experts`.
    """
    others = members.shape[1] - np.size(first)
    prior = np.append(first, np.full(others, (1 - np.sum(first)) / others))
    return weigh_experts(rows.over(members, prior)._replace(gradient=True), run, **options)


def weigh_experts(rows: Stretch, run: Run, forget: float = 0.0, **slots: Any) -> Lanes:
    """Mix the rows' own experts.

    `forget` is the share of the past regret that each row drops, up to `MOST_FORGOTTEN` for a block.
    `slots` are the `slots` and `slot_count` of `Run`.
    """
    return run(Kernel(play_exponential, learn, settle), start, rows, parameters=np.array([[forget]]), **slots)


def start(prior: Floats) -> Floats:
    state = exponential_at_prior(VECTORS, prior)
    state[PRIOR, : len(prior)] = prior
    state[AWAKE] = 1.0
    state[NUMBERS, SIZE] = len(prior)
    return state


def learn(state: Floats, row: Row, outcome: Outcome) -> None:
    state[NUMBERS, FORGOTTEN] += row.parameters[FORGET]
    for k in range(row.prior.size):
        state[PENDING, k] += outcome.regret[k]


def settle(state: Floats) -> None:
    prior = state[PRIOR, : int(state[NUMBERS, SIZE])]
    absorb(state, state[PENDING], state[AWAKE], prior, min(state[NUMBERS, FORGOTTEN], MOST_FORGOTTEN))
    state[NUMBERS, FORGOTTEN] = 0.0
    for k in range(prior.size):
        state[PENDING, k] = 0.0
