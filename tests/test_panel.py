import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from pandas.testing import assert_frame_equal

from mixture import Mixture, Schedule, panel, panel_flags, panel_summary
from mixture.testing import sample
from support.reference import DATA

MODELS = ["Naive", "SeasonalNaive", "AutoETS"]


def long_frame(count=4):
    series = {f"meter {n}": sample(130 + 9 * n, holes=True, seed=n) for n in range(count)}
    frames = [
        experts.assign(y=y, unique_id=name).rename_axis("ds").reset_index()
        for name, (y, experts) in series.items()
    ]
    return series, pd.concat(frames).sample(frac=1, random_state=0)


def statsforecast(name):
    """The output of StatsForecast.cross_validation, version 2.1.1, on two synthetic series with h=3."""
    return pd.read_csv(DATA / f"statsforecast_{name}.csv", parse_dates=["ds", "cutoff"])


def test_each_series_gets_what_its_own_mixture_gives():
    series, frame = long_frame()
    options = {"model": "EWA", "schedule": Schedule.day_ahead()}
    result = panel(frame, level=[0.8, 0.9], weights=True, **options)
    assert_frame_equal(result[frame.columns], frame)
    summary = panel_summary(result)
    for name, (y, experts) in series.items():
        mix, own = Mixture(y, experts, **options), result[result["unique_id"] == name].sort_values("ds")
        assert_allclose(own["forecast"], mix.predictions)
        assert_allclose(own["forecast-hi-80"], mix.band(0.8).upper)
        assert_allclose(own.filter(like="weight_"), mix.weights)
        table, scores = mix.summary(), ["RMSE", "MAE", "MAPE", "bias", "loss", "gain", "rows"]
        assert_allclose(summary.loc[name, scores].astype(float), table.loc["mixture", scores].astype(float))
        assert summary.loc[name, "best_expert"] == table.index[table["kind"] == "expert"][0]
        assert 0.6 < summary.loc[name, "coverage-80"] <= summary.loc[name, "coverage-90"]


def test_the_schedule_that_the_frame_carries_is_used():
    frame = long_frame()[1]
    expected = panel(frame, schedule=Schedule.day_ahead())
    frame.attrs["schedule"] = Schedule.day_ahead().to_dict()
    assert_frame_equal(panel(frame), expected)


def test_cutoffs_say_what_was_known_and_intervals_are_no_experts():
    frame = statsforecast("blocks")
    result = panel(frame.sample(frac=1, random_state=0), model="auto", level=0.9).sort_index()
    for _, own in result.groupby("unique_id"):
        pairs = own.assign(issued=own["cutoff"] + pd.Timedelta("1D"), time=own["ds"])
        mix = Mixture("y", pairs.set_index(["issued", "time"])[["y", *MODELS]], "auto")
        assert_allclose(own["forecast"], mix.predictions)
        assert_allclose(own["forecast-lo-90"], mix.band().lower)


def test_overlapping_windows_have_weights_for_each_step_ahead():
    result = panel(statsforecast("overlapping"))
    for (_, lead), own in result.groupby(["unique_id", (result["ds"] - result["cutoff"]).dt.days]):
        assert_allclose(
            own["forecast"], Mixture(own["y"], own[MODELS], schedule=Schedule(delay=lead - 1)).predictions
        )


def windows(times, horizon, stride):
    """A long frame of one series with some rows missing, and the same on (issued, time)."""
    random = np.random.default_rng(0)
    cutoffs = np.arange(0, len(times) - horizon, stride).repeat(horizon)
    rows = cutoffs + 1 + np.arange(len(cutoffs)) % horizon
    y = random.normal(100, 5, len(times))[rows]
    values = pd.DataFrame({"y": y, "p": random.normal(y, rows - cutoffs), "q": random.normal(y, 3)})
    frame = values.assign(unique_id="a", ds=times[rows], cutoff=times[cutoffs])
    starts = times.to_timestamp() if isinstance(times, pd.PeriodIndex) else times
    pairs = pd.MultiIndex.from_arrays([starts[cutoffs + 1], starts[rows]], names=["issued", "time"])
    kept = (random.random(len(rows)) > 0.1) | (horizon == 1) | isinstance(times, pd.PeriodIndex)
    return frame[kept], values.set_axis(pairs)[kept]


HOURS = pd.date_range("2024-03-20", periods=500, freq="h", tz="Europe/Paris")


@pytest.mark.parametrize(
    ("times", "horizon", "stride"),
    [
        (HOURS, 24, 24),
        (HOURS, 48, 24),
        (HOURS[:100], 20, 1),
        (HOURS, 6, 24),
        (HOURS, 1, 1),
        (pd.Index(range(0, 2000, 10)), 12, 4),
        (pd.period_range("2015-01", periods=80, freq="M"), 6, 1),
    ],
)
def test_cutoffs_give_the_numbers_of_a_mixture_on_issued_and_time(times, horizon, stride):
    frame, pairs = windows(times, horizon, stride)
    result = panel(frame.sample(frac=1, random_state=0), model="auto", level=0.8, weights=True).sort_index()
    mix = Mixture("y", pairs, "auto")
    assert_allclose(result["forecast"], mix.predictions)
    assert_allclose(result["forecast-hi-80"], mix.band(0.8).upper)
    assert_allclose(result.filter(like="weight_"), mix.weights, atol=1e-9)
    ours, expected = panel_summary(result, by="lead").loc["a"], mix.summary("lead").xs("mixture", level=1)
    assert list(ours.index) == list(expected.index)
    assert_allclose(ours[["RMSE", "gain", "rows"]], expected[["RMSE", "gain", "rows"]], atol=1e-6)


@pytest.mark.parametrize("shared", [False, True])
def test_overlapping_windows_count_a_faulty_observation_once(shared):
    one = windows(HOURS, 48, 24)[0]
    frame = pd.concat([one, one.assign(unique_id="b")], ignore_index=True)
    frame.loc[(frame["unique_id"] == "b") & (frame["ds"] == HOURS[400]), "y"] = -9999
    with pytest.warns(UserWarning, match="1 value,"):
        result = panel(frame, shared=shared, level=0.9)
    assert panel_flags(result)["rows"].to_dict() == {"b": 1}
    assert panel_summary(result)["left_out"].tolist() == [0, 1]
    reported = pytest.raises if shared else pytest.warns
    with reported(ValueError if shared else UserWarning, match=r"'b'.*duplicate timestamp"):
        panel(pd.concat([frame, frame[-1:]]), shared=shared)


def test_a_summary_by_lead_needs_cutoffs_and_is_the_same_on_dask():
    result, by = panel(statsforecast("overlapping")), ["day of lead", "month"]
    with pytest.raises(ValueError, match="needs a cutoff column"):
        panel_summary(panel(long_frame()[1]), by="lead")
    dd = pytest.importorskip("dask.dataframe")
    there = panel_summary(dd.from_pandas(result, npartitions=3), by=by).compute().sort_index()
    assert_frame_equal(there, panel_summary(result, by=by), check_dtype=False, check_index_type=False)


@pytest.mark.parametrize("name", ["blocks", "overlapping"])
def test_shared_weights_never_see_past_a_cutoff(name):
    frame = statsforecast(name)
    moment = frame["cutoff"].median().floor("D")
    changed = frame.assign(y=frame["y"].where(frame["ds"] <= moment, 0))
    first, second = (panel(each, shared=True, level=0.8).filter(like="forecast") for each in (frame, changed))
    assert_frame_equal(first[frame["cutoff"] <= moment], second[frame["cutoff"] <= moment])
    assert not first.equals(second)


def test_shared_weights_are_those_of_stacked_rows():
    frame = statsforecast("blocks")[["unique_id", "ds", "y", *MODELS]]
    stacked = frame.sort_values(["ds", "unique_id"])
    expected = Mixture(stacked["y"], stacked[MODELS], schedule=Schedule(block=2)).predictions
    assert_allclose(panel(frame[::-1], shared=True)["forecast"][stacked.index], expected)


def test_other_names_integer_times_and_no_rows():
    frame = pd.DataFrame(
        {"site": [7, 7, 8], "step": [2, 1, 1], "load": [1.0, 1, 5], "p": 1, "q": 3, "note": "x"}
    )
    names = {"id": "site", "time": "step", "target": "load", "experts": ["p", "q"]}
    assert panel(frame, **names)["forecast"].tolist() == [1, 2, 2]
    assert panel_summary(panel(frame[:0], **names), **names).empty


def spoiled(column, value):
    frame = statsforecast("blocks").astype({column: object} if isinstance(value, str) else {})
    frame.loc[40, column] = value
    return frame


@pytest.mark.parametrize(
    ("frame", "options", "message"),
    [
        (spoiled("Naive", np.inf), {}, "'Naive' of the frame has an infinite value .* south, 2024-06-11"),
        (spoiled("Naive", "n/a"), {}, "text.* south"),
        (spoiled("y", 0), {"loss": "percentage"}, "Series 'south': y is 0"),
        (spoiled("ds", pd.NaT), {}, "Series 'south' has no ds"),
        (spoiled("cutoff", pd.Timestamp("2025")), {}, "Series 'south'.*cutoff"),
        (spoiled("ds", pd.Timestamp("2024-06-12")), {}, "'south'.*duplicate timestamp"),
        (spoiled("cutoff", pd.Timestamp("2020")), {}, "Series 'south'.*goes back"),
        (
            spoiled("ds", pd.Timestamp("2024-06-12")).drop(columns="cutoff"),
            {},
            "'south'.*duplicate timestamp",
        ),
    ],
)
def test_a_bad_series_is_reported_and_the_others_are_mixed(frame, options, message):
    with pytest.warns(UserWarning, match=message):
        result = panel(frame, **options)
    bad = frame["unique_id"] == "south"
    assert list(result.attrs["failures"]) == ["south"] and result["forecast"][bad].isna().all()
    assert_frame_equal(result[~bad], panel(frame[~bad], **options))
    assert panel_summary(result)["rows"].sum() == (~bad).sum()


@pytest.mark.parametrize(
    ("frame", "options", "message"),
    [
        (spoiled("y", 0), {"loss": "percentage", "shared": True}, "y is 0 at row .'south'"),
        (statsforecast("blocks").eval("actual = y"), {}, "'actual' of experts is the target"),
        (statsforecast("blocks").astype({"ds": str}), {}, "pd.to_datetime"),
        (statsforecast("blocks"), {"id": "site"}, "no column 'site'"),
        (statsforecast("blocks"), {"schedule": Schedule(2)}, "already says what was known"),
        (statsforecast("blocks").assign(forecast=1.0), {}, "already has a column 'forecast'"),
    ],
)
def test_errors_name_the_series_and_the_cause(frame, options, message):
    with pytest.raises((ValueError, TypeError), match=message):
        panel(frame, **options)
