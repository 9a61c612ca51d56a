"""The builders that go on learning, the correction, short histories and the scales of targets."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from pandas.testing import assert_frame_equal

from mixture import Forecaster, Schedule
from mixture.experts import GAM, Climatology, Constant, NeuralNet, Regression
from mixture.experts._backtest.roster import named_builders
from mixture.experts._features.grid import TimeGrid
from mixture.experts._features.lags import usual
from mixture.experts._features.relearning import Sample
from mixture.experts._features.warp import Warp
from support.builders import backtest, build, rmse, synthetic
from support.faults import town

NEW = [Regression(), NeuralNet(steps=50), Climatology()]


def test_a_relearned_regression_is_the_discounted_ridge_solution():
    random, grid = np.random.default_rng(0), TimeGrid.from_index(pd.date_range("2024", periods=80, freq="6h"))
    inputs, y, weights = random.normal(size=(80, 3)), random.normal(size=80), random.random(80)
    y[[7, 30]] = np.nan
    cuts = np.maximum(grid.slots // 4 * 4 - 3, 0)
    got = Sample.of(inputs, y, weights, grid.slots, grid, 2).relearned(inputs, grid.slots, cuts, 5, 0.7)
    for row in (2, 41, 79):
        known = np.flatnonzero(
            (grid.slots < cuts[row]) & (grid.slots % 4 // 2 == row % 4 // 2) & ~np.isnan(y)
        )
        weighted = inputs[known].T * weights[known] / 2 * 0.5 ** ((cuts[row] - known) / 4 / 5)
        slopes = np.linalg.solve(weighted @ inputs[known] + 0.7 * np.eye(3), weighted @ y[known])
        assert got[row] == pytest.approx(inputs[row] @ slopes)


def test_a_profile_is_the_exponential_mean_of_its_own_point_of_the_cycle():
    values = pd.Series(np.random.default_rng(0).normal(size=50)).mask(lambda each: each > 1)
    expected = values.groupby(values.index % 4).transform(lambda each: each.ewm(halflife=2).mean())
    assert_allclose(usual(values.to_numpy(), 4, 2), expected)


@pytest.mark.parametrize(
    "builder", [Regression(correct=False), GAM(lags=False)], ids=["regression", "correction"]
)
def test_a_new_shape_of_the_day_is_followed_without_a_refit(builder):
    data = town()
    data.loc["2024-03-05":, "load"] += 100 * np.cos(data["2024-03-05":].index.hour * np.pi / 6)
    forecasts = build(data, "2024-03-01", builders={"it": builder, "fixed": GAM(lags=False, correct=False)})
    errors = rmse(forecasts["2024-03-26":], data["load"])
    assert errors["it"] < 27 and errors["fixed"] > 70  # the noise is 15


def test_the_correction_leaves_a_solar_night_alone():
    data = town()
    sunlit = (data.index.hour > 7) & (data.index.hour < 18)
    solar = data[["load"]].mul(sunlit, axis=0)
    forecasts = build(solar, "2024-03-01", builders=GAM(), screen=False)["gam"]
    assert forecasts.between_time("19:00", "06:00").abs().max() < 1e-6 * solar["load"].max()


def test_the_net_learns_an_interaction():
    a, b = np.random.default_rng(0).normal(size=(2, 3000))
    data = pd.DataFrame({"a": a, "b": b, "load": 5 * np.tanh(a * b)}, pd.date_range("2000", periods=3000))
    forecasts = build(data, data.index[-300], builders=NeuralNet(steps=1500, correct=False), schedule=None)
    assert rmse(forecasts, data["load"]).item() < data["load"].std() / 2  # no additive model gains anything


def test_a_climatology_finds_the_year_the_week_and_the_day():
    times = pd.date_range("2020", "2023-03-01", freq="6h")
    truth = 100 * np.cos(2 * np.pi * times.day_of_year / 365) + times.hour - 30 * (times.day_of_week == 6)
    forecasts = build(pd.DataFrame({"load": truth}, times), "2023-01-01", builders=Climatology())
    assert_allclose(forecasts["climatology"], truth[times >= "2023"], atol=3)


@pytest.mark.parametrize(
    ("schedule", "joins"),
    [
        (Schedule.every("1D", horizon="7D"), False),
        (Schedule.every("1D", horizon="14D"), True),
        (Schedule.every("MS"), True),
    ],
)
def test_the_climatology_joins_the_default_set_at_long_leads(schedule, joins):
    assert ("climatology" in named_builders(None, schedule)) == joins


def test_a_week_of_history_gives_every_default_expert_a_sensible_forecast():
    data = town(12)
    errors = rmse(build(data, "2024-01-08", builders=None), data["load"])
    naive = rmse(data[["load"]].shift(168)["2024-01-08":], data["load"]).item()
    assert len(errors) == 5 and errors.max() < naive


@pytest.mark.parametrize("factor", [1e-6, 1e6])
def test_units_do_not_matter(factor):
    data = synthetic()
    other = data.assign(load=data["load"] * factor, temperature=data["temperature"] * 1.8 + 32)
    assert_frame_equal(build(other, builders=NEW) / factor, build(data, builders=NEW), rtol=1e-6)


def test_a_saved_forecaster_goes_on_as_one_build(tmp_path):
    data, file = town(40), tmp_path / "desk.mix"
    options = {"schedule": Schedule.day_ahead(), "builders": NEW, "refit": "7D", "progress": False}
    Forecaster(
        data[:"2024-02-02"].assign(load=data["load"][:"2024-02-01"]),
        "load",
        "2024-01-29",
        model="BOA",
        **options,
    ).save(file)
    desk = Forecaster.load(file).update(data.assign(load=data["load"][:"2024-02-08"]))
    desk.forecast()
    assert_allclose(desk.mixture.experts, build(data, "2024-01-29", **options), rtol=1e-9)


def test_lesser_weather_that_matters_gets_smoothed_forms():
    data, random = town(), np.random.default_rng(1)
    wind, noise = (
        pd.DataFrame(random.normal(size=(len(data), 2)), data.index).ewm(halflife=24).mean().T.values
    )
    data = data.assign(load=data["load"] + 300 * wind, wind=wind, noise=noise)
    names = backtest(data, Constant(), "2024-04-01").features.columns
    assert {"temperature smoothed 3D", "wind smoothed 3h", "wind at last_day"} <= set(names)
    assert list(names[names.str.startswith("noise")]) == ["noise"]


def test_the_scale_suits_the_target():
    random = np.random.default_rng(0)
    load, net, price = (
        random.normal(1000, 100, 5000),
        random.normal(0, 1, 5000),
        40 + 10 * random.standard_t(2, 5000),
    )
    for values in (load, net, price, net.clip(0), np.zeros(9)):
        assert_allclose(Warp.of(values).back(Warp.of(values).forward(values)), values, atol=1e-9)
    assert np.diff(Warp.of(load).forward(np.array([1000, 1100]))) == pytest.approx(np.log(1.1), rel=0.1)
    assert np.corrcoef(net, Warp.of(net).forward(net))[0, 1] > 0.99999
    assert pd.Series(Warp.of(price).forward(price)).kurt() < 1 < pd.Series(price).kurt() / 10


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: Regression(0), "half_life"),
        (lambda: NeuralNet(64), "list of sizes"),
        (lambda: NeuralNet([0]), "layers"),
        (lambda: Climatology(400), "days"),
    ],
)
def test_bad_settings_are_named(make, cause):
    with pytest.raises((TypeError, ValueError), match=cause):
        make()


def test_the_first_values_of_a_stuck_meter_do_not_set_the_lags_of_the_days_after():
    data, stuck = town(), town()
    stuck.iloc[1600:1648, 0] = stuck["load"].iloc[1600]
    blank = data.assign(load=data["load"].where(stuck["load"] == data["load"]))
    options = {"builders": NEW[:2], "schedule": Schedule.day_ahead("08:00")}
    errors = [rmse(build(each, "2024-03-01", **options), data["load"]) for each in (stuck, blank)]
    assert (errors[0] < 1.1 * errors[1]).all()
