"""Calendars and column names that builders must take in their stride."""

import numpy as np
import pandas as pd
import pytest

from mixture import experts


def backtest(times, builders, **covariates):
    load = np.random.default_rng(0).normal(100, 1, len(times))
    data = pd.DataFrame({"load": load, **covariates}, times)
    return experts.backtest(data, "load", times[-12], builders=builders, refit=None, progress=False)


@pytest.mark.parametrize("first, zone", [("2022-08-12", "America/Santiago"), ("2021-02-26 02:00", "CET")])
def test_rows_may_begin_thirty_days_before_a_skipped_hour(first, zone):
    times = pd.date_range(first, periods=24 * 32, freq="h", tz=zone)
    summer = backtest(times, experts.Constant()).features["summer_time"]
    assert summer.tolist() == [float(bool(time.dst())) for time in times]


@pytest.mark.parametrize("name", ["weekend", "weekday"])
def test_a_count_of_days_in_monthly_rows_is_a_covariate_whatever_its_name(name):
    times = pd.date_range("2010", periods=72, freq="MS")
    days = np.random.default_rng(1).integers(8, 11, len(times))
    builders = [experts.GAM(), experts.Regression(), experts.LeastSquares(), experts.Climatology()]
    named, plain = (backtest(times, builders, **{each: days}).forecasts for each in (name, "days"))
    pd.testing.assert_frame_equal(named, plain)


def test_least_squares_takes_a_memory_shorter_than_a_row():
    forecasts = backtest(pd.date_range("2020", periods=60), experts.LeastSquares(half_life=0.1)).forecasts
    np.testing.assert_allclose(forecasts, 100, atol=6)
