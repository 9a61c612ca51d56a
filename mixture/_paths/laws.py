"""The whole distribution that a few sorted quantiles stand for, on many rows at once."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from mixture._base.arrays import Floats, Ints

_FURTHEST, _CELLS = 6, 1024  # normal scores are read from a table: how far it reaches, and its cells to one
_LARGEST_SCORE = 3.0  # so that one wild day does not set how errors hang together


@dataclass(frozen=True, eq=False)
class Laws:
    """A law for each row, which joins its quantiles as `_bands.levels.quantile` does: linearly in log-odds.

    Attributes:
        quantiles: rows × levels, sorted.
        levels: two or more.
        limits: the lowest and highest possible values. For `at_most`, each may go by row.
    """

    quantiles: Floats
    levels: Floats
    limits: tuple[Floats | float, Floats | float]

    def at_most(self, values: Floats | float, rows: slice = slice(None)) -> Floats:
        """The probability that each row is no higher than its value."""
        from scipy.special import expit, logit

        quantiles = self.quantiles[rows]
        values, odds = np.broadcast_to(values, len(quantiles)), logit(self.levels)
        right = np.count_nonzero(quantiles <= values[:, None], axis=1).clip(1, len(odds) - 1)
        below, above = (quantiles[np.arange(len(right)), column] for column in (right - 1, right))
        with np.errstate(divide="ignore", invalid="ignore", over="ignore"):
            share = (values - below) / (above - below)
        share[(values == above) & (above == below)] = np.inf
        chance = expit(odds[right - 1] + share * (odds[right] - odds[right - 1]))
        chance[values < self.limits[0]] = 0
        chance[values >= self.limits[1]] = 1
        return np.where(np.isnan(share), np.nan, chance)

    def scores(self, y: Floats, rows: slice) -> Floats:
        """Where each observation fell in its law, as a standard normal value. Zero where that is unknown."""
        from scipy.special import ndtri

        # An observation on a value that has a probability of its own, such as a floor, takes the middle.
        rank = (self.at_most(y, rows) + self.at_most(np.nextafter(y, -np.inf), rows)) / 2
        return np.nan_to_num(ndtri(rank).clip(-_LARGEST_SCORE, _LARGEST_SCORE))

    def values(self, scores: Floats, rows: Ints) -> Floats:
        """The values at some standard normal scores, which are rows × paths."""
        cells = (scores * _CELLS + (_FURTHEST * _CELLS + 0.5)).astype(np.intp)
        lefts, shares = self._table
        quantiles = self.quantiles[rows]
        places = lefts.take(cells, mode="clip")
        places += len(self.levels) * np.arange(len(rows))[:, None]
        values = np.diff(quantiles, append=np.nan).take(places)
        values *= shares.take(cells, mode="clip")
        values += quantiles.take(places)
        return np.clip(values, *self.limits, out=values)

    @cached_property
    def _table(self) -> tuple[Ints, Floats]:
        """For each normal score, the level on its left, and how far it lies towards the next."""
        from scipy.special import logit, ndtr

        wanted = logit(ndtr(np.linspace(-_FURTHEST, _FURTHEST, 2 * _FURTHEST * _CELLS + 1)))
        odds = logit(self.levels)
        lefts = (odds.searchsorted(wanted) - 1).clip(0, len(odds) - 2)
        return lefts, (wanted - odds[lefts]) / np.diff(odds)[lefts]
