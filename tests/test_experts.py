"""The backtest loop: what each forecast may know, and the data that people bring."""

import json
import subprocess
import sys
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

from mixture import Mixture, Schedule, datasets, experts
from mixture.experts import AR, GAM, Bounds, Builder, Constant, Regressor, SeasonalNaive
from support.builders import DAY_AHEAD, QUICK, START, LeastSquares, backtest, build, rmse, synthetic


@dataclass(frozen=True)
class Spy(Builder):
    """Its fits are the times that it was trained on."""

    def needs(self, grid):
        return 1

    def fit(self, features, y):
        return Seen(features.table.index)


@dataclass
class Seen:
    times: pd.Index

    def predict(self, features):
        return np.zeros(len(features))


@pytest.fixture(scope="module")
def data():
    return synthetic()


@pytest.fixture(scope="module")
def clean(data):
    return build(data)


SCHEDULES = [
    Schedule(),
    Schedule(5, 3),
    DAY_AHEAD,
    Schedule.day_ahead("10:30"),
    Schedule("7D"),
    Schedule(1, "5h"),
]


@pytest.mark.parametrize("schedule", SCHEDULES, ids=repr)
def test_changing_the_target_changes_no_forecast_issued_before(schedule):
    random = np.random.default_rng(SCHEDULES.index(schedule))
    data = synthetic("h", "2023-09-20", "2023-11-03")
    data = data[random.random(len(data)) > 0.03]
    data = data.assign(load=data["load"].mask(random.random(len(data)) < 0.05), wind=random.random(len(data)))
    builders = {
        **{each.name: each for each in QUICK},
        "plain": AR(base=None),
        "naive": SeasonalNaive("1D", correct=True),
        "squares": Regressor(LeastSquares()),
        "mean": Constant(),
        "bounds": Bounds(),
    }
    options = {"schedule": schedule, "builders": builders, "refit": "9D"}
    before = build(data, **options)
    first = len(data) - len(before)
    if schedule.timed:
        known = schedule.known(data.index)[first:]
    else:
        known = first + schedule.known_at(np.arange(len(before)))
    repeated_hour = data.index.searchsorted(pd.Timestamp("2023-10-29 01:00Z"))
    for moment in (known[0], repeated_hour, random.integers(first, len(data) - 170)):
        load = data["load"].copy()
        load.iloc[moment:] = random.choice([300, 900, 1800, np.nan], len(data) - moment)
        after = build(data.assign(load=load), **options)
        assert_frame_equal(after[known <= moment], before[known <= moment], rtol=1e-10)
        assert (known <= moment).all() or not after["gam"].equals(before["gam"])


def test_later_rows_change_no_earlier_forecast(data):
    data = data.assign(
        sky=np.where(data.index > "2023-11-01", "alien", np.where(data.index.day % 2, "a", "b"))
    )
    early = data.loc[:"2023-10-31 12:00"].copy()
    early.loc["2023-10-31", "load"] = np.nan
    forecasts = build(early, refit="5D")
    assert_frame_equal(forecasts, build(data, refit="5D").loc[forecasts.index], rtol=1e-9)


@pytest.mark.parametrize(
    ("schedule", "last", "last_day"),
    [
        (Schedule(), "11-02 12:00", "11-01 15:00"),
        (DAY_AHEAD, "11-01 23:00", "11-01 15:00"),
        (Schedule.day_ahead("12:00"), "11-01 11:00", "10-31 15:00"),
    ],
)
def test_lags_are_the_latest_known_values_on_the_wall_clock(schedule, last, last_day):
    data = synthetic("h")
    row = backtest(data, Constant(), schedule=schedule).features.loc["2023-11-02 15:00"]
    last = "11-02 14:00" if schedule == Schedule() else last
    assert row["last"] == data.loc[f"2023-{last}", "load"]
    assert row["last_day"] == data.loc[f"2023-{last_day}", "load"]
    assert row["last_week"] == data.loc["2023-10-26 15:00", "load"]  # 169 hours before


def test_blocks_of_rows_count_from_the_first_forecast(data):
    result = backtest(data, Constant(), "2023-10-20 06:00", schedule=Schedule(7))
    first = len(data) - len(result.forecasts)
    known = first + Schedule(7).known(result.forecasts.index)
    assert result.features["last"].iloc[first:].tolist() == data["load"].iloc[known - 1].tolist()


def test_the_frame_carries_its_schedule(data, clean):
    assert list(clean) == ["gam", "ar", "lightgbm"]
    assert clean.index.equals(data.loc[START:].index)
    assert json.loads(json.dumps(clean.attrs))["schedule"] == DAY_AHEAD.to_dict()
    assert Mixture(data["load"], clean).loss == Mixture(data["load"], clean, schedule=DAY_AHEAD).loss
    assert build(data, schedule=None, builders=Constant).attrs["schedule"] == Schedule().to_dict()


@pytest.mark.parametrize(
    ("refit", "days"),
    [("7D", ["10-20", "10-27", "11-03", "11-10"]), ("MS", ["10-20", "11-01"]), (100, ["10-20", "11-02"])],
)
def test_refits_come_at_issue_times_and_use_all_that_is_known(data, refit, days):
    fits = backtest(data, Spy(), refit=refit).fits["spy"]
    assert fits.index.strftime("%m-%d").tolist() == days
    for time, fit in fits.items():
        assert fit.times.equals(data.index[data.index < time.normalize()])


def test_refits_within_a_block_are_one(data):
    assert len(backtest(data, Spy(), refit="1h").fits) == 22


@pytest.mark.parametrize("window", ["10D", 80])
def test_a_window_slides(data, window):
    fits = backtest(data, Spy(), refit="7D", window=window).fits["spy"]
    assert [len(fit.times) for fit in fits] == [80] * 4
    assert fits.iloc[1].times[0] == pd.Timestamp("2023-10-17", tz="Europe/Paris")


def test_a_window_without_observations_keeps_the_earlier_fit(data):
    outage = data.assign(load=data["load"].mask((data.index > START) & (data.index < "2023-11-01")))
    result = backtest(outage, Spy(), refit="7D", window="3D")
    assert result.fits.index.strftime("%m-%d").tolist() == ["10-20", "11-03", "11-10"]
    assert result.forecasts.notna().all(axis=None)


def test_threads_change_nothing(data):
    assert_frame_equal(build(data, refit="8D", threads=1), build(data, refit="8D", threads=3))


def test_the_progress_bar_counts_fits(data, capsys):
    build(data, builders=[Constant(), Bounds()], refit="7D", progress=True)
    assert "8/8" in capsys.readouterr().err
    build(data, builders=Constant())
    assert capsys.readouterr() == ("", "")


def test_rows_without_a_target_are_tomorrow(data):
    future = data.assign(load=data["load"].where(data.index < "2023-11-07"))
    assert (rmse(build(future).loc["2023-11-07":], data["load"]) < 30).all()


@pytest.mark.parametrize(
    "disguise",
    [
        lambda data: data.sample(frac=1, random_state=0),
        lambda data: data.rename(columns={"temperature": "temp [°C], a:b", "holiday": ("x", 0)}),
        lambda data: data.rename(columns={"temperature": "trend", "holiday": "weekday"}),
        lambda data: data.astype({"holiday": bool}),
        lambda data: data.convert_dtypes(),
        lambda data: data.astype(object),
        lambda data: data.tz_localize(None),
        lambda data: data.set_axis(data.index.as_unit("s")),
    ],
)
def test_the_same_data_in_another_form_gives_the_same_forecasts(data, clean, disguise):
    given = disguise(data)
    kept = given.copy()
    np.testing.assert_allclose(build(given), clean, rtol=1e-9)
    assert_frame_equal(given, kept)


@pytest.mark.parametrize("labels", [{0: "no", 1: "yes"}, {1: "feast"}, {1: 1.0}])
def test_holidays_as_text_or_marked_only_where_they_fall(data, clean, labels):
    forecasts = build(data.assign(holiday=data["holiday"].map(labels)))
    np.testing.assert_allclose(forecasts[["gam", "ar"]], clean[["gam", "ar"]], rtol=1e-6)
    np.testing.assert_allclose(forecasts["lightgbm"], clean["lightgbm"], rtol=0.01)


@pytest.mark.parametrize("unit", [2.0**-30, 2.0**30])
def test_units_do_not_matter(data, clean, unit):
    scaled = data.assign(load=data["load"] * unit, temperature=data["temperature"] / unit)
    np.testing.assert_allclose(build(scaled) / unit, clean, rtol=1e-6)


def test_holes_of_every_kind_cost_little(data, clean):
    random = np.random.default_rng(1)
    holed = data.mask(random.random(data.shape) < 0.03).drop(data.loc["2023-09-10":"2023-09-14"].index)
    forecasts = build(holed.assign(empty=np.nan, constant=1, nothing=None))
    assert forecasts.notna().all(axis=None)
    assert (rmse(forecasts, data["load"]) < 2.5 * rmse(clean, data["load"])).all()


def test_an_absent_row_is_a_row_of_missing_values(data):
    gap = data.index[[100, 101, 300, 520, 528]]
    blank = data.astype(float)
    blank.loc[gap] = np.nan
    absent = build(data.drop(gap), builders=AR(base=None, correct=False))
    assert_frame_equal(absent, build(blank, builders=AR(base=None, correct=False)).loc[absent.index])


def test_a_wild_reading_is_left_out_with_a_warning(data):
    wild, blank = data.copy(), data.copy()
    wild.iloc[[200, 510], 0], blank.iloc[[200, 510], 0] = [1e6, -9999], np.nan
    with pytest.warns(UserWarning, match=r"2 values, from 2023-09-14.* in 'load'"):
        assert_frame_equal(build(wild), build(blank))


@pytest.mark.parametrize("level", [0.0, 7.0])
def test_a_constant_target(data, level):
    np.testing.assert_allclose(build(data.assign(load=level)), level)


@pytest.mark.parametrize("zone", ["America/Santiago", "Australia/Lord_Howe"])
@pytest.mark.parametrize("freq", ["h", "D"])
def test_odd_clock_changes(zone, freq):
    data = synthetic("h", "2023-07-20 12:00", "2023-10-05", zone)
    data = data if freq == "h" else data[~pd.Index(data.index.date).duplicated()].iloc[1:]
    forecasts = build(data, "2023-09-03", builders=[AR(), SeasonalNaive()])
    errors = rmse(forecasts, data["load"])
    assert forecasts.index[0].day == 3
    assert errors["ar"] < errors["seasonal_naive"]


@pytest.mark.parametrize("covariates", [["temperature"], []])
@pytest.mark.parametrize(
    ("freq", "first", "start"),
    [
        ("15min", "2023-10-01", "2023-11-06"),
        ("D", "2021", "2023-06"),
        ("B", "2021", "2023-06"),
        ("W", "2015", "2022"),
        ("MS", "2005", "2020"),
        ("ME", "2005", "2020"),
        ("QS", "1990", "2015"),
    ],
)
def test_the_defaults_follow_the_frequency(freq, first, start, covariates):
    data = synthetic(freq, first, zone=None)[["load", *covariates]]
    errors = rmse(build(data, start, schedule=None, builders=[*QUICK, SeasonalNaive()]), data["load"])
    assert (errors.drop("seasonal_naive") < errors["seasonal_naive"] * (1 if covariates else 1.1)).all()


def test_a_step_that_is_regular_in_utc_crosses_a_clock_change():
    data = synthetic("h").iloc[::4]
    errors = rmse(build(data, builders=[GAM(), SeasonalNaive()]), data["load"])
    assert errors["gam"] < errors["seasonal_naive"] / 2


def test_periods_and_a_bare_series():
    load = synthetic("MS", "2010", zone=None)["load"]
    forecasts = build(load.to_period("M"), pd.Period("2022-03"), schedule=Schedule(3))
    assert forecasts.index[0] == pd.Period("2022-03")
    np.testing.assert_allclose(forecasts, build(load.to_frame(), "2022-03", schedule=Schedule(3)))


def irregular(data):
    return data.set_axis(data.index + pd.to_timedelta(np.arange(len(data)) ** 2 % 11, "min"))


@pytest.mark.parametrize(
    ("spoil", "options", "message"),
    [
        (lambda data: data.reset_index(drop=True), {}, "needs a time index"),
        (irregular, {}, "no usable frequency.*resample"),
        (lambda data: data.iloc[::7].tz_localize(None), {}, "21:00:00, does not divide a day"),
        (lambda data: data.iloc[:2], {}, "too few"),
        (lambda data: pd.concat([data, data.iloc[:1]]), {}, "duplicate timestamp"),
        (lambda data: data.rename(columns={"load": "y"}), {}, "target must name a column"),
        (lambda data: data.loc["2023-10-16":], {}, r"needs 40 observations \(5 days\), and has 32"),
        (lambda data: data.assign(load=np.nan), {}, "Too little history"),
        (lambda data: data.assign(load="none"), {}, "'load' of data holds text"),
        (lambda data: data.assign(temperature=np.inf), {}, "'temperature' of data has an infinite"),
        (lambda data: data.assign(wind=[f"{n},5" for n in range(len(data))]), {}, "'wind'.*decimal commas"),
        (lambda data: data.assign(time=data.index), {}, "'time' of data holds dates"),
        (lambda data: data.assign(kw=data["load"] * 1000), {}, "'kw' of data is the target itself"),
        (lambda data: data.tz_localize(None), {"start": "2023-10-20 00:00Z"}, "zone-aware"),
        (None, {"start": "2030"}, "after the last row"),
        (None, {"start": "2020"}, "Too little history"),
        (None, {"start": 400}, "start must be a date"),
        (None, {"window": "4D"}, "longer window"),
        (None, {"refit": "often"}, "refit must be"),
        (None, {"refit": 0}, "refit must be"),
        (None, {"threads": 0}, "threads must be"),
        (None, {"schedule": "weekly"}, "must be a Schedule"),
        (None, {"builders": []}, "empty"),
        (None, {"builders": ["gam"]}, "neither a builder"),
        (None, {"builders": [AR(1), AR(2)]}, "named 'ar'.*dict"),
        (None, {"builders": GAM([experts.Smooth("wind")])}, "no feature 'wind'"),
        (None, {"builders": SeasonalNaive("4h")}, "whole number"),
    ],
)
def test_errors_name_the_cause(data, spoil, options, message):
    with pytest.raises((ValueError, TypeError), match=message):
        build(spoil(data) if spoil else data, **options)


def test_a_mistyped_year_is_refused_before_the_grid_is_laid():
    data = synthetic("min", "2023-10-19", "2023-10-21", zone=None)
    with pytest.raises(ValueError, match="longest gap is from 1923-10-19"):
        build(data.rename(index={data.index[0]: pd.Timestamp("1923-10-19")}))


def test_a_job_beyond_the_memory_limit_is_refused(data, monkeypatch):
    monkeypatch.setattr("mixture._base.arrays.MEMORY_LIMIT", 1e5)
    with pytest.raises(ValueError, match="Give less history"):
        build(data)


def test_importing_loads_no_heavy_library():
    code = "import sys, mixture.experts; print({'scipy', 'statsmodels', 'lightgbm', 'tqdm'} & {*sys.modules})"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


def test_victoria_beats_the_published_experts():
    load = datasets.victoria()
    forecasts = build(load, "2014", builders=None)
    # mgcv's GAMs reach 186 MW, and MLpol over the usual three experts 153.5, also fitted once.
    assert (rmse(forecasts, load["load"]) < 175).all()
    assert Mixture(load["load"], forecasts).loss ** 0.5 < 145


@pytest.mark.parametrize("seen", [3, 14])
def test_a_covariate_that_begins_just_before_the_start_does_no_harm(seen):
    data = synthetic("h", "2023-09-20", "2023-10-24")
    data.loc[: data.index[data.index.get_loc(f"{START} 00:00") - seen - 1], "temperature"] = np.nan
    assert rmse(build(data, builders=GAM()), data["load"]).item() < data["load"].std()


def test_a_run_of_fill_values_in_a_slow_covariate_is_not_followed(data):
    prices = np.linspace(50, 60, len(data))
    given = data.assign(price=prices, load=data["load"] + 5 * prices)
    given.loc["2023-10-25", "price"] = -9999
    errors = build(given, builders=GAM(lags=False, correct=False))["gam"] - given["load"]
    assert errors.abs().max() < 500


def test_a_week_of_office_hours_is_enough(data):
    office = data[data.index.day_of_week < 5].between_time("09:00", "18:00")
    assert build(office["2023-10-13":], builders=GAM()).notna().all(axis=None)
    with pytest.raises(ValueError, match=r"needs 14 observations \(4.9 days\), and has 12"):
        build(office["2023-10-17":], builders=GAM())


def test_a_target_that_rests_at_zero_gets_no_negative_forecast_until_one_is_known(data):
    solar = data.assign(load=data["load"] * data.index.hour.isin([9, 12, 15]))
    solar.loc[(data.index >= "2023-11-01") & (data.index.hour == 0), "load"] = -1
    forecasts = build(solar, builders=[GAM(), Constant(-5)])
    assert (forecasts.pop("constant") == -5).all()
    assert forecasts[:"2023-11-01"].min(axis=None) == 0 > forecasts["2023-11-02":].min(axis=None)


def test_a_gam_is_the_same_in_batches(data, clean, monkeypatch):
    monkeypatch.setattr("mixture.experts.gam.model._BATCH", 130)
    assert_frame_equal(build(data, builders=GAM()), clean[["gam"]])
