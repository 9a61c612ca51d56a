"""A forecast that the user already has, among the built ones."""

import numpy as np
import pandas as pd
import pytest

from mixture import Forecaster, Schedule
from mixture.experts import AR, GAM, Given
from support.desk import weather_forecasts
from support.faults import build, rmse, town

START, GAM_ALONE = "2024-02-01", GAM(by_time_of_day=False)


@pytest.fixture
def data():
    rows = town(45)
    return rows.assign(operator=rows["load"] + 40 + np.random.default_rng(0).normal(0, 0.05, len(rows)))


def test_it_passes_as_it_is_and_the_others_never_see_it(data):
    with pytest.raises(ValueError, match="target itself"):
        build(data, start=START, builders=GAM_ALONE)
    data.loc["2024-02-05", "operator"] = np.nan
    got = build(data, start=START, builders=[GAM_ALONE, Given("operator")])
    np.testing.assert_array_equal(got["operator"], data["operator"][START:])
    alone = build(data.drop(columns="operator"), start=START, builders=GAM_ALONE)
    np.testing.assert_array_equal(got["gam"], alone["gam"])


@pytest.mark.parametrize(
    "builder", [Given("operator", correct=True), AR(2, Given("operator"), correct=False)]
)
def test_its_bias_can_be_learned(builder, data):
    assert rmse(build(data, start=START, builders=builder).iloc[-48:, 0], data["load"]) < 10


def test_each_issue_reads_the_latest_vintage(data):
    vintages = weather_forecasts(data["load"]).set_axis(["vendor"], axis=1)
    schedule = Schedule.every("1D", at="08:00", horizon="3D")
    got = build(data[["load"]], start=START, schedule=schedule, vintages=vintages, builders=Given("vendor"))
    made = [(issued - pd.Timedelta(hours=2), time) for issued, time in got.index]
    np.testing.assert_array_equal(got["vendor"], vintages["vendor"][made])


def test_a_forecaster_goes_on_while_it_sleeps(data, tmp_path):
    options = {"schedule": "day ahead", "builders": [GAM_ALONE, Given("operator")], "progress": False}
    Forecaster(data[:"2024-02-09"], "load", START, **options).save(tmp_path / "desk.mix")
    desk = Forecaster.load(tmp_path / "desk.mix").update(data.loc["2024-02-10", "temperature"])
    assert desk.forecast().notna().all(axis=None)
    assert (desk.account().rows["weight_operator"] == 0).all()


@pytest.mark.parametrize("column", ["vendor", "load"])
def test_it_must_be_another_column(column, data):
    with pytest.raises(ValueError, match="is none of"):
        build(data, start=START, builders=Given(column))
