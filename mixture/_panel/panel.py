"""`panel`: check the options, then run the job here or on a Dask cluster."""

import os
from collections.abc import Hashable
from dataclasses import replace
from functools import partial
from typing import Any

import pandas as pd

from mixture._base.arguments import read_levels, whole
from mixture._base.arrays import Floats
from mixture._base.provenance import Provenance
from mixture._base.timing import schedule_for
from mixture._fleet.hierarchy import Hierarchy
from mixture._fleet.ids import warn_of_lookalikes
from mixture._fleet.long_frames import CUTOFF, frame_like, grouped, ids_in, is_dask, long_table
from mixture._fleet.parents import Summing
from mixture._fleet.reconcile import Node
from mixture._inputs.frames import read_prior
from mixture._inputs.scheduling import Scheduling
from mixture._panel.long_frame import ColumnRoles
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
    hierarchy: Any = None,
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
    as `Mixture` mixes rows on (issued, time), with weights that depend on the lead. A series that
    cannot be mixed gets NaN, a warning, and its cause in the result's `attrs["failures"]`.

    Args:
        frame: pandas, polars, Arrow or Dask, in any row order. Dask gives Dask, and the others pandas.
        experts: the columns of forecasts. By default all the others, except counters such as `h`, and
            intervals and quantiles such as `ETS-lo-90`. Those named here are never questioned.
        context: columns for the rules that use a context.
        level: one level or several, for the bands `forecast-lo-90` and `forecast-hi-90`.
        hierarchy: a list of children for each parent. Forecasts are then reconciled to add up, and the change
            shows in `correction`. A parent that the frame lacks is summed from its children.
        limits: the (lowest, highest) values that can occur. No forecast or band passes them. By default,
            those that the experts were built with.
        screen: set each series' faulty values aside. `panel_flags` lists them.
        weights: add a column `weight_<name>` for each expert, and `correction`.
        shared: learn one set of weights from all the series together.
        workers: the number of threads; by default, one for each core.
        options: `model`, `loss`, `tau`, `gradient`, `prior`, `schedule` and `holidays`, as for `Mixture`.

    >>> frame = pd.DataFrame({"unique_id": list("aabb"), "ds": [1, 2, 1, 2], "y": [1.0, 1, 3, 3]})
    >>> panel(frame.assign(low=1.0, high=3.0))["forecast"].tolist()
    [2.0, 1.0, 2.0, 3.0]
    """
    frame = long_table(frame)
    distributed, like = is_dask(frame), frame_like(frame)
    built = Provenance.of(like)
    limits = built.limits if limits is None else limits
    settings = _read_settings(options, like, screen, limits)
    vetting = settings.vetting.trusting(like)
    roles = ColumnRoles.of(like, (id, time, target), experts, context, vetting)
    read_prior(settings.prior, pd.Index(roles.experts))
    vetting = vetting._replace(doubts=vetting.doubts and experts is None)
    levels = () if level is None else tuple(dict.fromkeys(read_levels(level, "level").tolist()))
    scheduling = Scheduling.of(like, options.get("schedule"))
    tree = Hierarchy.read(hierarchy)
    job = Job(roles, settings, levels, bool(weights), vetting, scheduling, built.holidays, tree, distributed)
    for name in job.outputs():
        if name in frame.columns:
            raise ValueError(f"The frame already has a column {name!r}, which panel adds. Rename or drop it.")
    if shared and hierarchy:
        raise ValueError(
            "The largest parent would all but set shared weights. Leave out shared or hierarchy."
        )
    if not distributed:
        warn_of_lookalikes(frame[id].dropna().unique())
    if hierarchy:
        frame = _with_parents(frame, job)
    if not distributed:
        workers = whole(workers or os.cpu_count() or 1, "workers", least=1)
        return job.run(frame, shared=shared, workers=workers, progress=progress)
    if shared:
        raise ValueError(
            "Shared weights are learned in one pass, which Dask cannot split. Pass frame.compute()."
        )
    return _reconciled_on_dask(frame, job) if hierarchy else grouped(frame, id, job.run)


def _with_parents(frame: Any, job: Job) -> Any:
    """The frame, with the readings and the experts of each parent that it lacks summed from its children."""
    roles = job.roles
    if job.distributed:
        frame = frame.persist()  # it is read several times, and may stand for a whole build
    lacking = job.hierarchy.lacking(ids_in(frame, roles.id))
    keys = [roles.time, CUTOFF] if CUTOFF in frame.columns else [roles.time]
    screened = roles.target if job.settings.screens else None
    summing = Summing(job.hierarchy, roles.id, keys, [roles.target, *roles.experts], screened)
    summing.require_near(frame, roles.target, lacking)
    return summing.completed(frame, lacking)


def _reconciled_on_dask(frame: Any, job: Job) -> Any:
    """Each partition mixes its series twice: for one task to reconcile them, and to issue the result."""
    import dask
    import dask.dataframe as dd

    parts = frame.shuffle(on=job.roles.id).to_delayed()
    nodes = [dask.delayed(job.nodes)(part) for part in parts]
    shares = dask.delayed(partial(_reconciled_by_partition, job), nout=len(parts))(nodes)
    results = [dask.delayed(job.run)(part, share) for part, share in zip(parts, shares, strict=True)]
    return dd.from_delayed(results, meta=job.run(frame_like(frame)), verify_meta=False)


def _reconciled_by_partition(job: Job, nodes: list[dict[Hashable, Node]]) -> list[dict[Hashable, Floats]]:
    forecasts = job.reconcile({id: node for some in nodes for id, node in some.items()})
    return [{id: forecasts[id] for id in some} for some in nodes]


def _read_settings(options: dict[str, Any], frame: pd.DataFrame, screen: bool, limits: Any) -> Settings:
    """The options, checked here so that a fault is not laid on the first series."""
    unknown = sorted(options.keys() - {"model", "loss", "tau", "gradient", "prior", "schedule", "holidays"})
    if unknown:
        raise TypeError(f"panel has no option {unknown[0]!r}.")
    if CUTOFF in frame.columns and options.get("schedule") is not None:
        raise ValueError("The cutoff column already says what was known. Drop it, or leave schedule out.")
    settings = Settings.read(**options, screen=screen, limits=limits)
    return replace(settings, schedule=schedule_for(frame, settings.schedule))
