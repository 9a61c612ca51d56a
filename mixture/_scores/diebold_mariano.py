"""Whether a gain is real: Diebold and Mariano's test."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import pandas as pd

from mixture._base.arrays import Floats, Ints
from mixture._base.leads import ISSUED, distinct_times, has_leads, time_numbers
from mixture._base.timing import Timing


class Dependence(NamedTuple):
    """What ties the errors of some rows together: a shared horizon, and with leads a shared time."""

    horizon: int  # how many times ahead they were forecast
    times: Ints | None = None  # the number of each row's time, where several rows may have one

    @classmethod
    def on(cls, index: pd.Index, schedule: Timing) -> Callable[[pd.Index], "Dependence"]:
        """A function that gives the dependence within any part of an index."""
        if has_leads(index):
            return cls.of_leads
        # From the schedule, and not from what was known: rows that still wait would stretch the horizon.
        plain = cls.of_steps(np.arange(1, len(index) + 1) - schedule.known(index))
        return lambda _: plain

    @classmethod
    def of_steps(cls, ahead: Ints, times: Ints | None = None) -> "Dependence":
        """From how far ahead each row was forecast. A few that went further do not count."""
        return cls(int(np.quantile(ahead, 0.99)), times)

    @classmethod
    def of_leads(cls, index: pd.MultiIndex) -> "Dependence":
        """For rows on (issued, time). The horizon counts their own times, which may be one a day."""
        times = time_numbers(index)
        begun = distinct_times(index).searchsorted(index.get_level_values(ISSUED))
        return cls.of_steps(times + 1 - begun, times)

    def p_value(self, differences: Floats, rows: slice | np.ndarray) -> float:
        """The test on the loss differences of some of the rows. Those of one time are summed to one."""
        if self.times is not None:
            times = self.times[rows]
            differences = np.bincount(times, differences).astype(float)[np.bincount(times) > 0]
        return diebold_mariano(differences, self.horizon)


def diebold_mariano(differences: Floats, horizon: int = 1) -> float:
    """The two-sided p-value for a mean of zero, in a series of loss differences that may be autocorrelated.

    The long-run variance is Newey and West's. Its window is the longest of 1.3√T (Lazarus, Lewis, Stock and
    Watson, 2018), Andrews's (1991) choice and twice the horizon. So long a window makes the variance noisy,
    which Student's t allows for. The result is NaN where the rows do not fill two windows.
    """
    from scipy.special import stdtr

    size = len(differences)
    if size < 8:
        return np.nan
    mean = differences.mean()
    if np.isnan(mean):
        return np.nan
    low, high = differences.min(), differences.max()
    if low == high:
        return float(mean == 0)
    scale, centred = max(-low, high), differences - mean
    centred /= scale
    rho = np.clip(centred[1:] @ centred[:-1] / (centred @ centred), 0, 0.999)
    andrews = min(1.1447 * (size * (2 * rho / (1 - rho**2)) ** 2) ** (1 / 3), size // 2)
    window = math.ceil(max(1.3 * math.sqrt(size), andrews, 2 * horizon))
    if size < 2 * window:
        return np.nan
    # Bartlett's weights on the autocovariances come to the mean square of the moving sums.
    totals, share = np.cumsum(centred, out=centred), window / size
    sums = totals[:window], totals[window:] - totals[:-window], totals[-1] - totals[-window:]
    variance = sum(part @ part for part in sums) / (window * size) / (1 - share + share**2 / 3)
    return float(2 * stdtr(1.5 / share, -abs(mean / scale) / math.sqrt(variance / size)))
