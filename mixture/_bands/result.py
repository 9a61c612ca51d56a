"""A prediction band, and how good it was."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from mixture._bands.coverage import band_scores
from mixture._base.arguments import is_whole
from mixture._base.arrays import Floats
from mixture._base.clock import TIME_INDEXES
from mixture._base.leads import TIME, has_leads, time_numbers
from mixture._base.timing import Timing, carrying
from mixture._inputs.selection import groups, rows_in
from mixture._state.snapshot import Snapshot

_CLOCKS = (*TIME_INDEXES, pd.TimedeltaIndex)


@dataclass(frozen=True, eq=False, repr=False)
class Band:
    """The range that should hold each observation with probability `level`.

    Its scores are means over the rows that have both a band and an observation. An observation that lies
    on an end is covered.

    Attributes:
        level: the share of the observations that it should hold.
        method: "adaptive", "bounds" or "quantiles"; or "paths", where each row is a whole period.
        schedule: what was known when each row was issued.
        y: the observations, with NaN in place of faulty ones.
        predictions: the mixture's forecasts.
        lower, upper: the ends of the band.
        reliable: False during the warm-up, and on rows further ahead than the schedule.
        given: the observations as they were given. None where nothing was set aside.
    """

    level: float
    method: str
    schedule: Timing
    y: pd.Series
    predictions: pd.Series
    lower: pd.Series
    upper: pd.Series
    reliable: pd.Series
    given: pd.Series | None = None

    @property
    def coverage(self) -> float:
        """The share of the observations that fell inside."""
        return float(self._row_scores()["coverage"].mean())

    @property
    def score(self) -> float:
        """The mean interval score: the width, plus 2 / (1 − level) × the distance of a miss."""
        return float(self._row_scores()["score"].mean())

    @property
    def width(self) -> float:
        """The mean width. Where nothing is observed yet, it is taken over all the rows."""
        widths = self._row_scores()["width"]
        return float((widths if widths.count() else self.upper - self.lower).mean())

    @property
    def left_out(self) -> pd.Series:
        """Whether each row's observation was set aside as faulty."""
        given = self.y if self.given is None else self.given
        return (given.notna() & self.y.isna()).rename("left_out")

    def summary(self, by: Any = None, period: Any = None) -> pd.DataFrame:
        """The rows counted, coverage, the shares that fell below and above, mean width and interval score.

        Where observations were set aside, `left_out` counts them, and `raw_coverage` and `raw_score` are
        the scores with them.

        Args:
            by: gives a line to each "hour", "time of day", "weekday", "month" or "year", to each period of a
                pandas frequency, or to each group of anything else that `groupby` takes. With leads, also to
                each "lead" or "day of lead".
            period: as for `Mixture.summary`.
        """
        index = self.y.index
        keys = pd.Index(["all"]).repeat(len(index)) if by is None else groups(index, by)
        chosen = pd.Series(False, index)
        chosen.iloc[rows_in(index, period)] = True

        def grouped(values: Any) -> Any:
            return values.where(chosen, axis=0).groupby(keys, observed=True)

        scores = grouped(self._row_scores())
        table = scores.mean()
        table.insert(0, "rows", scores["coverage"].count())
        if self.given is not None:
            raw = grouped(self._row_scores(self.given)).mean()
            table["left_out"] = grouped(pd.Series(time_numbers(index), index).where(self.left_out)).nunique()
            table["raw_coverage"], table["raw_score"] = raw["coverage"], raw["score"]
        return table if period is None else table[chosen.groupby(keys, observed=True).any()]

    def rolling(self, window: Any = None) -> pd.DataFrame:
        """The summary's means over a trailing window.

        With leads, it has a row for each time, and a window holds every forecast of its times.

        Args:
            window: a number of rows, or a duration such as "30D". By default a tenth of the rows, and at
                least 20.
        """
        scores = self._row_scores()
        if not has_leads(scores.index):
            return _rolling_means(scores, window)
        by_time = scores.groupby(level=TIME)
        totals, counts = by_time.sum(min_count=1), by_time.count().replace(0, np.nan)
        return _rolling_means(totals, window) / _rolling_means(counts, window)

    def to_frame(self) -> pd.DataFrame:
        """The columns y, forecast, lower, upper and reliable."""
        parts = self.y, self.predictions, self.lower, self.upper, self.reliable
        names = "y", "forecast", "lower", "upper", "reliable"
        columns = {name: part.to_numpy() for name, part in zip(names, parts, strict=True)}
        return carrying(pd.DataFrame(columns, self.y.index), self.schedule)

    def plot(self, kind: str | None = None, **options: Any) -> Any:
        """A matplotlib figure, or the `ax` that was passed.

        Args:
            kind: "forecast" (the default), "coverage" or "width"; and on (issued, time), "leads" or "issue".
            options: `ax`, `period`, `title`, `unit`, `lead` or `issued`, and those of the kind.
        """
        from mixture import _views

        return _views.view_of("band", kind)(self, **options)

    def __repr__(self) -> str:
        from mixture import _views

        return _views.card("band", self).text()

    def _repr_html_(self) -> str:
        from mixture import _views

        return _views.card("band", self).html()

    def _row_scores(self, y: pd.Series | None = None) -> pd.DataFrame:
        y = self.y if y is None else y
        scores = band_scores(y.to_numpy(), self.lower.to_numpy(), self.upper.to_numpy(), self.level)
        return pd.DataFrame(scores, self.y.index)


def _rolling_means(scores: pd.DataFrame, window: Any) -> pd.DataFrame:
    if window is None:
        window = max(len(scores) // 10, 20)
    if is_whole(window):
        if window < 1:
            raise ValueError(f"window must be at least one row, or a duration such as '30D', not {window}.")
        return scores.rolling(window, min_periods=(window + 1) // 2).mean()
    if not isinstance(scores.index, _CLOCKS):
        raise ValueError(
            f"window={window!r} needs a time index, and the rows have none. Give a number of rows."
        )
    return scores.rolling(window, min_periods=1).mean()


def band_of(
    snapshot: Snapshot,
    level: float,
    method: str,
    predictions: Floats,
    lower: Floats,
    upper: Floats,
    reliable: np.ndarray,
) -> Band:
    """A band on a snapshot's rows."""
    data = snapshot.data
    given = snapshot.given.y if snapshot.findings().faulty_y().any() else None
    columns = data.y, predictions, lower, upper, reliable, given
    return labelled_band(level, method, snapshot.schedule, data.index, data.target, columns)


def labelled_band(
    level: float,
    method: str,
    schedule: Timing,
    index: pd.Index,
    target: Hashable,
    columns: Sequence[np.ndarray | None],
) -> Band:
    """A band whose Series are copies of `columns`, which are in the order of its attributes."""
    names = target, "forecast", "lower", "upper", "reliable", target
    series = (
        pd.Series(values, index, name=name, copy=True)
        for name, values in zip(names, columns, strict=True)
        if values is not None
    )
    band = Band(level, method, schedule, *series)
    for issued in (band.predictions, band.lower, band.upper):
        carrying(issued, band.schedule)
    return band
