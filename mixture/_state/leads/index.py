"""The labels of a history on (issued, time)."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
import pandas as pd

from mixture._base.arrays import Ints
from mixture._base.leads import ISSUED, TIME, has_leads, lead_index, times_of
from mixture._engine.column_store import ColumnStore
from mixture._state.row_index import stamps_like, times_like


class LeadIndex(NamedTuple):
    """Pairs (issued, time) as integers, in order. It answers the same questions as a `RowIndex`."""

    head: pd.MultiIndex  # the first rows; they give later ones their zone and unit
    stamps: ColumnStore

    @classmethod
    def of(cls, index: pd.MultiIndex) -> LeadIndex:
        model = times_of(index[:0])
        stamps = {
            name: stamps_like(index.get_level_values(name), model, "experts").copy() for name in index.names
        }
        return cls(index.view(), ColumnStore(stamps))

    @property
    def model(self) -> pd.Index:
        """An index of the kind that both levels are."""
        return self.head.levels[1]

    def between(self, start: int, stop: int) -> pd.MultiIndex:
        if stop <= len(self.head):
            return self.head[start:stop]
        return self._pairs(self.stamps[ISSUED][start:stop].copy(), self.stamps[TIME][start:stop].copy())

    def whole(self, size: int) -> pd.MultiIndex:
        return self.head.view() if size == len(self.head) else self.between(0, size)

    def find(self, index: pd.Index, size: int, role: str) -> Ints:
        """The row that has each pair, or −1. For y, a time alone finds the first row that forecasts it."""
        issued, times = self.stamps[ISSUED][:size], self.stamps[TIME][:size]
        if role == "y":
            distinct, first = np.unique(times, return_index=True)
            return _found(distinct, stamps_like(times_of(index), self.model, role), first)
        keys = self._keys(index)
        start = int(issued.searchsorted(keys[ISSUED].min()))
        if start == size:
            return np.full(len(index), -1)
        own = pd.MultiIndex.from_arrays([issued[start:], times[start:]])
        rows = own.get_indexer(pd.MultiIndex.from_arrays(list(keys.values())))
        return np.where(rows < 0, -1, start + rows)

    def count_after(self, index: pd.Index, size: int) -> int:
        """How many rows come after the first of some new pairs, which are in order."""
        keys, issued = self._keys(index[:1]), self.stamps[ISSUED][:size]
        at, time = keys[ISSUED][0], keys[TIME][0]
        return int(np.count_nonzero((issued > at) | ((issued == at) & (self.stamps[TIME][:size] > time))))

    def joined(self, index: pd.Index, size: int) -> pd.MultiIndex:
        """Every label, followed by some new ones."""
        return self._pairs(
            *(np.append(self.stamps[name][:size], keys) for name, keys in self._keys(index).items())
        )

    def replaced(self, index: pd.MultiIndex) -> LeadIndex:
        return LeadIndex.of(index)

    def extended(self, index: pd.Index, size: int) -> LeadIndex:
        for name, keys in self._keys(index).items():
            self.stamps.write(name, size, keys)
        return self

    def following(self, count: int, size: int) -> pd.Index:
        raise ValueError(_NEEDS_PAIRS)

    def _keys(self, index: pd.Index) -> dict[str, Ints]:
        if not has_leads(index):
            raise ValueError(_NEEDS_PAIRS)
        return {
            name: stamps_like(index.get_level_values(name), self.model, "experts") for name in index.names
        }

    def _pairs(self, issued: Ints, times: Ints) -> pd.MultiIndex:
        return lead_index(times_like(self.model, issued), times_like(self.model, times))


_NEEDS_PAIRS = (
    "This mixture's rows are on (issued, time), and so must experts be. For one issue, pass "
    "pd.concat({issue_time: frame}, names=['issued', 'time'])."
)


def _found(distinct: Ints, keys: Ints, rows: Ints) -> Ints:
    places = np.minimum(distinct.searchsorted(keys), len(distinct) - 1)
    return np.where(distinct[places] == keys, rows[places], -1)
