"""Online correction of a builder's forecasts, by a Kalman filter on its own past errors."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from mixture._base.arrays import Floats, Ints
from mixture._mixture import Mixture
from mixture.experts._features.grid import TimeGrid
from mixture.experts._features.lags import error_lags, lag_slots
from mixture.rules import Kalman

_INPUT_SCALE = 0.2  # small inputs keep the filter's first steps small


class Delayed(NamedTuple):
    """A run of rows at one lead."""

    y: Floats
    span: slice
    origins: Ints  # for every row of the data, the first slot that is unknown when it is forecast
    grid: TimeGrid
    timing: Any  # a `Schedule`, or `Cutoffs`


def corrected(forecasts: pd.DataFrame, series: Delayed) -> pd.DataFrame:
    """Each column plus its forecast error. Quantiles move with their median, which keeps their spread."""
    if forecasts.columns.dtype.kind != "f":
        return forecasts.apply(lambda column: column + _expected_error(column, series))
    if 0.5 not in forecasts:
        raise ValueError("To be corrected, a builder of quantiles must give the level 0.5 too.")
    return forecasts.add(_expected_error(forecasts[0.5], series), axis=0)


def _expected_error(forecast: pd.Series, series: Delayed) -> pd.Series:
    grid, errors = series.grid, series.y - forecast.to_numpy()
    sources = {name: slots[series.span] for name, slots in lag_slots(grid, series.origins).items()}
    inputs = pd.DataFrame(error_lags(grid.on_slots(errors, series.span), sources, grid), forecast.index)
    # A break often changes the swing between day and night, or weekday and weekend, as well as the level.
    swing = forecast - forecast.rolling(grid.season, min_periods=1).mean()
    inputs["swing"] = inputs["size"] * swing / np.sqrt(np.square(swing).expanding().mean())
    # Errors within a day are much alike, so together they count for about one observation.
    inputs = inputs.fillna(0.0) * (_INPUT_SCALE / np.sqrt(grid.per_day))
    inputs["no correction"] = 0.0
    prior = (inputs.columns == "no correction").astype(float)
    return Mixture(errors, inputs, Kalman(), prior=prior, schedule=series.timing, screen=False).predictions
