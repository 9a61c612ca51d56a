"""Penalised least squares for many regressions at once, with the penalties chosen from the data."""

import numpy as np

from mixture._base.arrays import Floats, Ints

_ROUNDS = 20
_SHRUNK_AWAY = 1e3  # a column whose penalty is this many times its sum of squares is left out
_SETTLED = 0.05  # degrees of freedom


def choose_penalties(moments: Floats, counts: Floats, blocks: Ints, squares: Floats) -> Floats:
    """A ridge penalty for each column, equal within a block, that maximises the restricted likelihood.

    `moments` holds the centred cross-products of [X, y] for each regression. They share the penalties, and
    each has its own noise. `squares`, the mean square of each column of X before centring, takes the units
    out of the penalties. This is the Fellner-Schall iteration (Wood and Fasiolo, 2017).
    """
    gram, cross, total = moments[:, :-1, :-1], moments[:, :-1, -1], moments[:, -1, -1]
    starts = np.cumsum(blocks) - blocks
    unit = np.add.reduceat(squares, starts) / blocks
    unit[unit == 0] = 1
    penalties, before = unit, np.zeros(len(blocks))
    for _ in range(_ROUNDS):
        ridge = np.repeat(penalties, blocks)
        inverse = np.linalg.inv(gram + np.diag(ridge))
        slopes = np.einsum("gij,gj->gi", inverse, cross)
        freedom = np.add.reduceat(1 - ridge * np.einsum("gii->gi", inverse), starts, axis=1).mean(axis=0)
        noise = np.maximum((total - (slopes * cross).sum(axis=1)) / np.maximum(counts - 1, 1), 1e-12)
        size = np.add.reduceat(slopes**2 / noise[:, None], starts, axis=1).mean(axis=0)
        # A block that does not vary in these regressions keeps its starting penalty.
        penalties = np.clip((freedom + 1e-12) / (size + 1e-12 / unit), 1e-5 * unit, 1e8 * unit)
        if np.abs(freedom - before).max() < _SETTLED:
            break
        before = freedom
    # With many blocks and few rows some fit by chance, so the penalties then err on the smooth side.
    return np.repeat(penalties, blocks) * (1 + blocks.sum() / counts.mean())


def solve(moments: Floats, penalties: Floats) -> Floats:
    """The penalised coefficients of one regression, from the centred cross-products of its [X, y]."""
    slopes = np.zeros(len(penalties))
    active = np.flatnonzero(penalties < _SHRUNK_AWAY * moments.diagonal()[:-1])
    gram = moments[np.ix_(active, active)] + np.diag(penalties[active])
    slopes[active] = np.linalg.solve(gram, moments[active, -1])
    return slopes
