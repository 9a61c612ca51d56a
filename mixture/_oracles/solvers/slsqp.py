"""A numerical search, for a loss of the user's own."""

from collections.abc import Callable

import numpy as np

from mixture._base.arrays import Floats
from mixture._base.losses import Loss


def search(
    model: Callable[[Floats], tuple[Floats, Floats]],
    start: Floats,
    y: Floats,
    loss: Loss,
    *,
    simplex: bool = False,
    curvature: Floats | None = None,
) -> Floats:
    """The weights of lowest loss plus ½ w'·curvature·w. `model` gives the predictions and their Jacobian."""
    from scipy.optimize import minimize

    first = model(start)[0]
    step = 1e-6 * np.abs(first - y).mean()
    # The search's tolerances are absolute, so the loss is counted in units of what there is to gain.
    unit = abs(loss(first, y).sum() - np.nansum(loss(y, y))) if step else 0
    if not unit:
        return start

    def objective(weights: Floats) -> tuple[float, Floats]:
        predictions, jacobian = model(weights)
        if loss.derivative is not None:
            slopes = Loss(loss.derivative)(predictions, y)
        else:
            slopes = (loss(predictions + step, y) - loss(predictions - step, y)) / (2 * step)
        shrink = np.zeros(len(weights)) if curvature is None else curvature @ weights
        return (loss(predictions, y).sum() + weights @ shrink / 2) / unit, (slopes @ jacobian + shrink) / unit

    constraints = {"type": "eq", "fun": lambda weights: weights.sum() - 1, "jac": np.ones_like}
    limits = {"bounds": [(1e-12, 1)] * len(start), "constraints": constraints} if simplex else {}
    found = minimize(
        objective, start, jac=True, method="SLSQP", tol=1e-11, options={"maxiter": 300}, **limits
    )
    if not found.fun <= objective(start)[0]:
        return start
    return found.x / found.x.sum() if simplex else found.x
