"""The series of a long frame, one by one, as the rows that a learner or a screen takes."""

from collections.abc import Callable, Iterator

import numpy as np
import pandas as pd

from mixture._base.arrays import Ints
from mixture._base.cutoffs import Cutoffs
from mixture._base.leads import AS_ISSUED
from mixture._base.schedule import Schedule
from mixture._base.timing import Timing
from mixture._fleet.ids import plain
from mixture._fleet.work import Outcomes, Result, on_each
from mixture._inputs.frames import Data
from mixture._inputs.leads import one_for_each_time
from mixture._inputs.times import duplicate_time
from mixture._panel.long_frame import Columns, gather
from mixture._panel.windows import as_pairs, issue_times, lead_groups


def for_each_series(
    columns: Columns, work: Callable[[Ints], Result], workers: int, progress: bool = False
) -> Outcomes[Result]:
    """Call `work` on the row numbers of each series, in threads."""
    groups = dict(zip(map(plain, columns.ids), columns.groups(), strict=True))
    batch = max(1, min(len(groups) // (8 * workers), 50_000 * len(groups) // max(len(columns.y), 1)))
    return on_each(lambda id: work(groups[id]), list(groups), workers, "Mixing" if progress else None, batch)


def histories(
    columns: Columns, names: pd.Index, schedule: Timing | None, rows: Ints
) -> Iterator[tuple[Ints, Data, Timing]]:
    """Rows that are sorted by series, as histories: the row numbers, values and schedule of each.

    There is one, unless the windows of several series overlap: then each group of leads has its own.
    """
    assert schedule is not None
    times, several = columns.times[rows], columns.series[rows[0]] != columns.series[rows[-1]]
    if not times.is_monotonic_increasing:
        order = times.argsort(kind="stable")
        rows, times = rows[order], times[order]
    overlap = not (pd.MultiIndex.from_arrays([columns.series[rows], times]) if several else times).is_unique

    if columns.cutoffs is None:
        if overlap:
            _refuse_repeats(columns, rows)
        if several:
            assert isinstance(schedule, Schedule)
            schedule = Cutoffs.stacked(schedule, times)
        yield rows, _data(columns, names, rows, times), schedule
    elif several:
        cutoffs, parts = columns.cutoffs[rows], [rows]
        if overlap:
            _refuse_repeats(columns, rows, cutoffs)
            groups = lead_groups(times, cutoffs)
            parts = [rows[groups == number] for number in np.unique(groups)]
        for part in parts:
            listed = Cutoffs.from_times(columns.times[part], columns.cutoffs[part], several=True)
            yield part, _data(columns, names, part, columns.times[part]), listed
    else:
        yield _by_issue(columns, names, rows, times, columns.cutoffs[rows])


def _by_issue(
    columns: Columns, names: pd.Index, rows: Ints, times: pd.Index, cutoffs: pd.Index
) -> tuple[Ints, Data, Timing]:
    """The rows of one series, which come in time order, on (issued, time)."""
    overlap = not times.is_unique
    listed = Cutoffs.from_times(times, cutoffs, several=overlap)  # it refuses cutoffs that cannot be
    issued, times = issue_times(times, cutoffs)
    if not overlap and issued.equals(times):  # one step ahead: a plain history is quicker, and the same
        return rows, _data(columns, names, rows, times), listed
    order, pairs = as_pairs(issued, times)
    data = _data(columns, names, rows[order], pairs)
    if overlap:
        if not pairs.is_unique:
            _refuse_repeats(columns, rows, issued)
        data = data._replace(y=one_for_each_time(data.y, pairs))
    return rows[order], data, AS_ISSUED


def _data(columns: Columns, names: pd.Index, rows: Ints, index: pd.Index) -> Data:
    context = gather(columns.context, rows) if columns.context else None
    return Data(index, names, columns.y[rows], gather(columns.experts, rows), context=context)


def _refuse_repeats(columns: Columns, rows: Ints, issues: pd.Index | None = None) -> None:
    """Refuse a time that one series has twice, in one issue."""
    keys = pd.DataFrame({"series": columns.series[rows], "issue": issues, "time": columns.times[rows]})
    repeated = keys.duplicated()
    if repeated.any():
        window = keys.groupby(["series", "issue"], dropna=False).ngroup()
        own = keys[window == window[repeated].iloc[0]]
        name = f"series {plain(columns.ids[int(own['series'].iloc[0])])!r}"
        raise duplicate_time(pd.Index(own["time"]), name, "Keep one row for each time and cutoff.")
