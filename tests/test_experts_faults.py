"""The builders on faulty data. The right result is mostly that of the same data with NaN in its place."""

import json

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

from mixture import Mixture, Schedule, compare, datasets, experts
from mixture.experts import GAM, Bounds, Constant, SeasonalNaive, Smooth
from support.builders import QUICK
from support.data import read
from support.faults import DAY, build, rmse, town
from support.planted import FAULTS, cost_of_fault, plant

pytestmark = pytest.mark.filterwarnings("ignore:Set aside or filled")

MORNING = Schedule.day_ahead("08:00")


def quick(data, **options):
    return build(data, **{"builders": QUICK, "refit": "25D"} | options)


def errors(built, y):
    return built.apply(rmse, y=y)


@pytest.mark.parametrize(
    ("kind", "first", "rows"), [("zero", 1000, 72), ("unit", 1600, 4), ("unit", 3, 1), ("stuck", 1600, 48)]
)
def test_a_faulty_meter(kind, first, rows):
    costs = cost_of_fault(
        town(), "load", kind, slice(first, first + rows), lambda data: quick(data, schedule=MORNING)
    )
    assert (costs < 1.1).all()


@pytest.mark.parametrize("column", ["load", "temperature"])
@pytest.mark.parametrize("kind", FAULTS)
def test_a_fault_anywhere_costs_no_more_than_a_gap(kind, column):
    data, random = town(80), np.random.default_rng([list(FAULTS).index(kind), len(column)])
    for first in (0, random.integers(1, len(data) - 200)):
        rows = slice(first, first + random.choice([1, 5, 30, 72]))
        costs = cost_of_fault(
            data, column, kind, rows, lambda data: quick(data, schedule=MORNING, refit=None)
        )
        assert (costs < 1.1).all(), rows


def test_one_zero_just_before_the_issue():
    data = datasets.victoria()["2014-03":"2014-07-10"]
    row = data.index == "2014-07-09 07:30+10:00"
    runs = [data.assign(load=data["load"].mask(row, value)) for value in (0.0, np.nan)]
    assert_frame_equal(*(quick(each, start="2014-07-01", schedule=MORNING) for each in runs))


@pytest.mark.parametrize(
    ("factor", "shift"), [(1000, 0), (0.001, 0), (12, 0), (0.1, 0), (3, 0), (0.6, 0), (1, 9000), (1, -3000)]
)
def test_a_lasting_change_of_unit_or_level_is_followed(factor, shift):
    data = town()
    load = data["load"].where(data.index < "2024-03-10", factor * data["load"] + shift)
    changed = (quick(data.assign(load=load))["2024-03-25":] - shift) / factor
    assert (errors(changed, data["load"]) < 0.25 * data["load"].std()).all()


def test_a_leap_to_zero_is_a_fault_where_a_passage_through_it_is_not():
    data = town()
    data["temperature"] = (data["temperature"] - 4).round(1)
    assert (data["temperature"] == 0).any()
    warm = data["temperature"].argmax()
    for kind in ("zero", "small unit"):
        faulty = plant(data, "temperature", kind, slice(warm, warm + 4))
        flags = experts.backtest(faulty, "load", "2024-03-01", builders=Constant, progress=False).flags
        assert flags.loc[flags["reason"] != "stuck", ["start", "rows"]].to_numpy().tolist() == [
            [data.index[warm], 4]
        ]


def test_stated_values_keep_their_unit():
    data = town()
    data.loc["2024-03-10":, "load"] *= 1000
    last = build(data, builders=[Constant(5), Bounds(), SeasonalNaive()], refit=None).iloc[-1]
    assert last["constant"] == 5 and last["upper"] == pytest.approx(1500 * data["load"][:"2024-02"].max())
    assert last["seasonal_naive"] == pytest.approx(data["load"].iloc[-169])


@pytest.mark.parametrize(
    ("day", "factor"), [("2024-03-01", 12), ("2024-03-09", 2), ("2024-03-17", 12), ("2024-03-17", 2)]
)
def test_nothing_after_an_issue_changes_what_came_before(day, factor):
    data = town(85)[: pd.Timestamp(day) + pd.Timedelta("5D")]
    data.loc["2024-03-05":, "load"] *= factor
    data.loc[data.index.hour % 3 > 0, "temperature"] = np.nan
    data.loc["2024-03-07":"2024-03-11", "temperature"] = np.nan
    data["holiday"] = data.index.isin(data.index[:: 24 * 9]) * 1.0
    random, later = np.random.default_rng(0), data.copy()
    later.loc[day:, "load"] = random.choice([0, -9999, 500, 1e7, np.nan], len(later[day:]))
    tomorrow = later.index >= pd.Timestamp(day) + pd.Timedelta("1D")  # a day's own covariates are known
    later.loc[tomorrow, ["temperature", "holiday"]] = random.choice([0, 3, -999, np.nan], (tomorrow.sum(), 2))
    assert_frame_equal(quick(later, refit="8D")[:day], quick(data, refit="8D")[:day], rtol=1e-10)


def test_flags_and_their_one_warning():
    data = plant(plant(town(), "load", "zero", slice(100, 104)), "temperature", "sentinel", slice(200, 201))
    data.loc["2024-03-25":"2024-03-26", "temperature"] = np.nan
    with pytest.warns(UserWarning, match=r"49 in 'temperature'.*4 in 'load'") as caught:
        result = experts.backtest(data, "load", "2024-03-01", builders=Constant, progress=False)
    times = data.index
    assert len(caught) == 1
    assert result.flags.to_numpy().tolist() == [
        [times[100], times[103], "load", "zero", 4],
        [times[200], times[200], "temperature", "sentinel", 1],
        [times[2016], times[2063], "temperature", "dead feed", 48],
    ]
    assert json.loads(json.dumps(result.forecasts.attrs)) == result.forecasts.attrs


def test_without_the_screen_every_value_counts():
    data = plant(town(), "load", "unit", slice(100, 104))
    built = build(data, builders=Constant, refit=None, screen=False)
    assert built.iloc[0].item() == pytest.approx(data["load"][:"2024-02"].mean())


def test_stated_limits_hold_for_every_builder():
    built = quick(town(), builders=[GAM(), Bounds()], limits=(1000, 1300))
    assert (
        (built["gam"].min(), built["gam"].max())
        == (built["lower"].min(), built["upper"].max())
        == (1000, 1300)
    )


def test_a_mixture_keeps_to_the_limits_of_its_experts(tmp_path):
    load = town()["load"]
    built = build(load, builders=SeasonalNaive, limits=(1000, None))
    Mixture(load, built).save(tmp_path / "saved")
    mix = Mixture.load(tmp_path / "saved")
    assert mix.band().lower.min() == mix.rerun(model="BOA").band().lower.min() == 1000
    assert Mixture(load, built, limits=(990, None)).band().lower.min() == 990
    assert Mixture(load, built, limits=(None, None)).band().lower.min() < 990


def test_a_mixture_inherits_the_floor_that_its_experts_knew():
    power = (town()["load"] - 1100).clip(-3)
    mix = Mixture(power, quick(power), "auto")
    assert min(mix.experts.min(axis=None), mix.predictions.min(), mix.band().lower.min()) == -3


@pytest.mark.parametrize("zone", [None, "Asia/Tokyo"])
def test_a_mixture_lists_the_covariates_and_their_flags(zone, tmp_path):
    data = town().tz_localize(zone).assign(fair=lambda frame: frame.index.day % 9 == 0)
    data.loc["2024-03-25":"2024-03-28", "temperature"] = np.nan
    early, whole = (build(each, builders=SeasonalNaive) for each in (data[:"2024-03-26"], data))
    Mixture(data["load"][:"2024-03-26"], early).save(tmp_path / "saved")
    mix = Mixture.load(tmp_path / "saved").update(data["load"]["2024-03-27":], whole["2024-03-27":])
    assert mix.flags.to_numpy().tolist() == [[*data.index[[2016, 2111]], "temperature", "dead feed", 96]]
    assert_frame_equal(mix.flags, Mixture(data["load"], whole).flags)
    for shown in (mix, mix.summary(), mix.rerun().summary(), compare(data["load"], whole, "BOA")):
        assert "fair, temperature (taken as known in advance)" in repr(shown)


def test_the_report_names_the_covariates(tmp_path):
    data = town(63)
    page = Mixture(data["load"], build(data, builders=SeasonalNaive)).report(tmp_path / "report.html")
    assert "temperature (taken as known in advance)" in page.read_text(encoding="utf-8")


def test_calendar_counters_are_no_faults():
    times = pd.date_range("2023-10-01", "2024-03-05", freq="3h")
    counters = {name: getattr(times, name) for name in ("hour", "day_of_week", "day_of_year", "month")}
    data = pd.DataFrame(counters | {"load": np.random.default_rng(0).normal(100, 5, len(times))}, times)
    assert experts.backtest(data, "load", "2023-12", builders=Constant, progress=False).flags.empty


@pytest.mark.parametrize("step", [3, 6])
def test_weather_on_some_rows_only(step):
    data = town()
    sparse = data.assign(temperature=data["temperature"].where(data.index.hour % step == 0))
    result = experts.backtest(sparse, "load", "2024-03-01", schedule=DAY, builders=QUICK, progress=False)
    assert result.forecasts.notna().all(axis=None) and result.flags.empty
    held = quick(sparse.ffill(), refit="auto")
    assert (errors(result.forecasts, data["load"]) < errors(held, data["load"])).all()


def test_a_dead_weather_feed():
    data = town()
    data.loc["2024-03-25":, "temperature"] = np.nan
    with pytest.warns(UserWarning, match="temperature"):
        built = quick(data)
    late, blind = (errors(each["2024-03-25":], data["load"]) for each in (built, quick(data[["load"]])))
    assert (late < 1.1 * blind).all()
    band = Mixture(data["load"], built).band()
    width = band.upper - band.lower
    assert width["2024-03-27":].mean() > 2 * width["2024-03-15":"2024-03-24"].mean()


def test_a_model_that_names_a_dead_covariate_does_without_it():
    data = town()
    data.loc["2024-03-25":, "temperature"] = np.nan
    built = quick(data, builders=GAM([Smooth("temperature"), Smooth("temperature smoothed 3h")]))
    assert rmse(built["gam"]["2024-03-25":], data["load"]) < 100


def test_a_dead_feed_takes_the_normal_of_earlier_years():
    data = datasets.victoria()[:"2014-07"]
    dead = data.assign(temperature=data["temperature"][:"2014-01"])
    filled = experts.backtest(dead, "load", "2014-07", builders=Constant, progress=False).features
    usual = data["temperature"][(data.index.month == 7) & (data.index.year < 2014)]
    for time in ("06:00", "15:00"):
        july = filled["temperature"]["2014-07":].at_time(time)
        assert july.mean() == pytest.approx(usual.at_time(time).mean(), abs=1)


@pytest.mark.parametrize("labels", [{False: 0, True: 1}, {True: 1}, {False: "no", True: "feast"}])
def test_holidays_marked_at_midnight_only(labels):
    data = town()
    dates = data.index[::24][[9, 22, 38, 50, 65, 93, 106]]
    whole, midnight = data.index.normalize().isin(dates), data.index.isin(dates)
    data["load"] -= 200 * whole
    runs = [data.assign(holiday=pd.Series(flag, data.index).map(labels)) for flag in (midnight, whole)]
    assert_frame_equal(*(quick(each, builders=GAM()) for each in runs))


@pytest.mark.parametrize("step", ["10min", "5min"])
def test_fine_rows_work_as_well_as_hourly_ones(step):
    hourly = town(75)
    fine = quick(hourly.resample(step).interpolate()).loc[hourly["2024-03":].index]
    assert (errors(fine, hourly["load"]) < 1.1 * errors(quick(hourly), hourly["load"])).all()


def test_real_runs_of_junk(shared):
    data = read("faulty/junk_runs.csv.gz")["2018":]
    raw, clean = (
        Mixture(data[name], build(data[[name]], name, "2019-02-01"), "auto") for name in ("load", "cleaned")
    )
    assert raw.predictions.min() > 0 and raw.predictions.max() < 1.5 * data["cleaned"].max()
    assert rmse(raw.predictions["2019-06":], data["cleaned"]) < 1.1 * rmse(
        clean.predictions["2019-06":], data["cleaned"]
    )


def test_a_real_week_of_price_spikes(shared):
    price = read("faulty/price_spike.csv.gz", "America/Chicago")["price"]
    built = build(price, "price", "2021-02-01")
    assert built.min(axis=None) > -500 and built.max(axis=None) < 1.5 * price.max()
    assert built.loc["2021-02-17":"2021-02-18"].min(axis=None) > 1000  # the storm itself is followed
    ours, naive = (
        (each - price)["2021-04":].abs().mean()
        for each in (Mixture(price, built).predictions, price.shift(168))
    )
    assert ours < naive


def test_real_solar_with_a_standby_draw(shared):
    data = read("faulty/solar_standby.csv.gz", "Etc/GMT+7")
    mix = Mixture(data["power"], build(data, "power", "2016-08-15"), "auto")
    assert min(mix.experts.min(axis=None), mix.predictions.min(), mix.band().lower.min()) > -20


def test_a_real_turbine(shared):
    data = read("faulty/wind_turbine.csv.gz")
    past, future = data[:"2018-02"], data["2018-03":]
    curve = past["power"].groupby(past["wind_speed"].round()).mean()
    simple = rmse(np.interp(future["wind_speed"], curve.index, curve), future["power"])
    built = build(data, "power", "2018-03-01")
    assert (errors(built, future["power"]) < 1.3 * simple).all()
    assert rmse(Mixture(data["power"], built).predictions, future["power"]) < simple
    assert built.min(axis=None) > -100 and built.max(axis=None) < 3800
