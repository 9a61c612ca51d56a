"""Holidays and the days around them: in the calendar, in the builders and in the bands."""

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

from mixture import Forecaster, experts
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
    [("XX", "no country"), ("AU-XX", "VIC"), ([0, 1], "no date"), (["soon"], "no date"), (True, "not bool")],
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
