"""One row of scores for each series of a panel."""

from collections.abc import Hashable
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from mixture._bands.coverage import covered
from mixture._base.arrays import Floats
from mixture._base.losses import Function, Loss, read_loss
from mixture._inputs.sleepers import AwakeForecasts
from mixture._inputs.vetting import VOUCHED, Vetting
from mixture._panel.long_frame import CORRECTION, FORECAST, INTERVAL, WEIGHT, ColumnRoles, Columns, gather
from mixture._panel.panel import frame_like, is_dask, long_table
from mixture._scores.errors import error_scores, gain


def panel_summary(
    result: Any,
    id: Hashable = "unique_id",
    time: Hashable = "ds",
    target: Hashable = "y",
    *,
    experts: Any = None,
    context: Any = None,
    loss: str | Function | Loss = "square",
    tau: float | None = None,
) -> Any:
    """Score each series of what `panel` returned, as `Mixture.summary` scores the mixture.

    It adds the series' best expert, and the coverage of each band.

    Args:
        result: the frame that `panel` returned.
        id, time, target, experts, context: the columns, named as they were for `panel`. The result
            remembers its experts, unless it has been through a merge or a file.
        loss, tau: the loss behind the columns `loss`, `gain` and `best_expert`, as for `Mixture`.
    """
    result, loss = long_table(result), read_loss(loss, tau)
    like, columns = frame_like(result), result.columns
    if FORECAST not in columns:
        raise ValueError(f"The frame has no column {FORECAST!r}. Pass what panel returned.")
    added = {FORECAST, *(f"{WEIGHT}{name}" for name in columns)}
    if any(name in added for name in columns.drop(FORECAST)):
        added.add(CORRECTION)
    if experts is None:
        experts = [name for name in like.attrs.get(VOUCHED, ()) if name in columns] or None
    given = like.drop(columns=added, errors="ignore")
    roles = ColumnRoles.of(given, (id, time, target), experts, context, Vetting.of(loss, doubts=False))
    summarise = partial(_summarise, roles=roles, loss=loss)
    if is_dask(result):
        return result.shuffle(on=id).map_partitions(summarise, meta=summarise(like))
    return summarise(result)


def _summarise(result: pd.DataFrame, roles: ColumnRoles, loss: Loss) -> pd.DataFrame:
    columns, forecast = Columns.of(result, roles), result[FORECAST].to_numpy(float)
    series, count = columns.series.astype(np.intp), len(columns.ids)
    y = np.where(np.isnan(forecast), np.nan, columns.y)

    def mean(values: Floats) -> Floats:
        known = ~np.isnan(values)
        with np.errstate(invalid="ignore"):
            return np.bincount(series, np.where(known, values, 0), count) / np.bincount(series, known, count)

    own = mean(loss(forecast, y))
    filled = AwakeForecasts.of(gather(columns.experts, slice(None)), None).filled()
    rivals = np.array([mean(loss(values, y)) for values in filled.T])
    rivals[[np.isnan(mean(values + y)) for values in columns.experts]] = np.inf  # never awake in that series
    best = rivals.min(axis=0)
    names = np.array([str(name) for name in roles.experts])
    best_expert = pd.array(names[rivals.argmin(axis=0)], "string")
    best_expert[np.isinf(best)] = None
    table = {
        **error_scores(forecast, y, mean),
        "loss": own,
        "gain": gain(own, best),
        "best_expert": best_expert,
        "rows": np.bincount(series[~np.isnan(y)], minlength=count),
    }
    for name in result.columns:
        if INTERVAL.fullmatch(str(name)) and name.startswith(f"{FORECAST}-lo-"):
            lower, upper = result[name].to_numpy(), result[name.replace("-lo-", "-hi-")].to_numpy()
            table[name.replace(f"{FORECAST}-lo-", "coverage-")] = mean(covered(y, lower, upper))
    return pd.DataFrame(table, columns.ids.rename(roles.id))
