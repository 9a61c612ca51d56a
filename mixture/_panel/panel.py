"""`panel`: check the options, then run the job here or on a Dask cluster."""

import os
from collections.abc import Hashable
from dataclasses import replace
from typing import Any

import pandas as pd

from mixture._base.arguments import read_levels, read_limits
from mixture._base.timing import schedule_for
from mixture._inputs.frames import read_prior
from mixture._panel.long_frame import CUTOFF, ColumnRoles
from mixture._panel.run import Job
from mixture._state.settings import Settings


def panel(
    frame: Any,
    id: Hashable = "unique_id",
    time: Hashable = "ds",
    target: Hashable = "y",
    *,
    experts: Any = None,
    context: Any = None,
    level: Any = None,
    limits: Any = None,
    weights: bool = False,
    shared: bool = False,
    workers: int | None = None,
    progress: bool = True,
    **options: Any,
) -> Any:
    """Mix each series of a long frame, and return the frame with a `forecast` column.

    A `cutoff` column, if there is one, gives the last time known for each row. Where windows overlap, each
    step ahead has weights of its own.

    Args:
        frame: pandas or Dask, in any row order. The result is of the same kind.
        experts: the columns of forecasts. By default all the others, except intervals such as `ETS-lo-90`.
        context: columns for the rules that use a context.
        level: one level or several, for the bands `forecast-lo-90` and `forecast-hi-90`, within `limits`.
        weights: add a column `weight_<name>` for each expert, and `correction`.
        shared: learn one set of weights from all the series together.
        workers: the number of threads; by default, one for each core.
        options: `model`, `loss`, `tau`, `gradient`, `prior` and `schedule`, as for `Mixture`.

    >>> frame = pd.DataFrame({"unique_id": list("aabb"), "ds": [1, 2, 1, 2], "y": [1.0, 1, 3, 3]})
    >>> panel(frame.assign(low=1.0, high=3.0))["forecast"].tolist()
    [2.0, 1.0, 2.0, 3.0]
    """
    distributed = is_dask(frame)
    roles = ColumnRoles.of(frame.columns, (id, time, target), experts, context)
    settings = _read_settings(options, roles, frame_like(frame))
    levels = () if level is None else tuple(dict.fromkeys(read_levels(level, "level").tolist()))
    job = Job(roles, settings, levels, read_limits(limits), bool(weights))
    for name in job.outputs():
        if name in frame.columns:
            raise ValueError(f"The frame already has a column {name!r}, which panel adds. Rename or drop it.")
    if not distributed:
        return job.run(frame, shared, workers or os.cpu_count() or 1, progress)
    if shared:
        raise ValueError(
            "Shared weights are learned in one pass, which Dask cannot split. Pass frame.compute()."
        )
    return frame.shuffle(on=id).map_partitions(job.run, meta=job.run(frame_like(frame)))


def is_dask(frame: Any) -> bool:
    if not isinstance(frame, pd.DataFrame) and not hasattr(frame, "map_partitions"):
        raise TypeError(f"frame must be a pandas or Dask DataFrame, not {type(frame).__name__}.")
    return not isinstance(frame, pd.DataFrame)


def frame_like(frame: Any) -> pd.DataFrame:
    """A pandas frame as it is, or an empty one with the columns of a Dask frame."""
    if not is_dask(frame):
        return frame
    from dask.dataframe.utils import make_meta

    return make_meta(frame)


def _read_settings(options: dict[str, Any], roles: ColumnRoles, frame: pd.DataFrame) -> Settings:
    """The options, checked here so that a fault is not laid on the first series."""
    unknown = sorted(options.keys() - {"model", "loss", "tau", "gradient", "prior", "schedule"})
    if unknown:
        raise TypeError(f"panel has no option {unknown[0]!r}.")
    if CUTOFF in frame.columns and options.get("schedule") is not None:
        raise ValueError("The cutoff column already says what was known. Drop it, or leave schedule out.")
    settings = Settings.read(**options)
    settings = replace(settings, schedule=schedule_for(frame, settings.schedule))
    read_prior(settings.prior, pd.Index(roles.experts))
    return settings
