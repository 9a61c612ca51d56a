"""The rows of a parent: summed from its children's, or checked against them."""

from __future__ import annotations

from collections.abc import Collection, Hashable, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from mixture._base.clock import DAY, TIME_INDEXES, wall_clock
from mixture._fleet.hierarchy import Hierarchy
from mixture._fleet.long_frames import computed, frame_like, grouped, is_dask, rows_by_id, stacked
from mixture._screen.series import screen_series
from mixture._screen.verdicts import SOUND

FAR = 0.02  # a given parent may differ from its children's sum by this share of their size, on most rows
_SIZE = "size of the readings"


def parent_of(children: Sequence[pd.DataFrame], summed: Collection[Hashable]) -> pd.DataFrame:
    """A parent's rows from its children's, by label.

    The `summed` columns are missing wherever a child's are. Any other has the value that the children agree
    on, or else the mean of numbers.
    """
    rows = pd.concat(map(_without_repeats, children))
    groups, labels = rows.index.factorize(sort=True)
    columns = {}
    for name, column in rows.items():
        if name in summed:
            columns[name] = _readings(column).groupby(groups).sum(min_count=len(children))
        elif column.dtype.kind in "biuf":
            values = _readings(column).groupby(groups)
            columns[name] = values.mean().where(values.min() != values.max(), values.min())
        else:
            columns[name] = column.groupby(groups).first().where(column.groupby(groups).nunique() == 1)
    return pd.DataFrame(columns, range(len(labels))).set_axis(labels.set_names(rows.index.names))


def sound_readings(readings: pd.Series) -> pd.Series:
    """A child's readings by time, with NaN for faulty ones. In a sum, they would pass for a smaller load."""
    readings = _readings(readings)
    distinct = readings[~readings.index.duplicated() & readings.index.notna()].sort_index()
    if not len(distinct) or not isinstance(distinct.index, TIME_INDEXES):
        return readings
    verdicts = screen_series(distinct.to_numpy(), distinct.index).verdicts
    return readings.mask(readings.index.isin(distinct.index[verdicts != SOUND]))


def without_strays(rows: pd.DataFrame, target: Hashable) -> pd.DataFrame:
    """A summed parent's rows, less those that one child has off the grid of the complete ones."""
    clock = wall_clock(rows.index)
    complete = clock[rows[target].notna().to_numpy()]
    if len(complete) < 2:
        return rows
    return rows[(clock - complete[0]) % np.gcd.reduce(np.diff(complete), initial=DAY) == 0]


class Summing(NamedTuple):
    """How the parents of a long frame follow from their children."""

    hierarchy: Hierarchy
    id: Hashable
    keys: list[Hashable]  # the time, and whatever else tells a series' rows apart
    summed: Collection[Hashable]
    screened: Hashable | None = None  # the column whose faulty values count as missing

    def completed(self, frame: Any, lacking: list[Hashable]) -> Any:
        """The frame, followed by the rows of the parents that it lacks."""
        if not lacking:
            return frame
        frame = self._open_to(frame, lacking)
        members = frame[frame[self.id].isin(self._in_data(lacking))]
        if self.screened is not None:
            members = grouped(members, self.id, self._without_faults)
        parents = grouped(members, self.keys[0], partial(self._parents, lacking))
        if not is_dask(frame):
            whole = pd.concat([frame, parents], ignore_index=True)
            whole.attrs = frame.attrs
            return whole
        import dask.dataframe as dd

        return dd.concat([frame, parents])

    def require_near(self, frame: Any, target: Hashable, lacking: list[Hashable]) -> None:
        """Refuse a given parent that is far from the sum of its children."""
        if len(lacking) == len(self.hierarchy.children):
            return
        members = frame[[self.id, *self.keys, target]]
        members = members[members[self.id].isin(self._in_data(lacking))]
        tally = computed(grouped(members, self.keys[0], partial(self._tally, target, lacking)))
        parents = list(self.hierarchy.children)
        for number, (rows, far, own, below) in tally.groupby(level=0).sum().iterrows():
            if 2 * far > rows:
                raise ValueError(
                    f"{parents[number]!r} is far from the sum of its children: over {FAR:.0%} off on "
                    f"{far / rows:.0%} of its rows. Its mean is {own / rows:.6g}, and theirs is "
                    f"{below / rows:.6g}. Check its children and their units, add a child for the rest (such "
                    "as losses), or drop its rows to have it summed."
                )

    def _in_data(self, lacking: list[Hashable]) -> list[Hashable]:
        return list(set(self.hierarchy.nodes).difference(lacking))

    def _open_to(self, frame: Any, parents: list[Hashable]) -> Any:
        """The frame, with types that can hold the parents' ids and means."""
        like = frame_like(frame)
        types: dict[Hashable, Any] = dict.fromkeys(like.select_dtypes(bool), float)
        kind = like[self.id].dtype
        if isinstance(kind, pd.CategoricalDtype):
            kind = types[self.id] = kind.categories.dtype
        if is_dask(frame) and (kind.kind in "iuf") == any(isinstance(parent, str) for parent in parents):
            raise TypeError(
                f"The ids in column {self.id!r} are {kind}, and the hierarchy adds {parents[0]!r}. A Dask "
                "column holds one type: make them all text, or all numbers."
            )
        return frame.astype(types) if types else frame

    def _without_faults(self, frame: pd.DataFrame) -> pd.DataFrame:
        readings = frame[self.screened].set_axis(frame[self.keys[0]])
        sound = np.empty(len(frame))
        for rows in rows_by_id(frame, self.id).values():
            sound[rows] = sound_readings(readings.iloc[rows])
        frame = frame.copy(deep=False)
        frame[self.screened] = sound
        return frame

    def _nodes(
        self, frame: pd.DataFrame, lacking: list[Hashable], summed: Collection[Hashable]
    ) -> dict[Hashable, pd.DataFrame]:
        """The rows of each node, on the keys."""
        found, table = rows_by_id(frame, self.id), frame.drop(columns=[self.id]).set_index(self.keys)
        nodes = {node: table.iloc[found.get(node, [])] for node in self._in_data(lacking)}
        for parent in lacking:
            nodes[parent] = parent_of([nodes[child] for child in self.hierarchy.children[parent]], summed)
        return nodes

    def _parents(self, lacking: list[Hashable], frame: pd.DataFrame) -> pd.DataFrame:
        nodes = self._nodes(frame, lacking, self.summed)
        parents = stacked({parent: nodes[parent].reset_index() for parent in lacking}, self.id)
        return parents[frame.columns]

    def _tally(self, target: Hashable, lacking: list[Hashable], frame: pd.DataFrame) -> pd.DataFrame:
        """By the number of each given parent: the rows compared, those that are far, and both sums."""
        readings = _readings(frame[target])
        frame = pd.concat([frame[[self.id, *self.keys]], readings, readings.abs().rename(_SIZE)], axis=1)
        nodes, lines = self._nodes(frame, lacking, [target, _SIZE]), {}
        for number, (parent, below) in enumerate(self.hierarchy.children.items()):
            if parent in lacking:
                continue
            sums = parent_of([nodes[child] for child in below], [target, _SIZE])
            own = parent_of([nodes[parent]], [target])[target].reindex(sums.index)
            compared = sums[_SIZE] + own.abs() > 0
            far = (own - sums[target]).abs() > FAR * sums[_SIZE]
            lines[number] = compared.sum(), far.sum(), own[compared].sum(), sums[target][compared].sum()
        return pd.DataFrame(lines.values(), list(lines), ["rows", "far", "own", "below"], float)


def _without_repeats(rows: pd.DataFrame) -> pd.DataFrame:
    return rows if rows.index.is_unique else rows[~rows.index.duplicated(keep=False)]


def _readings(column: pd.Series) -> pd.Series:
    """A column as floats, with NaN for whatever is no finite number. Its own series answers for that."""
    values = pd.to_numeric(column, errors="coerce").astype(float)
    return values.where(np.isfinite(values))
