"""The experts' forecasts, and what they amount to where some of them sleep.

Long tables are worked on in blocks of rows: a temporary as large as the table costs more than the sums on it.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from mixture._base.arrays import Floats


class AwakeForecasts(NamedTuple):
    """Rows by experts, stored by column. `values` are the forecasts times their activations, `awake`.

    `awake` is None if nobody sleeps, and boolean if only missing forecasts do.
    """

    values: Floats
    awake: np.ndarray | None

    @classmethod
    def of(cls, experts: Floats, awake: Floats | None, kept: np.ndarray | None = None) -> AwakeForecasts:
        """The forecasts on every row, or on those that a mask keeps. `values` may be `experts` itself."""
        kept = None if kept is None or kept.all() else kept
        complete = awake is None and not np.isnan(experts.min(initial=0))
        if complete and kept is None and experts.flags.f_contiguous:
            return cls(experts, None)
        shape = len(experts) if kept is None else np.count_nonzero(kept), experts.shape[1]
        values, stop = np.empty(shape, order="F"), 0
        activations = None if complete else np.empty(shape, bool if awake is None else float, order="F")
        for rows in _runs(experts):
            picked = None if kept is None else kept[rows]
            given = _kept(experts[rows], picked)
            into = slice(stop, stop + len(given))
            stop = into.stop
            values[into] = given
            if activations is not None:
                missing = np.isnan(values[into])
                np.copyto(values[into], 0, where=missing)
                activations[into] = ~missing
                if awake is not None:
                    activations[into] *= _kept(awake[rows], picked)
                    values[into] *= activations[into]
        return cls(values, activations)

    def select(self, rows: np.ndarray, columns: np.ndarray) -> AwakeForecasts:
        """The part that two masks keep."""

        def cut(table: Floats) -> Floats:
            table = table if columns.all() else table.T[columns].T
            return table if rows.all() else _kept(table, rows)

        awake = None if self.awake is None else cut(self.awake)
        return AwakeForecasts(cut(self.values), None if awake is None or awake.min() == 1 else awake)

    def blocks(self) -> Iterator[tuple[slice, Block]]:
        for rows in _runs(self.values):
            awake = None if self.awake is None else self.awake[rows].astype(np.float64, copy=False)
            yield rows, Block(self.values[rows], awake)

    def gathered(self, compute: Callable[[slice, Block], Floats]) -> Floats:
        """What `compute` gives for each block, end to end."""
        for rows, block in self.blocks():
            part = compute(rows, block)
            if len(part) == len(self.values):
                return part
            if rows.start == 0:
                whole = np.empty((len(self.values), *part.shape[1:]), order="F")
            whole[rows] = part
        return whole

    def mean(self) -> Floats:
        return self.gathered(lambda _, block: block.mean())

    def own(self) -> Floats:
        return self.values if self.awake is None else self.gathered(lambda _, block: block.own())

    def filled(self) -> Floats:
        return self.values if self.awake is None else self.gathered(lambda _, block: block.filled())

    def fill(self) -> AwakeForecasts:
        """`filled`, as forecasts in which nobody sleeps. It overwrites `values`, so these are used up."""
        if self.awake is not None:
            for rows, block in self.blocks():
                self.values[rows] = block.filled()
        return AwakeForecasts(self.values, None)

    def combined(self, weights: Floats) -> Floats:
        """A linear mix of the filled forecasts."""
        return self.gathered(lambda _, block: block.filled() @ weights)

    def mixed(self, weights: Floats) -> Floats:
        return self.gathered(lambda _, block: block.mixed(weights))

    def uneven(self) -> bool:
        """Whether some expert is ever more awake than another."""
        return self.awake is not None and bool((self.awake != self.awake[:, :1]).any())


class Block(NamedTuple):
    """A run of rows of `AwakeForecasts`, whose temporary arrays stay in the processor's cache."""

    values: Floats
    awake: Floats | None

    def mean(self) -> Floats:
        """The mean of the awake experts, weighted by their activations; NaN where there is none."""
        if self.awake is None:
            return self.values.mean(axis=1)
        with np.errstate(invalid="ignore"):
            return self.values.sum(axis=1) / self.awake.sum(axis=1)

    def own(self) -> Floats:
        """The forecasts of the experts that are awake at all; NaN for the others."""
        if self.awake is None:
            return self.values
        with np.errstate(invalid="ignore"):
            return self.values / self.awake

    def filled(self) -> Floats:
        """The forecasts, with the mean of the awake experts standing in as far as each one sleeps."""
        if self.awake is None:
            return self.values
        filled = 1 - self.awake
        filled *= self.mean()[:, None]
        filled += self.values
        return filled

    def mixed(self, weights: Floats) -> Floats:
        """A convex mix, shared out among the awake experts. Where none of them has weight, their mean."""
        total = self.values @ weights
        if self.awake is None:
            return total
        mass = self.awake @ weights
        return total / mass if mass.all() else np.divide(total, mass, out=self.mean(), where=mass > 0)


def _kept(table: Floats, rows: np.ndarray | None) -> Floats:
    return table if rows is None else table.T.compress(rows, axis=1).T  # stays stored by column


def _runs(table: Floats) -> list[slice]:
    """The rows of each block. An empty table has one, so that results keep their shape."""
    size = max(4096, 2**16 // table.shape[1])
    return [slice(start, start + size) for start in range(0, len(table) or 1, size)]
