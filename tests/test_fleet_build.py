"""`experts.build` on a long frame."""

import os
import signal
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from pandas.testing import assert_frame_equal

from mixture import Schedule, experts, panel, panel_summary
from support.desk import weather_forecasts
from support.fleets import REGIONS, TREE, feeders, gefcom2012, largest_gap

START = "2024-02-01"
CHEAP = {"naive": experts.SeasonalNaive(), "yesterday": experts.SeasonalNaive(period=8)}
LINEAR = experts.LeastSquares()


def build(frame, start=START, schedule="day ahead", builders=CHEAP, **options):
    return experts.build(frame, "y", start, schedule=schedule, builders=builders, progress=False, **options)


def one(frame, name):
    return frame[frame["unique_id"] == name].drop(columns="unique_id").set_index("ds")


def in_order(frame):
    return frame.sort_values(["unique_id", "cutoff", "ds"], ignore_index=True)


@pytest.mark.parametrize("schedule", [Schedule.day_ahead("12:00"), Schedule.every("2D", horizon="3D")])
def test_each_series_gets_its_own_backtest_and_goes_into_panel(schedule):
    frame = feeders("ab", zone="Europe/Paris").drop(range(320, 340))
    options = {
        "schedule": schedule,
        "builders": [LINEAR, experts.SeasonalNaive()],
        "holidays": ["2024-01-17"],
    }
    built = build(frame.sample(frac=1, random_state=0), **options)
    assert list(built) == ["unique_id", "ds", "cutoff", "y", "linear_steady", *built.columns[5:]]
    for name in "ab":
        own = build(one(frame, name), **options)
        assert_array_equal(one(built, name)[own.columns], own)
        assert_array_equal(one(built, name)["y"], one(frame, name)["y"][one(built, name).index])
    issued = (built["cutoff"] + pd.Timedelta("3h")).dt.hour
    assert set(issued) == ({0} if schedule.horizon else {12})
    assert panel_summary(panel(built))["MAPE"].max() < 8


@pytest.mark.parametrize(
    ("times", "schedule"),
    [
        (pd.date_range("2024-03-01", periods=1000, freq="h", tz="Europe/Paris"), "day ahead"),
        (pd.date_range("2024-03-01", periods=1000, freq="h", tz="Europe/Paris"), "one step"),
        (pd.date_range("2015-01-01", periods=60, freq="MS"), "one step"),
        (pd.period_range("2015-01", periods=60, freq="M"), "one step"),
    ],
)
def test_a_gap_moves_no_cutoff(times, schedule):
    whole = pd.DataFrame({"unique_id": "a", "ds": times, "y": np.arange(len(times)) % 7 + 50.0})
    gappy = whole.assign(unique_id="b").drop(range(len(times) - 20, len(times) - 11))
    start = times[len(times) * 6 // 10]
    built = build(pd.concat([whole, gappy]), start, schedule, experts.SeasonalNaive(), screen=False)
    cutoffs = built.pivot(index="ds", columns="unique_id", values="cutoff").dropna()
    assert (cutoffs["a"] == cutoffs["b"]).all() and (cutoffs["a"] < cutoffs.index).all()


def test_a_late_series_is_forecast_once_it_has_history_enough():
    frame = pd.concat([feeders("a", 60), feeders("b", 35, first="2024-01-31")])
    built = build(frame, builders=LINEAR)
    first = one(built, "b").index[0]
    assert one(built, "a").index[0] == pd.Timestamp(START) < first == first.normalize()
    assert_array_equal(
        one(built, "b")["linear_steady"], build(one(frame, "b"), first, builders=LINEAR)["linear_steady"]
    )


def test_covariates_and_vintages_are_shared_or_by_id():
    frame = feeders("ab")
    weather = one(frame, "a")[["temperature"]]
    shared = build(frame.drop(columns="temperature"), covariates=weather[::-1], builders=LINEAR)
    assert_frame_equal(shared, build(frame, builders=LINEAR))

    vintages = weather_forecasts(weather["temperature"], days=3)
    by_id = pd.concat({"a": vintages, "b": vintages + 1}, names=["unique_id"])
    for given, of_b in ((vintages, vintages), (by_id, vintages + 1), (by_id.reset_index(), vintages + 1)):
        built = build(frame, vintages=given, builders=LINEAR)
        assert_array_equal(
            one(built, "b")["linear_steady"],
            build(one(frame, "b"), vintages=of_b, builders=LINEAR)["linear_steady"],
        )


def test_a_series_without_vintages_reads_no_observation_ahead():
    frame = feeders("ab")
    vintages = weather_forecasts(one(frame, "a")["temperature"], days=3).assign(unique_id="a")
    changed = frame.assign(temperature=frame["temperature"] + 3 * (frame["ds"] >= "2024-02-09"))
    first, second = (one(build(each, vintages=vintages, builders=LINEAR), "b") for each in (frame, changed))
    assert_frame_equal(first, second)


def test_a_parent_is_summed_and_is_missing_where_a_child_is():
    frame = feeders().assign(temperature=lambda rows: rows["temperature"] + (rows["unique_id"] == "a"))
    frame.loc[300, "y"], frame.loc[310, "y"] = np.nan, -9999
    built = build(frame.drop(305), hierarchy=TREE, builders=LINEAR)
    y = built.pivot(index="ds", columns="unique_id", values="y")
    absent = frame["ds"][[300, 305, 310]]
    assert list(y.index[y["total"].isna()]) == list(y.index[y["north"].isna()]) == list(absent)
    assert_allclose(y["total"].dropna(), y[list("abcd")].drop(absent).sum(axis=1))
    south = one(frame, "c").assign(y=one(frame, "c")["y"] + one(frame, "d")["y"])
    assert_array_equal(one(built, "south")["linear_steady"], build(south, builders=LINEAR)["linear_steady"])


def test_one_bad_series_loses_nothing_else():
    frame = feeders("abcd").astype({"y": object})
    frame.loc[5, "y"] = "n/a"
    stray = frame[401:402].assign(ds=pd.Timestamp("2024-01-11 07:13"))
    frame = pd.concat([frame, frame[400:401], stray, feeders(["tiny"], 1)])
    with pytest.warns(UserWarning, match="3 series failed(.|\n)*'b'.*duplicate"):
        built = build(frame)
    assert list(built.attrs["failures"]) == ["a", "b", "tiny"]
    assert_frame_equal(built, build(frame[frame["unique_id"].isin(["c", "d"])]))

    with pytest.warns(UserWarning, match="3 series failed"):
        result = panel(build(frame, hierarchy=TREE), hierarchy=TREE)
    assert result.groupby("unique_id")["forecast"].count()[["a", "b", "c", "total"]].tolist() == [
        0,
        0,
        72,
        72,
    ]
    assert largest_gap(result, {"south": ["c", "d"], "total": ["north", "south"]}) < 1e-12
    assert list(result.attrs["failures"]) == ["a", "b", "tiny"]


def test_lookalike_ids_are_pointed_out():
    with pytest.warns(UserWarning, match="'Mill lane' and 'mill lane '"):
        build(feeders(["Mill lane", "mill lane ", "b"]))


@pytest.mark.parametrize(
    ("change", "options", "message"),
    [
        (None, {"id": "site"}, "no column 'site'"),
        (lambda frame: frame.astype({"ds": str}), {}, "must hold times(.|\n)*to_datetime"),
        (lambda frame: frame.assign(unique_id=frame["unique_id"].shift()), {}, "no id"),
        (None, {"refit": "often"}, "refit"),
        (None, {"start": "2030"}, "after the last row"),
        (None, {"covariates": one(feeders("a"), "a")[["temperature"]]}, "Both data and covariates"),
        (None, {"hierarchy": {"total": ["a", "B"]}}, r"unknown id.*'B' \(is it 'b'\?\)"),
        (None, {"hierarchy": {"c": ["a"]}}, "'c' is far from the sum"),
    ],
)
def test_a_fault_of_the_whole_call_is_refused(change, options, message):
    frame = feeders("abc")
    with pytest.raises((ValueError, TypeError), match=message):
        build(change(frame) if change else frame, **options)


def test_ids_may_be_numbers_or_categories_or_in_the_index():
    frame, tree = feeders([1, 2]), {"total": [1, 2]}
    expected = panel(build(frame, hierarchy=tree), hierarchy=tree)
    assert largest_gap(expected, tree) < 1e-12
    other = frame.astype({"unique_id": "category"}).rename(columns={"unique_id": "site", "ds": "at"})
    built = build(other.set_index(["site", "at"]), id="site", time="at", hierarchy=tree)
    assert_array_equal(panel(built, "site", "at", hierarchy=tree)["forecast"], expected["forecast"])


@pytest.mark.parametrize(("step", "days"), [("30min", 100), ("1D", 400), ("7D", 1400), ("MS", 3000)])
def test_the_quick_set_finds_a_planted_effect_at_any_frequency(step, days):
    frame = feeders("a", days, step)
    frame["temperature"] = np.random.default_rng(1).normal(10, 5, len(frame))
    frame["y"] = (
        100 + 4 * (frame["temperature"] - 10).abs() + np.random.default_rng(2).normal(0, 1, len(frame))
    )
    built = build(frame, frame["ds"].iloc[len(frame) * 4 // 5], "one step", "quick")
    errors = built.iloc[:, 4:].sub(built["y"], axis=0).std()
    assert list(errors.index) == ["linear_steady", "linear_adjusted", "day_before"]
    assert errors["linear_steady"] < 0.4 * built["y"].std() < errors["day_before"]


def test_twenty_real_zones_add_up_and_gain_by_it(shared):
    built = build(gefcom2012("2006-07"), "2007-07-01", builders="quick", hierarchy=REGIONS, threads=1)
    own, result = panel(built, workers=1), panel(built, hierarchy=REGIONS, workers=1)
    assert largest_gap(result, REGIONS) < 1e-12
    before, after = (
        ((each["forecast"] - each["y"]) ** 2).groupby(each["unique_id"]).mean() ** 0.5
        for each in (own, result)
    )
    assert after["total"] < before["total"] and (after < 1.01 * before).all()


def test_dask_takes_vintages_by_id_and_keeps_the_limits():
    dd = pytest.importorskip("dask.dataframe")
    frame, tree = feeders("abc"), {"total": ["a", "b"]}
    vintages = weather_forecasts(one(frame, "a")["temperature"], days=3)
    by_id = pd.concat({name: vintages + shift for shift, name in enumerate("abc")}, names=["unique_id"])
    options = {"vintages": by_id, "hierarchy": tree, "builders": LINEAR, "limits": (0, 300)}
    there = panel(build(dd.from_pandas(frame, npartitions=3), **options), hierarchy=tree, level=0.9).compute()
    here = panel(build(frame, **options), hierarchy=tree, level=0.9)
    assert_frame_equal(in_order(there), in_order(here), check_dtype=False, check_exact=True)
    assert here["forecast-hi-90"].max() == 300


def test_raw_parquet_to_mixed_parquet_on_a_cluster_that_loses_a_worker(tmp_path):
    dd, distributed = pytest.importorskip("dask.dataframe"), pytest.importorskip("distributed")
    marker, client = tmp_path / "killed", os.getpid()

    @dataclass(frozen=True)
    class Deadly(experts.SeasonalNaive):
        """Kills the first worker that fits it."""

        def fit(self, features, y):
            if os.getpid() != client and not marker.exists():
                marker.touch()
                os.kill(os.getpid(), signal.SIGKILL)
            return super().fit(features, y)

    frame = pd.concat([feeders("abcdef"), feeders(["tiny"], 1)], ignore_index=True)
    options = {"hierarchy": TREE, "builders": CHEAP | {"deadly": Deadly(period=16)}}
    dd.from_pandas(frame, npartitions=4).to_parquet(tmp_path / "raw")
    local = {"host": "127.0.0.1", "scheduler_port": 0, "dashboard_address": "127.0.0.1:0"}
    with (
        distributed.LocalCluster(n_workers=2, threads_per_worker=1, **local) as cluster,
        cluster.get_client(),
        pytest.warns(UserWarning, match="'tiny': .* after the last row"),
    ):
        built = build(dd.read_parquet(tmp_path / "raw"), **options)
        panel(built, hierarchy=TREE, level=0.9).to_parquet(tmp_path / "mixed")
    assert marker.exists()
    with pytest.warns(UserWarning, match="'tiny'"):
        expected = panel(build(frame, **options), hierarchy=TREE, level=0.9)
    written = pd.read_parquet(tmp_path / "mixed")
    assert_frame_equal(in_order(written), in_order(expected), check_dtype=False, check_exact=True)
