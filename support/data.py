"""Real panels from beside the checkout, and synthetic load of any size."""

from pathlib import Path

import numpy as np
import pandas as pd

from mixture import Schedule

SHARED = Path(__file__).parents[2] / "shared"
SCHEDULES = {
    "load_france_weekly": Schedule(),
    "load_france_regions": Schedule(),
    "load_city_covid": Schedule.day_ahead(),
    "load_victoria": Schedule(block=48),
    "price_nordpool": Schedule.day_ahead(),
    "price_france": Schedule.day_ahead(),
    "supply_uk_monthly": Schedule(),
    "temperature_innsbruck": Schedule(),
    "weather_lead_times": Schedule(),
}


def read(path, zone=None):
    """A file of `SHARED/data` on its time index."""
    frame = pd.read_csv(SHARED / "data" / path, index_col="time")
    times = pd.to_datetime(frame.index, utc=zone is not None)
    return frame.set_axis(times.tz_convert(zone) if zone else times)


def panels():
    """Each real panel's name, observations, experts and schedule."""
    if not SHARED.is_dir():
        print("Skipped the real panels: the folder ../shared is absent.")
        return
    for name, schedule in SCHEDULES.items():
        frame = read(f"panels/{name}.csv.gz", "Australia/Melbourne" if name == "load_victoria" else None)
        yield name, frame.pop("y"), frame, schedule


def synthetic(rows, experts, *, gappy=False, seed=0):
    """Half-hourly load on a zone-aware index, and experts with biases and noise of their own."""
    random = np.random.default_rng(seed)
    index = pd.date_range("1975-01-01", periods=rows, freq="30min", tz="Europe/Paris")
    signal = 5000 + 800 * np.sin(np.arange(rows) * 2 * np.pi / 48)
    y = signal + random.normal(0, 100, rows)
    noise = random.normal(random.normal(0, 40, experts), random.uniform(50, 300, experts), (rows, experts))
    forecasts = signal[:, None] + noise
    if gappy:
        y[random.random(rows) < 0.02] = np.nan
        forecasts[random.random((rows, experts)) < 0.05] = np.nan
    return pd.Series(y, index, name="load"), pd.DataFrame(forecasts, index).add_prefix("expert")
