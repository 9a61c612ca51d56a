"""Quantile regression on many rows, by solving it on the few whose error may change sign.

The idea is Portnoy and Koenker's (1997). Given a good guess, the rows far above it are added up into one row,
and so are those far below. That can only lower the loss, so a solution that leaves it equal is exact.
"""

import numpy as np

from mixture._base.arrays import Floats
from mixture._base.losses import Loss
from mixture._oracles.solvers.interior_point import GAP, Programme, interior_point

_GOLDEN = (5**0.5 - 1) / 2  # its multiples spread evenly, and fall in step with no season


def as_programme(design: Floats, target: Floats, y: Floats, loss: Loss, simplex: bool) -> Programme:
    """The absolute, percentage or pinball loss of design·w − target, as a pinball loss."""
    if loss.tau is not None:
        return Programme(design, target, loss.tau, simplex)
    factor = 2 / np.abs(y) if loss.name == "percentage" else np.full(len(y), 2.0)
    return Programme(design * factor[:, None], target * factor, 0.5, simplex)


def regress(programme: Programme, guess: Floats | None = None) -> Floats:
    """The optimal weights. A `guess` close to them saves time."""
    design, y = programme.design, programme.y
    rows, size = design.shape
    sample = int(rows ** (2 / 3) * size ** (1 / 3))
    if rows * size < 20_000 or rows < 8 * size:
        return interior_point(programme)
    band, given = max(sample // 2, 4 * size), guess is not None
    if guess is None and rows < 4 * sample:
        guess = interior_point(programme, gap=1e-2)
    elif guess is None:
        picked = np.sort((np.arange(sample) * _GOLDEN % 1 * rows).astype(np.intp))
        curvature = None if programme.curvature is None else programme.curvature * sample / rows
        part = programme._replace(design=_rows(design, picked), y=y[picked], curvature=curvature)
        guess, band = interior_point(part, gap=1e-3), 2 * sample

    errors = design @ guess - y
    # How far the weights must move to change each sign. On the simplex, only differences of experts count.
    spread = design - (errors + y)[:, None] if programme.simplex else design
    reach = np.sqrt(np.einsum("tk,tk->t", spread, spread))
    margin = np.divide(np.abs(errors), reach, out=np.full(rows, np.inf), where=reach > 0)
    above, near = errors > 0, np.zeros(rows, bool)
    while band < rows / 1.5:
        near[np.argpartition(margin, band)[:band]] = True
        for _ in range(4):
            weights = interior_point(_condensed(programme, near, above))
            errors = design @ weights - y
            crossed = ~near & ((errors > 0) != above)
            if np.abs(errors[crossed]).sum() <= GAP * programme.pinball(errors):
                return weights
            if np.count_nonzero(crossed) > band / 2:
                break
            near |= crossed
        if given:
            return regress(programme)
        band *= 2
    return interior_point(programme)


def _condensed(programme: Programme, near: np.ndarray, above: np.ndarray) -> Programme:
    """The programme on the `near` rows, with the others added up into one row for each side."""
    design, y, kept = programme.design, programme.y, np.flatnonzero(near)
    sides = np.array([above & ~near, ~above & ~near], np.float64)
    return programme._replace(
        design=np.hstack([_rows(design, kept).T, design.T @ sides.T]).T, y=np.append(y[kept], sides @ y)
    )


def _rows(design: Floats, picked: np.ndarray) -> Floats:
    return design.T.take(picked, axis=1).T  # stays stored by column
