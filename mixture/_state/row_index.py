"""The index of a history that grows, with look-ups that do not slow down as it does."""

from collections.abc import Hashable
from contextlib import suppress
from typing import NamedTuple

import numpy as np
import pandas as pd

from mixture._base.arrays import Ints
from mixture._base.clock import TIME_INDEXES, days_per_stamp, stamps_of
from mixture._engine.column_store import ColumnStore
from mixture._inputs.times import require_comparable, time_order

_ORDERED = ("integer", "floating", "date", "datetime", "timedelta64")  # as pandas infers them


class RowIndex(NamedTuple):
    """The labels of a history's rows.

    Times are kept as integers, and row numbers as their start. Any other index is kept whole.
    The methods take the number of rows, which the history owns.
    """

    head: pd.Index  # the first rows; it gives later ones their name, zone and unit
    stamps: ColumnStore | None = None

    @classmethod
    def of(cls, index: pd.Index) -> "RowIndex":
        return cls(
            index.view(),
            ColumnStore(time=stamps_of(index).copy()) if isinstance(index, TIME_INDEXES) else None,
        )

    @property
    def counted(self) -> bool:
        return isinstance(self.head, pd.RangeIndex) and self.head.step == 1

    def between(self, start: int, stop: int) -> pd.Index:
        head = self.head
        if stop <= len(head):
            return head[start:stop]
        if self.stamps is None:
            return pd.RangeIndex(head.start + start, head.start + stop, name=head.name)
        return times_like(head, self.stamps["time"][start:stop].copy())

    def whole(self, size: int) -> pd.Index:
        """Every label, with the first rows' frequency if the later ones kept to it."""
        if size == len(self.head):
            return self.head.view()
        return self._with_frequency(self.between(0, size))

    def ticks(self) -> tuple[Ints, float]:
        """The stamps, and the days in one step of them. Rows with no times have none, and count as hours."""
        if self.stamps is None:
            return np.empty(0, np.int64), 1 / 24
        return self.stamps["time"], days_per_stamp(self.head.dtype)

    def find(self, index: pd.Index, size: int, role: str) -> Ints:
        """The row that has each label, or −1."""
        if (self.stamps is not None) != isinstance(index, TIME_INDEXES):
            has, lacks = (role, "the mixture") if self.stamps is None else ("the mixture", role)
            raise ValueError(
                f"The rows cannot be matched: {has} has a time index, and {lacks} has none. "
                "Give both the same kind of index, or pass arrays, which go by position."
            )
        if self.stamps is not None:
            keys, known = self._keys(index, role), self.stamps["time"][:size]
            rows = np.minimum(known.searchsorted(keys), size - 1)
            return np.where(known[rows] == keys, rows, -1)
        own = self.between(0, size)
        if not (own.is_unique and index.is_unique):
            raise ValueError(
                f"The index has duplicate labels, so the rows of {role} cannot be matched. Pass arrays."
            )
        return own.get_indexer(index)

    def count_after(self, index: pd.Index, size: int) -> int:
        """How many rows come after the earliest of some new labels. Labels with no order have none."""
        if self.stamps is not None:
            return size - int(self.stamps["time"][:size].searchsorted(self._keys(index, "experts")[0]))
        if self.counted and index.dtype.kind in "iu":
            return int(np.clip(self.head.start + size - index.min(), 0, size))
        kind = index.inferred_type
        if kind in _ORDERED and kind == self.head.inferred_type and self.head.is_monotonic_increasing:
            return size - int(self.head.searchsorted(index.min()))
        return 0

    def joined(self, index: pd.Index, size: int) -> pd.Index:
        """Every label, followed by some new ones."""
        if self.stamps is None:
            return self.between(0, size).append(index).set_names(self.head.names)
        return times_like(self.head, np.append(self.stamps["time"][:size], self._keys(index, "experts")))

    def replaced(self, index: pd.Index) -> "RowIndex":
        """Other labels of the same kind."""
        return RowIndex.of(self._with_frequency(index))

    def extended(self, index: pd.Index, size: int) -> "RowIndex":
        if self.stamps is not None:
            self.stamps.write("time", size, self._keys(index, "experts"))
            return self
        if self.counted and index.equals(self.following(len(index), size)):
            return self
        joined = self.joined(index, size)
        time_order(joined[size - 1 :], "experts")
        return RowIndex(joined)

    def claim_next(self, label: Hashable, size: int) -> bool:
        """Give the next row this label, if it plainly follows the last one."""
        if self.stamps is None:
            return self.counted and isinstance(label, int | np.integer) and label == self.head.start + size
        head = self.head
        if not (isinstance(label, pd.Timestamp) and isinstance(head, pd.DatetimeIndex)):
            return False
        key = label.asm8.view(np.int64)
        follows = label.unit == head.unit and label.tz == head.tz and key > self.stamps["time"][size - 1]
        if follows:
            self.stamps.write("time", size, key[None])
        return follows

    def repeating_last(self, size: int) -> "RowIndex":
        """Labels for one more row, which only lends its time to rules that read the calendar."""
        if self.stamps is None:
            return RowIndex(pd.RangeIndex(size + 1))
        self.stamps.write("time", size, self.stamps["time"][size - 1 : size].copy())
        return self

    def following(self, count: int, size: int) -> pd.Index:
        """Labels for rows that come as arrays."""
        last = self.between(max(size - 8, 0), size)
        if isinstance(last, pd.PeriodIndex):
            return pd.period_range(last[-1] + 1, periods=count)
        if isinstance(last, pd.DatetimeIndex):
            step = self.head.freq or (pd.infer_freq(last) if size > 2 else None)
            if step is not None:
                with suppress(ValueError):  # the clocks may skip one of those times, or show it twice
                    return pd.date_range(last[-1], periods=count + 1, freq=step, unit=last.unit)[1:]
        elif last.dtype.kind in "iu":
            start = last[-1] + 1 if self.counted else self.head.max() + 1
            return pd.RangeIndex(start, start + count)
        raise ValueError(
            "The labels of these rows cannot be worked out. Pass experts as a frame with an index."
        )

    def _with_frequency(self, index: pd.Index) -> pd.Index:
        if isinstance(index, pd.DatetimeIndex) and self.head.freq is not None:
            with suppress(ValueError):
                index.freq = self.head.freq
        return index

    def _keys(self, index: pd.Index, role: str) -> Ints:
        return stamps_like(index, self.head, role)


def stamps_like(index: pd.Index, model: pd.Index, role: str) -> Ints:
    """Times as the integers of a mixture's own index, the `model`. Plain numbers stay as they are."""
    if isinstance(index, TIME_INDEXES) != isinstance(model, TIME_INDEXES):
        raise ValueError(f"The index of {role} is {index.dtype}, and the mixture's times are {model.dtype}.")
    if not isinstance(model, TIME_INDEXES):
        return index.to_numpy(np.int64)
    require_comparable(index, model, (role, "the mixture"))
    if isinstance(index, pd.DatetimeIndex) and index.unit != model.unit:
        converted = index.as_unit(model.unit)
        if not (converted == index).all():
            raise ValueError(
                f"The time {index[converted != index][0]} of {role} is finer than the mixture's own, "
                f"which count in {model.unit!r}. Round it with index.round."
            )
        return stamps_of(converted)
    return stamps_of(index)


def times_like(model: pd.Index, stamps: Ints) -> pd.Index:
    """Integer stamps as an index with the model's kind, name, zone and unit."""
    if not isinstance(model, TIME_INDEXES):
        return pd.Index(stamps, name=model.name)
    if isinstance(model, pd.PeriodIndex):
        return pd.PeriodIndex.from_ordinals(stamps, freq=model.freq, name=model.name)
    return pd.DatetimeIndex(stamps, dtype=model.dtype, name=model.name)
