"""Generalised additive models, one for each time of day."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import pandas as pd

from mixture._base.arrays import Floats, Ints, require_memory
from mixture._base.clock import DAY
from mixture._base.recurrence import WEEKDAYS
from mixture.experts._features.table import Features
from mixture.experts.builder import Builder, widening_groups
from mixture.experts.gam.default_terms import default_terms, models_per_day
from mixture.experts.gam.reml import choose_penalties, solve
from mixture.experts.gam.terms import Basis, Categorical, Cyclic, Term

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_TUNING_MODELS = 4  # the smoothness is chosen on about this many, spread over the day
_FEWEST_ROWS = 5  # a time of day with fewer borrows its neighbour's model
_BATCH = 20_000  # rows whose columns are held at once
_WEEKDAYS = pd.Index([name[:3] for name in WEEKDAYS])


@dataclass(frozen=True)
class GAM(Builder):
    """A sum of smooth, cyclic, linear and categorical effects, whose smoothness is chosen by REML.

    Args:
        terms: a list such as `[Smooth('temperature')]`. The default takes the calendar and every covariate.
        lags: whether the default terms take the latest known targets too.
        by_time_of_day: whether sub-daily data gets a model for each time of day.
        correct: whether the forecasts are corrected online, from their own errors.

    >>> from mixture.experts import Smooth
    >>> GAM([Smooth("temperature"), Cyclic("time_of_year", period=1), Categorical("weekday")]).name
    'gam'
    """

    terms: Sequence[Term] | None = None
    _: KW_ONLY
    lags: bool = True
    by_time_of_day: bool = True
    correct: bool = True

    def __post_init__(self) -> None:
        terms = () if self.terms is None else self.terms
        if not isinstance(terms, Sequence) or not all(isinstance(term, Term) for term in terms):
            raise TypeError(f"terms must be a list such as [Smooth('temperature')], not {self.terms!r}.")

    def lead_groups(self, count: int) -> list[range]:
        """Lead 0, leads 1 and 2, leads 3 to 6, and so on: the further the lags, the less they differ.

        Args:
            count: how many leads there are.
        """
        return widening_groups(0, 2, count)

    def fit(self, features: Features, y: Floats) -> FittedGAM:
        """Choose the smoothness, and fit each time of day's model.

        Args:
            features: the training rows.
            y: their target, NaN where it is missing.
        """
        models = models_per_day(features.grid) if self.by_time_of_day else 1
        terms = (
            default_terms(features, y, self.lags, self.by_time_of_day) if self.terms is None else self.terms
        )
        y, groups = features.trainable(y, (term.feature for term in terms)), _model_numbers(features, models)
        rows = np.flatnonzero(~np.isnan(y))
        rows = rows[np.argsort(groups[rows], kind="stable")]
        learned = [Part.learn(term, features, rows) for term in terms]
        parts = [part for part in learned if part is not None]
        blocks = np.array([size for part in parts for size in part.basis.blocks], np.int64)
        require_memory(
            16.0 * blocks.sum() * (len(rows) + models * blocks.sum()),
            f"A GAM with {blocks.sum():,} coefficients on {len(rows):,} rows",
            "Drop covariates, give fewer terms, or set a window.",
        )

        scale = y[rows].std() or 1.0
        present, counts = np.unique(groups[rows], return_counts=True)
        means, moments = _moments(parts, features, y / scale, np.split(rows, np.cumsum(counts)[:-1]))
        squares = (np.einsum("gii->i", moments) + counts @ means**2)[:-1] / len(rows)
        usable = np.flatnonzero(counts >= min(_FEWEST_ROWS, counts.max()))
        slopes = np.zeros((len(present), 0))
        if parts:
            tuning = usable[:: max(len(usable) // _TUNING_MODELS, 1)]
            # A day's rows in one model are near copies, and together count for one observation.
            copies = features.grid.per_day / models if self.by_time_of_day else 1
            moments /= copies
            penalties = choose_penalties(moments[tuning], counts[tuning] / copies, blocks, squares)
            slopes = np.array([solve(each, penalties) for each in moments])
        intercepts = means[:, -1] - (means[:, :-1] * slopes).sum(axis=1)
        nearest = usable[np.abs(np.arange(models)[:, None] - present[usable]).argmin(axis=1)]
        ends = np.cumsum([sum(part.basis.blocks) for part in parts], dtype=int)
        by_part = np.split(scale * slopes[nearest], ends, axis=1)[:-1]
        seen = [_ranges(features.numbers(part.term.feature)[rows], counts)[:, nearest] for part in parts]
        return FittedGAM(scale * intercepts[nearest], parts, by_part, seen)


class Part(NamedTuple):
    """A term with its basis."""

    term: Term
    basis: Basis
    levels: pd.Index | None

    @classmethod
    def learn(cls, term: Term, features: Features, rows: Ints) -> Part | None:
        """The term with its basis on these rows, or None where its feature does not vary."""
        numeric = [term.by] if isinstance(term, Categorical) else [term.feature, term.by]
        for name in numeric:
            if name is not None and features.levels(name) is not None:
                raise TypeError(f"{term!r} needs numbers, and {name!r} holds categories. Use Categorical.")
        basis = term.learn(features.numbers(term.feature)[rows])
        if basis is None:
            return None
        return cls(term, basis, features.levels(term.feature))

    def at(self, values: Floats) -> Floats:
        typical = self.basis.typical
        plain = np.isnan(values) | (values == typical)
        columns = self.term.at(self.basis, np.append(np.where(plain, typical, values), typical))
        columns = columns[:-1] - columns[-1]
        columns[plain] = 0  # exactly, since the penalties have no unit and would let rounding be fitted
        return columns

    def columns(self, features: Features, rows: Ints | slice) -> Floats:
        columns = self.at(features.numbers(self.term.feature, rows))
        if self.term.by is not None:
            columns *= np.nan_to_num(features.numbers(self.term.by, rows))[:, None]
        return columns


@dataclass(frozen=True, repr=False, eq=False)
class FittedGAM:
    """A fitted `GAM`. The forecast is the time of day's intercept plus the effect of each term."""

    intercepts: Floats
    _parts: list[Part]
    _slopes: list[Floats]
    _seen: list[Floats]

    @property
    def terms(self) -> list[Term]:
        """The terms whose features varied in training."""
        return [part.term for part in self._parts]

    def predict(self, features: Features) -> Floats:
        """A forecast for each row.

        Args:
            features: the rows to forecast.
        """
        groups = _model_numbers(features, len(self.intercepts))
        forecasts = self.intercepts[groups]
        for start in range(0, len(features), _BATCH):
            rows = slice(start, start + _BATCH)
            for part, slopes in zip(self._parts, self._slopes, strict=True):
                forecasts[rows] += np.einsum("ij,ij->i", part.columns(features, rows), slopes[groups[rows]])
        return forecasts

    def effect(self, term: Hashable) -> pd.DataFrame:
        """A term's effect, from that of its typical value, with a column for each hour that has a model.

        It is NaN outside the values that were seen at that hour.

        Args:
            term: its label, such as 'temperature' or 'temperature × weekend'.
        """
        labels = [each.label for each in self.terms]
        if str(term) not in labels:
            raise ValueError(f"The GAM has no term {term!r}. Its terms are {labels}.")
        place = labels.index(str(term))
        part, slopes, (low, high) = self._parts[place], self._slopes[place], self._seen[place]
        shown, values = pd.Index(part.basis.shown), part.basis.shown[:, None]
        effect = part.at(part.basis.shown) @ slopes.T
        if not isinstance(part.term, Cyclic):
            effect[(values < low) | (values > high)] = np.nan
        if isinstance(part.term, Categorical):
            names = _WEEKDAYS if part.term.feature == "weekday" and part.levels is None else part.levels
            if names is not None and shown.isin(range(len(names))).all():
                shown = names[shown.astype(int)]
            else:
                shown = shown.map("{:g}".format)
        hours = pd.Index(np.arange(len(slopes)) * 24 / len(slopes), name="hour")
        return pd.DataFrame(effect, shown.rename(str(term)), hours)

    def plot(self, *terms: Hashable, **options: Any) -> Figure:
        """A figure of the terms' effects, with a line for each time of day.

        Args:
            *terms: their labels. The default is the large effects, up to nine.
            **options: those of every figure: `ax`, `title` and `unit`.
        """
        from mixture._views.plots.effects import effects as draw

        effects = [self.effect(term) for term in terms or dict.fromkeys(each.label for each in self.terms)]
        if not effects:
            raise ValueError("The GAM has no effect to plot: none of its features varied in training.")
        if not terms:
            sizes = pd.Series([(effect.max() - effect.min()).mean() for effect in effects])
            effects = [effects[place] for place in sizes[sizes >= sizes.max() / 100].nlargest(9).index]
        return draw(effects, **options)

    def __repr__(self) -> str:
        times = f" at each of {len(self.intercepts)} times of day" if len(self.intercepts) > 1 else ""
        return f"<GAM with {len(self._parts)} terms{times}>"


def _moments(parts: list[Part], features: Features, y: Floats, groups: list[Ints]) -> tuple[Floats, Floats]:
    """The means and the centred cross-products of [X, y] on each group of rows."""
    means, moments, together = [], [], max(_BATCH // max(map(len, groups)), 1)
    for start in range(0, len(groups), together):
        batch = groups[start : start + together]
        rows = np.concatenate(batch)
        table = np.vstack([*(part.columns(features, rows).T for part in parts), y[rows]])
        for piece in np.split(table, np.cumsum([len(group) for group in batch])[:-1], axis=1):
            means.append(piece.mean(axis=1))
            piece -= means[-1][:, None]
            moments.append(piece @ piece.T)
    return np.array(means), np.array(moments)


def _ranges(values: Floats, counts: Ints) -> Floats:
    """The least and the greatest value of each run of `counts` values."""
    starts = np.cumsum(counts) - counts
    return np.array([np.fmin.reduceat(values, starts), np.fmax.reduceat(values, starts)])


def _model_numbers(features: Features, models: int) -> Ints:
    """Which of the day's models serves each row."""
    return features.grid.clock[features.span] % DAY * models // DAY
