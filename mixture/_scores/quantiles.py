"""The scores of quantile forecasts. Tables of quantiles have a column for each level."""

from collections.abc import Container, Hashable
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from mixture._base.arrays import Floats, Ints
from mixture._base.losses import read_loss
from mixture._inputs.selection import rows_in
from mixture._inputs.sleepers import AwakeForecasts
from mixture._quantiles.columns import expert_names, expert_numbers, layout_of
from mixture._scores.comparison import distinct
from mixture._scores.faults import without_empty_counts
from mixture._scores.means import group_tables, mean
from mixture._scores.rows import snapshot_on
from mixture._state.snapshot import Snapshot


def pinball(y: Floats, quantiles: Floats, levels: Floats) -> float:
    """The mean pinball loss: over the observed rows, and then over the levels."""
    by_level = [
        mean(read_loss("pinball", tau)(column, y)) for tau, column in zip(levels, quantiles.T, strict=True)
    ]
    return mean(np.array(by_level))


def reliability(y: Floats, quantiles: Floats) -> Floats:
    """For each level, the share of the observations at or below its quantile."""
    gaps = quantiles - y[:, None]
    below = np.where(np.isnan(gaps), np.nan, gaps >= 0)
    return np.array([mean(column) for column in below.T])


def quantile_table(whole: Snapshot, by: Any = None, period: Any = None) -> pd.DataFrame:
    """The scores of a quantile mixture, its experts and their plain average, best first in each group.

    Where values were set aside, it counts them, and gives the CRPS with every value as it was given.
    """
    rows = rows_in(whole.data.index, period)
    has_faults = whole.findings().take(rows).has_faults()

    def scored(rows: slice | Ints) -> pd.DataFrame:
        snapshot = snapshot_on(whole, rows)
        table, screened = _table(snapshot), snapshot.findings()
        if has_faults:
            faulty = np.bincount(expert_numbers(snapshot.data.names), screened.faulty_forecasts())
            table["left_out"] = screened.left_out()
            table["faulty"] = [0, *faulty.astype(int), 0]
            table["raw_crps"] = _table(replace(snapshot, data=screened.given))["crps"].to_numpy()
        table["sleeps"] = table["rows"] < table["rows"].max()
        # Beside the mixture on the same rows, so that a sleeper gains no rank by missing the hard ones.
        return table.iloc[np.lexsort((table["crps"], table["crps"] / table["mixture_crps"]))]

    table = group_tables(whole.data.index, by, rows, scored)
    if not table.pop("sleeps").any():
        table = table.drop(columns="mixture_crps")
    return without_empty_counts(table) if has_faults else table


def own_labels(experts: Container[Hashable]) -> list[Hashable]:
    """What `quantile_table` calls the mixture and the plain average, beside experts of some names."""
    return [distinct(name, experts) for name in ("mixture", "average")]


def _table(snapshot: Snapshot) -> pd.DataFrame:
    data, layout = snapshot.data, layout_of(snapshot.data.names)
    names = expert_names(data.names)
    average = np.empty(snapshot.predictions.shape, order="F")
    experts = np.empty((*average.shape, len(names)), order="F")  # rows × levels × experts
    awake = np.zeros((len(average), len(names)), np.bool_)
    for level, columns in enumerate(layout.columns):
        given = _given(snapshot, level, columns)
        forecasts = AwakeForecasts.of(given, None)
        average[:, level], experts[:, level] = forecasts.mean(), forecasts.filled()
        awake |= ~np.isnan(given)
    np.copyto(experts, np.nan, where=~awake[:, None])  # the others stand in for a level, but not for a row

    tables = [snapshot.predictions, *np.moveaxis(experts, 2, 0), average]
    lines = [_scores(data.y, quantiles, snapshot.predictions, layout.levels) for quantiles in tables]
    ours, plain = own_labels(names)
    return pd.DataFrame(lines, pd.Index([ours, *names, plain], tupleize_cols=False))


def _given(snapshot: Snapshot, level: int, columns: Ints) -> Floats:
    """The experts' quantiles at one level; NaN where one sleeps or lacks it, or where none was issued."""
    data = snapshot.data
    absent = (columns < 0) | np.isnan(snapshot.predictions[:, [level]])
    if data.awake is not None:
        absent |= data.awake[:, columns] == 0
    return np.where(absent, np.nan, data.experts[:, columns])


def _scores(y: Floats, quantiles: Floats, issued: Floats, levels: Floats) -> dict[str, float]:
    scored = ~np.isnan(y) & ~np.isnan(quantiles).all(axis=1)
    return {
        "rows": int(scored.sum()),
        "crps": 2 * pinball(y, quantiles, levels),
        "calibration error": mean(np.abs(reliability(y, quantiles) - levels)),
        "mixture_crps": 2 * pinball(np.where(scored, y, np.nan), issued, levels),
    }
