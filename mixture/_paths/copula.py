"""Paths whose rows follow the issued quantiles, and whose errors hang together as past errors did.

Each past observation has a normal score: where it fell among its quantiles. A path's scores are a random sum
of the curves of scores of earlier cycles (days, or issues), scaled to a variance of one on each row. That is
a Gaussian copula with their weighted correlation, and needs no matrix to be estimated or factorised. A row
reads only scores that were known at its issue, so its paths do not depend on which other rows are drawn.
"""

import functools

import numpy as np
import pandas as pd

from mixture._base.arrays import Floats, Ints, read_only
from mixture._base.clock import DAY, TIME_INDEXES, wall_clock
from mixture._base.leads import ISSUED, has_leads, wall_leads
from mixture._paths.issued import IssuedRows, starts_of

CYCLES, HALF_LIFE = 104, 90  # how many earlier cycles lend their curves, and how fast their weight fades
# Waves of every length stand in for curves at first: errors are taken to persist on all time scales alike.
FREQUENCIES = np.geomspace(0.01, 2.5, 12)  # in radians a row
WAVES_WORTH = 1.0  # as many cycles
CURVES = CYCLES + 2 * len(FREQUENCIES)

_LAGS = np.arange(1, CYCLES + 1)
_BATCH = 2**15  # values that are worked on at once, to stay in the processor's cache


class Copula:
    """Draws paths on some rows of a mixture.

    Args:
        issued: all the rows.
        rows: those that may be asked for, in order.
    """

    def __init__(self, issued: IssuedRows, rows: Ints) -> None:
        self._issued = issued
        self._starts, self._stride = _cycles(issued)
        self._lasts = np.append(self._starts[1:], len(issued.index)) - 1
        oldest = max(self._cycle_of(rows[:1]).item() - CYCLES * self._stride, 0)
        lending = slice(self._starts[oldest], rows[-1])
        self._scores = np.zeros(len(issued.index))
        self._scores[lending] = issued.laws.scores(issued.readings[lending], lending)

    def paths(self, rows: Ints, draws: Floats) -> Floats:
        """Rows × paths, from standard normal draws that are `CURVES` × paths."""
        paths = np.empty((len(rows), draws.shape[1]))
        size = max(_BATCH // draws.shape[1], 16)
        for start in range(0, len(rows), size):
            batch = rows[start : start + size]
            paths[start : start + size] = self._issued.laws.values(self._curves(batch) @ draws, batch)
        return paths

    def _curves(self, rows: Ints) -> Floats:
        """Rows × `CURVES`. The squares add up to one on each row."""
        cycles = self._cycle_of(rows)
        earlier = cycles[:, None] - self._stride * _LAGS
        places = (rows - self._starts[cycles])[:, None]
        # A cycle that is shorter, as when the clocks change, repeats its last row.
        lenders = np.minimum(
            self._starts.take(earlier, mode="clip") + places, self._lasts.take(earlier, mode="clip")
        )
        known = (earlier >= 0) & (self._issued.times[lenders] < self._issued.times_known[rows, None])
        past = np.where(known, self._scores[lenders], 0) * np.sqrt(0.5 ** (_LAGS / HALF_LIFE))
        phases, height = np.outer(rows, FREQUENCIES), np.sqrt(WAVES_WORTH / len(FREQUENCIES))
        curves = np.hstack([past, height * np.cos(phases), height * np.sin(phases)])
        return curves / np.sqrt(np.einsum("rc,rc->r", curves, curves))[:, None]

    def _cycle_of(self, rows: Ints) -> Ints:
        return self._starts.searchsorted(rows, "right") - 1


def _cycles(issued: IssuedRows) -> tuple[Ints, int]:
    """The first row of each cycle, and how many cycles lie between two that are alike."""
    index = issued.index
    if isinstance(index, TIME_INDEXES):
        return starts_of(np.maximum.accumulate(wall_clock(index) // DAY)), 1
    if not has_leads(index):
        return starts_of(issued.snapshot.schedule.block_number(index)), 1
    starts = starts_of(index.codes[0])
    issues = index[starts[:2]].get_level_values(ISSUED)
    if len(issues) < 2 or not isinstance(issues, pd.DatetimeIndex):
        return starts, 1
    gap = wall_leads(issues[:1], issues[1:]).item()
    return starts, max(round(DAY / gap), 1) if gap > 0 else 1


def random_draws(paths: int, seed: int) -> Floats:
    """Independent draws. More paths from one seed begin with the same ones."""
    return np.random.default_rng(seed).standard_normal((paths, CURVES)).T


@functools.cache
def even_draws(paths: int) -> Floats:
    """Fixed draws in opposite pairs, made as nearly uncorrelated as so few can be, to cut their noise."""
    left, _, right = np.linalg.svd(random_draws(paths // 2, 0), full_matrices=False)
    draws = left @ right
    draws /= np.sqrt(np.mean(draws**2, axis=1, keepdims=True))
    return read_only(np.hstack([draws, -draws]))
