"""What the time loop asks of a rule, and what it hands over on each row."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from mixture._base.arrays import Floats, require_memory

NUMBERS = -1  # the state's last row holds its single numbers; the loop records the first on every row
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
    """Most rules have nothing to do between blocks."""


class Kernel(NamedTuple):
    """Plain functions over a 2-D state array. They do not allocate, so that they can be compiled.

    `play(state, row, weights)` fills in the weights and returns the forecast. It leaves the state as it was,
    scratch rows aside. `learn(state, row, outcome)` changes the state; it always follows a `play` of the
    same row, and may use that scratch. `settle(state)` runs after a batch of rows is learned, before the
    next forecast is issued. Rows with no observation are never learned, and rows with no expert awake are
    never played.
    """

    play: Callable[[Floats, Row, Floats], float]
    learn: Callable[[Floats, Row, Outcome], None]
    settle: Callable[[Floats], None] = rest


def blank(vectors: int, size: int) -> Floats:
    """A zeroed state: a row for each vector of `size` entries, and a last row for up to eight numbers."""
    require_memory(8 * vectors * size, "This rule's state", "Use fewer experts, or another rule.")
    return np.zeros((vectors + 1, max(size, 8)))


def vector_room(size: int) -> int:
    """A length of row that suits vector instructions: whole cache lines, and over 256 bytes."""
    return max((size + 7) // 8 * 8, 40) if size > 8 else 8
