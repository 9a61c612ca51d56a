"""Means and totals that skip missing values: overall, running, and by group."""

import math
from collections.abc import Callable, Hashable
from typing import Any

import numpy as np
import pandas as pd

from mixture._base.arrays import Floats, Ints
from mixture._inputs.selection import groups


def mean(values: np.ndarray) -> float:
    """The mean of the values that are not NaN; NaN if there is none."""
    total = values.sum()
    if len(values) and not math.isnan(total):
        return float(total / len(values))
    known = values.compress(~np.isnan(values))
    return float(known.mean()) if len(known) else np.nan


def numbered_means(values: Floats, numbers: Ints, size: int) -> Floats:
    """The mean of the values that have each number below `size`; NaN where there is none."""
    known = ~np.isnan(values)
    with np.errstate(invalid="ignore"):
        return np.bincount(numbers, np.where(known, values, 0), size) / np.bincount(numbers, known, size)


def running_total(values: Floats) -> Floats:
    """The sum of the values so far; NaN where one is missing."""
    return np.where(np.isnan(values), np.nan, np.nancumsum(values))


def running_mean(values: Floats, window: int | None = None) -> Floats:
    """The mean of the values so far, or of the last `window` rows; NaN where one is missing."""
    if window is None:
        return running_total(values) / np.maximum(np.cumsum(~np.isnan(values)), 1)
    means = pd.Series(values).rolling(window, min_periods=(window + 1) // 2).mean().to_numpy()
    return np.where(np.isnan(values), np.nan, means)


def group_rows(index: pd.Index, by: Any, rows: slice | Ints) -> tuple[list[Hashable], dict[Any, Ints]]:
    """The names of a grouping's levels, and the row numbers of each of its groups within `rows`."""
    grouped = pd.Series(np.arange(len(index)), index).groupby(groups(index, by), observed=True)
    chosen = np.zeros(len(index), bool)
    chosen[rows] = True
    members = {key: part.to_numpy() for key, part in grouped}
    inside = {key: part[chosen[part]] for key, part in members.items()}
    return grouped.size().index.names, {key: part for key, part in inside.items() if len(part)}


def group_tables(
    index: pd.Index, by: Any, rows: slice | Ints, tabulate: Callable[[slice | Ints], pd.DataFrame]
) -> pd.DataFrame:
    """The table of some rows, or that of each group of `by` within them, one under another."""
    if by is None:
        return tabulate(rows)
    names, members = group_rows(index, by, rows)
    return pd.concat({key: tabulate(part) for key, part in members.items()}, names=names)


def group_means(index: pd.Index, by: Any, rows: slice | Ints, columns: list[Floats]) -> pd.DataFrame:
    """The mean of each column, given on `rows`, in each group. The columns are numbered."""
    names, members = group_rows(index, by, rows)
    table, given = np.array(columns), np.arange(len(index))[rows]
    means = [[mean(column) for column in table[:, given.searchsorted(part)]] for part in members.values()]
    return pd.DataFrame(means, pd.Index(list(members)).set_names(names))
