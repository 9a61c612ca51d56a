"""The terms of a GAM. Each learns a basis from the training rows, in which its penalty is a plain ridge."""

from __future__ import annotations

from collections.abc import Hashable
from dataclasses import KW_ONLY, dataclass
from typing import Any, NamedTuple

import numpy as np

from mixture._base.arguments import positive, whole
from mixture._base.arrays import Floats
from mixture.experts._features.encoding import commonest

_REACH = 0.2  # beyond the training range a smooth goes straight for this share of the range, then flat
_MOST_PIECES = 200


class Basis(NamedTuple):
    """What turns a feature into a term's columns. They form blocks, each with a penalty of its own."""

    constants: tuple[Any, ...]  # numbers and arrays, which only the term can read
    blocks: tuple[int, ...]
    typical: float  # it stands in for missing values, and has no effect
    shown: Floats  # where a plot shows the effect


@dataclass(frozen=True)
class Term:
    """The effect of one feature in a GAM.

    Args:
        feature: the name of a covariate or of another feature.
        by: a numeric feature that multiplies the effect.
    """

    feature: Hashable
    _: KW_ONLY
    by: Hashable = None

    @property
    def label(self) -> str:
        """The term's name in `effect` and `plot`."""
        return str(self.feature) if self.by is None else f"{self.feature} × {self.by}"

    def learn(self, values: Floats) -> Basis | None:
        """The basis for these training values, or None where they do not vary.

        Args:
            values: the feature on the training rows, NaN where it is missing.
        """
        values = values[~np.isnan(values)]
        varied = len(values) and np.ptp(values) > 1e-13 * np.abs(values).max()  # by more than rounding
        return self._learn(values) if varied else None

    def at(self, basis: Basis, values: Floats) -> Floats:
        """The term's columns at some values of its feature.

        Args:
            basis: what `learn` gave.
            values: none of them missing.
        """
        return self._at(values, *basis.constants)

    def _learn(self, values: Floats) -> Basis:
        raise NotImplementedError

    def _at(self, values: Floats, *constants: Any, **_: Any) -> Floats:
        raise NotImplementedError


@dataclass(frozen=True)
class Linear(Term):
    """A straight line.

    Args:
        feature: the name of a covariate or of another feature.
        reach: how far it goes on beyond the training range, in widths of that range. Then it is flat.
        by: a numeric feature that multiplies the effect.
    """

    reach: float = np.inf

    def __post_init__(self) -> None:
        if not self.reach >= 0:
            raise ValueError(f"reach must be a number from 0, not {self.reach!r}.")

    def _learn(self, values: Floats) -> Basis:
        mean, spread, low, high = values.mean(), values.std(), values.min(), values.max()
        ends = low - self.reach * (high - low), high + self.reach * (high - low)
        return Basis((ends, mean, spread), (1,), mean, np.linspace(low, high, 100))

    def _at(self, values: Floats, ends: tuple[float, float], mean: float, spread: float) -> Floats:
        return (values[:, None].clip(*ends) - mean) / spread


@dataclass(frozen=True)
class Categorical(Term):
    """An effect for each level, shrunk towards the effect that all but the commonest level share.

    A level that was never seen gets that shared effect, as suits a holiday with a new name. A missing value
    counts as the commonest level, or is that level, as where only the holidays are marked.

    Args:
        feature: the name of a covariate or of another feature.
        by: a numeric feature that multiplies the effect.
    """

    def learn(self, values: Floats) -> Basis | None:
        """The indicator columns for these training values, or None where they have one level.

        Args:
            values: the feature on the training rows, NaN where it is missing.
        """
        levels = commonest(values)
        if len(levels) and np.isnan(values).sum() > (values == levels[0]).sum():
            levels = np.append(-np.inf, levels)
        if len(levels) < 2:
            return None
        usual = levels[0]
        if len(levels) == 2:  # the shared effect is then the second level's own
            others, blocks = np.empty(0), [1]
        else:
            others, blocks = levels[1:], [1, len(levels) - 1]
        return Basis((usual, others), tuple(blocks), usual, np.sort(levels[np.isfinite(levels)]))

    def _at(self, values: Floats, usual: float, others: Floats) -> Floats:
        return np.vstack([values != usual, others[:, None] == values]).astype(float).T


@dataclass(frozen=True)
class Smooth(Term):
    """A cubic spline, shrunk towards a line (Eilers and Marx, 1996).

    Args:
        feature: the name of a covariate or of another feature.
        pieces: how many equal pieces cover the training range.
        by: a numeric feature that multiplies the effect.
    """

    pieces: int = 8

    def __post_init__(self) -> None:
        whole(self.pieces, "pieces", 1, _MOST_PIECES)

    def _learn(self, values: Floats) -> Basis:
        low, high = _range(values)
        size = self.pieces + 3
        line = np.linspace(-2, 2, size)
        mix = np.column_stack([line, _whiten(np.diff(np.eye(size), 2, axis=0), free=2)])
        return Basis((low, high, mix), (1, size - 2), np.median(values), np.linspace(low, high, 100))

    def _at(self, values: Floats, low: float, high: float, mix: Floats) -> Floats:
        position = np.clip((values - low) / (high - low), -_REACH, 1 + _REACH) * self.pieces
        inside = np.clip(position, 0, self.pieces)
        basis = _splines(inside, self.pieces, mix)
        beyond = np.flatnonzero(position != inside)
        excess = (position - inside)[beyond, None]
        basis[beyond] += excess * np.where(excess < 0, mix[2] - mix[0], mix[-1] - mix[-3]) / 2
        return basis


@dataclass(frozen=True)
class Cyclic(Term):
    """A cubic spline that repeats with the given period, whatever range the data covers.

    Args:
        feature: the name of a covariate or of another feature.
        period: in the feature's own units, such as 24 for hours.
        pieces: how many equal pieces cover one period.
        by: a numeric feature that multiplies the effect.
    """

    period: float
    pieces: int = 12

    def __post_init__(self) -> None:
        whole(self.pieces, "pieces", 3, _MOST_PIECES)
        positive(self.period, "period")

    def _learn(self, values: Floats) -> Basis:
        ring = np.eye(self.pieces)
        bends = np.roll(ring, 1, axis=1) - 2 * ring + np.roll(ring, -1, axis=1)
        mix = _whiten(bends, free=1)[np.arange(self.pieces + 3) % self.pieces]
        return Basis((mix,), (self.pieces - 1,), np.median(values), np.linspace(0, self.period, 100))

    def _at(self, values: Floats, mix: Floats) -> Floats:
        return _splines(values / self.period % 1 * self.pieces, self.pieces, mix)


def _range(values: Floats) -> tuple[float, float]:
    """The training range, less outliers such as -999, which would take all the knots."""
    low, high = np.quantile(values, [0.02, 0.98])
    usual = values[np.abs(values - (low + high) / 2) <= 2 * (high - low)] if high > low else values
    return usual.min(), usual.max()


def _splines(position: Floats, pieces: int, mix: Floats) -> Floats:
    """Mixes of the cubic B-splines with knots at the integers, for positions from 0 to `pieces`.

    Each column is contiguous, since numpy is several times slower on many short rows.
    """
    piece = np.minimum(position.astype(int), pieces - 1)
    ahead, rows = position - piece, len(position)
    basis = np.zeros((pieces + 3, rows))
    cells, first = basis.ravel(), piece * rows + np.arange(rows)
    for outer, inner, share in ((0, 2, 1 - ahead), (3, 1, ahead)):
        square = share * share
        cells[first + outer * rows] = square * share / 6
        cells[first + inner * rows] = square * (share / 2 - 1) + 2 / 3
    return (mix.T @ basis).T


def _whiten(differences: Floats, free: int) -> Floats:
    """Spline coefficients from ones whose sum of squares is the roughness, less the `free` smooth ones."""
    roughness, shapes = np.linalg.eigh(differences.T @ differences)
    return shapes[:, free:] * np.sqrt(roughness[free] / roughness[free:])
