"""What the time loop asks of a rule, and what it hands over on each row."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from mixture._base.arrays import Floats, require_memory

NUMBERS = -1  # the state's last row holds its single numbers
READING = 0  # the one among them that the loop records on every row
# Differences this small are rounding. Rules that normalise their regrets would blow them up into weights.
ROUNDING = 1e-13


class Row(NamedTuple):
    """What is known before the observation."""

    number: int  # counted from the first row ever given
    experts: Floats  # 0 where a forecast is missing
    awake: Floats  # from 0, asleep, to 1
    context: Floats
    prior: Floats
    parameters: Floats  # the rule's tunable fields, in their order
    relative: bool  # whether the parameter that has a unit is given as a multiple of the data's scale
    tau: float


class Outcome(NamedTuple):
    """What the observation adds."""

    y: float
    prediction: float  # what the state as it stands would play, with no delay
    slope: float  # of the loss, at that prediction
    regret: Floats  # positive where an expert did better


def rest(state: Floats) -> None:
    """The `settle` of a kernel that has nothing to do between blocks."""


class Kernel(NamedTuple):
    """The arithmetic of a rule: plain functions over a 2-D state array.

    Rows with no observation are never learned, and rows with no expert awake are never played. The package's
    own kernels do not allocate, so that they can be compiled.

    Args:
        play: `play(state, row, weights)` fills in the weights and returns the forecast. It leaves the state
            as it was, scratch rows aside.
        learn: `learn(state, row, outcome)` changes the state. It always follows a `play` of the same row,
            and may use that scratch.
        settle: `settle(state)` runs after a batch of rows is learned, before the next forecast is issued.
    """

    play: Callable[[Floats, Row, Floats], float]
    learn: Callable[[Floats, Row, Outcome], None]
    settle: Callable[[Floats], None] = rest


def blank(vectors: int, size: int) -> Floats:
    """A state of zeros: a row for each vector, and a last row, `NUMBERS`, for up to eight single numbers.

    Args:
        vectors: How many vectors the kernel keeps.
        size: The length of the longest. The rows have at least eight entries.
    """
    require_memory(8 * vectors * size, "This rule's state", "Use fewer experts, or another rule.")
    return np.zeros((vectors + 1, max(size, 8)))
