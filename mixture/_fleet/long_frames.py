"""A long frame, pandas or Dask, and its series."""

from collections.abc import Callable, Hashable, Mapping
from typing import Any

import numpy as np
import pandas as pd

from mixture._base.arrays import Ints
from mixture._fleet.ids import in_id_order, in_order, plain
from mixture._inputs.containers import to_pandas

ID, TIME_COLUMN = "unique_id", "ds"  # the columns' names by default
CUTOFF = "cutoff"


def long_table(frame: Any, name: str = "frame") -> Any:
    """A Dask frame as it is, and any other as pandas."""
    if not isinstance(frame, pd.DataFrame) and hasattr(frame, "map_partitions"):
        return frame
    table = to_pandas(frame, name)
    if not isinstance(table, pd.DataFrame):
        raise TypeError(
            f"{name} must be a pandas, polars, Arrow or Dask DataFrame, not {type(frame).__name__}."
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


def computed(frame: Any) -> Any:
    """A pandas frame as it is, and a Dask one as pandas."""
    return frame.compute() if is_dask(frame) else frame


def grouped(frame: Any, column: Hashable, work: Callable[[pd.DataFrame], pd.DataFrame]) -> Any:
    """`work` on a pandas frame, or on each partition of a Dask one, once equal values lie in one."""
    if is_dask(frame):
        return frame.shuffle(on=column).map_partitions(work, meta=work(frame_like(frame)))
    return work(frame)


def ids_in(frame: Any, id: Hashable) -> list[Hashable]:
    """The ids of a long frame, in order."""
    ids = computed(frame[[id]].drop_duplicates())[id]
    if ids.hasnans:
        raise ValueError(f"Column {id!r} has rows with no id. Give them one, or drop them.")
    return in_order(ids)


def rows_by_id(frame: pd.DataFrame, id: Hashable) -> dict[Hashable, Ints]:
    """The row numbers of each series, in the order of the ids."""
    rows = frame.groupby(id, observed=True, sort=False).indices
    return in_id_order({plain(label): found for label, found in rows.items()})


def stacked(frames: Mapping[Hashable, pd.DataFrame], id: Hashable) -> pd.DataFrame:
    """Frames by id as one long frame, with the id as its first column."""
    long = pd.concat(frames.values(), ignore_index=True)
    sizes = np.array([len(frame) for frame in frames.values()])
    long.insert(0, id, pd.Index(list(frames), tupleize_cols=False).repeat(sizes))
    return long
