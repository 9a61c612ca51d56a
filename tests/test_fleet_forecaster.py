"""`Forecaster` on a long frame."""

import copy
import functools
import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from pandas.testing import assert_frame_equal

from mixture import Forecaster, Mixture, Schedule, experts, panel_plot
from support.desk import weather_forecasts
from support.fleets import feeders, largest_gap

START, TREE = "2024-01-25", {"total": ["north", "c"], "north": ["a", "b"]}
BUILDERS = "quick"
CHEAP = {"week": experts.SeasonalNaive(), "day": experts.SeasonalNaive(period=8)}
FRAME = feeders("abc", 45)
WEATHER = FRAME[FRAME["unique_id"] == "a"].set_index("ds")[["temperature"]]


def known(day, frame=FRAME):
    """The rows as they stand on the morning of a day: readings before it, and covariates through it."""
    rows = frame[frame["ds"] < pd.Timestamp(day) + pd.Timedelta(days=1)]
    return rows.assign(y=rows["y"].where(rows["ds"] < day))


def fleet_of(frame, builders=CHEAP, schedule="day ahead", **options):
    options = {"model": "MLpol", "progress": False, "threads": 1, **options}
    return Forecaster(frame, "y", START, schedule=schedule, builders=builders, **options)


@functools.cache
def _reconciled():
    return fleet_of(known("2024-02-01"), hierarchy=TREE)


@pytest.fixture
def desk():
    return copy.copy(_reconciled())


def test_each_series_gets_the_numbers_of_its_own_forecaster():
    rows = known("2024-01-28", FRAME[FRAME["unique_id"] != "c"]).rename(
        columns={"unique_id": "site", "ds": "at"}
    )
    fleet = fleet_of(rows, BUILDERS, id="site", time="at", holidays=["2024-01-17"])
    alone = fleet_of(
        rows[rows["site"] == "b"].drop(columns="site").set_index("at"), BUILDERS, holidays=["2024-01-17"]
    )
    assert isinstance(fleet, Forecaster) and fleet.forecast().index.names == ["site", "at"]
    assert_frame_equal(fleet.forecast().loc["b"], alone.forecast(), check_names=False, check_freq=False)
    assert_frame_equal(fleet.account("b").rows, alone.account().rows, check_freq=False)
    assert list(fleet.issues) == list(alone.issues) and fleet.fits.loc["b"].shape == alone.fits.shape


def test_mornings_give_the_backtest_and_change_nothing_that_was_issued(desk, tmp_path):
    path, frame = tmp_path / "fleet.mix", FRAME.copy()
    frame.loc[frame.index[250], "y"] = -9999
    first = desk.forecast()
    for day in ["2024-02-02", "2024-02-05"]:
        desk.save(path)
        desk = Forecaster.load(path).update(known(day, frame))
        today = desk.forecast(issued=day)
    whole = fleet_of(known(day, frame), hierarchy=TREE)
    assert_frame_equal(desk.to_frame(), whole.to_frame(), rtol=1e-12)
    assert_frame_equal(desk.forecast(issued="2024-02-01"), first, check_exact=True)
    assert_frame_equal(pickle.loads(pickle.dumps(desk)).forecast(), today)
    assert largest_gap(desk.to_frame(), TREE) < 1e-12
    assert list(desk.flags.index) == ["a"] and desk.mixture["total"].y.isna().sum() == 8 + 1


def test_a_series_comes_out_as_an_ordinary_mixture(desk):
    north = desk.mixture["north"]
    assert type(north) is Mixture and north.correction.abs().max() > 0
    assert_allclose((north.weights * north.experts).sum(axis=1) + north.correction, north.predictions)
    assert_allclose(north.rerun().predictions, north.predictions - north.correction)
    assert_allclose(north.summary().loc["mixture", "RMSE"], desk.summary().loc["north", "RMSE"])
    north.update(north.y * 2, revise=True)
    assert desk.mixture["north"].y.max() == north.y.max() / 2
    with pytest.raises(KeyError, match="is it 'north'"):
        desk.mixture["North"]
    assert "Forecaster of 5 series" in repr(desk)


def test_a_revised_reading_reaches_the_parents(desk):
    issued, row = desk.to_frame()["forecast"], FRAME.loc[[210], ["unique_id", "ds", "y"]]
    before = desk.mixture["total"].y[row["ds"]].item()
    assert desk.update(row.assign(y=row["y"] + 1), revise=True).mixture["total"].y[
        row["ds"]
    ].item() == pytest.approx(before + 1)
    assert desk.update(row.assign(y=np.nan), revise=True).mixture["total"].y[row["ds"]].isna().all()
    assert desk.to_frame()["forecast"].equals(issued)


def test_a_refused_series_stays_as_it_was_and_the_others_go_on(desk):
    rows = known("2024-02-02")
    with pytest.raises(ValueError, match=r"'c'.*no usable frequency"):
        desk.update(rows[-1:].assign(ds=pd.Timestamp("2024-02-02 07:13")))
    rows.loc[210, "y"] += 1
    with pytest.raises(ValueError, match=r"'a'.*revise=True"):
        desk.update(rows[rows["unique_id"] == "a"])
    with pytest.warns(UserWarning, match="'a'.*revise=True"):
        desk.update(rows)
    with pytest.warns(UserWarning, match="'a'.*needs 'temperature'"):
        today = desk.forecast()
    assert list(today.index.unique(0)) == ["b", "c", "north", "total"] and list(desk.failures) == ["a"]
    assert "a" in desk.update(known("2024-02-02")).forecast().index and not desk.failures


def test_series_join_fall_silent_and_retire(desk, tmp_path):
    new = feeders(["d", "A "], 45)
    young = new[(new["unique_id"] == "A ") & (new["ds"] >= "2024-01-31")]
    tree = {**TREE, "north": ["a", "b", "d"]}
    with (
        pytest.warns(UserWarning, match="'A ' and 'a'"),
        pytest.warns(UserWarning, match="Too little history"),
    ):
        desk.update(known("2024-02-01", pd.concat([new[new["unique_id"] == "d"], young])), hierarchy=tree)
    frame = pd.concat([FRAME[(FRAME["unique_id"] != "b") | (FRAME["ds"] < "2024-02-03")], new[:360], young])
    desk.save(tmp_path / "fleet.mix")
    desk = Forecaster.load(tmp_path / "fleet.mix")
    assert largest_gap(desk.update(known("2024-02-02", frame)).forecast().reset_index(), tree) < 1e-12
    y = desk.data.pivot(index="ds", columns="unique_id", values="y")
    assert_allclose(y["north"][:"2024-01-31"], (y["a"] + y["b"])[:"2024-01-31"])
    assert_allclose(y["north"]["2024-02-01":], (y["a"] + y["b"] + y["d"])["2024-02-01":])

    with pytest.warns(UserWarning, match="'b': It has had no reading since 2024-02-02"):
        today = desk.update(known("2024-02-12", frame)).forecast()
    assert list(today.index.unique(0)) == ["A ", "a", "c", "d", "north", "total"]
    today = desk.retire("b").update(known("2024-02-13", frame)).forecast().reset_index()
    assert desk.hierarchy["north"] == ["a", "d"] and largest_gap(today, desk.hierarchy) < 1e-12
    assert not desk.failures and "b" in desk.forecast(issued="2024-02-01").index


def test_covariates_may_come_once_for_all():
    readings, ids = (
        FRAME.drop(columns="temperature"),
        {"builders": BUILDERS, "hierarchy": {"all": ["a", "b"]}},
    )
    readings = readings[readings["unique_id"] != "c"]
    desk = fleet_of(readings[readings["ds"] < "2024-01-27"], covariates=WEATHER[:"2024-01-27"], **ids)
    desk.update(WEATHER.loc["2024-01-28"]).update(readings[readings["ds"] < "2024-01-28"])
    expected = fleet_of(known("2024-01-28", FRAME[FRAME["unique_id"] != "c"]), **ids)
    assert_frame_equal(desk.forecast(), expected.forecast())


@pytest.mark.parametrize("by_id", [False, True])
def test_a_horizon_with_vintages_is_the_same_day_by_day(by_id, tmp_path):
    vintages = weather_forecasts(WEATHER["temperature"], days=4)
    if by_id:
        vintages = pd.concat({"a": vintages, "b": vintages + 1}, names=["unique_id"])
    frame, tree = FRAME[FRAME["unique_id"] != "c"], {"all": ["a", "b"]}

    def at(day):
        return frame[frame["ds"] < day], vintages[vintages.index.get_level_values("issued") < day]

    def made(day):
        rows, held = at(day)
        return fleet_of(rows, BUILDERS, Schedule.every("1D", horizon="2D"), vintages=held, hierarchy=tree)

    made("2024-01-27").save(tmp_path / "fleet.mix")
    rows, held = at("2024-01-28")
    desk = Forecaster.load(tmp_path / "fleet.mix").update(rows, vintages=held)
    assert_frame_equal(desk.forecast(), made("2024-01-28").forecast())
    assert largest_gap(desk.to_frame(), tree) < 1e-12 and len(desk.summary(by="day of lead")) == 6


def test_the_figure_names_the_bad_the_faulty_and_the_failed(desk):
    result = desk.to_frame()
    result.loc[result["unique_id"] == "c", "forecast"] *= 1.5
    result.loc[40, "y"], result.attrs["failures"] = -9999, {"gone": "It has no rows."}
    over_time = panel_plot(result, worst=4).axes[0]
    names = [label.get_text() for label in over_time.get_yticklabels()]
    assert names[0] == "gone · no forecast" and names[1].startswith("c · ") and len(names) == 4
    [(day, row)] = over_time.collections[0].get_offsets()
    assert (day, names[int(row)][:2]) == (5, "a ")
    assert len(desk.plot().axes[0].get_yticks()) == 5


def test_the_cutoffs_of_months_are_those_that_build_gives():
    months = pd.date_range("2019-01-01", "2024-06-01", freq="MS")
    y = 100 + np.random.default_rng(0).normal(size=len(months))
    frame = pd.DataFrame({"unique_id": "a", "ds": months, "y": y})
    options = {"schedule": Schedule.every("MS", horizon="90D"), "builders": experts.SeasonalNaive()}
    built = experts.build(frame, "y", START, progress=False, **options)
    assert set(built["cutoff"]) <= set(fleet_of(frame, **options).to_frame()["cutoff"]) <= set(months)
