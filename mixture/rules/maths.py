"""Small pieces of maths that several rules use."""

import math


def decay(x: float) -> float:
    """exp(x) for x ≤ 0. The engine compiles it to a form that vectorises."""
    return math.exp(x)
