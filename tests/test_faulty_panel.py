"""A panel screens each series on its own, and its tables say what was set aside."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from pandas.testing import assert_frame_equal

from mixture import Mixture, panel, panel_flags, panel_summary
from support.faults import DAY, faulty_vendors, vendors


def long_frame(series):
    frames = [x.assign(y=y, unique_id=name).reset_index(names="ds") for name, (y, x) in series.items()]
    return pd.concat(frames, ignore_index=True).sample(frac=1, random_state=0)


@pytest.fixture(scope="module")
def series():
    y, forecasts = vendors(40)
    return {"east": faulty_vendors(), "north": (y / 1000, forecasts / 1000), "west": faulty_vendors()}


def test_one_warning_names_the_series_and_the_tables_are_those_of_each_mixture(series):
    with pytest.warns(UserWarning, match="144 values.*'east'.*'west'.*panel_flags") as caught:
        result = panel(long_frame(series), schedule=DAY)
    assert [warning.filename for warning in caught] == [__file__]
    flags, summary = panel_flags(result), panel_summary(result)
    assert list(flags.index.unique()) == ["east", "west"]
    assert summary.loc["north", ["left_out", "faulty"]].tolist() == [0, 0]
    y, forecasts = series["west"]
    mix = Mixture(y.rename("y"), forecasts, schedule=DAY)
    assert_frame_equal(flags.loc["west"].reset_index(drop=True), mix.flags)
    scores = ["RMSE", "gain", "rows", "left_out", "raw_RMSE"]
    assert_allclose(
        summary.loc["west", scores].astype(float), mix.summary().loc["mixture", scores].astype(float)
    )
    assert summary.loc["west", "faulty"] == 48


def test_runs_of_two_series_stay_apart():
    (y, forecasts), (later, same) = vendors(10), vendors(10)
    y.iloc[-1] = later.iloc[-1] = -9999
    forecasts.iloc[-2:, 0] *= 1000
    same.iloc[:3, 0] *= 1000
    flags = panel_flags(panel(long_frame({1: (y, forecasts), 2: (later, same)}), schedule="one step"))
    assert flags.query("column == 'a'")["rows"].to_dict() == {1: 2, 2: 3}


@pytest.mark.filterwarnings("error")
def test_without_the_screen_nothing_is_left_out(series):
    result = panel(long_frame(series), schedule=DAY, screen=False)
    assert result["forecast"].max() > 1e6
    assert panel_flags(result).empty and "left_out" not in panel_summary(result)


def test_shared_weights_treat_a_faulty_value_as_missing_and_a_small_series_as_sound(series):
    frame, options = long_frame(series), {"schedule": DAY, "shared": True, "level": 0.9, "weights": True}
    holes = frame.assign(y=frame["y"].mask(frame["y"] == 0), a=frame["a"].mask(frame["a"] > 1e5))
    with pytest.warns(UserWarning, match="144 values"):
        result = panel(frame, **options)
    added = result.columns.drop(frame.columns)
    assert_frame_equal(result[added], panel(holes, screen=False, **options)[added])


@pytest.mark.parametrize("shared", [False, True])
def test_limits_and_floors_hold_for_the_forecast_and_the_band(shared):
    y, forecasts = vendors(20)
    frame = long_frame({"sun": ((y - 5000).clip(lower=0), (forecasts - 5000).clip(lower=-30))})
    result = panel(frame, schedule=DAY, shared=shared, level=0.9, limits=(None, 700), weights=True)
    issued = result.loc[result["ds"] > "2024-01-10", ["forecast", "forecast-lo-90", "forecast-hi-90"]]
    assert (issued.max() == 700).iloc[[0, 2]].all() and (issued.min() == 0).iloc[:2].all()
    weighted = np.sum([result[name] * result[f"weight_{name}"] for name in "abc"], axis=0)
    assert_allclose(weighted + result["correction"], result["forecast"], atol=1e-9)


def test_dask_gives_the_same_tables(series):
    dd = pytest.importorskip("dask.dataframe")
    frame = long_frame(series)
    here, there = panel(frame, schedule=DAY), panel(dd.from_pandas(frame, npartitions=4), schedule=DAY)
    for table in (panel_flags, panel_summary):
        found = table(there, schedule=DAY).compute().sort_index(kind="stable")
        assert_frame_equal(found, table(here), check_dtype=False, check_index_type=False)
