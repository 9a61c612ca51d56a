"""Ridge regressions that forget, and are solved again each day on all that is known by then."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from mixture._base.arrays import Floats, Ints
from mixture.experts._features.grid import TimeGrid


class Sample(NamedTuple):
    """Weighted rows of [inputs, y], arranged for one regression in each of some equal parts of the day.

    Errors within a day are much alike, so a regression counts its rows of one day as one observation. Where
    rows are further apart than a day, a "day" is a row.
    """

    table: Floats  # by day, part and slot in that part. It is zero where there is nothing to learn.
    first: int  # the slot of its first cell
    per_day: int

    @classmethod
    def of(
        cls, inputs: Floats, y: Floats, weights: Floats, slots: Ints, grid: TimeGrid, parts: int
    ) -> Sample:
        day, width = grid.per_day, inputs.shape[1] + 1
        first, stop = slots.min() // day * day, (slots.max() // day + 1) * day
        # An hour that comes twice keeps its first visit, as the lags do.
        kept = np.isfinite(y * weights) & (np.diff(np.maximum.accumulate(slots), prepend=-1) > 0)
        table = np.zeros((stop - first, width))
        roots = np.sqrt(weights[kept, None] * parts / day)
        table[slots[kept] - first] = np.column_stack([inputs, y])[kept] * roots
        return cls(table.reshape(-1, parts, day // parts, width), int(first), day)

    def part_of(self, slots: Ints) -> Ints:
        """Which regression serves each slot."""
        return part_of_day(slots, self.per_day, self.table.shape[1])

    def moments(self, start: int, stop: int, half_life: float) -> Floats:
        """Each part's cross-products over some slots, whose weights halve each `half_life` days back."""
        days = slice(*np.clip([(start - self.first) // self.per_day, self._days_before(stop)], 0, None))
        block = self.table[days]
        slots = self.first + days.start * self.per_day + np.arange(len(block) * self.per_day)
        age = np.where((slots >= start) & (slots < stop), (stop - slots) / self.per_day, np.inf)
        block = block * (0.5 ** (age / half_life / 2)).reshape(*block.shape[:3], 1)
        by_part = block.swapaxes(0, 1).reshape(block.shape[1], -1, block.shape[3])
        return by_part.swapaxes(1, 2) @ by_part

    def relearned(self, inputs: Floats, slots: Ints, cuts: Ints, half_life: float, penalty: float) -> Floats:
        """The forecasts of some rows, each from the slots before its cut. The cuts are `daily_cuts`."""
        forecasts, parts = np.empty(len(slots)), self.part_of(slots)
        order = np.argsort(cuts, kind="stable")
        distinct, starts = np.unique(cuts[order], return_index=True)
        moments, learned = np.zeros(1), self.first
        for cut, rows in zip(distinct.tolist(), np.split(order, starts[1:]), strict=False):
            kept = 0.5 ** (max(cut - learned, 0) / self.per_day / half_life)
            moments, learned = kept * moments + self.moments(learned, cut, half_life), max(cut, learned)
            forecasts[rows] = (inputs[rows] * ridge(moments, penalty)[parts[rows]]).sum(axis=1)
        return forecasts

    def _days_before(self, slot: int) -> int:
        return -((self.first - slot) // self.per_day)


def ridge(moments: Floats, penalty: float) -> Floats:
    """Each part's coefficients, from its cross-products of [inputs, y]."""
    gram = moments[:, :-1, :-1] + penalty * np.eye(moments.shape[1] - 1)
    return np.asarray(np.linalg.solve(gram, moments[:, :-1, -1:])[:, :, 0], float)


def part_of_day(slots: Ints, per_day: int, parts: int) -> Ints:
    """Which of a day's equal parts each slot lies in."""
    return slots % per_day * parts // per_day


def daily_cuts(origins: Ints, grid: TimeGrid) -> Ints:
    """For each row, the first origin on the day of its own. It learns from the slots before that."""
    _, first, days = np.unique(origins // grid.per_day, return_index=True, return_inverse=True)
    return np.minimum(origins[first][days], origins)


def huber_weights(errors: Floats, size: Floats) -> Floats:
    """Weights under which an error beyond `size` pulls no harder than one of that size."""
    large = np.abs(errors) > size
    return np.divide(size, np.abs(errors), out=np.ones(len(errors)), where=large)


def lead_weights(slots: Ints, origins: Ints, grid: TimeGrid) -> Floats:
    """Less than 1 beyond two days ahead, where the errors of many days come from one surprise."""
    return 2 / np.maximum((slots - origins) / grid.per_day, 2)
