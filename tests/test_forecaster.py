"""The daily run is the backtest, and takes rows as they come."""

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

from mixture import Forecaster, Schedule, experts
from mixture.experts import AR, GAM, LightGBM, SeasonalNaive
from support.desk import backtested, known_at, weather_forecasts
from support.faults import town

START, ZONE = "2024-03-20", "Europe/Paris"
QUICK = {"builders": [GAM(by_time_of_day=False), SeasonalNaive()], "refit": None}
ALL = {"builders": [GAM(), AR(24), LightGBM(trees=10), experts.Bounds()], "refit": "10D"}
THREE_DAYS = Schedule.every("1D", at="08:00", horizon="3D")


@pytest.fixture(scope="module")
def data():
    rows = town(100)["2024-02-15":].tz_localize("UTC").tz_convert(ZONE)
    return rows.assign(day=np.where(rows.index.day % 9 == 0, "market", "plain"))


def at(time):
    return pd.Timestamp(time, tz=ZONE)


def desk_at(issued, data, schedule="day ahead", **options):
    rows, _ = known_at(at(issued), data, days=1)
    return Forecaster(rows, "load", START, schedule=schedule, progress=False, **QUICK | options)


def assert_close(got, expected):
    assert got.index.tolist() == expected.index.tolist()
    np.testing.assert_allclose(got, expected, rtol=0, atol=1e-9)


@pytest.mark.parametrize("schedule", [Schedule.day_ahead(), THREE_DAYS], ids=["day ahead", "vintages"])
def test_mornings_through_the_file_equal_the_backtest(schedule, data, tmp_path):
    vintages = weather_forecasts(data["temperature"]) if schedule.horizon else None
    expected = backtested(data, START, schedule=schedule, vintages=vintages, **ALL)
    first, *mornings = pd.date_range(
        "2024-03-28 08:00" if schedule.horizon else "2024-03-28", periods=5, tz=ZONE
    )
    rows, made = known_at(first, data, vintages)
    path = tmp_path / "desk.mix"
    Forecaster(rows, "load", START, schedule=schedule, vintages=made, progress=False, **ALL).save(path)
    refits = []
    for issued in mornings:
        rows, made = known_at(issued, data, vintages)
        desk = Forecaster.load(path).update(rows.tail(24 * 12), vintages=made)
        wanted = expected.loc[issued] if schedule.horizon else expected.loc[str(issued.date())]
        assert_close(desk.forecast(), wanted)
        desk.save(path)
        refits.append(len(desk.fits.index.unique(0)))
    assert refits == [1, 2, 2, 2]


@pytest.mark.parametrize(
    "schedule, issued",
    [
        (Schedule.day_ahead("12:00"), "2024-03-30 12:00"),
        (Schedule.every("6h", at="02:00"), "2024-03-31 08:00"),
        (Schedule.every("W-MON"), "2024-04-01"),
        (Schedule(), "2024-03-31 03:00"),
        (Schedule(1, "2h"), "2024-03-29 05:00"),
        (Schedule(12, 3), "2024-03-28 21:00"),
    ],
    ids=str,
)
def test_other_schedules_and_missed_mornings(schedule, issued, data):
    desk = Forecaster(data[:"2024-03-26"], "load", START, schedule=schedule, progress=False, **QUICK)
    got = desk.update(known_at(at(issued), data)[0]).forecast()
    expected = backtested(data, START, schedule=schedule, **QUICK)
    assert desk.issues[-1] == at(issued)
    assert_close(got, expected.loc[got.index])
    assert_close(desk.mixture.predictions, expected["forecast"][: got.index[-1]])


@pytest.mark.parametrize("step", ["B", "W-SUN", "MS", "ME", "period"])
def test_future_rows_follow_the_calendar(step):
    times = pd.period_range("2000", periods=90, freq="M")
    if step != "period":
        times = pd.date_range("2000", periods=90, freq=step)
    load = pd.DataFrame({"load": np.random.default_rng(0).normal(100, 5, 90)}, times)
    options = {"schedule": Schedule(3), "builders": [AR(2, None), experts.Constant()], "refit": None}
    desk = Forecaster(load[:75], "load", times[60], progress=False, **options)
    assert_close(desk.update(load[75:84]).forecast(), backtested(load, times[60], **options)[24:27])


def test_mornings_follow_a_step_in_the_level_as_the_backtest_does(data):
    stepped = data.assign(load=data["load"] + np.where(data.index >= at("2024-03-24"), 900, 0))
    expected, desk = backtested(stepped, START, schedule="day ahead", **QUICK), desk_at("2024-04-01", stepped)
    for day in ("2024-04-02", "2024-04-03", "2024-04-04", "2024-04-05"):
        assert_close(desk.update(known_at(at(day), stepped)[0]).forecast(), expected.loc[day])
    assert len(desk.fits) == 2


def test_rows_under_a_mistyped_date_can_be_withdrawn(data):
    desk, rows = desk_at("2024-03-25", data), known_at(at("2024-03-26"), data)[0]
    slips = pd.concat(
        [
            data.loc["2024-03-25"][:5].assign(load=1234.5 + np.arange(5)),
            data.loc["2024-03-25"].shift(365, "D"),
        ]
    )
    desk.update(slips).update(slips.where(slips.isna()), revise=True)
    assert_close(desk.update(rows).forecast(), desk_at("2024-03-26", data).forecast())


def test_rows_may_come_in_any_order_and_in_pieces(data):
    rows = known_at(at("2024-03-29"), data, days=1)[0]
    desk = desk_at("2024-03-25", data)
    for piece in (rows["2024-03-27":], rows.loc[:"2024-03-27", "temperature"], rows[::-1].tz_convert("UTC")):
        desk.update(piece)
    assert_close(desk.forecast(), desk_at("2024-03-29", data).forecast())


def test_rows_that_fill_an_old_gap_are_history_and_no_issue(data):
    desk = desk_at("2024-03-25", data.drop(data.loc["2024-03-22"].index))
    assert desk.update(known_at(at("2024-03-26"), data)[0]).forecast().notna().all(axis=None)
    assert desk.issues.day.tolist() == [20, 21, 23, 24, 25, 26] and len(desk.fits) == 1
    with pytest.raises(ValueError, match="Nothing was issued"):
        desk.forecast(issued="2024-03-22")


def test_update_makes_the_missed_issues_and_leaves_the_latest(data):
    desk = desk_at("2024-03-25", data).update(known_at(at("2024-03-29"), data)[0])
    assert desk.issues[-1] == at("2024-03-28")


def test_what_was_issued_stays_when_the_weather_and_the_readings_change(data):
    desk = desk_at("2024-03-25", data)
    warm = data.loc["2024-03-26", ["temperature", "day"]].assign(
        temperature=lambda rows: rows.temperature + 4
    )
    issued = desk.update(data.loc["2024-03-25"]).update(warm).forecast()
    said = desk.mixture.experts
    desk.update(data.loc["2024-03-26"])  # the observed weather comes with the readings
    with pytest.raises(ValueError, match=r"'load' is already .* revise=True"):
        desk.update(data.loc["2024-03-24", "load"] + 30)
    with pytest.raises(ValueError, match="'temperature' is already"):
        desk.update(warm)
    desk.update(data.loc["2024-03-24", "load"] + 30, revise=True).update(data.loc["2024-03-27", list(warm)])
    desk.forecast()
    assert_frame_equal(desk.forecast(issued="2024-03-26"), issued)
    assert_close(desk.mixture.experts[:"2024-03-26"], said)


def test_the_correction_learns_from_the_forecasts_as_they_were_made(data):
    tomorrow = []
    for error in (0, 4):
        desk = desk_at("2024-03-25", data).update(data.loc["2024-03-25"])
        desk.update(data.loc["2024-03-26"].drop(columns="load").eval(f"temperature = temperature + {error}"))
        desk.forecast()
        desk.update(known_at(at("2024-03-27"), data)[0]).forecast()
        tomorrow.append(desk.account().rows["expert_gam"].mean())
    assert tomorrow[1] > tomorrow[0] + 0.1  # a warm forecast made yesterday's load too low


def test_an_absent_covariate_is_named_and_may_be_done_without(data):
    desk = desk_at("2024-03-25", data).update(data.loc["2024-03-25"]).update(data.loc["2024-03-26", "day"])
    with pytest.raises(ValueError, match=r"needs 'temperature' from 2024-03-26 01:00.* to 2024-03-26 23:00"):
        desk.forecast()
    with pytest.warns(UserWarning, match="dead feed"):
        got = desk.forecast(without="temperature")
    rows = known_at(at("2024-03-26"), data)[0][:"2024-03-26"]
    rows.loc["2024-03-26 01:00":, "temperature"] = np.nan
    with pytest.warns(UserWarning, match="dead feed"):
        assert_close(got, backtested(rows, START, schedule="day ahead", **QUICK).loc["2024-03-26"])
    desk.update(known_at(at("2024-03-27"), data)[0]).forecast()
    account = desk.account("2024-03-26")
    assert account.flags["reason"].tolist() == ["dead feed"]
    assert set(account.fits["without"]) == {(), ("temperature",)}


def test_late_readings_give_a_forecast_with_a_wider_band(data):
    wandering = data.assign(load=data["load"] + np.random.default_rng(0).normal(0, 12, len(data)).cumsum())
    desk = desk_at("2024-04-05", wandering).update(wandering.drop(columns="load"))
    on_time, late = desk.forecast(), desk.forecast(issued="2024-04-08")
    assert late.index.equals(data.loc["2024-04-08"].index) and late.notna().all(axis=None)
    assert (late["upper"] - late["lower"]).mean() > 1.1 * (on_time["upper"] - on_time["lower"]).mean()
    assert_frame_equal(desk.update(wandering[:"2024-04-07"]).forecast(), late)


def test_an_account_explains_a_past_issue(data):
    desk = desk_at("2024-04-02", data, refit="10D")
    account = desk.account("2024-03-27")
    assert account.issued == at("2024-03-27") and (account.fits["since"] == at(START)).all()
    assert (desk.account().fits["since"] == at("2024-03-30")).all()
    parts = account.rows.filter(like="weight_").to_numpy() * account.rows.filter(like="expert_")
    total = parts.sum(axis=1) + account.rows["correction"]
    assert_close(total, desk.forecast(issued="2024-03-27")["forecast"])
    assert (
        "gam" in repr(account)
        and "Forecaster with 2 experts" in repr(desk)
        and "<table" in desk._repr_html_()
    )


def test_a_fit_predicts_from_a_raw_frame(data):
    desk = desk_at("2024-04-02", data, refit="10D")
    fit, rows = desk.fits["gam"].iloc[0], data.loc["2024-04-01":"2024-04-04"]
    plain = GAM(by_time_of_day=False, correct=False)
    expected = experts.build(
        data, "load", START, schedule="day ahead", builders=plain, refit=None, progress=False
    )
    assert_close(fit.predict(rows), expected["gam"][rows.index])
    assert fit.choices["levels of day"] == ["plain", "market"] and len(fit.effect("temperature"))


def test_a_revision_that_changes_what_the_features_mean_brings_a_refit(data):
    desk = desk_at("2024-03-25", data)
    desk.update(data["day"][:1].replace("plain", "fair"), revise=True)
    desk.update(known_at(at("2024-03-26"), data)[0][24:]).forecast()
    assert desk.fits.index.tolist() == [at(START), at("2024-03-26")]


@pytest.mark.parametrize(
    "call, words",
    [
        (lambda desk, rows: desk.update(rows.rename(columns={"day": "Day"})), "never seen"),
        (lambda desk, rows: desk.update(rows.tz_localize(None)), "tz_localize"),
        (lambda desk, rows: desk.update(rows.shift(7, "min")), "no usable frequency"),
        (lambda desk, rows: desk.update(rows.shift(-60, "D")), "before the first"),
        (lambda desk, rows: desk.update(rows.assign(temperature="warm")), "temperature"),
        (
            lambda desk, rows: desk.update(
                vintages=weather_forecasts(town(3)["temperature"].tz_localize(ZONE))
            ),
            "made without",
        ),
        (lambda desk, rows: desk.forecast(issued="2024-03-25 09:00"), "The nearest are"),
        (lambda desk, rows: desk.forecast(issued="2024-03-27"), "needs"),
        (lambda desk, rows: desk.forecast(issued="2025-03-26"), "Check the date"),
        (lambda desk, rows: desk.forecast(90), "level"),
        (lambda desk, rows: desk.forecast(without="wind"), "Name only those"),
        (lambda desk, rows: desk.account("2024-03-27"), "not made"),
    ],
)
def test_a_refusal_names_the_cause_and_changes_nothing(call, words, data):
    desk = desk_at("2024-03-25", data)
    rows, table = desk.data, desk.mixture.to_frame()
    with pytest.raises((ValueError, TypeError), match=words):
        call(desk, data.loc["2024-03-25"])
    assert_frame_equal(desk.data, rows)
    assert_frame_equal(desk.mixture.to_frame(), table)


def test_a_row_delivered_twice_counts_once_unless_its_values_differ(data):
    rows = data.loc["2024-03-25"]
    once, twice = (desk_at("2024-03-25", data) for _ in range(2))
    once.update(rows)
    assert_frame_equal(twice.update(pd.concat([rows, rows.tail(5)])).data, once.data)
    with pytest.raises(ValueError, match="duplicate timestamp"):
        twice.update(pd.concat([rows, rows.tail(5).assign(load=1.0)]))


def test_a_hole_in_a_delivery_does_not_rename_categories_that_are_numbers(data):
    rows = data[["load"]].assign(tariff=pd.Categorical(data.index.day % 3))[:"2024-03-22"]
    desk = Forecaster(rows[:-24], "load", START, schedule="day ahead", progress=False, **QUICK)
    delivery = rows[-48:].astype({"tariff": float})
    delivery.iloc[0, 1] = np.nan
    assert desk.update(delivery).data["tariff"].tolist() == rows["tariff"].astype(str).tolist()
