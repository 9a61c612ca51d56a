"""Slips in what the builders are given, which would flatter a backtest or change it in silence."""

import builtins

import numpy as np
import pandas as pd
import pytest

from mixture.experts import AR, Constant, LightGBM
from support.data import read
from support.faults import build, town


def with_zones(data):
    random = np.random.default_rng(1)
    shares = random.uniform(0.2, 0.5, len(data))
    zones = {"east": data["load"] * shares, "west": data["load"] * (1 - shares)}
    return data.assign(wind=random.gamma(2, 2, len(data)), **zones)


def noise(data, size):
    return np.random.default_rng(2).normal(0, size, len(data))


@pytest.mark.parametrize(
    "blur",
    [
        lambda data: data,
        lambda data: data.round(),
        lambda data: data.assign(load=data["load"] * (1.03 + noise(data, 0.005))),
        lambda data: data.assign(load=data["load"] * (1.05 + 0.04 * np.sin(np.arange(len(data)) / 200))),
        lambda data: data.assign(load=data["load"] / 1000),
        lambda data: data.assign(east=-data["east"]),
        lambda data: data.mask(noise(data, 1)[:, None] > [9, 1, 9, 2, 2]),
    ],
    ids=["exact", "rounded", "losses", "slow losses", "other unit", "net", "holes"],
)
def test_zones_that_add_up_to_the_target(blur):
    with pytest.raises(ValueError, match=r"\['east', 'west'\] of data add up"):
        build(blur(with_zones(town())), builders=Constant)


def test_real_zones_that_add_up_to_the_target(shared):
    data = read("hierarchies/gefcom2012.csv.gz").iloc[:3000]
    total = data.drop(columns="temperature").sum(axis=1) * (1.04 + noise(data, 0.003))
    with pytest.raises(ValueError, match="add up") as refusal:
        build(data.assign(load=total), start=data.index[-24], builders=Constant)
    assert "temperature" not in str(refusal.value)


def test_good_forecasts_of_the_zones_are_welcome():
    data = with_zones(town())
    assert len(build(data.assign(east=data["east"] + noise(data, 16)), builders=Constant))


def test_the_order_of_covariates():
    random = np.random.default_rng(1)
    data = town(70)
    data = data.assign(wind=random.gamma(2, 2, len(data)), cloud=random.random(len(data)))
    data = data.assign(fair=data.index.day % 9 == 0, sky=random.choice(["a", "b", "c"], len(data)))
    pd.testing.assert_frame_equal(build(data), build(data.iloc[:, ::-1]), check_exact=True)


def test_lightgbm_aliases():
    settings = [{"min_data_in_leaf": 400, "learning_rate": 0.3}, {"min_child_samples": 400, "eta": 0.3}, {}]
    main, alias, default = (build(town(65), builders=LightGBM(trees=9, parameters=each)) for each in settings)
    assert main.equals(alias) and not main.equals(default)


def test_an_unknown_or_repeated_lightgbm_parameter():
    with pytest.raises(ValueError, match=r"no parameter 'num_leafs'.*'num_lea"):
        LightGBM(parameters={"num_leafs": 5})
    with pytest.raises(ValueError, match="'learning_rate' twice"):
        LightGBM(parameters={"learning_rate": 0.1, "eta": 0.2})


def test_a_missing_openmp_runtime(monkeypatch):
    load = builtins.__import__

    def without_openmp(name, *arguments, **options):
        if name == "lightgbm":
            raise OSError("libgomp.so.1: cannot open shared object file")
        return load(name, *arguments, **options)

    monkeypatch.setattr(builtins, "__import__", without_openmp)
    with pytest.raises(OSError, match=r"brew install libomp.*apt install libgomp1"):
        build(town(65), builders=LightGBM)


def finer_from(day):
    data = town().resample("15min").interpolate()
    return data[(data.index >= day) | (data.index.minute == 0)]


@pytest.mark.parametrize("day", ["2024-03-25", "2024-04-15"])
def test_a_change_of_step_is_named(day):
    with pytest.raises(ValueError, match=f"changes from 'h' to '15min' at {day}"):
        build(finer_from(day), start="2024-01-12")
    assert len(build(finer_from(day).resample("h").mean(), start="2024-03-10", builders=Constant))


@pytest.mark.filterwarnings("ignore:The step between rows", "error::RuntimeWarning")
def test_an_autoregression_on_mostly_gaps_stays_in_range():
    data = finer_from("2024-03-25")
    forecasts = build(data, start="2024-03-10", builders=AR(correct=False), refit=None)["ar"]
    assert forecasts.between(0, 2 * data["load"].max()).all()


def test_a_change_of_step_that_can_be_forecast_is_named_too():
    with pytest.warns(UserWarning, match="changes from 'h' to '15min' at 2024-01-20"):
        build(finer_from("2024-01-20"), builders=Constant)
