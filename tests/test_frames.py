"""Columns that are no forecasts, frames of other libraries, and rows out of order, at every entry point."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from pandas.testing import assert_frame_equal

from mixture import Mixture, QuantileMixture, compare, experts, oracle, panel, panel_summary
from support.faults import DAY, build, town, vendors

Y, FORECASTS = vendors(20)
ROWS = np.arange(len(Y))
RANDOM = np.random.default_rng(0)
TEMPERATURE = town(20)["temperature"]


def long(frame, y=Y):
    return frame.assign(y=y, unique_id="north").reset_index(names="ds")


def started(rows=240):
    return Mixture(Y[:rows], FORECASTS[:rows], schedule=DAY)


ENTRIES = {
    "Mixture": lambda frame: Mixture(Y, frame, schedule=DAY).predictions,
    "update": lambda frame: started().update(Y[240:], frame[240:]).predictions,
    "update without y": lambda frame: started().update(experts=frame[240:264]).predictions,
    "compare": lambda frame: compare(Y, frame, "MLpol", schedule=DAY, oracles=())["RMSE"],
    "oracle": lambda frame: oracle(Y, frame).coefficients,
    "panel": lambda frame: panel(long(frame), schedule=DAY)["forecast"],
}
CERTAIN = {
    **dict.fromkeys(["Unnamed: 0", "index", "level_0"], ROWS),
    **dict.fromkeys(["h", "fold", "window"], ROWS % 24 + 1),
    **dict.fromkeys(["a-lo-90", "a-q-10", "a_ql0.1", "a_q0.05", "a_lower", "z-hi-97.5"], FORECASTS["a"] - 90),
    "Unnamed: 4": np.nan,
}
DOUBTFUL = {
    "temperature": {"temperature": TEMPERATURE},
    "Temp (°C)": {"Temp (°C)": Y / 200},
    "x7": {"x7": TEMPERATURE},
    "holiday": {"holiday": ROWS % 100 == 0},
    "n": {"n": ROWS + 4800},
    "p10": {"p10": FORECASTS["a"] - 90, "p90": FORECASTS["a"] + 90},
    "lower": {"lower": FORECASTS["a"] - 90, "upper": FORECASTS["a"] + 90},
}
SOUND = {
    "zero": 0.0,
    "upper": 1.5 * Y.max(),
    "biased": FORECASTS["c"] + 3000,
    "noise": RANDOM.normal(5000, 3000, len(Y)),
    "kW": FORECASTS["c"] * 1000,
    "GW": FORECASTS["c"] / 1000,
    "poor GW": RANDOM.normal(5, 0.1, len(Y)),
    "tenths": FORECASTS["c"] * 10,
    "faulty": FORECASTS["c"].where(ROWS % 7 == 0, -9999),
    "dead": -9999.0,
    "stuck": np.where(ROWS % 4, -7.0, TEMPERATURE),
    "h": FORECASTS["c"].round(),
    "window": FORECASTS["c"],
    "temperature": FORECASTS["c"] + 100,
    "a_p10": FORECASTS["c"],
}


@pytest.mark.parametrize("entry", ENTRIES)
def test_what_is_certainly_no_forecast_is_left_out(entry):
    right = ENTRIES[entry](FORECASTS)
    for name, values in CERTAIN.items():
        assert_allclose(ENTRIES[entry](FORECASTS.assign(**{name: values})), right, err_msg=name)


def test_predict_and_single_rows_leave_them_out_too():
    frame = FORECASTS.assign(**CERTAIN)
    assert_allclose(started().predict(frame[240:264]), started().predict(FORECASTS[240:264]))
    assert list(started().update(Y.iloc[240], frame.iloc[240]).weights) == list("abc")


@pytest.mark.parametrize("entry", ENTRIES)
@pytest.mark.parametrize("name", DOUBTFUL)
def test_a_doubtful_column_is_refused_by_name_and_can_be_kept(name, entry):
    frame = FORECASTS.assign(**DOUBTFUL[name])
    with pytest.raises(ValueError, match="looks like no forecast") as refusal:
        ENTRIES[entry](frame)
    assert repr(name) in str(refusal.value)
    frame.attrs["experts"] = list(DOUBTFUL[name])
    assert not ENTRIES[entry](frame).equals(ENTRIES[entry](FORECASTS))


def test_a_kept_column_stays_kept():
    frame = FORECASTS.assign(temperature=TEMPERATURE, h=ROWS % 24)
    first = frame[:240].copy()
    first.attrs["experts"] = ["temperature", "h"]
    mix = Mixture(Y, first, schedule=DAY).update(Y[240:], frame[240:])
    assert list(mix.rerun(model="BOA").weights) == list(frame)


def test_a_temperature_on_one_row_is_refused_and_changes_nothing():
    mix = started()
    with pytest.raises(ValueError, match="temperature"):
        mix.update(experts=FORECASTS.assign(temperature=TEMPERATURE).iloc[240])
    assert_frame_equal(mix.to_frame(), started().to_frame())


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("name", SOUND)
def test_poor_forecasts_are_still_forecasts(name):
    frame = FORECASTS.assign(**{name: SOUND[name]})
    assert name in Mixture(Y, frame, schedule=DAY).weights
    assert name in Mixture(None, frame, schedule=DAY).weights
    assert name in started().update(experts=frame[240:264]).weights
    assert f"weight_{name}" in panel(long(frame), schedule=DAY, weights=True)


def test_a_timid_forecast_of_rare_events_is_a_forecast():
    events = (RANDOM.random(300) < 0.4).astype(float)
    chances = pd.DataFrame(RANDOM.uniform(0.9, 1.1, (300, 3)) * [0.4, 0.5, 0.02], columns=list("abc"))
    assert list(Mixture(events, chances).weights) == list("abc")


def test_free_rules_regress_on_any_feature():
    frame = FORECASTS.assign(temperature=TEMPERATURE)
    assert "temperature" in Mixture(Y, frame, "Ridge", schedule=DAY).weights
    assert "temperature" in oracle(Y, frame, "linear").coefficients
    assert "temperature" in compare(Y, frame, "Ridge", schedule=DAY, oracles=()).index


def test_quantiles_are_forecasts_under_their_own_loss():
    frame = FORECASTS.assign(**{"a-q-90": FORECASTS["a"] + 90})
    assert "a-q-90" in Mixture(Y, frame, loss="pinball", tau=0.9, schedule=DAY).weights


def test_raw_data_is_pointed_to_the_builders():
    data = town(20)
    for frame in (data[["temperature"]], data[[]]):
        with pytest.raises(ValueError, match=r"experts\.build"):
            panel(long(frame, data["load"]), schedule=DAY)


def test_a_column_left_out_is_not_the_best_expert():
    frame = long(FORECASTS).assign(settled=Y.to_numpy() * 1.0001)
    result = panel(frame, experts=["a", "b", "c"], schedule=DAY)
    assert panel_summary(result)["best_expert"].tolist() == ["a"]


def test_dask_leaves_out_the_same_columns():
    dd = pytest.importorskip("dask.dataframe")
    frame = long(FORECASTS.assign(h=ROWS % 24 + 1, window=FORECASTS["c"]))
    result = panel(dd.from_pandas(frame, npartitions=2), schedule=DAY).compute().sort_values("ds")
    assert_allclose(result["forecast"], panel(frame, schedule=DAY)["forecast"])
    chosen = panel(dd.from_pandas(frame, npartitions=2), experts=["b", "c"], schedule=DAY)
    assert panel_summary(chosen).compute()["best_expert"].tolist() == ["b"]


@pytest.fixture(params=["polars", "pyarrow"])
def foreign(request):
    """Turns a pandas frame's columns into a frame of another library."""
    library = pytest.importorskip(request.param)
    if request.param == "polars":
        return library.from_pandas
    return lambda frame: library.Table.from_pandas(frame, preserve_index=False).replace_schema_metadata()


def test_other_frames_keep_their_names_and_times(foreign):
    frame = FORECASTS.assign(load=Y).tz_localize("Europe/Paris").rename_axis("time")
    right = Mixture("load", frame, schedule=DAY).to_frame()
    table = frame.reset_index()
    assert_frame_equal(
        Mixture("load", foreign(table[::-1]), schedule=DAY).to_frame(), right, check_freq=False
    )

    later = foreign(table[["c", "time", "b", "a"]][240:])
    for y in (foreign(table[240:])["load"], foreign(table[["time", "load"]][::-1])):
        mix = Mixture("load", foreign(table[:240]), schedule=DAY)
        assert_allclose(mix.predict(later)[:24], right["forecast"][240:264])
        assert_allclose(mix.update(y, later).to_frame(), right)
    assert_allclose(oracle("load", foreign(table)).coefficients, oracle("load", frame).coefficients)
    assert "a" in compare("load", foreign(table), "MLpol", schedule=DAY, oracles=()).index


def test_other_frames_without_times_go_on_by_position(foreign):
    table = FORECASTS.assign(load=Y).reset_index(drop=True)
    mix = Mixture("load", foreign(table[:240]))
    mix.update(foreign(table[240:])["load"], foreign(table[["c", "b", "a"]][240:]))
    assert_frame_equal(mix.to_frame(), Mixture("load", table).to_frame())


def test_arrow_hands_on_the_schedule():
    frame = FORECASTS.copy()
    frame.attrs["schedule"] = DAY.to_dict()
    table = pytest.importorskip("pyarrow", "22").Table.from_pandas(frame)
    assert Mixture(Y, table).schedule == DAY


def test_other_frames_of_days(foreign):
    days = pd.date_range("2024", periods=len(Y))
    mix = Mixture("load", foreign(FORECASTS.assign(load=Y, day=days.date)[::-1]))
    assert (mix.y.index == days).all() and (mix.y.to_numpy() == Y).all()


def test_other_frames_in_panel_quantiles_and_builders(foreign):
    result = panel(foreign(long(FORECASTS)), schedule=DAY)
    assert_frame_equal(result, panel(long(FORECASTS), schedule=DAY), check_dtype=False)
    assert_allclose(panel_summary(foreign(result))["RMSE"], panel_summary(result)["RMSE"])

    pairs = pd.concat(
        {name: pd.DataFrame({0.1: f - 90, 0.9: f + 90}) for name, f in FORECASTS.items()}, axis=1
    )
    flat = foreign(pairs.set_axis([f"{name}-q-{100 * tau:g}" for name, tau in pairs], axis=1).reset_index())
    mix = QuantileMixture(Y, flat[:240], schedule=DAY).update(Y, flat[240:])
    assert_allclose(mix.predictions, QuantileMixture(Y, pairs, schedule=DAY).predictions)

    data, options = town(70), {"builders": experts.AR()}
    assert_allclose(build(foreign(data.reset_index()), **options), build(data, **options))


def test_other_labelled_containers_are_refused():
    xarray, dd = pytest.importorskip("xarray"), pytest.importorskip("dask.dataframe")
    lazy = pytest.importorskip("polars").from_pandas(FORECASTS).lazy()
    for table in (xarray.DataArray(FORECASTS), FORECASTS.to_xarray(), dd.from_pandas(FORECASTS), lazy):
        for call in (Mixture, QuantileMixture, oracle, started().update):
            with pytest.raises(TypeError, match="labels cannot be read"):
                call(Y, table)
    with pytest.raises(TypeError, match=r"y\.to_pandas"):
        started().update(Y.to_xarray())
    with pytest.raises(TypeError, match="labels cannot be read"):
        Mixture(Y, {"a": FORECASTS["a"].to_xarray()})


DAYS = pd.date_range("2020", periods=120)
MONTHS = pd.date_range("2000", periods=120, freq="MS")
TEXT = ["%d %b %Y", "%Y%m%d", "%d%m%Y", "%B %d, %Y", "%a %d/%m/%y", "%m/%d/%Y", "%d-%b-%y", "%d.%m.%Y"]
SPELLINGS = {
    **{form: DAYS.strftime(form) for form in TEXT},
    **{form: MONTHS.strftime(form) for form in ["%b %Y", "%Y-%m", "%m/%Y", "%b-%y"]},
    "quarters": pd.period_range("1990", periods=120, freq="Q").astype(str),
    "20200101": DAYS.strftime("%Y%m%d").astype(int),
    "1012020": DAYS.strftime("%d%m%Y").astype(int),
    "200001": MONTHS.strftime("%Y%m").astype(int),
    "years": pd.RangeIndex(1900, 2020),
    "seconds": pd.Index(DAYS.as_unit("s").asi8),
    "spreadsheet days": pd.Index(43831.0 + np.arange(120)),
    "date objects": pd.Index(DAYS.date),
    "year and month": pd.MultiIndex.from_arrays([MONTHS.year, MONTHS.month]),
}


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_dates_out_of_order_are_never_learned_as_they_stand(spelling):
    frame = FORECASTS[:120].assign(load=Y).set_axis(SPELLINGS[spelling])
    assert_allclose(Mixture("load", frame).y, frame["load"])
    for rows in (frame[::-1], frame.sample(frac=1, random_state=0)):
        with pytest.raises(ValueError, match="out of order"):
            Mixture("load", rows)
    with pytest.raises(ValueError, match="out of order"):
        Mixture("load", frame.iloc[60:]).update("load", frame.iloc[:1])


def test_dates_that_pandas_cannot_read_are_refused():
    frame = FORECASTS[:20].assign(load=Y).set_axis([f"{day} févr. 2024" for day in range(20, 0, -1)])
    with pytest.raises(ValueError, match="cannot read"):
        Mixture("load", frame)


def test_half_swapped_days_and_months():
    days = pd.to_datetime(pd.date_range("2024", periods=200).strftime("%d/%m/%Y"), format="mixed")
    frame = FORECASTS[:200].assign(y=Y).set_axis(days)
    for call in (
        lambda: Mixture("y", frame[::-1]),
        lambda: panel(long(frame, 1.0)),
        lambda: build(frame, "y"),
    ):
        with pytest.raises(ValueError, match="day and month swapped"):
            call()


def test_a_mixtures_experts_vouch_for_the_columns_that_it_kept():
    y, forecasts = vendors()
    frame = forecasts.assign(temperature=y / 100, fold=1.0)
    frame.attrs["experts"] = ["temperature", "fold"]
    again = Mixture(y, Mixture(y, frame, schedule=DAY).experts)
    assert again.experts.columns.tolist() == frame.columns.tolist()


def test_groups_may_come_from_polars():
    series = pytest.importorskip("polars").Series
    y, forecasts = vendors()
    mix, labels = Mixture(y, forecasts, schedule=DAY), y.index.hour.to_numpy() // 12
    assert mix.summary(by=series(labels))["RMSE"].tolist() == mix.summary(by=labels)["RMSE"].tolist()
