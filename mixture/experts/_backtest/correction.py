"""Online correction of a builder's forecasts, by a Kalman filter on its own past errors."""

import numpy as np
import pandas as pd

from mixture._base.arrays import Floats
from mixture._base.schedule import Schedule
from mixture._mixture import Mixture
from mixture.experts._features.table import Features
from mixture.rules import Kalman

_INPUT_SCALE = 0.2  # small inputs keep the filter's first steps small


def corrected(forecasts: pd.DataFrame, y: Floats, features: Features, schedule: Schedule) -> pd.DataFrame:
    """Each column plus its forecast error. Quantiles move with their median, which keeps their spread."""
    if forecasts.columns.dtype.kind != "f":
        return forecasts.apply(lambda column: column + _expected_error(column, y, features, schedule))
    if 0.5 not in forecasts:
        raise ValueError("To be corrected, a builder of quantiles must give the level 0.5 too.")
    return forecasts.add(_expected_error(forecasts[0.5], y, features, schedule), axis=0)


def _expected_error(forecast: pd.Series, y: Floats, features: Features, schedule: Schedule) -> pd.Series:
    grid, inputs = features.grid, features.past_errors(forecast.to_numpy())
    # A break often changes the swing between day and night, or weekday and weekend, as well as the level.
    swing = forecast - forecast.rolling(grid.season, min_periods=1).mean()
    inputs["swing"] = inputs["size"] * swing / np.sqrt(np.square(swing).expanding().mean())
    # Errors within a day are much alike, so together they count for about one observation.
    inputs = inputs.fillna(0.0) * (_INPUT_SCALE / np.sqrt(grid.per_day))
    inputs["no correction"] = 0.0
    prior = (inputs.columns == "no correction").astype(float)
    return Mixture(
        y - forecast.to_numpy(), inputs, Kalman(), prior=prior, schedule=schedule, screen=False
    ).predictions
