"""What was usual at a time of day around a date, in the years before."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import pandas as pd

from mixture._base.arguments import whole
from mixture._base.arrays import Floats, Ints
from mixture.experts._features.relearning import part_of_day
from mixture.experts._features.table import Features
from mixture.experts.builder import Builder

_DATES = 365
_MOST_PARTS = 96  # of the day
_HALF_LIFE = 3  # years


@dataclass(frozen=True)
class Climatology(Builder):
    """The mean at the row's time of day around its date in earlier years, plus the effect of its weekday.

    It reads no lag and no covariate, which suits leads of weeks. Recent years count for more. A date that it
    has never met takes the values of the last one that it has.

    Args:
        days: how many days on either side of the date count.
        correct: whether the forecasts are corrected online, from their own errors.
    """

    days: int = 14

    def __post_init__(self) -> None:
        whole(self.days, "days", 0, _DATES // 2)

    def lead_groups(self, count: int) -> list[range]:
        """One fit for all leads.

        Args:
            count: how many leads there are.
        """
        return [range(1)]

    def fit(self, features: Features, y: Floats) -> FittedClimatology:
        """Average the years, and then what they leave on each weekday.

        Args:
            features: the training rows.
            y: their target, NaN where it is missing.
        """
        seen, years = ~np.isnan(y), features.numbers("trend")
        dates, weekdays, parts = (each[seen] for each in _places(features))
        weights, count = 0.5 ** ((years.max() - years[seen]) / _HALF_LIFE), _part_count(features)
        sums = np.zeros((2, _DATES, count))
        np.add.at(sums[0], (dates, parts), weights * y[seen])
        np.add.at(sums[1], (dates, parts), weights)
        reach = max(self.days, int(features.grid.days / 2) + 1)  # sparse rows fall on other dates each year
        totals, shares = np.sum([np.roll(sums, shift, axis=1) for shift in range(-reach, reach + 1)], axis=0)
        by_date = np.divide(totals, shares, out=np.full(totals.shape, np.nan), where=shares > 0)
        by_date = pd.DataFrame(np.tile(by_date, (2, 1))).ffill().to_numpy()[_DATES:]
        left = pd.Series(y[seen] - by_date[dates, parts]).groupby(weekdays * count + parts).mean()
        by_weekday = left.reindex(range(7 * count), fill_value=0.0).to_numpy().reshape(7, count)
        return FittedClimatology(by_date, by_weekday)


@dataclass(frozen=True, repr=False, eq=False)
class FittedClimatology:
    """A fitted `Climatology`. Each table has a column for each time of day."""

    by_date: Floats
    by_weekday: Floats

    def predict(self, features: Features) -> Floats:
        """A forecast for each row.

        Args:
            features: the rows to forecast.
        """
        dates, weekdays, parts = _places(features)
        return self.by_date[dates, parts] + self.by_weekday[weekdays, parts]

    def __repr__(self) -> str:
        return f"<Climatology at {self.by_date.shape[1]} times of day>"


def _part_count(features: Features) -> int:
    return min(features.grid.per_day, _MOST_PARTS)


def _places(features: Features) -> tuple[Ints, Ints, Ints]:
    """Each row's date, weekday and part of the day."""
    dates = np.round(features.numbers("time_of_year") * _DATES).astype(int) % _DATES
    weekdays = features.numbers("weekday") if features.grid.has_week else np.zeros(len(features))
    parts = part_of_day(features.slots, features.grid.per_day, _part_count(features))
    return dates, weekdays.astype(int), parts
