"""A prediction band, and how good it was."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from mixture._base.arrays import Floats
from mixture._base.clock import TIME_INDEXES
from mixture._base.timing import Timing
from mixture._inputs.selection import groups
from mixture._state.snapshot import Snapshot

_CLOCKS = (*TIME_INDEXES, pd.TimedeltaIndex)


@dataclass(frozen=True, eq=False, repr=False)
class Band:
    """The range that should hold each observation with probability `level`.

    Its figures are means over the rows that have both a band and an observation. An observation that lies
    on an end is covered.

    Attributes:
        predictions: the mixture's forecasts.
        reliable: False during the warm-up, and on rows further ahead than the schedule.
    """

    level: float
    method: str
    schedule: Timing
    y: pd.Series
    predictions: pd.Series
    lower: pd.Series
    upper: pd.Series
    reliable: pd.Series

    @property
    def coverage(self) -> float:
        """The share of the observations that fell inside."""
        return float(self._marks()["coverage"].mean())

    @property
    def score(self) -> float:
        """The mean interval score: the width, plus 2 / (1 − level) × the distance of a miss."""
        return float(self._marks()["score"].mean())

    @property
    def width(self) -> float:
        """The mean width. Where nothing is observed yet, it is taken over all the rows."""
        marked = self._marks()["width"]
        return float((marked if marked.count() else self.upper - self.lower).mean())

    def summary(self, by: Any = None) -> pd.DataFrame:
        """The rows counted, coverage, the shares that fell below and above, mean width and interval score.

        `by` gives a line to each "hour", "time of day", "weekday", "month" or "year", to each period of a
        pandas frequency, or to each group of anything else that `groupby` takes.
        """
        marks = self._marks()
        keys = pd.Index(["all"]).repeat(len(marks)) if by is None else groups(marks.index, by)
        grouped = marks.groupby(keys, observed=True)
        table = grouped.mean()
        table.insert(0, "rows", grouped["coverage"].count())
        return table

    def rolling(self, window: Any = None) -> pd.DataFrame:
        """The summary's means over a trailing window: rows, or a duration such as "30D".

        By default it is a tenth of the rows, and at least 20.
        """
        marks = self._marks()
        window = max(len(marks) // 10, 20) if window is None else window
        least = (window + 1) // 2 if isinstance(window, int | np.integer) else 1
        if not isinstance(window, int | np.integer) and not isinstance(marks.index, _CLOCKS):
            raise ValueError(
                f"window={window!r} needs a time index, and the rows have none. Give a number of rows."
            )
        if least < 1:
            raise ValueError(f"window must be at least one row, or a duration such as '30D', not {window}.")
        return marks.rolling(window, min_periods=least).mean()

    def to_frame(self) -> pd.DataFrame:
        """The columns y, forecast, lower, upper and reliable."""
        parts = self.y, self.predictions, self.lower, self.upper, self.reliable
        names = "y", "forecast", "lower", "upper", "reliable"
        return pd.DataFrame({n: part.to_numpy() for n, part in zip(names, parts, strict=True)}, self.y.index)

    def plot(self, kind: str | None = None, **options: Any) -> Any:
        """A figure of the band, the observations and the misses."""
        from mixture._views import plot_band

        return plot_band(self, kind, **options)

    def __repr__(self) -> str:
        from mixture._views import band_text

        return band_text(self)

    def _repr_html_(self) -> str:
        from mixture._views import band_html

        return band_html(self)

    def _marks(self) -> pd.DataFrame:
        """Each row's part in the figures; NaN where it has no band or no observation."""
        y, lower, upper = self.y.to_numpy(), self.lower.to_numpy(), self.upper.to_numpy()
        below, above, width = y < lower, y > upper, upper - lower
        score = width + 2 / (1 - self.level) * np.abs(y - np.clip(y, lower, upper))
        marks = np.where(np.isnan(score), np.nan, [~(below | above), below, above, width, score])
        return pd.DataFrame(marks.T, self.y.index, ["coverage", "below", "above", "width", "score"])


def band_of(
    snapshot: Snapshot,
    level: float,
    method: str,
    predictions: Floats,
    lower: Floats,
    upper: Floats,
    reliable: np.ndarray,
) -> Band:
    """A band on a snapshot's rows. It keeps copies."""
    data = snapshot.data
    columns = [
        (data.target, data.y),
        ("forecast", predictions),
        ("lower", lower),
        ("upper", upper),
        ("reliable", reliable),
    ]
    series = (pd.Series(values, data.index, name=name, copy=True) for name, values in columns)
    return Band(level, method, snapshot.schedule, *series)
