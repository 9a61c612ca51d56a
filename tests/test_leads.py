"""Mixtures on an (issued, time) index."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from pandas.testing import assert_frame_equal, assert_index_equal, assert_series_equal

from mixture import Mixture, QuantileMixture, Schedule, compare, rules
from support.leads import WEEK, day_of_lead, horizons

Y, FORECASTS = horizons()
ISSUES = FORECASTS.index.unique("issued")
SCHEDULES = {
    "daily": WEEK,
    "hourly": Schedule.every("1h", horizon="20h"),
    "weekly": Schedule.every("W-WED", at="10:30", horizon="10D"),
}


def before(y, moment):
    """The observations of the hours that have ended."""
    return y[y.index + pd.Timedelta("1h") <= moment]


def ragged(forecasts):
    """Some issues are missing, and the others stop anywhere."""
    random, issued = np.random.default_rng(0), forecasts.index.codes[0].astype(int)
    lengths = random.integers(1, 2 * len(forecasts) // (issued.max() + 1), issued.max() + 1)
    lengths[random.random(len(lengths)) < 0.2] = 0
    return forecasts[forecasts.groupby("issued").cumcount().to_numpy() < lengths[issued]]


def quantiles_of(forecasts):
    pairs = {name: pd.DataFrame({0.1: part - 100, 0.9: part + 100}) for name, part in forecasts.items()}
    return pd.concat(pairs, axis=1)


@pytest.mark.parametrize("model", ["MLpol", "EWA", "Kalman", "auto"])
def test_each_later_day_of_lead_is_the_mixture_of_that_day_alone(model):
    y, forecasts = horizons(40, Schedule.every("1D", horizon="3D"))
    mix = Mixture(y, forecasts, model)
    for day in (1, 2):
        rows = day_of_lead(forecasts.index) == day
        alone = Mixture(y, forecasts[rows].droplevel("issued"), model, schedule=Schedule("1D", f"{day}D"))
        assert_allclose(mix.predictions[rows], alone.predictions, 1e-9)
        assert_allclose(mix.band().upper[rows], alone.band().upper, 1e-9)


def test_weights_follow_the_lead_and_results_keep_the_index():
    mix = Mixture(Y, FORECASTS)
    assert list(mix.coefficients.index) == [pd.Timedelta(days=day) for day in range(7)]
    assert mix.coefficients["sharp"].iloc[0] > 0.8 and mix.coefficients["sharp"].iloc[-1] < 0.25
    for result in (mix.y, mix.predictions, mix.weights, mix.band().lower, mix.oracle().predictions):
        assert_index_equal(result.index, FORECASTS.index)
    assert_array_equal(mix.y, Y[FORECASTS.index.get_level_values("time")])
    assert_allclose((mix.weights * mix.experts).sum(axis=1), mix.predictions)
    assert_series_equal(mix.rerun().predictions, mix.predictions)
    assert compare(Y, FORECASTS, ["MLpol"]).loc["MLpol", "loss"] == pytest.approx(mix.loss)


@pytest.mark.parametrize("model", ["MLpol", "BOA", "Ridge", "auto"])
def test_weights_follow_the_lead_within_the_first_day(model):
    y, forecasts = horizons(120, Schedule.every("1D", at="08:00", horizon="1D"))
    hours = (forecasts.index.get_level_values("time").hour - 8) % 24
    truth, noise = y[forecasts.index.get_level_values("time")].to_numpy(), np.random.default_rng(0).normal
    mix = Mixture(y, forecasts.assign(sharp=noise(truth, 10 + 2 * hours**2)), model)
    late = mix.weights["sharp"][-1200:].groupby(hours[-1200:]).mean()
    assert late[1] > 0.8 and late[20] < 0.2
    assert_allclose((mix.weights * mix.experts).sum(axis=1) + mix.correction, mix.predictions)


def test_weekly_issues_of_daily_rows_learn_a_week_together():
    y, forecasts = horizons(200, Schedule.every("W-MON", horizon="14D"), step="1D")
    assert list(Mixture(y, forecasts).coefficients.index.days) == [0, 7]


def test_neighbouring_leads_share_what_they_learn():
    mix = Mixture(*horizons(12, Schedule.every("1h", horizon="7D")))
    assert len(mix.coefficients) < 25 and mix.coefficients["steady"].iloc[-1] > 0.7


@pytest.mark.parametrize("name", SCHEDULES)
@pytest.mark.parametrize("model", ["BOA", "auto"])
def test_nothing_from_a_moment_on_changes_what_was_issued_before_it(name, model):
    y, forecasts = horizons(8 if name == "hourly" else 65, SCHEDULES[name])
    forecasts, random = ragged(forecasts), np.random.default_rng(1)
    whole, issued = Mixture(y, forecasts, model).band().to_frame(), forecasts.index.get_level_values("issued")
    for moment in random.choice(issued.unique(), 3):
        changed = y.where(y.index.isin(before(y, moment).index), y + random.normal(0, 300, len(y)))
        later = forecasts.add(200.0 * (issued > moment), axis=0)
        other = Mixture(changed, later, model).band().to_frame()
        assert_frame_equal(*(each[issued <= moment].drop(columns="y") for each in (other, whole)))


@pytest.mark.parametrize("name", SCHEDULES)
@pytest.mark.parametrize("kind", ["BOA", "auto", "quantiles"])
def test_feeding_does_not_matter(name, kind, tmp_path):
    y, forecasts = horizons({"hourly": 2, "daily": 25, "weekly": 70}[name], SCHEDULES[name])
    y, forecasts = y.mask(np.arange(len(y)) % 37 == 5), ragged(forecasts)
    make = QuantileMixture if kind == "quantiles" else Mixture
    forecasts, model = (quantiles_of(forecasts), "BOA") if kind == "quantiles" else (forecasts, kind)
    whole, fed = make(y, forecasts, model), make(model=model)
    for number, (moment, issue) in enumerate(forecasts.groupby("issued")):
        if number:
            fed.update(before(y, moment))
        assert_allclose(fed.predict(issue), whole.predictions.loc[[moment]], 1e-9)
        fed.update(experts=issue)
        if number % 7 == 3:
            fed.save(tmp_path / "fed.mix")
            fed = make.load(tmp_path / "fed.mix")
    fed.update(y)
    assert_frame_equal(fed.band(0.8).to_frame(), whole.band(0.8).to_frame(), rtol=1e-9)
    assert_frame_equal(fed.coefficients, whole.coefficients, rtol=1e-9)


def test_an_issue_knows_no_observation_that_came_after_it():
    last = FORECASTS.loc[ISSUES[30:31]]
    mix = Mixture(before(Y, ISSUES[25]), FORECASTS.loc[: ISSUES[29]]).update(experts=last)
    issued = mix.band().to_frame().drop(columns="y")
    assert not issued.loc[ISSUES[30], "reliable"].any()
    assert_frame_equal(mix.update(Y).band().to_frame().drop(columns="y"), issued)


def test_revisions_keep_what_was_issued_and_are_learned():
    known = FORECASTS.loc[: ISSUES[30]]
    mix, mended = Mixture(Y, known), Y.mask(Y.index < ISSUES[10], Y + 90)
    issued = mix.predictions
    with pytest.raises(ValueError, match="revise=True"):
        mix.update(mended)
    assert_series_equal(mix.update(mended, revise=True).predictions, issued)
    assert_frame_equal(mix.coefficients, Mixture(mended, known).coefficients)
    assert mix.update(Y[100:101] * np.nan, revise=True).y.xs(Y.index[100], level="time").isna().all()


def test_a_skipped_issue_is_filled_and_a_wrong_one_taken_back():
    known, skipped = FORECASTS.loc[: ISSUES[30]], FORECASTS.loc[ISSUES[20:21]]
    mix, whole = Mixture(Y, known.drop(skipped.index)), Mixture(Y, known)
    with pytest.raises(ValueError, match="out of order"):
        mix.update(experts=skipped)
    mix.update(experts=FORECASTS.loc[ISSUES[90:91]]).update(
        experts=FORECASTS.loc[ISSUES[90:91]] * np.nan, revise=True
    )
    mix.update(Y, skipped, revise=True)
    assert_allclose(mix.predictions[skipped.index], whole.predictions[skipped.index])
    assert_series_equal(mix.y, whole.y)
    assert_frame_equal(mix.coefficients, whole.coefficients)


def test_experts_sleep_and_join_and_a_context_may_be_on_the_times():
    weather = pd.DataFrame({"warmth": np.cos(np.arange(len(Y)))}, Y.index)
    first = FORECASTS.loc[: ISSUES[20]].copy()
    first.loc[day_of_lead(first.index) > 2, "sharp"] = np.nan
    mix = Mixture(Y, first, rules.Chaining(), context=weather)
    assert (mix.weights.loc[first["sharp"].isna(), "steady"] == 1).all()
    mix.update(Y, FORECASTS.loc[ISSUES[21:40]].assign(new=lambda frame: frame.mean(axis=1)), context=weather)
    assert mix.weights["new"].max() > 0 and mix.predictions.notna().all()


def test_order_zones_and_units_of_the_levels_do_not_matter():
    forecasts = FORECASTS.loc[: ISSUES[15]]
    issued, times = (forecasts.index.get_level_values(name) for name in ("issued", "time"))
    index = pd.MultiIndex.from_arrays([times, issued.tz_convert("UTC").as_unit("s")])
    other = forecasts.set_axis(index).sample(frac=1, random_state=0)
    assert_series_equal(Mixture(Y.tz_convert("UTC"), other).predictions, Mixture(Y, forecasts).predictions)
    assert_series_equal(
        Mixture("load", forecasts.assign(load=Y[times].to_numpy())).y, Mixture(Y, forecasts).y
    )


def test_faults_are_flagged_once_by_their_times():
    y = Y.mask((Y.index >= "2024-03-01") & (Y.index < "2024-03-02"), 0.0)
    with pytest.warns(UserWarning, match="24 values"):
        mix = Mixture(y, FORECASTS)
    assert mix.flags.to_numpy().tolist() == [[*y.loc["2024-03-01"].index[[0, -1]], "load", "zero", 24]]
    assert_series_equal(mix.predictions, Mixture(y.replace(0, np.nan), FORECASTS).predictions)


@pytest.mark.parametrize("name, days", [("daily", 200), ("hourly", 60)])
def test_bands_hold_their_level_at_each_lead_and_widen_with_it(name, days):
    y, forecasts = horizons(days, SCHEDULES[name])
    band = Mixture(y, forecasts).band()
    issued, times = (forecasts.index.get_level_values(level) for level in ("issued", "time"))
    parts = (
        day_of_lead(forecasts.index) if name == "daily" else np.asarray((times - issued).seconds // 18_000)
    )
    table = band.summary(np.minimum(parts, 6))
    assert_allclose(table["coverage"], 0.9, atol=0.025)
    assert table["width"].is_monotonic_increasing
    assert band.reliable[issued > issued[0] + pd.Timedelta("15D")].all()


def test_times_may_be_numbers():
    y, forecasts = horizons(20, Schedule.every("1D", horizon="2D"))
    numbers = [y.index.get_indexer(forecasts.index.get_level_values(name)) for name in ("issued", "time")]
    numbered = forecasts.set_axis(pd.MultiIndex.from_arrays(numbers, names=["issued", "time"]))
    assert_allclose(
        Mixture(y.reset_index(drop=True), numbered).predictions, Mixture(y, forecasts).predictions
    )


def test_bad_indexes_are_refused_by_name():
    few = FORECASTS.loc[: ISSUES[2]]
    issued, times = (few.index.get_level_values(name) for name in ("issued", "time"))
    cases = {
        "before its issue": [issued + pd.Timedelta("1h"), times],
        "duplicate pair": [issued, times.where(times != times[1], times[0])],
        "naive": [issued.tz_localize(None), times],
        "named 'issued' and 'time'": [issued.rename("issue"), (times - issued).rename("lead")],
        "must hold times": [issued.astype(str), times],
    }
    for message, levels in cases.items():
        with pytest.raises((TypeError, ValueError), match=message):
            Mixture(Y, few.set_axis(pd.MultiIndex.from_arrays(levels)))
    with pytest.raises(ValueError, match="naive"):
        Mixture(Y[:500].tz_localize(None), few)
    with pytest.raises(ValueError, match="one observation"):
        Mixture("sharp", few)
    with pytest.raises(ValueError, match="already says what was known"):
        Mixture(Y, few, schedule="day ahead")
    with pytest.raises(ValueError, match="has a horizon"):
        Mixture(Y, few.loc[ISSUES[0]], schedule=WEEK)
    with pytest.raises(ValueError, match=r"on \(issued, time\)"):
        Mixture(Y, few).predict(FORECASTS.loc[ISSUES[3]])
