"""A forecasting desk's mornings, and the backtest that they must equal."""

import numpy as np
import pandas as pd

from mixture import Mixture, experts
from mixture._base.leads import lead_index


def weather_forecasts(temperature, days=8):
    """Vintages made each day at 06:00, whose errors grow with the lead."""
    times, random = temperature.index, np.random.default_rng(1)
    made = np.flatnonzero((times.hour == 6) & (times.minute == 0))
    per_day = int(np.median(np.diff(made)))
    rows = made[:, None] + np.arange(days * per_day)
    errors = random.normal(0, 1 / np.sqrt(per_day), rows.shape).cumsum(axis=1)
    inside = rows < len(times)
    index = lead_index(times[made].repeat(inside.sum(axis=1)), times[rows[inside]])
    return pd.DataFrame({"temperature": temperature.to_numpy()[rows[inside]] + errors[inside]}, index)


def known_at(issued, data, vintages=None, days=9):
    """The rows and the vintages that the desk has at a time of issue."""
    rows = data.loc[: issued + pd.Timedelta(days=days)].copy()
    rows.loc[issued:, ["load", *([] if vintages is None else vintages)]] = np.nan
    return rows, None if vintages is None else vintages.loc[:issued]


def backtested(data, start, level=0.9, model="auto", **options):
    """The forecasts and bands of a backtest on all the data, with the columns of `Forecaster.forecast`."""
    mix = Mixture(data["load"], experts.build(data, "load", start, progress=False, **options), model)
    band = mix.band(level)
    return pd.DataFrame({"forecast": mix.predictions, "lower": band.lower, "upper": band.upper})
