"""Nested nets of a finite family of functions."""

import math
from itertools import pairwise

import numpy as np

from mixture._base.arrays import Floats, Ints


def distances_of(family: Floats) -> Floats:
    """The largest gap between each two columns."""
    from scipy.spatial.distance import pdist, squareform

    distances = np.zeros((family.shape[1], family.shape[1]))
    for start in range(0, len(family), 1024):  # in runs that fit the cache, and let Ctrl-C through
        gaps = pdist(np.ascontiguousarray(family[start : start + 1024].T), "chebyshev")
        np.maximum(distances, squareform(gaps), out=distances)
    return distances


def nested_nets(distances: Floats, gamma: float, horizon: int) -> tuple[Ints, list[Ints]]:
    """The members of the coarsest net, and each finer net's increments as pairs of (member, coarser member).

    Net k covers the family within γ / 2^k. Each is a prefix of one farthest-first order.
    """
    finest = distances.min(where=distances > 0, initial=math.inf) / 2
    nearest = np.full(len(distances), distances.max(axis=1).argmin())
    gaps, projections = distances[nearest[0]].copy(), []
    for level in range(max(math.ceil(math.log2(gamma * horizon)), 0) + 1):
        radius = gamma / 2**level
        while gaps.max() > radius:
            farthest = gaps.argmax()
            closer = distances[farthest] < gaps
            nearest[closer], gaps[closer] = farthest, distances[farthest, closer]
        projections.append(nearest.copy())
        if radius <= finest:
            break
    increments = [
        np.unique(np.column_stack([fine, coarse]), axis=0) for coarse, fine in pairwise(projections)
    ]
    return np.unique(projections[0]), increments
