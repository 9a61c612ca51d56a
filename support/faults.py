"""Small inputs with the shape of real files, on which slips and faults are planted."""

import numpy as np
import pandas as pd

from mixture import Schedule, experts

DAY = Schedule.day_ahead()


def vendors(days=150):
    """Hourly load, and three day-ahead forecasts whose errors run on from hour to hour, as real ones do."""
    random, times = np.random.default_rng(0), pd.date_range("2024-01-01", periods=24 * days, freq="h")

    def drift(size):
        smooth = pd.Series(random.normal(size=len(times)), times).ewm(alpha=0.1, adjust=False).mean()
        return size * smooth / smooth.std()

    signal = pd.Series(5000 + 800 * np.sin(np.arange(len(times)) * np.pi / 12), times)
    sizes = {"a": 40, "b": 120, "c": 250}
    forecasts = pd.DataFrame({name: signal + drift(size) for name, size in sizes.items()})
    return (signal + drift(60)).rename("load"), forecasts


def faulty_vendors(days=40):
    """`vendors`, with a day of zeros from the meter, and later two days of "a" in the wrong unit."""
    y, forecasts = vendors(days)
    y.loc["2024-01-20"] = 0.0
    forecasts.loc["2024-02-02":"2024-02-03", "a"] *= 1000
    return y, forecasts


def town(days=110):
    """Hourly load with heating, and its temperature."""
    random, times = np.random.default_rng(0), pd.date_range("2024-01-01", periods=24 * days, freq="h")
    hour, weather = times.hour.to_numpy(), random.normal(0, 4, days + 1)
    cold = (
        8
        + np.interp(np.arange(len(times)) / 24, np.arange(days + 1), weather)
        + 3 * np.sin((hour - 9) * np.pi / 12)
    )
    load = (
        1000
        + 200 * np.sin((hour - 8) * np.pi / 12)
        + 20 * np.maximum(15 - cold, 0)
        + random.normal(0, 15, len(times))
    )
    return pd.DataFrame({"load": load, "temperature": cold}, times)


def build(data, target="load", start="2024-03-01", schedule=DAY, **options):
    return experts.build(data, target, start, schedule=schedule, progress=False, **options)


def rmse(forecast, y):
    return float(((forecast - y) ** 2).mean() ** 0.5)


def right_or_refused(call, right):
    try:
        got = call()
    except (TypeError, ValueError):
        return
    np.testing.assert_allclose(got, right)
