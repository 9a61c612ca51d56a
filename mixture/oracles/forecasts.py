"""The experts' forecasts, and what they amount to where some of them sleep."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from mixture.arrays import Floats, Ints


class Forecasts(NamedTuple):
    """Rows by experts, stored by column. Missing values are zero, and `awake` is None if nobody sleeps."""

    values: Floats
    awake: Floats | None

    @classmethod
    def of(cls, experts: Floats, awake: Floats | None) -> Forecasts:
        values = np.asfortranarray(experts)
        missing = np.isnan(values)
        if awake is None and not missing.any():
            return cls(values, None)
        activations = (~missing).astype(np.float64)
        if awake is not None:
            activations *= awake
        return cls(np.where(missing, 0.0, values), activations)

    def select(self, rows: np.ndarray, columns: np.ndarray) -> Forecasts:
        """The part that two masks keep."""

        def cut(table: Floats) -> Floats:
            table = table if columns.all() else table.T[columns].T
            return table if rows.all() else table.T.compress(rows, axis=1).T

        awake = None if self.awake is None else cut(self.awake)
        return Forecasts(cut(self.values), None if awake is None or awake.min() == 1 else awake)

    def blocks(self) -> Iterator[tuple[slice, Forecasts]]:
        """Runs of rows whose temporary arrays stay in the processor's cache."""
        size = max(4096, 2**16 // self.values.shape[1])
        for start in range(0, len(self.values), size):
            rows = slice(start, start + size)
            yield rows, Forecasts(self.values[rows], None if self.awake is None else self.awake[rows])

    def mean(self) -> Floats:
        """The mean of the awake experts, weighted by their activations; NaN where there is none."""
        if self.awake is None:
            return self.values.mean(axis=1)
        with np.errstate(invalid="ignore"):
            return np.einsum("tk,tk->t", self.awake, self.values) / self.awake.sum(axis=1)

    def filled(self) -> Floats:
        """The forecasts, with the mean of the awake experts standing in as far as each one sleeps."""
        if self.awake is None:
            return self.values
        filled = 1 - self.awake
        filled *= self.mean()[:, None]
        filled += self.awake * self.values
        return filled

    def combined(self, weights: Floats) -> Floats:
        """A linear mix of the filled forecasts."""
        return np.concatenate([part.filled() @ weights for _, part in self.blocks()])

    def mixed(self, weights: Floats) -> Floats:
        """A convex mix, shared out among the awake experts. Where none of them has weight, their mean."""
        if self.awake is None:
            return self.values @ weights
        mass = self.awake @ weights
        total = np.einsum("tk,tk,k->t", self.awake, self.values, weights)
        return total / mass if mass.all() else np.divide(total, mass, out=self.mean(), where=mass > 0)

    def along(self, path: Ints) -> Floats:
        """The forecast of one expert on each row. Where it sleeps, the mean of the awake ones."""
        cells = np.arange(len(path)), path
        if self.awake is None:
            return self.values[cells]
        return np.where(self.awake[cells] > 0, self.values[cells], self.mean())

    def uneven(self) -> bool:
        """Whether some expert is ever more awake than another."""
        return self.awake is not None and bool((self.awake != self.awake[:, :1]).any())
