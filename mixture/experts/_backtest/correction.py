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
from mixture.experts._features.relearning import Sample, daily_cuts, huber_weights

# In days, or in rows where these are further apart.
_HALF_LIFE, _SIZE_HALF_LIFE = 60, 30
_PENALTY = 10  # days that speak for no correction
_REACH = 6  # of an input, in usual errors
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
    inputs = [each / size for each in _past_errors(past, weekend, slots - offset, origins, grid)]
    inputs += [_relative(each, grid) for each in _gaps(forecast, series.lags)]
    table = np.nan_to_num(np.column_stack(inputs)).clip(-_REACH, _REACH)
    sample = Sample.of(table, errors / size, huber_weights(errors, size), slots, grid, 1)
    cuts, expected = daily_cuts(series.origins, grid), np.zeros(len(forecast))
    expected[wanted] = sample.relearned(table[wanted], slots[wanted], cuts[wanted], _HALF_LIFE, _PENALTY)
    return np.nan_to_num(expected * size)


def _past_errors(errors: Floats, weekend: Floats, slots: Ints, origins: Ints, grid: TimeGrid) -> list[Floats]:
    """The last error, the last day's mean, and means at the row's time of day with several memories."""
    day, last = grid.per_day, origins - 1
    same_time = cycle_slots(slots, origins, day)
    latest = values_at(errors, last)
    mean = pd.Series(errors).rolling(max(day, 4), min_periods=1).mean()
    on_weekdays, on_weekends = (
        values_at(usual(np.where(weekend == kind, errors, np.nan), day, 7), same_time) for kind in (0, 1)
    )
    return [
        latest,
        2 * latest * np.exp(-_FADING * (slots - origins) / day),
        values_at(mean, last),
        values_at(usual(errors, day, 3), same_time),
        values_at(usual(errors, day, 14), same_time),
        np.where(weekend[slots] == 1, on_weekends, on_weekdays),
    ]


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
