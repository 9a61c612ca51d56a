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

_DIAGONAL_ISSUES = 50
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
    scales = 1 / np.sqrt(np.maximum(covariance.counts, 1))
    past_gaps = constraints @ sparse.diags_array(scales) @ covariance.errors
    of_diagonal = constraints @ sparse.diags_array(covariance.variances) @ constraints.T
    odds = _odds_of_sample(past_gaps, of_diagonal.diagonal(), covariance.issues)
    pulls = _solve(of_diagonal, np.sqrt(odds) * past_gaps, constraints @ forecasts)
    shared = odds * scales[:, None] * (covariance.errors @ (past_gaps.T @ pulls))
    return forecasts - covariance.variances[:, None] * (constraints.T @ pulls) - shared


def _odds_of_sample(past_gaps: Floats, expected: Floats, issues: int) -> float:
    """The weight of the sample covariance in W, beside a weight of one for its diagonal.

    The usual estimate takes rows as independent. An issue's rows are not, and it then shrinks so little that
    forecasts get worse. So the diagonal counts for a fixed number of issues, and one more for each parent.
    The sample counts by how far parents have missed their children's sums, over what the diagonal `expected`:
    small gaps have little to tell, and large ones show errors that many series share.
    """
    surprise = np.max(np.einsum("pt,pt->p", past_gaps, past_gaps) / expected)
    return issues * surprise / (_DIAGONAL_ISSUES + len(expected))


def _solve(matrix: Any, factor: Floats, targets: Floats) -> Floats:
    """(matrix + factor factorᵀ)⁻¹ targets, for a sparse matrix, by way of the factor's shorter side."""
    from scipy.sparse.linalg import splu

    size, rank = factor.shape
    if size <= rank:
        return np.linalg.solve(matrix.toarray() + factor @ factor.T, targets)
    solve = splu(matrix.tocsc()).solve
    through = solve(factor)  # Woodbury's identity
    return solve(targets) - through @ np.linalg.solve(np.eye(rank) + factor.T @ through, through.T @ targets)
