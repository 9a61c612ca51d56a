"""Least squares on the simplex, by an active-set method."""

import numpy as np

from mixture._base.arrays import Floats

_RIDGE = 1e-14  # just above rounding: it makes twins share their weight, where they would be singular


def minimise_on_simplex(gram: Floats) -> Floats:
    """The convex weights w that minimise w'Gw, for the Gram matrix G of the experts' errors."""
    squares = gram.diagonal()
    least = squares.min()
    if least == 0:
        return (squares == 0) / np.count_nonzero(squares == 0)
    # Up to a factor, they are the u ≥ 0 that minimise u'Gu + c (Σu − 1)², for any c > 0.
    scale = np.sqrt(least / (squares + least))
    hessian = (gram / least + 1) * scale * scale[:, None]
    hessian.flat[:: len(gram) + 1] += _RIDGE * len(gram)
    weights = _non_negative(hessian, scale) * scale
    return weights / weights.sum()


def _non_negative(hessian: Floats, target: Floats) -> Floats:
    """Minimise ½x'Hx − target·x over x ≥ 0: Lawson and Hanson's method, freeing many entries at a time."""

    def solve(free: np.ndarray) -> Floats:
        point = np.zeros(len(target))
        point[free] = np.linalg.solve(hessian[free][:, free], target[free])
        return point

    # Dropping all that is negative, until nothing is, gives a start close to the answer.
    x = solve(np.ones(len(target), bool))
    while x.min() < 0:
        x = solve(x > 0)
    while True:
        entering = (target - hessian @ x > 1e-14 * target) & (x == 0)
        if not entering.any():
            return x
        free, point = entering | (x > 0), x
        while (goal := solve(free)).min() < 0:
            blocking = np.flatnonzero(goal < 0)
            steps = point[blocking] / (point[blocking] - goal[blocking])
            point = np.maximum(point + steps.min() * (goal - point), 0)
            free[blocking[steps == steps.min()]] = False
        if target @ goal <= target @ x:  # only rounding is left to gain
            return x
        x = goal
