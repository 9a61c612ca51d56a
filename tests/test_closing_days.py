"""A shop that closes on Sundays is no faulty meter."""

import numpy as np
import pandas as pd

from mixture import Mixture, experts
from support.faults import build, rmse, vendors

DAYS = pd.date_range("2021-01-04", periods=200)
SALES = pd.Series(np.random.default_rng(0).poisson(200, len(DAYS)) * (DAYS.day_of_week < 6), DAYS, float, "y")


def test_a_mixture_takes_sundays_as_real():
    mix = Mixture(SALES, pd.DataFrame({"week": SALES.shift(7), "mean": SALES.shift().rolling(7).mean()}))
    assert (mix.flags["end"] < "2021-02-01").all()
    assert mix.predictions[SALES == 0]["2021-04":].mean() < 20  # a tenth of an open day


def test_so_do_the_builders():
    built = build(SALES.to_frame(), "y", "2021-06-01", builders=experts.GAM())
    assert built["gam"][SALES == 0].abs().max() < 20


def test_a_long_hourly_series_that_starts_to_close():
    hours = pd.date_range("2021-01-04", periods=24 * 98, freq="h")
    closed = (hours.day_of_week == 6) & (hours > "2021-02")
    random = np.random.default_rng(0)
    sales = pd.Series(random.normal(200, 5, len(hours)), hours).mask(closed, 0.0)
    mix = Mixture(sales, pd.DataFrame(random.normal(200, 5, (len(hours), 2)), hours), schedule="day ahead")
    assert (mix.flags["end"] < "2021-02-21").all()


def test_closing_days_that_a_covariate_explains_are_real():
    random, days = np.random.default_rng(0), pd.date_range("2021", periods=700)
    is_open = random.random(len(days)) > 0.04
    data = pd.DataFrame({"y": is_open * random.poisson(300, len(days)), "open": is_open}, days)
    on, off = (build(data, "y", "2022-05-01", screen=each) for each in (True, False))
    assert all(rmse(on[name], data["y"]) < 1.1 * rmse(off[name], data["y"]) for name in on)
    mix = Mixture(data["y"], on)
    assert "y" not in set(mix.flags["column"]) and rmse(mix.predictions, data["y"]) < 25


def test_an_outage_that_the_experts_put_near_zero_is_real():
    y, forecasts = vendors(60)
    y.iloc[960:984] = 0.0
    forecasts.loc[y == 0] = np.random.default_rng(0).normal(30, 60, (24, 3))
    mix = Mixture(y, forecasts, schedule="day ahead")
    assert "load" not in set(mix.flags["column"]) and (mix.predictions[y == 0].abs() < 250).all()
