"""The peak, its time and the total of the rows that are still to come."""

from __future__ import annotations

import numpy as np
import pandas as pd

from mixture._bands.levels import tails
from mixture._base.arguments import NO_LIMITS
from mixture._base.arrays import Floats, Ints
from mixture._paths.copula import Copula, even_draws
from mixture._paths.issued import IssuedRows
from mixture._paths.periods import Periods
from mixture._paths.scenarios import PEAK_PATHS, shares_of_peaks
from mixture._paths.statistic import Statistic

_RANGE = ("lower", "forecast", "upper")


def coming_periods(
    issued: IssuedRows, coming: Ints, level: float, overs: tuple[str, ...]
) -> pd.DataFrame | None:
    """A line for each coming period, or one for all the `coming` rows if they make no whole periods.

    The columns are the `first` and `last` rows; the rows at which the peak is `likeliest`, and between which
    it comes with probability `level` (`earliest`, `latest`); `max_lower`, `max_forecast`, `max_upper` and the
    same for `sum`; and `reliable`. `attrs["over"]` is the first of `overs` whose periods fit, or None.
    The result is None where no one issue forecasts several of the rows.
    """
    for over in overs:
        periods = _whole_periods(issued, coming, over)
        if periods is not None:
            table = _peak_times(issued, periods, level)
            for of in ("max", "sum"):
                band = Statistic.calibrated(issued, of, over).holding(periods.rows()).band(level, NO_LIMITS)
                ranges = band.to_frame()
                table[[f"{of}_{end}" for end in _RANGE]] = ranges[list(_RANGE)].to_numpy()
            table["reliable"] = ranges["reliable"].to_numpy()
            table.attrs["over"] = over
            return table
    blocks = issued.snapshot.schedule.block_number(issued.index)[coming]
    if len(coming) < 2 or blocks[0] != blocks[-1]:
        return None
    return _from_paths(issued, coming, level)


def _whole_periods(issued: IssuedRows, coming: Ints, over: str) -> Periods | None:
    """The periods that lie among the coming rows, if they hold at least half of them."""
    try:
        periods = Periods.of(issued.index, issued.snapshot.schedule, over)
    except ValueError:  # no issue forecasts one whole
        return None
    periods = periods.take((periods.firsts >= coming[0]) & (periods.lasts <= coming[-1]))
    return periods if 2 * periods.sizes.sum() >= len(coming) else None


def _from_paths(issued: IssuedRows, coming: Ints, level: float) -> pd.DataFrame:
    """The rows as one period. No earlier ones calibrate it, so its ranges are those of the paths."""
    period = Periods(coming[:1], np.array([len(coming)]), np.zeros(1, int), issued.index[coming[:1]])
    table, paths = _peak_times(issued, period, level), _paths(issued, coming)
    for of in ("max", "sum"):
        lower, upper = np.quantile(period.reduced(paths, of), tails(level))
        forecast = period.reduced(issued.forecast[coming], of)[0]
        table[[f"{of}_{end}" for end in _RANGE]] = [[lower, forecast, upper]]
    table["reliable"] = issued.reliable[coming].all()
    table.attrs["over"] = None
    return table


def _paths(issued: IssuedRows, rows: Ints) -> Floats:
    return Copula(issued, rows).paths(rows, even_draws(PEAK_PATHS))


def _peak_times(issued: IssuedRows, periods: Periods, level: float) -> pd.DataFrame:
    chances = np.nan_to_num(shares_of_peaks(periods, _paths(issued, periods.rows())))
    places = [_window(each, level) for each in np.split(chances, periods.offsets[1:])]
    table = pd.DataFrame(periods.firsts[:, None] + places, columns=["earliest", "likeliest", "latest"])
    return table.assign(first=periods.firsts, last=periods.lasts)


def _window(chances: Floats, level: float) -> tuple[int, int, int]:
    """The first, likeliest and last rows of the shortest run around the likeliest that holds `level`.

    >>> _window(np.array([0.05, 0.2, 0.6, 0.15, 0.0]), 0.9)
    (1, 2, 3)
    """
    likeliest, totals = int(chances.argmax()), np.append(0, chances.cumsum())
    starts = np.arange(likeliest + 1)
    ends = np.maximum(totals.searchsorted(totals[starts] + level - 1e-9) - 1, likeliest)
    start = int(np.where(ends < len(chances), ends - starts, np.inf).argmin())
    return start, likeliest, min(int(ends[start]), len(chances) - 1)
