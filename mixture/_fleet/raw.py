"""The raw rows of a fleet, and each series' own part of them."""

from __future__ import annotations

from collections.abc import Hashable
from typing import Any, NamedTuple

import pandas as pd

from mixture._base.arrays import Ints
from mixture._base.clock import TIME_INDEXES
from mixture._base.leads import ISSUED, TIME
from mixture._fleet.long_frames import ID, TIME_COLUMN, frame_like, is_dask, long_table, rows_by_id
from mixture._inputs.containers import as_table
from mixture._inputs.dates import parsing_mend
from mixture._inputs.faults import refuse
from mixture._inputs.frames import as_frame
from mixture._inputs.times import require_comparable, time_faults


def is_fleet(data: Any, *arguments: Any) -> bool:
    """Whether a call is on a long frame: it has an argument for one, or the usual columns of one."""
    names = getattr(data, "column_names", getattr(data, "columns", ()))
    return any(each is not None for each in arguments) or (ID in list(names) and TIME_COLUMN in list(names))


class Keys(NamedTuple):
    """The names of the columns that tell a long frame's rows apart."""

    id: Hashable
    time: Hashable

    @classmethod
    def read(cls, id: Hashable, time: Hashable) -> Keys:
        return cls(ID if id is None else id, TIME_COLUMN if time is None else time)

    def long(self, data: Any) -> Any:
        """The argument `data`, as a pandas or Dask frame that has both columns."""
        frame = _in_columns(long_table(data, "data"), self)
        like = as_frame(frame_like(frame), "data")
        refuse(
            [
                ValueError(
                    f"data has no column {name!r}, only {list(like)}. Name the right one with {role}=."
                )
                for role, name in self._asdict().items()
                if name not in like.columns
            ]
        )
        times = like[self.time]
        if not _holds_times(times) and (len(times) or times.dtype != object):
            mend = parsing_mend(times) if len(times) else "Convert it, as with to_datetime."
            raise TypeError(f"Column {self.time!r} of data must hold times, not {times.dtype}. {mend}")
        return frame

    def on_time(self, frame: pd.DataFrame) -> pd.DataFrame:
        """Rows of a long frame on their times, and without the id."""
        times = pd.Index(frame[self.time])
        rows = frame.drop(columns=list(self), errors="ignore")
        return rows.set_axis(times if isinstance(times, TIME_INDEXES) else pd.DatetimeIndex(times))

    def shared(self, rows: Any, name: str) -> pd.DataFrame | None:
        """An argument with rows for all the series, on their times."""
        if rows is None:
            return None
        frame = as_frame(as_table(rows, name), name)
        frame = self.on_time(frame) if self.time in frame.columns else frame
        if not isinstance(frame.index, TIME_INDEXES):
            raise TypeError(f"{name} needs a time index, or a column {self.time!r}.")
        refuse(time_faults(frame.index, name))
        return frame

    def vintages(self, vintages: Any) -> Any:
        """The argument `vintages`, with `issued`, `time` and any id as its columns."""
        if vintages is None:
            return None
        frame = long_table(vintages.to_frame() if isinstance(vintages, pd.Series) else vintages, "vintages")
        frame = _in_columns(frame, (*self, ISSUED, TIME))
        if TIME not in frame.columns:
            frame = frame.rename(columns={self.time: TIME})
        if ISSUED not in frame.columns or TIME not in frame.columns:
            raise TypeError(
                "vintages needs 'issued' and 'time', in its index or as columns, and "
                f"{self.id!r} too unless all the series share it."
            )
        return frame


class RawRows(NamedTuple):
    """A pandas long frame, and what goes with it. A series' rows are copied only when they are asked for."""

    keys: Keys
    frame: pd.DataFrame  # on its times, and without the id
    rows: dict[Hashable, Ints]
    shared: pd.DataFrame | None  # covariates of all the series
    all_vintages: pd.DataFrame | None
    vintage_rows: dict[Hashable, Ints] | None  # None where the series share them

    @classmethod
    def of(
        cls, keys: Keys, frame: pd.DataFrame, shared: pd.DataFrame | None, vintages: pd.DataFrame | None
    ) -> RawRows:
        """From what the methods of `Keys` give."""
        table = keys.on_time(frame)
        if shared is not None:
            require_shareable(shared, table)
        vintage_rows = None
        if vintages is not None:
            if keys.id in vintages.columns:
                vintage_rows = rows_by_id(vintages, keys.id)
            vintages = vintages.drop(columns=[keys.id], errors="ignore").set_index([ISSUED, TIME])
        return cls(keys, table, rows_by_id(frame, keys.id), shared, vintages, vintage_rows)

    def own(self, id: Hashable) -> pd.DataFrame:
        """One series' rows, on their times."""
        return self.frame.take(self.rows[id])

    def data(self, id: Hashable) -> pd.DataFrame:
        """Its rows with the shared covariates."""
        rows = self.own(id)
        return rows if self.shared is None else with_shared(rows, self.shared)

    def vintages(self, id: Hashable) -> pd.DataFrame | None:
        """Its vintages. One that has none gets an empty frame, so that it reads no observation ahead."""
        if self.all_vintages is None or self.vintage_rows is None:
            return self.all_vintages
        return self.all_vintages.iloc[self.vintage_rows.get(id, [])]


def with_shared(rows: pd.DataFrame, shared: pd.DataFrame) -> pd.DataFrame:
    """One series' rows, with the shared covariates at their times."""
    return pd.concat([rows, shared.reindex(rows.index)], axis=1)


def require_shareable(shared: pd.DataFrame, rows: pd.DataFrame) -> None:
    """Refuse shared covariates that do not go with some series' own rows."""
    if len(rows):
        require_comparable(shared.index, rows.index, ("covariates", "data"))
    if len(twice := shared.columns.intersection(rows.columns)):
        raise ValueError(f"Both data and covariates have a column {twice[0]!r}. Give it in one of them.")


def _in_columns(frame: Any, names: tuple[Hashable, ...]) -> Any:
    """The frame, with those levels of its index that have one of the names as columns."""
    levels = [name for name in frame_like(frame).index.names if name in names and name not in frame.columns]
    if not levels:
        return frame
    return frame.reset_index() if is_dask(frame) else frame.reset_index(levels)


def _holds_times(column: pd.Series) -> bool:
    return column.dtype.kind == "M" or pd.api.types.infer_dtype(column) in ("date", "datetime", "period")
