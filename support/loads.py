"""Six real loads with their covariates, on which the default experts are judged day ahead."""

from typing import NamedTuple

import pandas as pd

from mixture import datasets
from support.data import read


class Load(NamedTuple):
    data: pd.DataFrame  # the target is `load`
    start: str
    country: str | None  # for `holidays=`


def victoria():
    return Load(datasets.victoria(), "2014-01-01", "AU-VIC")


def france():
    return Load(read("load/france_half_hourly.csv.gz", "Europe/Paris"), "2019-01-01", "FR")


def city():
    """With the weather's forecasts only, through the lockdown of 2020. Its country is not known."""
    data = read("load/city_covid_hourly.csv.gz")
    return Load(data[["load", "FTemperature", "FCloudCover", "FWindSpeed", "BH"]], "2020-01-01", None)


def substation():
    data = read("load/substation_net_load.csv.gz", "UTC").rename(columns={"net_load": "load"})
    return Load(data, "2019-07-01", "GB")


def tetouan():
    data = read("hierarchies/tetouan.csv.gz")
    return Load(_summed(data), "2017-07-01", "MA")


def gefcom2012():
    return Load(_summed(read("hierarchies/gefcom2012.csv.gz")), "2007-07-01", "US")


def _summed(data):
    zones = data.filter(like="zone")
    return data.drop(columns=zones.columns).assign(load=zones.sum(axis=1, skipna=False))


LOADS = {each.__name__: each for each in (victoria, france, city, substation, tetouan, gefcom2012)}
