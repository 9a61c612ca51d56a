"""Holidays and the days around them: in the calendar, in the builders and in the bands."""

import copy

import numpy as np
import pandas as pd
import pytest
from holidays import country_holidays
from pandas.testing import assert_frame_equal

from mixture import Forecaster, Mixture, QuantileMixture, Schedule, experts
from mixture._base.holidays import AFTER, BEFORE, BRIDGE, HOLIDAY, ORDINARY, YEAR_END, Flagged, Holidays
from mixture.experts import AR, GAM, LightGBM
from support.builders import backtest, build, rmse

AROUND = ["bridge day", "before holiday", "after holiday", "between years"]


def days(*dates):
    return np.array(dates, "datetime64[D]").view(np.int64)


def french(freq="D", first="2015", last="2019-12-31"):
    """Load that falls on weekends and French holidays, and by half as much on bridge days."""
    times = pd.date_range(first, last, freq=freq)
    kinds = Holidays.read("FR").kinds(days(*times.date))
    idle = np.maximum((times.day_of_week > 4) | (kinds == HOLIDAY), 0.5 * (kinds == BRIDGE))
    load = np.random.default_rng(0).normal(1000 - 200 * idle + 50 * np.sin(times.hour / 4), 5)
    return pd.DataFrame({"load": load, "off": kinds == HOLIDAY}, times)


@pytest.mark.parametrize(
    "region, date, kind",
    [
        ("FR", "2019-05-30", HOLIDAY),  # Ascension
        ("FR", "2019-05-31", BRIDGE),
        ("FR", "2019-05-29", BEFORE),
        ("FR", "2019-06-11", AFTER),
        ("FR", "2019-06-12", ORDINARY),
        ("FR", "2019-12-27", YEAR_END),
        ("FR", "2018-12-31", BRIDGE),
        ("au-vic", "2014-11-03", BRIDGE),  # before the Melbourne Cup
        ("AU-NSW", "2014-11-03", ORDINARY),
        ("IL", "2019-09-29", BRIDGE),  # a Sunday, between Saturday and the New Year
        (country_holidays("FR", years=2019), "2019-05-31", BRIDGE),
        (["2019-03-05"], "2019-03-04", BRIDGE),
        (pd.DatetimeIndex(["2019-03-05"], tz="Asia/Tokyo"), "2019-03-05", HOLIDAY),
    ],
)
def test_the_kind_of_a_day(region, date, kind):
    assert Holidays.read(region).kinds(days(date)).tolist() == [kind]


@pytest.mark.parametrize("region", ["FR", "AU-VIC", "US"])
def test_a_flag_foretells_its_bridge_days_from_earlier_years_alone(region):
    span, public = np.arange(*days("2012", "2020")), Holidays.read(region)

    def kinds(last):
        known = span[span <= last]
        return Holidays(flagged=Flagged(tuple(known[public.listed(known)]), span[0], last)).kinds(known)

    whole, true = kinds(span[-1]), public.kinds(span)
    late = span >= days("2015")
    assert np.mean(whole[late & (true == BRIDGE)] == BRIDGE) > 0.9
    assert np.mean(whole[late] == true[late]) > 0.99  # substitute days and one-off holidays follow no rule
    for last in span[true == BRIDGE]:
        np.testing.assert_array_equal(kinds(last), whole[span <= last])


@pytest.mark.parametrize(
    "given, message",
    [
        ("XX", "no country"),
        ("AU-XX", "VIC"),
        ([0, 1], "no date"),
        (["soon"], "no date"),
        (True, "not bool"),
        (country_holidays("FR"), "years="),
    ],
)
def test_what_is_no_calendar_is_refused(given, message):
    with pytest.raises((ValueError, TypeError), match=message):
        build(french(), "2019", holidays=given)


@pytest.mark.parametrize("columns, holidays", [(["load"], "FR"), (["load", "off"], None)])
def test_builders_learn_bridge_days(columns, holidays):
    data = french()
    builders = [GAM(), AR(), LightGBM(trees=20)]
    result = backtest(data[columns], builders, "2018", holidays=holidays)
    bridges = result.features["bridge day"]["2018":] > 0
    assert bridges.sum() == 9
    assert (rmse(result.forecasts[bridges], data["load"]) < 25).all()  # the fall is 100


FLAGS = {
    "as is": (lambda off, times: off, True),
    "reversed": (lambda off, times: 7 - 2 * off, True),
    "marks alone": (lambda off, times: np.where(off, 1, np.nan), True),
    "words": (lambda off, times: np.where(off, "yes", "no"), True),
    "weekend": (lambda off, times: times.day_of_week > 4, False),
    "sunday": (lambda off, times: off | (times.day_of_week == 6), False),
    "school": (lambda off, times: times.day_of_year % 90 < 14, False),
    "lockdown": (lambda off, times: times >= "2018-12-29", False),
    "evenings": (lambda off, times: off & (times.hour > 12), False),
    "mornings": (lambda off, times: off & (times.hour < 12), False),
}


@pytest.mark.parametrize("name", FLAGS)
def test_only_a_flag_of_holidays_gets_the_days_around(name):
    data, (flag, counts) = french("6h", "2018", "2019-01-05"), FLAGS[name]
    result = backtest(data.assign(off=flag(data["off"], data.index)), experts.Constant(), "2019")
    assert [each for each in AROUND if each in result.features] == (AROUND if counts else [])
    if counts:
        assert result.features["bridge day"]["2018-05-11"].all()


def test_longer_rows_are_flagged_by_the_working_days_that_they_lose():
    weeks = french("W-MON")[["load"]]
    flag = backtest(weeks, experts.Constant(), "2019", holidays="FR").features["public holiday"]
    assert flag[["2019-05-27", "2019-06-03", "2019-07-08"]].tolist() == [1, 0, 0]  # 14 July is a Sunday


@pytest.mark.parametrize("holidays", [None, "FR", pd.to_datetime(["2018-04-17", "2018-05-01"])])
def test_a_forecaster_gives_the_same_however_it_is_fed(holidays, tmp_path):
    data = french("12h", "2017", "2018-05-02 12:00")
    options = {"schedule": "day ahead", "builders": GAM(), "refit": None, "progress": False}

    def until(day):
        return data[:day].assign(load=data["load"][data.index < day])

    def made(day):
        return Forecaster(until(day), "load", "2018-04-01", model="BOA", holidays=holidays, **options)

    desk, whole = made("2018-04-29"), made("2018-05-02")
    for day in ("2018-04-30", "2018-05-01", "2018-05-02"):  # a Monday's bridge comes before its holiday
        desk.save(tmp_path / day)
        desk = Forecaster.load(tmp_path / day).update(until(day))
        desk.forecast()
    assert_frame_equal(desk.mixture.experts, whole.mixture.experts, check_freq=False)
    assert_frame_equal(desk.mixture.quantiles([0.1]), whole.mixture.quantiles([0.1]), check_freq=False)


def noisy(factor, last="2019-12-31"):
    """Noise that is so many times larger on holidays and bridge days, two experts, and those rows."""
    times = pd.date_range("2017-12-01", last, freq="4h")
    special = np.isin(Holidays.read("FR").kinds(days(*times.date)), [HOLIDAY, BRIDGE])
    y = pd.Series(np.random.default_rng(0).normal(1000, np.where(special, 10 * factor, 10)), times)
    return y, pd.DataFrame({"low": 999.0, "high": 1001.0}, times), special


def quantile_experts(index):
    return pd.DataFrame({("normal", 0.05): 983.55, ("normal", 0.5): 1000.0, ("normal", 0.95): 1016.45}, index)


@pytest.mark.parametrize("kind", [Mixture, QuantileMixture])
def test_a_band_learns_how_much_wider_holidays_need_it(kind):
    def band(factor, holidays):
        y, forecasts, special = noisy(factor)
        forecasts = forecasts if kind is Mixture else quantile_experts(y.index)
        mix = kind(y, forecasts, schedule="day ahead", screen=False, holidays=holidays)
        return mix.band(0.9).summary(pd.Series(special, y.index))

    blind, knowing, calm = band(2, None), band(2, "FR"), band(1, "FR")
    assert blind["coverage"][True] < 0.7 and knowing["coverage"][True] > 0.8
    assert knowing["score"][True] < 0.85 * blind["score"][True]
    assert knowing["score"][False] < 1.01 * blind["score"][False]
    assert 1 < calm["width"][True] / calm["width"][False] < 1.3


@pytest.mark.parametrize("kind", [Mixture, QuantileMixture])
def test_holidays_are_saved_and_hold_for_later_rows(kind, tmp_path):
    y, forecasts, _ = noisy(2, "2018-01-03")
    forecasts = forecasts if kind is Mixture else quantile_experts(y.index)
    fed = kind(schedule="day ahead", holidays="FR")
    for number, (_, day) in enumerate(forecasts.groupby(y.index.date)):
        if number % 12 == 0:
            fed.save(tmp_path / "fed.mix")
            fed = kind.load(tmp_path / "fed.mix")
        fed.update(y[day.index], day).band()
    whole = kind(y, forecasts, schedule="day ahead", holidays="FR").band().to_frame()
    assert_frame_equal(fed.band().to_frame(), whole, check_freq=False)
    assert not kind(y, forecasts, schedule="day ahead").band().to_frame().equals(whole)


@pytest.mark.parametrize("horizon", [None, "2D"])
def test_built_experts_carry_a_flag_to_the_band(horizon):
    data, schedule = french("12h", "2017", "2018-06-30"), Schedule.every("1D", horizon=horizon)

    def built(last):
        return build(data[:last], "2018", schedule=schedule, builders=[experts.Constant()])

    def widths(band):
        return (band.upper - band.lower).groupby(level=-1).last()

    whole, may = Mixture(data["load"], built("2018-06-30")), "2018-05-10"  # Ascension
    blind = whole.rerun(holidays=[])
    assert (widths(whole.band())[may] > 1.3 * widths(blind.band())[may]).all()
    early = Mixture(data["load"], built("2018-04-21")[:"2018-04-20"])
    later = built("2018-06-30")["2018-04-21":]
    assert_frame_equal(
        early.update(data["load"], later).band().to_frame(), whole.band().to_frame(), check_freq=False
    )


def test_a_calendar_that_comes_later_leaves_the_earlier_days_alone():
    y, forecasts, _ = noisy(2, "2018-01-03")
    mix = Mixture(y[:"2017-12-30"], forecasts[:"2017-12-30"], schedule="day ahead")
    before, later = copy.copy(mix).band().upper, forecasts["2017-12-31":]
    blind = mix.predict_band(later).upper
    later.attrs = Mixture(y, forecasts, schedule="day ahead", holidays="FR").experts.attrs
    foreseen, issued = mix.predict_band(later).upper, mix.update(None, later).band().upper
    np.testing.assert_array_equal(issued, [*before, *foreseen])
    assert (foreseen["2018-01-01"] > blind["2018-01-01"]).all()


def test_holidays_need_a_time_index():
    with pytest.raises(TypeError, match="time index"):
        Mixture([1, 2], [[1, 2], [2, 3]], holidays="FR")
