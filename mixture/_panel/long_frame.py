"""The long layout: which columns are what, and their values as arrays."""

import re
from collections.abc import Hashable, Iterable
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from mixture._base.arrays import Floats, Ints
from mixture._inputs.frames import as_frame
from mixture._inputs.numeric import numbers
from mixture._inputs.times import require_comparable

CUTOFF, FORECAST, CORRECTION, WEIGHT = "cutoff", "forecast", "correction", "weight_"
INTERVAL = re.compile(r".+-(lo|hi)-\d+(\.\d+)?")


class ColumnRoles(NamedTuple):
    """The names of a long frame's columns, by role."""

    id: Hashable
    time: Hashable
    target: Hashable
    experts: list[Hashable]
    context: list[Hashable]

    @classmethod
    def of(
        cls, columns: pd.Index, keys: tuple[Hashable, Hashable, Hashable], experts: Any, context: Any
    ) -> "ColumnRoles":
        context = _listed(context)
        taken = {*keys, *context, CUTOFF}
        if experts is None:
            experts = [name for name in columns if name not in taken and not INTERVAL.fullmatch(str(name))]
        experts = _listed(experts)
        roles = [*zip(("id", "time", "target"), keys, strict=True)]
        for role, name in roles + [("experts", n) for n in experts] + [("context", n) for n in context]:
            if name not in columns:
                raise ValueError(
                    f"The frame has no column {name!r}, only {list(columns)}. Name the right one with "
                    f"{role}=, or use reset_index() if it is in the index."
                )
        if not experts or keys[2] in experts:
            raise ValueError(
                f"The frame needs a column of forecasts for each expert, other than {keys[2]!r}."
            )
        return cls(*keys, experts, context)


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
        as_frame(frame, "The frame")
        series, ids = pd.factorize(frame[roles.id], sort=True)
        if len(series) and series.min() < 0:
            raise ValueError(f"Column {roles.id!r} has no id at row {frame.index[series.argmin()]}.")

        def values(name: Hashable) -> Floats:
            try:
                return numbers(frame[name], f"Column {name!r}")
            except (TypeError, ValueError):  # once more, slowly, for a message that names the series
                labels = roles.id + " " if isinstance(roles.id, str) else ""
                labels += frame[roles.id].astype(str) + ", " + frame[roles.time].astype(str)
                return numbers(frame[name].set_axis(labels), f"Column {name!r}")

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


def gather(columns: list[Floats], rows: Ints | slice) -> Floats:
    """Rows × columns."""
    return np.array([column[rows] for column in columns]).T


def _times(frame: pd.DataFrame, name: Hashable, id: Hashable) -> pd.Index:
    times = pd.Index(frame[name], copy=False)
    if times.inferred_type in ("date", "datetime", "datetime64") and not isinstance(times, pd.DatetimeIndex):
        times = pd.DatetimeIndex(times)
    if (
        len(times)
        and not isinstance(times, pd.DatetimeIndex | pd.PeriodIndex)
        and times.dtype.kind not in "iuf"
    ):
        raise TypeError(f"Column {name!r} must hold times or numbers, not {times[0]!r}. Use pd.to_datetime.")
    if times.hasnans:
        row = times.isna().argmax()
        raise ValueError(f"Series {frame[id].iloc[row]!r} has no {name} at row {frame.index[row]}.")
    return times


def _listed(names: Any) -> list[Hashable]:
    if names is None:
        return []
    return list(names) if isinstance(names, Iterable) and not isinstance(names, str) else [names]
