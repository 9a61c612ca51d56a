"""The series of a long frame, one by one, as the rows that a learner or a screen takes."""

from collections.abc import Callable, Hashable, Iterator
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd

from mixture._base.arrays import Ints
from mixture._base.cutoffs import Cutoffs
from mixture._base.schedule import Schedule
from mixture._base.timing import Timing
from mixture._inputs.frames import Data
from mixture._inputs.times import duplicate_time
from mixture._panel.long_frame import Columns, gather


def for_each_series(
    columns: Columns, work: Callable[[Ints], None], workers: int, progress: bool = False
) -> None:
    """Call `work` on the row numbers of each series, in threads. A refusal is given the series' id."""
    from tqdm.auto import tqdm

    def work_through(batch: list[Ints]) -> int:
        for rows in batch:
            try:
                work(rows)
            except (ValueError, TypeError) as error:
                raise ValueError(
                    f"Series {_plain(columns.ids[columns.series[rows[0]]])!r}: {error}"
                ) from error
        return len(batch)

    groups = columns.groups()
    size = max(1, min(len(groups) // (8 * workers), 50_000 * len(groups) // max(len(columns.y), 1)))
    batches = [groups[start : start + size] for start in range(0, len(groups), size)]
    pool = ThreadPoolExecutor(workers)
    try:
        with tqdm(total=len(groups), desc="Mixing", unit=" series", delay=1, disable=not progress) as bar:
            for done in pool.map(work_through, batches):
                bar.update(done)
    finally:
        pool.shutdown(wait=False, cancel_futures=True)


def in_time_order(
    columns: Columns, names: pd.Index, schedule: Timing | None, rows: Ints
) -> Iterator[tuple[Ints, Data, Timing]]:
    """Rows that are sorted by series, as histories: the row numbers, values and schedule of each.

    There is one, unless windows overlap.
    """
    assert schedule is not None
    times, series = columns.times[rows], columns.series[rows]
    several = series[0] != series[-1]
    if not times.is_monotonic_increasing:
        order = times.argsort(kind="stable")
        rows, times, series = rows[order], times[order], series[order]
    if not (times.is_unique or (several and not pd.MultiIndex.from_arrays([series, times]).has_duplicates)):
        for part in _by_lead(columns, rows):
            yield from in_time_order(
                columns, names, schedule, part[np.argsort(columns.series[part], kind="stable")]
            )
        return

    if columns.cutoffs is not None:
        schedule = Cutoffs.from_times(times, columns.cutoffs[rows], several)
    elif several:
        assert isinstance(schedule, Schedule)
        schedule = Cutoffs.stacked(schedule, times)
    context = gather(columns.context, rows) if columns.context else None
    yield rows, Data(times, names, columns.y[rows], gather(columns.experts, rows), context=context), schedule


def _by_lead(columns: Columns, rows: Ints) -> list[Ints]:
    """Where windows overlap, a time is forecast from several cutoffs. Split the rows by step ahead."""
    keys = pd.DataFrame({"series": columns.series[rows], "time": columns.times[rows]})
    if columns.cutoffs is not None:
        keys["cutoff"] = columns.cutoffs[rows]
    repeated = keys.duplicated()
    if repeated.any():
        first = keys[repeated].iloc[0]
        own = keys["series"] == first["series"]
        if "cutoff" in keys:
            own &= keys["cutoff"] == first["cutoff"]
        name = f"series {_plain(columns.ids[int(first['series'])])!r}"
        raise duplicate_time(pd.Index(keys["time"][own]), name, "Keep one row for each time and cutoff.")
    leads = keys.groupby(["series", "cutoff"]).cumcount()
    # Windows with rows missing may still clash within a lead.
    turns = keys.assign(lead=leads).groupby(["series", "time", "lead"]).cumcount()
    return [part.to_numpy() for _, part in pd.Series(rows).groupby([leads, turns])]


def _plain(label: Hashable) -> Hashable:
    return label.item() if isinstance(label, np.generic) else label
