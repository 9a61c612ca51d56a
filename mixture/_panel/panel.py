"""`panel`: check the options, then run the job here or on a Dask cluster."""

import os
from collections.abc import Hashable
from dataclasses import replace
from typing import Any

import pandas as pd

from mixture._base.arguments import read_levels
from mixture._base.timing import schedule_for
from mixture._inputs.containers import to_pandas
from mixture._inputs.frames import read_prior
from mixture._inputs.scheduling import Scheduling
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
    screen: bool = True,
    weights: bool = False,
    shared: bool = False,
    workers: int | None = None,
    progress: bool = True,
    **options: Any,
) -> Any:
    """Mix each series of a long frame, and return the frame with a `forecast` column.

    A `cutoff` column, if there is one, gives the last time known for each row. Each series is then mixed
    as `Mixture` mixes rows on (issued, time), with weights that depend on the lead.

    Args:
        frame: pandas, polars, Arrow or Dask, in any row order. Dask gives Dask, and the others pandas.
        experts: the columns of forecasts. By default all the others, except counters such as `h`, and
            intervals and quantiles such as `ETS-lo-90`. Those named here are never questioned.
        context: columns for the rules that use a context.
        level: one level or several, for the bands `forecast-lo-90` and `forecast-hi-90`.
        limits: the (lowest, highest) values that can occur. No forecast or band passes them.
        screen: set each series' faulty values aside. `panel_flags` lists them.
        weights: add a column `weight_<name>` for each expert, and `correction`.
        shared: learn one set of weights from all the series together.
        workers: the number of threads; by default, one for each core.
        options: `model`, `loss`, `tau`, `gradient`, `prior` and `schedule`, as for `Mixture`.

    >>> frame = pd.DataFrame({"unique_id": list("aabb"), "ds": [1, 2, 1, 2], "y": [1.0, 1, 3, 3]})
    >>> panel(frame.assign(low=1.0, high=3.0))["forecast"].tolist()
    [2.0, 1.0, 2.0, 3.0]
    """
    frame = long_table(frame)
    distributed, like = is_dask(frame), frame_like(frame)
    settings = _read_settings(options, like, screen, limits)
    vetting = settings.vetting.trusting(like)
    roles = ColumnRoles.of(like, (id, time, target), experts, context, vetting)
    read_prior(settings.prior, pd.Index(roles.experts))
    vetting = vetting._replace(doubts=vetting.doubts and experts is None)
    levels = () if level is None else tuple(dict.fromkeys(read_levels(level, "level").tolist()))
    scheduling = Scheduling.of(like, options.get("schedule"))
    job = Job(roles, settings, levels, bool(weights), vetting, scheduling)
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


def long_table(frame: Any) -> Any:
    """A Dask frame as it is, and any other as pandas."""
    if not isinstance(frame, pd.DataFrame) and hasattr(frame, "map_partitions"):
        return frame
    table = to_pandas(frame, "frame")
    if not isinstance(table, pd.DataFrame):
        raise TypeError(
            f"frame must be a pandas, polars, Arrow or Dask DataFrame, not {type(frame).__name__}."
        )
    return table


def is_dask(frame: Any) -> bool:
    return not isinstance(frame, pd.DataFrame)


def frame_like(frame: Any) -> pd.DataFrame:
    """A pandas frame as it is, or an empty one with the columns of a Dask frame."""
    if not is_dask(frame):
        return frame
    from dask.dataframe.utils import make_meta

    return make_meta(frame)


def _read_settings(options: dict[str, Any], frame: pd.DataFrame, screen: bool, limits: Any) -> Settings:
    """The options, checked here so that a fault is not laid on the first series."""
    unknown = sorted(options.keys() - {"model", "loss", "tau", "gradient", "prior", "schedule"})
    if unknown:
        raise TypeError(f"panel has no option {unknown[0]!r}.")
    if CUTOFF in frame.columns and options.get("schedule") is not None:
        raise ValueError("The cutoff column already says what was known. Drop it, or leave schedule out.")
    settings = Settings.read(**options, screen=screen, limits=limits)
    return replace(settings, schedule=schedule_for(frame, settings.schedule))
