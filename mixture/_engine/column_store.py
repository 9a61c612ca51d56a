"""Columns that grow at the end, at a cost that does not depend on their length."""

import numpy as np
from numpy.typing import DTypeLike


class ColumnStore(dict[str, np.ndarray]):
    """Arrays by name, each with room to spare. The owner knows how many rows count.

    Writing past that count changes nothing that the owner can see, which makes a failed update harmless.
    """

    def write(self, name: str, start: int, values: np.ndarray, expected: int = 0) -> None:
        """Put `values` at row `start`. `expected` is how long the column is about to become."""
        stop = start + len(values)
        if name not in self or len(self[name]) < stop:
            self.reserve(name, start, max(stop, expected), values.shape[1:], values.dtype)
        self[name][start:stop] = values

    def reserve(self, name: str, kept: int, needed: int, shape: tuple[int, ...], dtype: DTypeLike) -> None:
        """Make room for `needed` rows of some shape. The first `kept` rows stay, as zeros in a new column."""
        if name not in self or len(self[name]) < needed:
            grown = np.empty((needed + needed // 8 + 16, *shape), dtype)
            grown[:kept] = self[name][:kept] if kept and name in self else 0
            self[name] = grown

    def view(self, count: int) -> "ColumnStore":
        """The first rows, in the same memory. With no room to spare, it is copied before it grows."""
        return ColumnStore({name: column[:count] for name, column in self.items()})

    def first(self, count: int) -> "ColumnStore":
        """A table of its own with the first rows."""
        table = ColumnStore()
        for name, column in self.items():
            table.write(name, 0, column[:count])
        return table
