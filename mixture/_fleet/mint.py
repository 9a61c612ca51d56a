"""Minimum trace reconciliation (Wickramasuriya, Athanasopoulos and Hyndman, 2019), on arrays.

With C the constraints (parent less children) and W the errors' covariance, forecasts f become
f − W Cᵀ (C W Cᵀ)⁻¹ C f. W is a diagonal plus the product of the past errors, and is never formed, so time
and memory grow only in step with the number of series.
"""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from mixture._base.arrays import Floats
from mixture._fleet.sums import Sums

# The diagonal counts for this many issues, and one more for each parent. The usual estimate of the shrinkage
# takes rows as independent. An issue's rows are not, and it then shrinks so little that forecasts get worse.
_DIAGONAL_ISSUES = 100
_LEAST_VARIANCE = 1e-12  # a share of the largest


class Covariance(NamedTuple):
    """Past errors, and what their shrunk covariance needs besides."""

    errors: Floats  # series × rows, with zero where one is not known
    counts: Floats  # how many are known, for each series
    variances: Floats  # about zero, so that a bias counts
    issues: int  # how many issues the rows come from

    @classmethod
    def of(cls, errors: Floats, issues: int) -> Covariance:
        """From series × rows, with NaN where an error is not known."""
        known = ~np.isnan(errors)
        errors, counts = np.where(known, errors, 0.0), known.sum(axis=1)
        variances = np.einsum("it,it->i", errors, errors) / np.maximum(counts, 1)
        least = _LEAST_VARIANCE * variances.max() or 1.0
        return cls(errors, counts, np.maximum(variances, least), issues)


def minimum_trace(forecasts: Floats, sums: Sums, covariance: Covariance) -> Floats:
    """Series × rows of forecasts, changed so that they meet the sums to within rounding."""
    from scipy import sparse

    constraints = sums.constraints(len(forecasts))
    prior = _DIAGONAL_ISSUES + len(sums.children)
    shrinkage = prior / (prior + covariance.issues)
    diagonal = shrinkage * covariance.variances
    scales = np.sqrt((1 - shrinkage) / np.maximum(covariance.counts, 1))
    past_gaps = constraints @ sparse.diags_array(scales) @ covariance.errors
    of_diagonal = constraints @ sparse.diags_array(diagonal) @ constraints.T
    pulls = _solve(of_diagonal, past_gaps, constraints @ forecasts)
    shared = scales[:, None] * (covariance.errors @ (past_gaps.T @ pulls))
    return forecasts - diagonal[:, None] * (constraints.T @ pulls) - shared


def _solve(matrix: Any, factor: Floats, targets: Floats) -> Floats:
    """(matrix + factor factorᵀ)⁻¹ targets, for a sparse matrix, by way of the factor's shorter side."""
    from scipy.sparse.linalg import splu

    size, rank = factor.shape
    if size <= rank:
        return np.linalg.solve(matrix.toarray() + factor @ factor.T, targets)
    solve = splu(matrix.tocsc()).solve
    through = solve(factor)  # Woodbury's identity
    return solve(targets) - through @ np.linalg.solve(np.eye(rank) + factor.T @ through, through.T @ targets)
