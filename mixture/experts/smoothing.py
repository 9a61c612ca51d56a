"""Penalised least squares for many regressions at once, with the penalties chosen from the data."""

import numpy as np

from mixture.arrays import Floats, Ints

_ROUNDS = 20
_SETTLED = 0.05  # degrees of freedom


def choose_penalties(moments: Floats, counts: Ints, blocks: Ints) -> Floats:
    """A ridge penalty for each column, equal within a block, that maximises the restricted likelihood.

    `moments` holds the centred cross-products of [X, y] for each regression. They share the penalties, and
    each has its own noise. This is the Fellner-Schall iteration (Wood and Fasiolo, 2017).
    """
    gram, cross, total = moments[:, :-1, :-1], moments[:, :-1, -1], moments[:, -1, -1]
    starts = np.cumsum(blocks) - blocks
    # What one row adds to a column's sum of squares: it takes the units out of the penalties.
    unit = np.add.reduceat(np.einsum("gii->i", gram), starts) / (blocks * counts.sum())
    unit[unit < 1e-200] = 1
    penalties, before = unit, np.zeros(len(blocks))
    for _ in range(_ROUNDS):
        ridge = np.repeat(penalties, blocks)
        inverse = np.linalg.inv(gram + np.diag(ridge))
        slopes = np.einsum("gij,gj->gi", inverse, cross)
        freedom = np.add.reduceat(1 - ridge * np.einsum("gii->gi", inverse), starts, axis=1).mean(axis=0)
        noise = np.maximum((total - (slopes * cross).sum(axis=1)) / np.maximum(counts - 1, 1), 1e-12)
        size = np.add.reduceat(slopes**2 / noise[:, None], starts, axis=1).mean(axis=0)
        penalties = np.clip(freedom / (size + 1e-30 / unit), 1e-5 * unit, 1e8 * unit)
        if np.abs(freedom - before).max() < _SETTLED:
            break
        before = freedom
    # With many blocks and few rows some fit by chance, so the penalties then err on the smooth side.
    return np.repeat(penalties, blocks) * (1 + blocks.sum() / counts.mean())


def solve(moments: Floats, penalties: Floats) -> Floats:
    """The penalised coefficients of one regression."""
    from statsmodels.regression.linear_model import OLS

    # A triangular root of the moments has the same solution as the rows, and is far smaller. Half of
    # the penalty moves into it, so that it exists where columns are collinear.
    half = np.append(penalties / 2, 1)
    root = np.linalg.cholesky(moments + np.diag(half)).T
    ridge = OLS(root[:, -1], root[:, :-1], hasconst=False)
    return ridge.fit_regularized(alpha=penalties / 2 / len(root), L1_wt=0).params
