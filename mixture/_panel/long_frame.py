"""The long layout: which columns are what, and their values as arrays."""

import re
from collections import Counter
from collections.abc import Callable, Hashable, Iterable
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from mixture._base.arrays import Floats, Ints
from mixture._fleet.long_frames import CUTOFF, rows_by_id
from mixture._fleet.work import on_each
from mixture._inputs.dates import parsing_mend, read_digits
from mixture._inputs.faults import Fault, refuse
from mixture._inputs.frames import as_frame
from mixture._inputs.numeric import numbers, survey
from mixture._inputs.times import require_comparable, swap_faults
from mixture._inputs.vetting import Vetting, doubt_faults

FORECAST, CORRECTION, WEIGHT = "forecast", "correction", "weight_"
SCREEN = "screen"  # the key in a result's `attrs` that says whether faulty values were set aside
INTERVAL = re.compile(r".+-(lo|hi)-\d+(\.\d+)?")  # no expert by default, under any loss
BUILD = "For raw data, build the forecasts first, with mixture.experts.build."
_SERIES_VETTED, _ROWS_VETTED = 5, 256


class ColumnRoles(NamedTuple):
    """The names of a long frame's columns, by role."""

    id: Hashable
    time: Hashable
    target: Hashable
    experts: list[Hashable]
    context: list[Hashable]
    names: pd.Index  # the experts again, as every series' learner takes them

    @classmethod
    def of(
        cls,
        frame: pd.DataFrame,
        keys: tuple[Hashable, Hashable, Hashable],
        experts: Any,
        context: Any,
        vetting: Vetting,
    ) -> "ColumnRoles":
        """The roles that are named. By default the experts are all other columns that may be forecasts."""
        columns, context = as_frame(frame, "The frame").columns, _listed(context)
        if experts is None:
            others = [name for name in columns if name not in {*keys, *context, CUTOFF}]
            experts = _possible_forecasts(frame, others, vetting)
        experts = _listed(experts)
        roles = [*zip(("id", "time", "target"), keys, strict=True)]
        roles += [("experts", name) for name in experts] + [("context", name) for name in context]
        refuse(
            [
                ValueError(
                    f"The frame has no column {name!r}, only {list(columns)}. Name the right one with "
                    f"{role}=, or use reset_index() if it is in the index."
                )
                for role, name in roles
                if name not in columns
            ]
        )
        if not experts or keys[2] in experts:
            raise ValueError(
                f"The frame needs a column of forecasts for each expert, other than {keys[2]!r}. {BUILD}"
            )
        return cls(*keys, experts, context, pd.Index(experts, dtype=object, tupleize_cols=False))


class Columns(NamedTuple):
    """A long frame's values, in its own row order. They may share memory with it."""

    ids: pd.Index
    series: Ints  # each row's place in `ids`
    times: pd.Index
    cutoffs: pd.Index | None
    y: Floats
    experts: list[Floats]
    context: list[Floats]

    @classmethod
    def of(cls, frame: pd.DataFrame, roles: ColumnRoles) -> "Columns":
        try:
            return cls._read(frame, roles)
        except (TypeError, ValueError):
            refuse(_all_faults(frame, roles))
            raise

    @classmethod
    def _read(cls, frame: pd.DataFrame, roles: ColumnRoles) -> "Columns":
        series, ids = _ids(frame, roles.id)

        def values(name: Hashable) -> Floats:
            return numbers(frame[name], f"Column {name!r}")

        times = _times(frame, roles.time, roles.id)
        cutoffs = _times(frame, CUTOFF, roles.id) if CUTOFF in frame else None
        if cutoffs is not None and cutoffs.dtype != times.dtype:
            if isinstance(times, pd.DatetimeIndex) != isinstance(cutoffs, pd.DatetimeIndex):
                raise TypeError(
                    f"cutoff is {cutoffs.dtype} and {roles.time!r} is {times.dtype}. Make them alike."
                )
            if isinstance(times, pd.DatetimeIndex):
                require_comparable(cutoffs, times, (CUTOFF, repr(roles.time)))
                cutoffs = cutoffs.as_unit(times.unit)  # rounded down
        experts, context = ([values(name) for name in names] for names in (roles.experts, roles.context))
        small = series.astype(np.min_scalar_type(len(ids)))  # numpy sorts 16-bit keys in linear time
        return cls(ids, small, times, cutoffs, values(roles.target), experts, context)

    def groups(self) -> list[Ints]:
        """The row numbers of each series."""
        order = np.argsort(self.series, kind="stable")
        return np.split(order, np.bincount(self.series).cumsum()[:-1]) if len(order) else []

    def vet(self, roles: ColumnRoles, vetting: Vetting) -> None:
        """Refuse swapped dates, and columns that look like no forecasts, going by a few of the series."""
        sample = np.unique(np.linspace(0, len(self.ids) - 1, min(len(self.ids), _SERIES_VETTED)).astype(int))
        verdicts = []
        for number in sample.tolist():
            rows = np.flatnonzero(self.series == number)
            if not self.times[rows].is_monotonic_increasing:
                refuse(swap_faults(self.times[rows], f"column {roles.time!r}"))
            verdicts.append(vetting.doubtful(roles.experts, gather(self.experts, rows), self.y[rows]))
        votes = Counter(name for verdict in verdicts for name in verdict)
        reasons = {
            name: reason
            for verdict in verdicts
            for name, reason in verdict.items()
            if 2 * votes[name] >= len(verdicts)
        }
        refuse(doubt_faults(reasons, "the frame", f"Or name the forecasts with experts=. {BUILD}"))


class Readable(NamedTuple):
    """The series of a long frame whose values can be read, and why the others cannot."""

    rows: np.ndarray | slice
    columns: Columns
    errors: dict[Hashable, Exception]

    @classmethod
    def of(cls, frame: pd.DataFrame, roles: ColumnRoles, telling: int = 1) -> "Readable":
        """The frame is refused if none can be read, of at least `telling` series."""
        try:
            return cls(slice(None), Columns.of(frame, roles), {})
        except (TypeError, ValueError):
            groups = rows_by_id(frame, roles.id)
            read = on_each(lambda id: len(Columns.of(frame.iloc[groups[id]], roles).y), list(groups), 1)
            if not read.results and len(groups) >= telling:
                raise
        rows = ~frame[roles.id].isin(list(read.errors)).to_numpy()
        return cls(rows, Columns.of(frame[rows], roles), read.errors)


def gather(columns: list[Floats], rows: Ints | slice) -> Floats:
    """Rows × columns."""
    return np.array([column[rows] for column in columns]).T


def _possible_forecasts(frame: pd.DataFrame, names: list[Hashable], vetting: Vetting) -> list[Hashable]:
    numeric = frame.head(_ROWS_VETTED)[names].select_dtypes("number")
    if len(frame):
        sample = numeric.to_numpy(float, na_value=np.nan)
    else:  # of a Dask frame only the types are known: whole numbers may count, and others do not
        sample = np.array([[1.0 if dtype.kind in "iu" else 0.5 for dtype in numeric.dtypes]])
    left_out = vetting.left_out(numeric.columns.tolist(), sample)
    return [name for name in names if name not in left_out and not INTERVAL.fullmatch(str(name))]


def _all_faults(frame: pd.DataFrame, roles: ColumnRoles) -> list[Fault]:
    """All that is wrong with the keys and the values, on row labels that name the series."""
    faults: list[Fault] = []
    checks: list[Callable[[], object]] = [partial(_ids, frame, roles.id)]
    checks += [partial(_times, frame, name, roles.id) for name in (roles.time, CUTOFF) if name in frame]
    for check in checks:
        try:
            check()
        except (TypeError, ValueError) as fault:
            faults.append(fault)
    labels = f"{roles.id} " + frame[roles.id].astype(str) + ", " + frame[roles.time].astype(str)
    values = frame[list(dict.fromkeys([roles.target, *roles.experts, *roles.context]))]
    return faults + survey(values.set_axis(labels), "the frame", timed=True).faults


def _ids(frame: pd.DataFrame, name: Hashable) -> tuple[Ints, pd.Index]:
    series, ids = pd.factorize(frame[name], sort=True)
    if len(series) and series.min() < 0:
        raise ValueError(f"Column {name!r} has no id at row {frame.index[series.argmin()]}.")
    return series, ids


def _times(frame: pd.DataFrame, name: Hashable, id: Hashable) -> pd.Index:
    times = pd.Index(frame[name], copy=False)
    if times.inferred_type in ("date", "datetime", "datetime64") and not isinstance(times, pd.DatetimeIndex):
        times = pd.DatetimeIndex(times)
    if (
        len(times)
        and not isinstance(times, pd.DatetimeIndex | pd.PeriodIndex)
        and times.dtype.kind not in "iuf"
    ):
        mend = parsing_mend(frame[name])
        raise TypeError(f"Column {name!r} must hold times or numbers, not {times[0]!r}. {mend}")
    if times.dtype.kind in "iu" and len(times) and times[0] > 1_000_000:
        reading = read_digits(times.unique().sort_values())
        if reading is not None and not reading.times.is_monotonic_increasing:
            raise ValueError(
                f"Column {name!r} holds dates such as {times[0]}, which do not sort as numbers. "
                f"{parsing_mend(frame[name])}"
            )
    if times.hasnans:
        row = times.isna().argmax()
        raise ValueError(f"Series {frame[id].iloc[row]!r} has no {name} at row {frame.index[row]}.")
    return times


def _listed(names: Any) -> list[Hashable]:
    if names is None:
        return []
    return list(names) if isinstance(names, Iterable) and not isinstance(names, str) else [names]
