"""What a mixture's weights and correction amount to."""

from typing import Any

import numpy as np
import pandas as pd

from mixture._base.arrays import Floats, Ints
from mixture._scores.comparison import Comparison
from mixture._scores.means import group_means
from mixture._scores.rows import snapshot_on
from mixture._state.snapshot import Snapshot


def weights_of(snapshot: Snapshot) -> Floats:
    """The weights of a mixture of point forecasts, whose snapshot always has some."""
    assert snapshot.weights is not None
    return snapshot.weights


def where_issued(snapshot: Snapshot, values: Floats | float) -> Floats:
    """A value for each row, with NaN on the rows that have no forecast."""
    return np.where(np.isnan(snapshot.predictions), np.nan, values)


def importance(snapshot: Snapshot) -> Floats:
    """A number to rank the experts by: the most accurate one first, and then those with the most weight."""
    totals = np.nansum(np.abs(weights_of(snapshot)), axis=0)
    errors = Comparison.of(snapshot.data, snapshot.loss, {}).expert_errors()
    if not np.isnan(errors).all():
        totals[np.nanargmin(errors)] = np.inf
    return totals


def are_shares(snapshot: Snapshot) -> bool:
    """Whether the weights of every forecast are at least zero, and sum to one."""
    weights = weights_of(snapshot)[~np.isnan(snapshot.predictions)]
    return bool((weights >= 0).all() and np.allclose(weights.sum(axis=1), 1))


def contributions(snapshot: Snapshot) -> Floats:
    """Each expert's weight times its forecast."""
    return weights_of(snapshot) * np.nan_to_num(snapshot.data.experts)


def corrections(snapshot: Snapshot) -> Floats:
    """What the rule added to the weighted experts; NaN on the rows that have no forecast."""
    return where_issued(snapshot, 0.0 if snapshot.correction is None else snapshot.correction)


def corrections_by_group(snapshot: Snapshot, by: Any, rows: slice | Ints) -> pd.DataFrame:
    """For each group within `rows`, the mean `correction`, and the mean `error` that it should undo."""
    part = snapshot_on(snapshot, rows)
    added = corrections(part)
    missed = part.data.y - part.predictions + added
    return group_means(snapshot.data.index, by, rows, [added, missed]).set_axis(
        ["correction", "error"], axis=1
    )


def mean_weights_by_level(weights: pd.DataFrame, like: pd.DataFrame) -> pd.DataFrame:
    """The means of a quantile mixture's weights, laid out `like` its coefficients."""
    return weights.mean().unstack(0).reindex_like(like).fillna(0)
