"""The best fixed linear mix."""

from collections.abc import Callable

import numpy as np

from mixture._base.arrays import Floats
from mixture._base.losses import Loss
from mixture._inputs.sleepers import AwakeForecasts, Block
from mixture._oracles.expert import losses_of
from mixture._oracles.solvers.quantile_regression import as_programme, regress
from mixture._oracles.solvers.slsqp import search


def linear_bytes(rows: int, experts: int, penalty: float) -> int:
    """The working memory of `best_linear`."""
    return 64 * experts * (experts if penalty else min(rows, experts))


def best_linear(
    y: Floats, forecasts: AwakeForecasts, loss: Loss, intercept: bool, penalty: float
) -> tuple[Floats, float]:
    """The weights w and the intercept that minimise Σ loss + penalty ‖w − 1/K‖², where nobody sleeps."""
    size = forecasts.values.shape[1]

    def design(block: Block) -> Floats:
        return np.vstack([block.values.T, np.ones(len(block.values))]).T if intercept else block.values

    width = size + 1 if intercept else size
    origin, target = np.zeros(width), y
    if penalty:
        origin[:size], target = 1 / size, y - forecasts.mean()

    # The penalty in squared units. It is the true one under the square loss, and a guide under the others.
    ridge = penalty
    if penalty and loss.name != "square":
        losses = np.abs(loss(y - target, y))
        erring = losses > 0
        if erring.any():
            ridge *= float(np.median(target[erring] ** 2 / losses[erring]))
    extra = np.sqrt(ridge) * np.eye(size if penalty else 0, width)
    basis = _orthonormal_basis(forecasts, design, extra)
    if basis.size:
        shrink = basis[:size].T @ basis[:size]
        gram, moments = ridge * shrink, np.zeros(len(shrink))
        for rows, block in forecasts.blocks():
            part = basis.T @ design(block).T
            gram += part @ part.T
            moments += part @ target[rows]
        solution = np.linalg.solve(gram, moments).astype(float)
        if loss.name != "square":
            columns = forecasts.gathered(lambda _, block: (basis.T @ design(block).T).T)
            solution = _refit(columns, solution, target, y, loss, 2 * penalty * shrink if penalty else None)
        origin += basis @ solution
    return origin[:size], float(origin[size]) if intercept else 0.0


def _refit(
    columns: Floats, squares: Floats, target: Floats, y: Floats, loss: Loss, curvature: Floats | None
) -> Floats:
    """Go from the least-squares solution to that of another loss."""
    if loss.function is None:
        start = squares if curvature is None else np.zeros(len(squares))  # a penalty fixes the origin
        programme = as_programme(columns, target - columns @ start, y, loss, simplex=False)
        return start + regress(programme._replace(curvature=curvature))
    losses_of((y - target + columns @ squares)[:, None], y, loss)  # raises where the loss is not finite
    unit = np.linalg.norm(target - columns @ squares) or 1.0
    scaled = columns * unit
    return unit * search(
        lambda weights: (y - target + scaled @ weights, scaled),
        squares / unit,
        y,
        loss,
        curvature=None if curvature is None else curvature * unit**2,
    )


def _orthonormal_basis(forecasts: AwakeForecasts, design: Callable[[Block], Floats], extra: Floats) -> Floats:
    """Mixes that make the design, with the extra rows under it, orthonormal. Redundant ones are left out."""
    if len(forecasts.values) + len(extra) >= extra.shape[1]:
        gram = extra.T @ extra
        for _, block in forecasts.blocks():
            part = design(block)
            gram += part.T @ part
        scale = _inverse(np.sqrt(gram.diagonal()))
        squares, directions = np.linalg.eigh(gram * scale * scale[:, None])
        if squares[0] > 1e-11 * squares[-1]:
            return scale[:, None] * directions / np.sqrt(squares)
    # There are too few rows, or squaring has lost the small directions to rounding: go the slower way.
    triangle = extra
    for _, block in forecasts.blocks():
        triangle = np.asarray(np.linalg.qr(np.hstack([design(block).T, triangle.T]).T, mode="r"))
    scale = _inverse(np.linalg.norm(triangle, axis=0))
    _, lengths, directions = np.linalg.svd(triangle * scale, full_matrices=False)
    kept = lengths > 1e-12 * lengths[0]
    return scale[:, None] * directions[kept].T / lengths[kept]


def _inverse(norms: Floats) -> Floats:
    return np.divide(1, norms, out=np.zeros(len(norms)), where=norms > 0)
