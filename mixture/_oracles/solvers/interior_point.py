"""Quantile regression as a linear programme, by a primal-dual interior-point method.

Each error Xw − y is split into `over` − `under`. The dual has one variable a row, the slope of the loss,
which lies `low` above −τ and `high` below 1 − τ. So a Newton step solves only K equations. The steps are
Mehrotra's: a predictor, then a corrector.
"""

from typing import NamedTuple

import numpy as np

from mixture._base.arrays import Floats

GAP = 1e-11  # the duality gap at which a solution counts as exact, relative to its loss


class Programme(NamedTuple):
    """The problem: minimise Σ pinball(design·w, y) + ½ w'·curvature·w, with w on the simplex or free."""

    design: Floats
    y: Floats
    tau: float
    simplex: bool
    curvature: Floats | None = None

    def pinball(self, errors: Floats) -> float:
        """The total pinball loss of these errors."""
        return float(np.maximum(errors, 0).sum() * (1 - self.tau) - np.minimum(errors, 0).sum() * self.tau)


def interior_point(programme: Programme, gap: float = GAP) -> Floats:
    """The optimal weights. Both iterates start feasible, so their gap bounds the distance to the optimum."""
    design, y, tau, simplex, curvature = programme
    rows, size = design.shape
    weights = np.zeros(size)
    if simplex:
        sizes = np.abs(design).sum(axis=0)
        weights = 1 / sizes if sizes.all() else (sizes == 0).astype(float)
        weights /= weights.sum()
    errors = design @ weights - y
    start = programme.pinball(errors)
    if start == 0:
        return weights

    # Complementary pairs, end to end: (over, high), (under, low) and, on the simplex, (weights, prices).
    over, under, bounded = slice(rows), slice(rows, 2 * rows), slice(2 * rows, None)
    primal = np.concatenate([np.maximum(errors, 0), np.maximum(-errors, 0)])
    dual = np.repeat([1 - tau, tau], rows)
    primal += start / rows / (2 * tau * (1 - tau))
    if simplex:
        primal, dual = np.append(primal, weights), np.append(dual, np.full(size, start))

    total, cautious = np.inf, False
    for _ in range(500):
        before, total = total, primal @ dual
        cautious |= total > before  # under a penalty Mehrotra's steps can cycle, and plain ones take over
        if total <= gap * (primal[over].sum() * (1 - tau) + primal[under].sum() * tau) + 1e-15 * start:
            break
        ratios = primal / dual
        stiffness = 1 / (ratios[over] + ratios[under])
        scaled = design * np.sqrt(stiffness)[:, None]
        normal = scaled.T @ scaled
        if simplex:
            normal.flat[:: size + 1] += 1 / ratios[bounded]
        if curvature is not None:
            normal += curvature
        system, scale = _equilibrated(normal, simplex)

        # The equations hold but for rounding, which the residuals take back. Only free weights can start
        # so far from the answer that the primal one is more than noise.
        primal_residual = 0 if simplex else design @ weights - y - primal[over] + primal[under]
        dual_residual = (dual[under] - tau) @ design
        if simplex:
            dual_residual -= dual[bounded]
        elif curvature is not None:
            dual_residual += curvature @ weights
        aim = 0.3 * total / len(primal) / dual - primal if cautious else -primal
        stages = ["corrector"] if cautious else ["predictor", "corrector"]
        for stage in stages:
            pull = stiffness * (aim[under] - aim[over] + primal_residual)
            right_side = -dual_residual - pull @ design
            if simplex:
                right_side += aim[bounded] / ratios[bounded]
                right_side = np.append(right_side - right_side @ weights, 0)
            move = (np.linalg.solve(system, right_side * scale) * scale)[:size]
            slope_move = stiffness * (design @ move) + pull
            dual_move = np.concatenate(
                [-slope_move, slope_move, (aim[bounded] - move) / ratios[bounded] if simplex else []]
            )
            primal_move = aim - ratios * dual_move
            primal_step, dual_step = _step(primal, primal_move), _step(dual, dual_move)
            if curvature is not None:
                primal_step = dual_step = min(primal_step, dual_step)
            if stage == "predictor":
                reached = (primal + primal_step * primal_move) @ (dual + dual_step * dual_move)
                centre = (reached / total) ** 2 * total / len(primal)
                aim = (centre - primal_step * dual_step * primal_move * dual_move) / dual - primal
        primal += primal_step * primal_move
        dual += dual_step * dual_move
        weights = primal[bounded] if simplex else weights + primal_step * move
    else:
        raise ArithmeticError("The oracle's linear programme did not converge. Look for extreme values.")
    if simplex:
        # An interior point only nears zero. Drop the weights that add nothing to the forecasts.
        reached = programme.pinball(design @ weights - y)
        weights = np.where((weights < 1e-8) & (weights * sizes < 1e-10 * reached), 0, weights)
        weights /= weights.sum()
    return weights


def _equilibrated(normal: Floats, simplex: bool) -> tuple[Floats, Floats]:
    """The equations with a unit diagonal, kept clear of singular, and with Σw fixed on the simplex."""
    size = len(normal)
    scale = 1 / np.sqrt(np.where(normal.diagonal() > 0, normal.diagonal(), 1))
    equations = size + 1 if simplex else size
    system = np.zeros((equations, equations))
    system[:size, :size] = normal * scale * scale[:, None]
    np.fill_diagonal(system[:size], 1 + 1e-14)
    if simplex:
        system[size, :size] = system[:size, size] = scale / scale.max()
        scale = np.append(scale, 0)
    return system, scale


def _step(point: Floats, move: Floats) -> float:
    """Nearly the longest step, up to 1, that keeps the point positive."""
    return 0.9995 / max(0.9995, -(move / point).min())
