"""Small load for the builders, and quick ways to run them."""

import numpy as np
import pandas as pd

from mixture import Schedule, experts
from mixture.experts import AR, GAM, LightGBM

DAY_AHEAD = Schedule.day_ahead()


START = "2023-10-20"  # clocks in Paris go back on the 29th


QUICK = [GAM(), AR(), LightGBM(trees=15)]


def synthetic(freq="3h", first="2023-08-20", last="2023-11-10", zone="Europe/Paris", seed=0):
    """Load with a daily and a weekly cycle, heating, holidays and correlated noise."""
    random = np.random.default_rng(seed)
    index = pd.date_range(first, last, freq=freq, tz=zone)
    if freq == "3h":  # on the wall clock, so that the hours stay the same through a clock change
        index = pd.date_range(first, last, freq=freq).tz_localize(zone)
    drifts = pd.DataFrame(random.normal(size=(len(index), 2))).ewm(alpha=0.3).mean().to_numpy()
    temperature = 12 - 8 * np.cos(2 * np.pi * index.day_of_year / 365) + 8 * drifts[:, 0]
    holiday = index.day_of_year % 17 == 0
    load = 1000 - 150 * np.cos(2 * np.pi * index.hour / 24) - 100 * ((index.day_of_week > 4) | holiday)
    load += 20 * np.abs(temperature - 16) + 20 * drifts[:, 1]
    return pd.DataFrame({"load": load, "temperature": temperature, "holiday": holiday * 1}, index)


def build(data, start=START, **options):
    options = {"schedule": DAY_AHEAD, "builders": QUICK, "refit": None, "progress": False} | options
    return experts.build(data, "load", start, **options)


def backtest(data, builder, start=START, **options):
    options = {"schedule": DAY_AHEAD, "refit": None, "progress": False} | options
    return experts.backtest(data, "load", start, builders=builder, **options)


def rmse(forecasts, y):
    return (forecasts.sub(y, axis=0) ** 2).mean() ** 0.5


class LeastSquares:
    def fit(self, inputs, y):
        self.slopes = np.linalg.lstsq(inputs.assign(one=1), y, rcond=1e-9)[0]

    def predict(self, inputs):
        return inputs.assign(one=1) @ self.slopes
