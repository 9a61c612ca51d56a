"""Paths on the rows that a user chooses, and when they peak."""

from typing import Any

import numpy as np
import pandas as pd

from mixture._base.arguments import whole
from mixture._base.arrays import Floats, Ints, require_memory
from mixture._base.leads import has_leads
from mixture._base.waiting import announced
from mixture._inputs.lead_rows import rows_of_issue
from mixture._inputs.selection import rows_in
from mixture._paths.copula import CURVES, Copula, even_draws, random_draws
from mixture._paths.issued import IssuedRows
from mixture._paths.periods import Periods
from mixture._state.history import observed_until

PEAK_PATHS = 512
_ROWS = 512  # whose paths are held at once


@announced("drawing scenarios")
def scenario_table(issued: IssuedRows, n: Any, period: Any, issue: Any, seed: Any) -> pd.DataFrame:
    """A column for each path. The arguments are those of `Mixture.scenarios`."""
    n, seed = whole(n, "n", 1), whole(seed, "seed")
    rows = waiting_rows(issued) if period is None and issue is None else chosen_rows(issued, period, issue)
    if not len(rows):
        raise ValueError(
            "No row waits for its observation. Add the coming forecasts with update(experts=...), "
            "or choose past rows with period=."
        )
    require_memory(8.0 * n * (len(rows) + CURVES), "These scenarios", "Ask for fewer, or a shorter period.")
    paths = Copula(issued, rows).paths(rows, random_draws(n, seed))
    return pd.DataFrame(paths, issued.index[rows], pd.RangeIndex(n, name="path"), copy=False)


@announced("drawing scenarios")
def peak_chances(issued: IssuedRows, over: Any, period: Any, issue: Any) -> pd.Series:
    """The probability that each row is the highest of its period, as `Mixture.peak_times` gives it."""
    rows = chosen_rows(issued, period, issue)
    periods = Periods.of(issued.index, issued.snapshot.schedule, over)
    periods, chances = periods.take(periods.holding(rows)), np.full(len(issued.index), np.nan)
    if len(periods.firsts):
        copula, draws = Copula(issued, periods.rows()), even_draws(PEAK_PATHS)
        for batch in periods.batches(_ROWS):
            chances[batch.rows()] = shares_of_peaks(batch, copula.paths(batch.rows(), draws))
    return pd.Series(chances[rows], issued.index[rows], name="probability of the peak")


def shares_of_peaks(periods: Periods, paths: Floats) -> Floats:
    """The share of the paths that peak on each row. Rows that tie, as on a ceiling, share their path."""
    peaks = paths == periods.reduced(paths, "max").repeat(periods.sizes, axis=0)
    ties = periods.reduced(peaks, "sum").repeat(periods.sizes, axis=0)
    with np.errstate(invalid="ignore"):  # a period with a row that has no forecast has no peak
        return (peaks / ties).mean(axis=1)


def waiting_rows(issued: IssuedRows) -> Ints:
    """The rows after the last observation. With leads, those of the latest issue."""
    index = issued.index
    rows = rows_of_issue(index) if has_leads(index) else np.arange(len(index))
    return rows[observed_until(issued.snapshot.given.y[rows]) :]


def chosen_rows(issued: IssuedRows, period: Any, issue: Any) -> Ints:
    """The rows that forecast a period, from one issue or from all."""
    index = issued.index
    if issue is None:
        return np.arange(len(index))[rows_in(index, period)]
    if not has_leads(index):
        raise ValueError(
            "issued= needs forecasts on an index named (issued, time), and these rows have one for each "
            "time. Use period= instead."
        )
    rows = rows_of_issue(index, issue)
    return rows[rows_in(index[rows], period)]
