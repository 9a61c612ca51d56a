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
    penalties, before = np.ones(len(blocks)), np.zeros(len(blocks))
    for _ in range(_ROUNDS):
        ridge = np.repeat(penalties, blocks)
        inverse = np.linalg.inv(gram + np.diag(ridge))
        slopes = np.einsum("gij,gj->gi", inverse, cross)
        freedom = np.add.reduceat(1 - ridge * np.einsum("gii->gi", inverse), starts, axis=1).mean(axis=0)
        noise = np.maximum((total - (slopes * cross).sum(axis=1)) / np.maximum(counts - 1, 1), 1e-12)
        size = np.add.reduceat(slopes**2 / noise[:, None], starts, axis=1).mean(axis=0)
        penalties = np.clip(freedom / (size + 1e-30), 1e-4, 1e8)
        if np.abs(freedom - before).max() < _SETTLED:
            break
        before = freedom
    return np.repeat(penalties, blocks)


def solve(moments: Floats, penalties: Floats) -> Floats:
    """The penalised coefficients of one regression."""
    return np.linalg.solve(moments[:-1, :-1] + np.diag(penalties), moments[:-1, -1])
