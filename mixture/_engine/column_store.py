"""Columns that grow at the end, at a cost that does not depend on their length."""

import numpy as np


class ColumnStore(dict[str, np.ndarray]):
    """Arrays by name, each with room to spare. The owner knows how many rows count.

    Writing past that count changes nothing that the owner can see, which makes a failed update harmless.
    """

    def write(self, name: str, start: int, values: np.ndarray, expected: int = 0) -> None:
        """Put `values` at row `start`. `expected` is how long the column is about to become."""
        stop = start + len(values)
        column = self.get(name)
        if column is None or len(column) < stop:
            needed = max(stop, expected)
            grown = np.empty((needed + needed // 8 + 16, *values.shape[1:]), values.dtype)
            if start:
                grown[:start] = self[name][:start]
            column = self[name] = grown
        column[start:stop] = values

    def view(self, count: int) -> "ColumnStore":
        """The first rows, in the same memory. With no room to spare, it is copied before it grows."""
        return ColumnStore({name: column[:count] for name, column in self.items()})

    def first(self, count: int) -> "ColumnStore":
        """A table of its own with the first rows."""
        table = ColumnStore()
        for name, column in self.items():
            table.write(name, 0, column[:count])
        return table
