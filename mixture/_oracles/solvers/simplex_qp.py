"""Least squares on the simplex, by scipy's non-negative least squares."""

from collections.abc import Callable

import numpy as np

from mixture._base.arrays import Floats, Ints

_ROUNDING = 1e-14  # the relative error that a Gram matrix may hold


def minimise_on_simplex(gram: Floats) -> Floats:
    """The convex weights w that minimise w'Gw, for the Gram matrix G of the experts' errors."""

    def root(scale: Floats) -> Floats:
        eigenvalues, directions = np.linalg.eigh(gram * scale * scale[:, None])
        return np.sqrt(np.maximum(eigenvalues, _ROUNDING * len(gram)))[:, None] * directions.T

    return _minimise(gram.diagonal(), root, lambda chosen: gram[chosen])


def minimise_on_few_rows(errors: Floats) -> Floats:
    """The same from the errors themselves, for more experts than rows: the Gram matrix would dwarf them."""
    squares = np.square(errors).sum(axis=0)
    return _minimise(squares, lambda scale: errors * scale, lambda chosen: errors[:, chosen].T @ errors)


def _minimise(squares: Floats, root: Callable[[Floats], Floats], rows_of: Callable[[Ints], Floats]) -> Floats:
    """The weights, from three views of G.

    Args:
        squares: its diagonal.
        root: takes a scale for each expert to a square root of G, so scaled.
        rows_of: takes the numbers of some experts to their rows of G.
    """
    from scipy.optimize import nnls

    least = squares.min()
    if least == 0:
        return (squares == 0) / np.count_nonzero(squares == 0)
    # Up to a factor, they are the u ≥ 0 that minimise u'Gu + c (Σu − 1)², for any c > 0.
    scale = 1 / np.sqrt(squares + least)
    totals = np.sqrt(least) * scale
    design = np.vstack([root(scale), totals])
    target = np.append(np.zeros(len(design) - 1), 1.0)
    weights = nnls(design, target, maxiter=100 * len(squares))[0] * totals

    # Experts whose errors are the same but for rounding share their weight equally.
    chosen = np.flatnonzero(weights)
    sizes = np.add.outer(squares[chosen], squares)
    twins = sizes - 2 * rows_of(chosen) <= _ROUNDING * sizes
    twins[np.arange(len(chosen)), chosen] = True  # whatever the rounding
    shared = weights[chosen] / twins.sum(axis=1) @ twins
    return shared / shared.sum()
