"""The sums that some forecasts must meet, and how they meet them within their limits."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from mixture._base.arrays import Floats
from mixture._fleet.hierarchy import Hierarchy


class Sums(NamedTuple):
    """A hierarchy whose nodes are row numbers, in arrays of series × forecasts."""

    children: dict[int, list[int]]  # each parent comes after the parents below it

    @classmethod
    def of(cls, hierarchy: Hierarchy) -> Sums:
        """Numbered as in `hierarchy.nodes`."""
        number = {node: place for place, node in enumerate(hierarchy.nodes)}
        return cls({number[p]: [number[c] for c in below] for p, below in hierarchy.children.items()})

    def among(self, present: np.ndarray) -> Sums:
        """The sums that can be checked with only some nodes. An absent parent's children stand in for it."""
        children: dict[int, list[int]] = {}
        stand_ins: dict[int, list[int]] = {}
        for parent, below in self.children.items():
            if not all(present[child] or child in stand_ins for child in below):
                continue
            parts = [part for child in below for part in stand_ins.get(child, [child])]
            if present[parent]:
                children[parent] = parts
            else:
                stand_ins[parent] = parts
        return Sums(children)

    def constraints(self, size: int) -> Any:
        """A sparse matrix with a row for each parent, which takes its children's sum from it."""
        from scipy import sparse

        columns = np.concatenate([[parent, *below] for parent, below in self.children.items()])
        starts = np.cumsum([0, *(1 + len(below) for below in self.children.values())])
        signs = np.full(len(columns), -1.0)
        signs[starts[:-1]] = 1
        return sparse.csr_array((signs, columns, starts), shape=(len(self.children), size))

    def added_up(self, values: Floats) -> Floats:
        """The values, with each parent's replaced by the sum of its children's."""
        values = values.copy()
        for parent, below in self.children.items():
            values[parent] = values[below].sum(axis=0)
        return values

    def confined(self, values: Floats, lowest: Floats, highest: Floats, variances: Floats) -> Floats:
        """Values that add up, brought within limits so that they still do.

        From the top down, each parent keeps its value if it can. What one child cannot take goes to the
        others, the more so as their variances are larger.
        """
        if ((values >= lowest) & (values <= highest)).all():
            return values
        low, high = lowest.copy(), highest.copy()
        for parent, below in self.children.items():
            low[parent] = np.clip(low[below].sum(axis=0), lowest[parent], highest[parent])
            high[parent] = np.clip(high[below].sum(axis=0), lowest[parent], highest[parent])
        values = np.clip(values, low, high)
        for parent, below in reversed(self.children.items()):
            shares = variances[below, None]
            values[below] = _shared_out(values[parent], values[below], low[below], high[below], shares)
        return np.clip(self.added_up(values), lowest, highest)


def _shared_out(total: Floats, parts: Floats, low: Floats, high: Floats, shares: Floats) -> Floats:
    """The parts, moved within their limits until they make the total."""
    for _ in parts:  # each round brings one more to its limit, or is the last
        gap = total - parts.sum(axis=0)
        free = np.where(np.where(gap > 0, parts < high, parts > low), shares, 0.0)
        moved = parts + gap * np.divide(free, free.sum(axis=0), where=free > 0, out=np.zeros(free.shape))
        parts = np.clip(moved, low, high)
        if np.array_equal(parts, moved):
            break
    return parts
