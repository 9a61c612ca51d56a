"""Four benchmarks with published records, and their protocols. The data lies beside the checkout."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from mixture import Schedule, experts
from support.data import read

DECILES, PERCENTILES = np.arange(1, 10) / 10, np.arange(1, 100) / 100


class Record(NamedTuple):
    """A benchmark, and the published score to beat. Lower is better."""

    measure: str
    published: float
    forecasts: Callable  # gives the observations, and experts that carry their schedule
    score: Callable  # of a mixture of those


def built(data, target, start, schedule, **options):
    forecasts = experts.build(data, target, start, schedule=schedule, progress=False, **options)
    return data[target].loc[start:], forecasts


def pinball(mix, levels):
    """Each row's pinball loss, as a mean over the levels."""
    misses = mix.quantiles(levels).rsub(mix.y, axis=0)
    return np.maximum(misses * levels, misses * (levels - 1)).mean(axis=1)


def post_covid():
    """A city's load in MW, issued at 08:00 the day before, with real weather forecasts."""
    data = read("load/city_covid_hourly.csv.gz")[["load", "FTemperature", "FCloudCover", "FWindSpeed", "BH"]]
    return built(data.assign(load=data["load"] / 1000), "load", "2020-01-01", Schedule.day_ahead("08:00"))


def post_covid_score(mix):
    return (mix.y - mix.predictions).tail(720).abs().mean()


def gefcom2014():
    """Each month's load from its start, with no future temperature. The years before 2011 teach the mix."""
    data = read("records/gefcom2014.csv.gz").loc["2005":]
    return built(data, "load", "2008-01-01", Schedule.every("MS"), past_only="temperature")


def gefcom2014_score(mix):
    return pinball(mix, PERCENTILES).loc["2011"].resample("MS").mean().mean()


def epex():
    """German prices a day ahead, from four given experts."""
    data = read("records/epex.csv.gz")
    data.attrs["schedule"] = Schedule.day_ahead().to_dict()
    return data.pop("y"), data


def epex_score(mix):
    return 2 * pinball(mix, DECILES).loc["2023"].mean()


def german_prices():
    """German prices a day ahead, from covariates as they were known the day before."""
    return built(read("records/german_prices.csv.gz"), "price", "2018-12-27", Schedule.day_ahead())


def german_prices_score(mix):
    return pinball(mix, PERCENTILES).tail(554 * 24).mean()


RECORDS = {
    "post_covid": Record("MAE in MW, on the last 720 hours", 10.9, post_covid, post_covid_score),
    "gefcom2014": Record("pinball loss over 99 quantiles, in 2011", 7.34, gefcom2014, gefcom2014_score),
    "epex": Record("twice the pinball loss over 9 deciles, in 2023", 9.248, epex, epex_score),
    "german_prices": Record(
        "pinball loss over 99 quantiles, on the last 554 days", 1.299, german_prices, german_prices_score
    ),
}
