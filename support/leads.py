"""Forecasts of a whole horizon, whose best expert changes with the lead."""

import numpy as np
import pandas as pd

from mixture import Schedule

WEEK = Schedule.every("1D", at="08:00", horizon="7D")


def horizons(days=120, schedule=WEEK, step="1h", seed=0):
    """Load on Paris time, and two experts on (issued, time). Only `sharp` worsens with the lead."""
    random = np.random.default_rng(seed)
    start = pd.Timestamp("2024-02-01", tz="Europe/Paris")
    times = pd.date_range(start, start + pd.DateOffset(days=days), freq=step, inclusive="left")

    def drift(count):
        smooth = pd.Series(random.normal(size=count)).ewm(alpha=0.2, adjust=False).mean()
        return 3 * smooth.to_numpy()

    signal = 5000 + 800 * np.sin(times.hour.to_numpy() * np.pi / 12)
    y = pd.Series(signal + 30 * drift(len(times)), times, name="load")
    index = schedule.pairs(times)
    issued, time = index.get_level_values("issued"), index.get_level_values("time")
    ahead, truth = (time - issued) / pd.Timedelta("1D"), signal[times.get_indexer(time)]
    sharp = truth + (10 + 60 * ahead.to_numpy()) * drift(len(index))
    return y, pd.DataFrame({"sharp": sharp, "steady": truth + 150 * drift(len(index))}, index)


def day_of_lead(index):
    return np.asarray((index.get_level_values("time") - index.get_level_values("issued")).days)
