"""Least squares on the simplex, by scipy's non-negative least squares."""

import numpy as np

from mixture._base.arrays import Floats

_ROUNDING = 1e-14  # the relative error that a Gram matrix may hold


def minimise_on_simplex(gram: Floats) -> Floats:
    """The convex weights w that minimise w'Gw, for the Gram matrix G of the experts' errors."""
    from scipy.optimize import nnls

    squares = gram.diagonal()
    least = squares.min()
    if least == 0:
        return (squares == 0) / np.count_nonzero(squares == 0)
    # Up to a factor, they are the u ≥ 0 that minimise u'Gu + c (Σu − 1)², for any c > 0.
    scale = np.sqrt(least / (squares + least))
    eigenvalues, directions = np.linalg.eigh(gram / least * scale * scale[:, None])
    root = np.sqrt(np.maximum(eigenvalues, _ROUNDING * len(gram)))[:, None] * directions.T
    design, target = np.vstack([root, scale]), np.append(np.zeros(len(gram)), 1.0)
    weights = nnls(design, target, maxiter=100 * len(gram))[0] * scale
    return _shared_by_twins(weights, gram)


def _shared_by_twins(weights: Floats, gram: Floats) -> Floats:
    """The weights, summing to one, and equal among experts whose errors are the same but for rounding."""
    sizes = np.add.outer(gram.diagonal(), gram.diagonal())
    twins = sizes - 2 * gram <= _ROUNDING * sizes
    shared = twins @ weights / twins.sum(axis=1)
    return shared / shared.sum()
