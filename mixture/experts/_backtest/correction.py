"""Online correction of a builder's forecasts, by a regression on its own past errors.

A break changes the shape of the day and of the week, as well as the level. So beside the latest errors, the
regression reads those at the row's own time of day, and how far the forecast lies from recent observations.
"""

from typing import NamedTuple

import numpy as np
import pandas as pd

from mixture._base.arrays import Floats, Ints
from mixture.experts._features.grid import TimeGrid
from mixture.experts._features.lags import cycle_slots, usual, values_at
from mixture.experts._features.relearning import Sample, daily_cuts, huber_weights, lead_weights

# In days, or in rows where these are further apart.
_HALF_LIFE, _SIZE_HALF_LIFE = 60, 30
_PENALTY = 10  # days that speak for no correction
_REACH = 6  # of an input, in usual errors
_MOST_SHARE = 1.5
_FADING = 5  # how fast the last error's own share fades, per day ahead


class Delayed(NamedTuple):
    """A run of rows at one lead."""

    y: Floats
    span: slice
    origins: Ints  # for each row, the first slot that is unknown when it is forecast
    lags: dict[str, Floats]  # the target's, as each row knew them
    weekend: Floats  # 1 on the rows of a weekend
    grid: TimeGrid
    first_wanted: int  # earlier rows are only learned from, and stay as they are


def corrected(forecasts: pd.DataFrame, series: Delayed) -> pd.DataFrame:
    """Each column plus its forecast error. Quantiles move with their median, which keeps their spread."""
    if forecasts.columns.dtype.kind != "f":
        errors = [_expected_error(column, series) for column in forecasts.to_numpy().T]
        return forecasts + np.column_stack(errors)
    if 0.5 not in forecasts:
        raise ValueError("To be corrected, a builder of quantiles must give the level 0.5 too.")
    return forecasts.add(_expected_error(forecasts[0.5].to_numpy(), series), axis=0)


def _expected_error(forecast: Floats, series: Delayed) -> Floats:
    grid, wanted = series.grid, slice(series.first_wanted, None)
    slots, errors = grid.slots[series.span], series.y - forecast
    # The errors' own grid starts with their first week, as the history before it may be long.
    offset = slots.min() // grid.season * grid.season
    past, origins = grid.on_slots(errors, series.span)[offset:], series.origins - offset
    size = values_at(_size(past, grid), origins - 1)
    size[~(size > 1e-12 * np.abs(forecast))] = np.nan  # a builder that makes no error needs no correction

    weekend = grid.on_slots(series.weekend, series.span)[offset:]
    same_time = cycle_slots(slots - offset, origins, grid.per_day)
    inputs = [each / size for each in _at_that_time(past, weekend, series.weekend, same_time, grid)]
    general = [each / size for each in _latest(past, slots - offset, origins, grid)]
    general += [_relative(each, grid) for each in _gaps(forecast, series.lags)]
    # What other hours tell counts in proportion to this hour's own errors, so a solar night stays as it is.
    own_size = np.sqrt(values_at(usual(past**2, grid.per_day, _SIZE_HALF_LIFE), same_time))
    inputs += [each * np.fmin(own_size / size, _MOST_SHARE) for each in general]
    table = np.nan_to_num(np.column_stack(inputs)).clip(-_REACH, _REACH)
    weights = huber_weights(errors, size) * lead_weights(slots, series.origins, grid)
    sample = Sample.of(table, errors / size, weights, slots, grid, 1)
    cuts, expected = daily_cuts(series.origins, grid), np.zeros(len(forecast))
    expected[wanted] = sample.relearned(table[wanted], slots[wanted], cuts[wanted], _HALF_LIFE, _PENALTY)
    return np.nan_to_num(expected * size)


def _latest(errors: Floats, slots: Ints, origins: Ints, grid: TimeGrid) -> list[Floats]:
    """The last error, as it is and fading with the lead, and the last day's mean."""
    last = values_at(errors, origins - 1)
    fading = 2 * last * np.exp(-_FADING * (slots - origins) / grid.per_day)
    mean = pd.Series(errors).rolling(max(grid.per_day, 4), min_periods=1).mean()
    return [last, fading, values_at(mean, origins - 1)]


def _at_that_time(
    errors: Floats, weekends: Floats, on_weekend: Floats, same_time: Ints, grid: TimeGrid
) -> list[Floats]:
    """Mean errors at the row's time of day: over days, over weeks, and on its own kind of day."""

    def mean(values: Floats, half_life: float) -> Floats:
        return values_at(usual(values, grid.per_day, half_life), same_time)

    working, resting = (mean(np.where(weekends == kind, errors, np.nan), 7) for kind in (0, 1))
    return [mean(errors, 3), mean(errors, 14), np.where(on_weekend == 1, resting, working)]


def _gaps(forecast: Floats, lags: dict[str, Floats]) -> list[Floats]:
    """How far recent observations, at the row's point of a season and on average, lie from the forecast."""
    names = "last_day", "last_week", "last_year", "usual_day", "mean_week", "mean_year"
    return [lags[name] - forecast for name in names if name in lags]


def _relative(values: Floats, grid: TimeGrid) -> Floats:
    size = _size(values, grid)
    return np.divide(values, size, out=np.zeros(len(values)), where=size > 0)


def _size(values: Floats, grid: TimeGrid) -> Floats:
    """The running root mean square."""
    return np.sqrt(pd.Series(values**2).ewm(halflife=_SIZE_HALF_LIFE * grid.per_day).mean().to_numpy())
