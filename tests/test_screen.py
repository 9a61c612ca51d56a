"""Faulty values under default settings. The right result is that of the same data with NaN in their place."""

import warnings

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from pandas.testing import assert_frame_equal

from mixture import Mixture, QuantileMixture, Schedule, compare, rules
from mixture._screen.series import screen_series
from support import data
from support.faults import DAY, rmse, town, vendors

Y, FORECASTS = vendors()
MODELS = ["MLpol", "BOA", "EWA", "auto"]
FAULTS = {
    "kilowatts": lambda values: values * 1000,
    "gigawatts": lambda values: values / 1000,
    "tenfold": lambda values: values * 10,
    "sentinel": lambda values: -9999.0,
    "small sentinel": lambda values: 9999.0,
    "zero": lambda values: 0.0,
    "stuck": lambda values: values.iloc[0],
    "negative": lambda values: -values,
}


def blank(values):
    return np.nan


def spoiled(series, rows, fault):
    series = series.copy()
    series.iloc[rows] = fault(series.iloc[rows])
    return series


def dirty():
    """A fault of each kind, in the observations and in the forecasts."""
    y, forecasts = Y[:720], FORECASTS[:720].copy()
    for number, fault in enumerate(FAULTS.values()):
        y = spoiled(y, slice(60 + 70 * number, 70 + 70 * number), fault)
        forecasts["a"] = spoiled(forecasts["a"], slice(90 + 70 * number, 102 + 70 * number), fault)
    return y, forecasts


def solar(days=40):
    """Power with a standby draw at night, and forecasts that overshoot it both ways."""
    random, times = np.random.default_rng(0), pd.date_range("2024-05-01", periods=24 * days, freq="h")
    sun = np.maximum(np.sin((times.hour.to_numpy() - 6) * np.pi / 12), 0).round(9)
    power = np.minimum(5000 * sun * random.uniform(0.6, 1.4, days).repeat(24), 3600)
    y = pd.Series(np.where(sun > 0, power, random.uniform(-3, -2, len(times))), times)
    return y, pd.DataFrame({name: 4500 * sun + random.normal(0, 60, len(y)) for name in "abc"}, times)


@pytest.mark.parametrize("model", MODELS)
@pytest.mark.parametrize("column", ["load", "a", "c"])
def test_a_planted_fault_costs_little_more_than_a_hole(model, column):
    frame, random = FORECASTS.assign(load=Y), np.random.default_rng([len(model), len(column)])
    for name, fault in FAULTS.items():
        for start in (int(random.integers(4)), int(random.integers(4, len(Y) - 100))):
            rows = slice(start, start + int(random.choice([1, 4, 24, 72])))
            if name == "stuck" and start < 12:
                continue  # with no habit yet, it cannot be told from a constant expert
            if name == "negative" and start < 3:
                continue  # nor this from a series that crosses zero
            if column != "load" and name.endswith("watts") and random.random() < 0.5:
                rows = slice(start, None)
            bad, holed = (
                Mixture(
                    "load", frame.assign(**{column: spoiled(frame[column], rows, f)}), model, schedule=DAY
                )
                for f in (fault, blank)
            )
            assert rmse(bad.predictions, Y) < 1.05 * rmse(holed.predictions, Y), (name, rows)


@pytest.mark.parametrize("fault", ["zero", "sentinel", "kilowatts"])
def test_a_faulty_observation_is_a_missing_one_to_the_band(fault):
    bad, holed = (
        Mixture(spoiled(Y, slice(480, 552), f), FORECASTS, schedule=DAY) for f in (FAULTS[fault], blank)
    )
    assert_frame_equal(bad.band().to_frame(), holed.band().to_frame())


def test_flags_list_each_run_and_one_warning_sums_them_up():
    y = spoiled(spoiled(Y, slice(480, 552), FAULTS["zero"]), slice(700, 701), FAULTS["sentinel"])
    forecasts = FORECASTS.assign(b=spoiled(FORECASTS["b"], slice(600, None), FAULTS["kilowatts"]))
    with pytest.warns(
        UserWarning, match=r"3,000 in 'b' \(wrong unit\); 73 in 'load' \(zero, sentinel\)"
    ) as caught:
        mix = Mixture(y, forecasts, schedule=DAY)
        mix.band(), mix.summary(), mix.update(y, forecasts)
    assert [warning.filename for warning in caught] == [__file__]
    times = Y.index
    assert mix.flags.to_numpy().tolist() == [
        [times[480], times[551], "load", "zero", 72],
        [times[600], times[-1], "b", "wrong unit", 3000],
        [times[700], times[700], "load", "sentinel", 1],
    ]
    assert_array_equal(mix.y, y)
    assert_allclose((mix.weights * mix.experts).sum(axis=1), mix.predictions)


def test_an_update_warns_of_its_own_faults():
    mix = Mixture(Y[:480], FORECASTS[:504], schedule=DAY)
    with pytest.warns(UserWarning, match="1 value, from 2024-01-21 03:00"):
        mix.update(spoiled(Y[480:504], slice(3, 4), FAULTS["zero"]))


def test_the_screen_can_be_turned_off():
    y, forecasts = dirty()
    with warnings.catch_warnings(action="error"):
        mix = Mixture(y, forecasts, schedule=DAY, screen=False)
    assert mix.flags.empty and rmse(mix.predictions, Y) > 1000


@pytest.mark.parametrize("schedule", [DAY, Schedule(), Schedule.day_ahead("08:00")], ids=str)
def test_feeding_does_not_matter(schedule, tmp_path):
    y, forecasts = dirty()
    unit = np.where(np.arange(len(y)) < 650, 1, 1000)
    y, forecasts = y * unit, forecasts.mul(unit, axis=0)
    whole, fed = Mixture(y, forecasts, "BOA", schedule=schedule), Mixture(model="BOA", schedule=schedule)
    cuts = [0, *np.unique(np.random.default_rng(0).integers(1, len(y), 80)), len(y)]
    for number, rows in enumerate(map(slice, cuts, cuts[1:])):
        fed.update(y[rows], forecasts[rows])
        fed.predict(forecasts[rows.stop : rows.stop + 3] * 77) if rows.stop < len(y) else fed.coefficients
        if number % 20 == 10:
            fed.save(tmp_path / "fed.mix")
            fed = Mixture.load(tmp_path / "fed.mix")
    assert_frame_equal(fed.flags, whole.flags)
    assert_frame_equal(fed.band().to_frame(), whole.band().to_frame(), rtol=1e-9)


def test_the_screen_uses_only_the_past():
    y, forecasts = dirty()
    whole = Mixture(y, forecasts, schedule=DAY)
    for day in (3, 7, 12, 20):
        blind = Mixture(y[: 24 * day], forecasts[: 24 * day + 24], schedule=DAY)
        assert_array_equal(blind.weights, whole.weights[: 24 * day + 24])


@pytest.mark.parametrize("unit", [1e-6, -1, 3.7e5])
def test_units_and_column_order_do_not_matter(unit):
    y, forecasts = (part.mask(part.abs() == 9999) for part in dirty())  # sentinels are known by their digits
    flags = Mixture(y, forecasts, schedule=DAY).flags
    assert set(flags["reason"]) == {"wrong unit", "wild value", "zero", "stuck"}
    assert_frame_equal(Mixture(y * unit, forecasts.iloc[:, ::-1] * unit, schedule=DAY).flags, flags)


@pytest.mark.parametrize("model", MODELS)
@pytest.mark.parametrize("factor", [1000, 0.001])
def test_a_new_unit_in_all_the_data_is_followed_at_once(model, factor):
    unit = np.where(np.arange(len(Y)) < 1450, 1, factor)
    changed = Mixture(Y * unit, FORECASTS.mul(unit, axis=0), model, schedule=DAY)
    plain = Mixture(Y, FORECASTS, model, schedule=DAY)
    assert changed.flags.empty
    assert_allclose(changed.predictions / unit, plain.predictions, 1e-6)
    assert_allclose(changed.band().upper / unit, plain.band().upper, 1e-6)


@pytest.mark.parametrize("factor", [0.1, 0.5, 3, 10])
def test_a_new_level_in_all_the_data_is_followed(factor):
    level = np.where(np.arange(len(Y)) < 1450, 1, factor)
    mix = Mixture(Y * level, FORECASTS.mul(level, axis=0), schedule=DAY)
    assert mix.flags.empty and rmse(mix.predictions / level, Y) < 1.1 * rmse(FORECASTS["a"], Y)


def test_one_expert_is_followed_to_a_new_unit_once_y_goes_with_it():
    unit = np.where(np.arange(len(Y)) < 1440, 1, 1000)
    mix = Mixture(Y * unit, FORECASTS["a"] * unit, schedule=DAY)
    assert_allclose(mix.predictions[1464:], 1000 * FORECASTS["a"][1464:])


def test_experts_that_all_leave_the_unit_of_y_sleep_once_that_is_known():
    unit = np.where((np.arange(len(Y)) >= 1440) & (np.arange(len(Y)) < 1680), 1000, 1)
    mix = Mixture(Y, FORECASTS.mul(unit, axis=0), schedule=DAY)
    assert mix.predictions[1464:1680].isna().all() and "load" not in set(mix.flags["column"])
    assert rmse(mix.predictions[1680:], Y) < 1.05 * rmse(
        Mixture(Y, FORECASTS, schedule=DAY).predictions[1680:], Y
    )


def test_an_observation_that_an_expert_foresaw_is_real():
    rows = slice(1000, 1003)
    y, a = (spoiled(series, rows, FAULTS["tenfold"]) for series in (Y, FORECASTS["a"]))
    assert "load" not in set(Mixture(y, FORECASTS.assign(a=a), schedule=DAY).flags["column"])


def test_an_expert_that_copies_a_fault_does_not_vouch_for_it():
    y = spoiled(Y, slice(480, 552), FAULTS["kilowatts"])
    flags = Mixture(y, FORECASTS.assign(yesterday=y.shift(24)), schedule=DAY).flags
    assert flags.groupby("column")["rows"].sum().to_dict() == {"load": 72, "yesterday": 72}


@pytest.mark.parametrize("model", MODELS)
def test_a_storm_is_scored_and_leaves_the_weights_sound(model):
    random = np.random.default_rng(0)
    usual = 40 + 10 * np.sin(np.arange(len(Y)) * np.pi / 12)
    price = pd.Series(usual + random.normal(0, 5, len(Y)), Y.index)
    forecasts = pd.DataFrame({"good": usual, "poor": usual + random.normal(10, 10, len(Y))}, Y.index)
    storm = np.ones(len(Y))
    storm[960:1128] = np.minimum(1.2 ** np.arange(168), 100)
    stormy = Mixture(price * storm, forecasts.assign(poor=forecasts["poor"] * storm), model, schedule=DAY)
    calm = Mixture(price, forecasts, model, schedule=DAY)
    assert "y" not in set(stormy.flags["column"]) and stormy.band().upper.max() > 3000
    assert rmse(stormy.predictions[1900:], price) < 1.15 * rmse(calm.predictions[1900:], price)


@pytest.mark.parametrize("loss", ["square", "pinball"])
def test_constant_bounds_are_experts(loss):
    assert Mixture(Y, FORECASTS.assign(lower=0.0, upper=1.5 * Y.max()), "BOA", loss, schedule=DAY).flags.empty


@pytest.mark.parametrize("model", ["MLpol", "auto"])
def test_nothing_passes_a_floor_or_ceiling_that_the_series_rests_on(model):
    y, forecasts = solar()
    mix = Mixture(y, forecasts, model, schedule=DAY)
    issued = mix.quantiles([0.01, 0.99]).assign(forecast=mix.predictions)[24 * 12 :]
    assert mix.flags.empty and issued.min().min() >= -3 and issued.max().max() <= 3600
    assert_allclose((mix.weights * mix.experts).sum(axis=1) + mix.correction, mix.predictions, atol=1e-9)


def test_stated_limits_hold_for_all_that_is_issued(tmp_path):
    Mixture(Y, FORECASTS, "auto", schedule=DAY, limits=(4500, 5500)).save(tmp_path / "held.mix")
    mix = Mixture.load(tmp_path / "held.mix")
    tomorrow = FORECASTS[-24:].shift(24, "h")
    bands = [
        mix.band(0.9999),
        mix.band(0.8, "bounds"),
        mix.predict_band(tomorrow),
        mix.rerun(model="BOA").band(),
    ]
    for band in bands:
        values = band.to_frame()[["forecast", "lower", "upper"]].to_numpy()
        assert (values.min(), values.max()) == (4500, 5500)
    assert_allclose((mix.weights * mix.experts).sum(axis=1) + mix.correction, mix.predictions)


def test_quantile_mixtures_and_compare_are_screened():
    def results(fault):
        y, a = spoiled(Y, slice(200, 230), fault), spoiled(FORECASTS["a"], slice(400, 450), fault)
        forecasts = FORECASTS.assign(a=a)
        quantiles = {
            name: pd.DataFrame({0.1: values - 90, 0.9: values + 90}) for name, values in forecasts.items()
        }
        issued = QuantileMixture(y, pd.concat(quantiles, axis=1), schedule=DAY).predictions
        return issued, compare(y, forecasts, ["BOA"], schedule=DAY)["RMSE"]

    for bad, holed in zip(results(FAULTS["kilowatts"]), results(blank), strict=True):
        assert_allclose(bad, holed)


@pytest.mark.parametrize("start", [0, 3, 1000])
@pytest.mark.parametrize("fault", ["kilowatts", "gigawatts", "sentinel", "zero"])
def test_a_series_alone_is_screened_from_its_first_row(start, fault):
    load = spoiled(town()["load"], slice(start, start + 72), FAULTS[fault])
    verdicts = screen_series(load.to_numpy(), load.index, 1400).verdicts
    assert np.flatnonzero(verdicts).tolist() == list(range(start, start + 72))


def test_a_series_alone_is_followed_to_a_new_unit_or_level():
    load = town()["load"]
    later = np.arange(len(load)) >= 1000
    unit, level = (screen_series(load.to_numpy() * np.where(later, f, 1), load.index) for f in (1000, 10))
    assert not unit.verdicts[1240:].any() and unit.units[-1] == 1000
    assert not level.verdicts[1240:].any() and 1000 < level.level_start[-1] < 1240


def test_a_series_that_rests_for_months_may_return():
    times = pd.date_range("2024", periods=24 * 400, freq="h")
    heating = np.where(
        np.isin(times.month, [5, 6, 7, 8, 9]), 0, np.random.default_rng(0).uniform(50, 90, len(times))
    )
    assert not screen_series(heating[2000:], times[2000:], 1500).verdicts[24 * 200 :].any()


def test_sound_panels_pay_nothing(shared):
    for name, y, forecasts, schedule in data.panels():
        for rule in (rules.MLpol(), rules.BOA(), rules.Auto()):
            on, off = (Mixture(y, forecasts, rule, schedule=schedule, screen=each) for each in (True, False))
            assert rmse(on.predictions, y) < 1.005 * rmse(off.predictions, y), name
        assert y.name not in set(on.flags["column"]), name
        assert on.band().coverage == pytest.approx(off.band().coverage, abs=0.002), name


def test_rows_fed_one_at_a_time_are_warned_of():
    y, forecasts = Y.to_numpy(), FORECASTS.to_numpy()
    mix = Mixture(y[:100], forecasts[:100], schedule=Schedule())
    with pytest.warns(UserWarning, match="wrong unit"):
        mix.update(1000 * y[100], forecasts[100])
    mix.update(y[101], forecasts[101] * [1, 0, 1])
    with pytest.warns(UserWarning, match="zero"):
        assert mix.weights.iloc[-1, 1] == 0


def test_the_one_expert_that_follows_a_lockdown_is_heard():
    y = Y * np.where(np.arange(len(Y)) < 1800, 1, 0.5)
    forecasts = FORECASTS.assign(yesterday=y.shift(24))
    on, off = (Mixture(y, forecasts, schedule=DAY, screen=each) for each in (True, False))
    assert on.flags.empty and rmse(on.predictions, y) < 1.02 * rmse(off.predictions, y)


def test_weekends_at_zero_that_the_experts_foresee_are_real_once_they_recur():
    working = np.where(Y.index.day_of_week < 5, 1, 0)
    mix = Mixture(Y * working, FORECASTS.mul(working, axis=0), schedule=DAY)
    assert (
        mix.flags["end"].max() < pd.Timestamp("2024-01-14") and mix.predictions["2024-01-14":].notna().all()
    )
