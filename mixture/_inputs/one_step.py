"""Whether forecasts on rows shorter than a day can have been made one step ahead.

A forecast that had the last observation leaves an error that the last error hardly predicts. So where even
the best expert's errors run on from row to row, the forecasts were made further ahead. The exception is a
crude one-step forecast such as the last value, which gives itself away by moving as its last error says.
All correlations are of ranks, which spikes and faulty values barely move.
"""

import math
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
import pandas as pd

from mixture._base.arrays import Floats, Ints, spaced_rows
from mixture._base.clock import DAY, wall_clock
from mixture._inputs.frames import Data
from mixture._inputs.times import as_times

RUNS_ON = 0.4  # on load and prices, good one-step errors correlate below 0.3, and day-ahead ones above 0.7
CHASES = 0.85  # the last value's moves correlate with its errors at 1
FEWEST_PAIRS, MOST_PAIRS = 40, 500  # of neighbouring rows
QUICK_PAIRS, CHANGES_SIDE = 256, 0.42  # at a correlation of 0 the share is a half, and at 0.5 a third


class Evidence(NamedTuple):
    """What one series says against one step ahead."""

    correlation: float  # of the best expert's error with its error on the row before
    further_ahead: bool


def refuse_if_further_ahead(series: Iterable[Data]) -> None:
    """Refuse to assume one step ahead, if most of the series that can be judged speak against it."""
    judged = [found for found in map(evidence, series) if found is not None]
    against = [found.correlation for found in judged if found.further_ahead]
    if len(against) > len(judged) / 2:
        raise ValueError(
            "No schedule was given, and these forecasts do not look one step ahead: even the best expert's "
            f"errors run on from row to row (rank correlation {np.median(against):.2f}). Learning from each "
            "row before the next would flatter the scores and narrow the bands. Say when they were issued, "
            'as you make the mixture: schedule="day ahead" (or another Schedule), or schedule="one step" if '
            "each row's observation really is known before the next is forecast."
        )


def evidence(data: Data) -> Evidence | None:
    """None where rows are not shorter than a day, or too few tell anything."""
    if _is_plainly_fresh(data):
        return Evidence(0.0, False)
    rows = _telling_rows(data)
    if len(rows) < FEWEST_PAIRS:
        return None
    before, after = _point_forecasts(data, rows - 1), _point_forecasts(data, rows)
    paired = ~np.isnan(before + after)
    counts = paired.sum(axis=0)
    if counts.max() < FEWEST_PAIRS:
        return None
    sizes = np.sort(np.where(paired, np.abs(after - data.y[rows, None]), np.inf), axis=0)
    medians = sizes[counts // 2, np.arange(len(counts))]
    best = np.where(counts >= max(FEWEST_PAIRS, counts.max() / 4), medians, np.inf).argmin()

    kept = paired[:, best]
    rows, before, after = rows[kept], before[kept, best], after[kept, best]
    last_errors, errors = data.y[rows - 1] - before, data.y[rows] - after
    if np.median(np.abs(errors - last_errors)) <= 1e-12 * np.median(np.abs(after)):
        return None  # the observations plus a constant: the ranks would be those of rounding
    last_ranks = _ranks(last_errors)
    correlation = float(last_ranks @ _ranks(errors))
    runs_on = correlation > RUNS_ON + 2 / math.sqrt(len(rows))  # two standard errors
    return Evidence(correlation, runs_on and float(last_ranks @ _ranks(after - before)) < CHASES)


def _is_plainly_fresh(data: Data) -> bool:
    """The quick look at a long series: whether the best expert's error changes side about every other row."""
    if len(data.y) < 2 * QUICK_PAIRS or data.awake is not None or isinstance(data.names, pd.MultiIndex):
        return False
    rows = 1 + spaced_rows(len(data.y) - 1, QUICK_PAIRS)
    errors = data.y[rows, None] - data.experts[rows]
    best = np.argmin(np.partition(np.abs(errors), QUICK_PAIRS // 2, axis=0)[QUICK_PAIRS // 2])
    now, before = errors[:, best], data.y[rows - 1] - data.experts[rows - 1, best]
    centre = np.partition(now, QUICK_PAIRS // 2)[QUICK_PAIRS // 2]
    return int(np.count_nonzero((now - centre) * (before - centre) < 0)) > CHANGES_SIDE * QUICK_PAIRS


def _telling_rows(data: Data) -> Ints:
    """A sample of the rows whose observation differs from the one a step before, if that is under a day."""
    times = as_times(data.index)
    if times is None:
        return np.empty(0, int)
    # Nights of no sun, and stuck meters, would show any steady bias as an error that runs on.
    rows = np.flatnonzero(np.abs(np.diff(data.y)) > 0) + 1
    rows = rows[spaced_rows(len(rows), MOST_PAIRS)]
    if not len(rows):
        return rows
    steps = np.diff(wall_clock(times[np.column_stack([rows - 1, rows]).ravel()]))[::2]
    usual = np.median(steps)
    return rows[(steps > 0) & (steps < 1.5 * usual) & (usual < DAY)]


def _point_forecasts(data: Data, rows: Ints) -> Floats:
    """Each expert's forecasts, and NaN where it sleeps. The mean of an expert's quantiles stands for them."""
    forecasts = data.experts[rows]
    if data.awake is not None:
        forecasts = np.where(data.awake[rows] > 0, forecasts, np.nan)
    if isinstance(data.names, pd.MultiIndex) and data.names.levels[-1].dtype.kind == "f":
        return pd.DataFrame(forecasts.T, data.names).groupby(level=0).mean().to_numpy().T
    return forecasts


def _ranks(values: Floats) -> Floats:
    """Ranks, centred and of unit length, so that their product is a correlation. Ties share a rank."""
    _, groups, counts = np.unique(values, return_inverse=True, return_counts=True)
    ranks = (counts.cumsum() - counts / 2 - len(values) / 2)[groups]
    return ranks / (np.linalg.norm(ranks) or 1.0)
