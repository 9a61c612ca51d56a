"""Each builder against known truths, and against the traps of the library beneath it."""

import pickle

import numpy as np
import pandas as pd
import pytest

from mixture import Schedule
from mixture.experts import (
    AR,
    GAM,
    Bounds,
    Categorical,
    Constant,
    Cyclic,
    LightGBM,
    Linear,
    Regressor,
    SeasonalNaive,
    Smooth,
)
from mixture.experts.gam.reml import choose_penalties, solve
from support.builders import START, LeastSquares, backtest, build, rmse, synthetic


def daily(**columns):
    frame = pd.DataFrame(columns)
    return frame.set_axis(pd.date_range("2000-01-01", periods=len(frame)))


def run(builder, data, test=10, schedule=None):
    return backtest(data, {"it": builder}, data.index[-test], schedule=schedule)


def gam(*terms):
    return GAM(terms, correct=False)


def autoregression(coefficients, size, seed=0):
    series = np.random.default_rng(seed).normal(size=size)
    for t in range(len(coefficients), size):
        series[t] += series[t - len(coefficients) : t][::-1] @ coefficients
    return series


@pytest.mark.parametrize("truth", [lambda x: 2 * x, lambda x: np.sin(12 * x)], ids=["line", "wave"])
def test_smoothness_follows_the_data(truth):
    random = np.random.default_rng(0)
    x = random.random(1100)
    data = daily(x=x, load=truth(x) + random.normal(0, 0.3, 1100))
    forecasts = run(gam(Smooth("x", 40)), data, 100).forecasts["it"]
    # All 43 coefficients, unpenalised, would leave 0.3 √(43 / 1000) = 0.062.
    assert rmse(forecasts, truth(x[-100:])) < (0.02 if truth(1) == 2 else 0.045)


def test_penalties_are_the_variance_ratio_of_a_mixed_model():
    random = np.random.default_rng(0)
    groups = np.repeat(np.arange(12), 200)
    y = random.normal(0, 0.5, 12)[groups] + random.normal(size=2400)
    table = np.column_stack([np.eye(12)[groups], y])
    table -= table.mean(axis=0)
    penalties = choose_penalties(
        (table.T @ table)[None], np.array([2400]), np.array([12]), np.full(12, 1 / 12)
    )
    # In a balanced one-way layout, REML is the analysis of variance.
    means = y.reshape(12, 200).mean(axis=1)
    within = y.reshape(12, 200).var(axis=1, ddof=1).mean()
    assert penalties[0] == pytest.approx(within / (means.var(ddof=1) - within / 200), rel=0.02)
    ridge = np.linalg.solve(table[:, :-1].T @ table[:, :-1] + np.diag(penalties), table[:, :-1].T @ y)
    np.testing.assert_allclose(solve(table.T @ table, penalties), ridge, atol=1e-10)


def test_a_smooth_goes_straight_beyond_its_range_and_then_flat():
    x = np.append(np.random.default_rng(0).random(500), [1.1, 1.2, 5, 500, -500])
    load = np.append(x[:500] ** 2, [np.nan] * 5)
    data = daily(x=x, load=load)
    forecasts = build(data, data.index[-5], builders=gam(Smooth("x")), screen=False)["gam"]
    np.testing.assert_allclose(forecasts, [1.2, 1.4, 1.4, 1.4, 0], atol=0.02)


def test_a_cycle_has_its_true_period():
    hour = np.arange(480.0) % 24
    result = run(gam(Cyclic("hour", 24)), daily(hour=hour, load=np.sin(2 * np.pi * hour / 24)), 24)
    # A period taken from the data's range would tie hour 23, at −0.26, to hour 0.
    np.testing.assert_allclose(result.forecasts["it"], np.sin(2 * np.pi * hour[:24] / 24), atol=0.005)
    effect = result["it"].effect("hour")
    assert effect.index[-1] == 24
    assert effect.iloc[0].item() == pytest.approx(effect.iloc[-1].item())


def test_linear_terms_with_missing_targets_and_a_multiplier():
    random = np.random.default_rng(0)
    x, z = random.normal(size=(2, 300))
    truth = 3 + 2 * x - x * (z + 1)
    data = daily(x=x, z=z + 1, load=np.where(random.random(300) < 0.3, np.nan, truth))
    fit = run(gam(Linear("x"), Linear("x", by="z"), Linear("z")), data)
    np.testing.assert_allclose(fit.forecasts["it"], truth[-10:], atol=1e-4)


def test_an_unseen_category_gets_the_effect_of_its_kind():
    names = np.array([None] * 400, object)
    names[::20], names[10::20], names[-1] = "Easter", "Christmas", "Coronation"
    load = np.where(pd.isna(names), 100, 80) + np.random.default_rng(0).normal(size=400)
    result = run(gam(Categorical("name")), daily(name=names, load=load), 2)
    np.testing.assert_allclose(result.forecasts["it"], [100, 80], atol=0.5)
    assert result["it"].effect("name").index.tolist() == ["Easter", "Christmas"]
    with pytest.raises(TypeError, match="holds categories"):
        run(gam(Smooth("name")), daily(name=names, load=load))


def test_the_default_fits_pickle():
    result = backtest(synthetic(), None)
    restored = pickle.loads(pickle.dumps(result))
    assert restored["gam"].effect("temperature").equals(result["gam"].effect("temperature"))


def test_each_time_of_day_has_its_own_model():
    data = synthetic()
    data["load"] = data.index.hour * data["temperature"] + 100
    result = backtest(data, gam(Linear("temperature")))
    effect = result["gam"].effect("temperature")
    slopes = effect.diff().mean() / np.diff(effect.index).mean()
    np.testing.assert_allclose(slopes, np.arange(0, 24, 3), atol=0.01)
    assert len(backtest(data, GAM(by_time_of_day=False))["gam"].intercepts) == 1


def test_a_time_of_day_never_seen_borrows_a_neighbour():
    data = synthetic()
    data.loc[data.index.hour == 21, "load"] = np.nan
    forecasts = build(data, builders=gam())["gam"]
    assert forecasts.at_time("21:00").iloc[0] == forecasts.at_time("18:00").iloc[0]


def test_a_feature_that_only_tells_the_time_of_day_does_no_harm():
    data = synthetic("h")
    clock = np.sin(data.index.hour / 7) * np.where(data.index < START, 1, 1.5)
    builder = gam(Smooth("clock"), Linear("clock"), Smooth("temperature"), Categorical("weekday"))
    forecasts = build(data.assign(clock=clock), builders=builder)
    np.testing.assert_allclose(forecasts, build(data, builders=gam(*builder.terms[2:])), rtol=0.005)


def test_the_effects_plot():
    from matplotlib import pyplot

    fit = backtest(synthetic().rename(columns={"temperature": "$T_{"}), GAM(correct=False))["gam"]
    titles = [ax.get_title("left") for ax in fit.plot().axes]
    assert titles[:3] == [r"\$T_{", "weekday", "holiday"] and len(titles) < 9  # no term that was shrunk away
    figure = fit.plot("$T_{", "weekday", unit="MW")
    figure.canvas.draw()
    curves, days = figure.axes
    np.testing.assert_array_equal(curves.lines[4].get_ydata(), fit.effect("$T_{")[12])
    assert curves.get_ylabel() == "Effect (MW)"
    assert days.get_xticklabels()[6].get_text() == "Sun"
    with pytest.raises(ValueError, match="no term 'wind'"):
        fit.plot("wind")
    pyplot.close("all")


def test_ar_finds_its_order_and_coefficients():
    fit = run(AR(base=None), daily(load=50 + autoregression([0.5, -0.3, 0.4], 5000, seed=1)))["it"]
    assert fit.order == 3
    np.testing.assert_allclose(fit.coefficients, [0.5, -0.3, 0.4], atol=0.04)


def test_ar_does_not_join_the_sides_of_a_gap():
    data = daily(load=autoregression([-0.8], 6000))
    data = data[np.random.default_rng(1).random(6000) > 0.25]
    # Joining them would give about −0.5.
    assert run(AR(1, base=None), data)["it"].coefficients[0] == pytest.approx(-0.8, abs=0.03)


def test_ar_forecasts_as_far_as_the_schedule_and_the_gaps_demand():
    data = daily(load=autoregression([0.9], 500))
    data.iloc[[-7, -8]] = np.nan
    result = run(AR(1, base=None, correct=False), data, 10, Schedule(5, 1))
    fit = result["it"]
    last = data["load"].iloc[[-12] * 5 + [-9] * 5].to_numpy()
    steps = np.array([2, 3, 4, 5, 6, 4, 5, 6, 7, 8])
    expected = fit.mean + fit.coefficients[0] ** steps * (last - fit.mean)
    np.testing.assert_allclose(result.forecasts["it"], expected)


@pytest.mark.parametrize("series", [np.arange(400) % 7, (-1) ** np.arange(400), np.arange(400)])
def test_ar_continues_a_series_without_noise(series):
    forecasts = run(AR(base=None), daily(load=series)).forecasts["it"]
    np.testing.assert_allclose(forecasts, series[-10:], atol=0.05)


def test_ar_on_residuals_reaches_the_noise_floor():
    x = np.random.default_rng(5).normal(size=3000)
    data = daily(x=x, load=10 * x + autoregression([0.9], 3000))
    forecasts = run(AR(base=gam(Linear("x")), correct=False), data, 1000).forecasts["it"]
    assert rmse(forecasts, data["load"]) == pytest.approx(1, abs=0.06)


def test_lightgbm_follows_a_trend():
    data = daily(load=np.arange(900) + np.random.default_rng(0).normal(size=900))
    assert rmse(run(LightGBM(correct=False), data, 300).forecasts["it"], data["load"]) < 2


def test_lightgbm_learns_an_interaction_and_ignores_missing_labels():
    random = np.random.default_rng(0)
    a, b = random.normal(size=(2, 3000))
    truth = 1000 + 10 * ((a > 0) & (b > 0))
    data = daily(**{"a,b": a, "temp [C]": b, "load": np.where(random.random(3000) < 0.3, np.nan, truth)})
    result = run(LightGBM(correct=False), data, 300)
    assert rmse(result.forecasts["it"], truth[-300:]) < 1.5  # the best additive model leaves 2.5
    assert set(result["it"].importance.index[:2]) == {"a,b", "temp [C]"}


def test_lightgbm_quantiles_are_ordered_and_near_their_levels():
    data = daily(load=np.random.default_rng(0).normal(size=4000))
    forecasts = build(data, data.index[-1000], builders=[LightGBM([0.9, 0.1], trees=30), Bounds()])
    assert forecasts.columns.tolist() == [(e, q) for e in ("lightgbm", "lower", "upper") for q in (0.1, 0.9)]
    trees = forecasts["lightgbm"]
    assert (trees[0.1] < trees[0.9]).all()
    np.testing.assert_allclose(trees.gt(data["load"].iloc[-1000:], axis=0).mean(), [0.1, 0.9], atol=0.04)


def test_correction_keeps_a_lone_quantile_at_its_level():
    data = daily(load=np.random.default_rng(0).normal(size=2000))
    forecasts = run(LightGBM([0.9], trees=10), data, 1000).forecasts
    assert forecasts.mean().item() == pytest.approx(1.28, abs=0.15)


def test_bounds_and_constants_use_only_the_training_rows():
    data = daily(load=[2.0, 4.0, np.nan, 3.0, 9.0, 9.0])
    forecasts = build(data, data.index[-2], builders=[Bounds, Constant])
    assert forecasts.iloc[-1].to_dict() == {"lower": 0, "upper": 6, "constant": 3}
    forecasts = build(-data, data.index[-2], builders={"b": Bounds(upper=1), "c": Constant(5)})
    assert forecasts.iloc[-1].to_dict() == {"b_lower": -6, "b_upper": 1, "c": 5}


def test_seasonal_naive_keeps_the_wall_clock_and_steps_over_gaps():
    data = synthetic()
    data.loc["2023-10-27 12:00", "load"] = np.nan
    weekly = build(data, builders=SeasonalNaive())["seasonal_naive"]
    assert weekly["2023-11-02 12:00"] == data.loc["2023-10-26 12:00", "load"]
    assert weekly["2023-11-03 12:00"] == data.loc["2023-10-20 12:00", "load"]
    noon = build(data, builders=SeasonalNaive("1D"), schedule=Schedule.day_ahead("12:00"))["seasonal_naive"]
    assert noon["2023-11-05 09:00"] == data.loc["2023-11-04 09:00", "load"]
    assert noon["2023-11-05 12:00"] == data.loc["2023-11-03 12:00", "load"]


def test_correction_follows_a_break_and_costs_little_without_one():
    steady = synthetic(last="2023-12-20")
    broken = steady.assign(load=steady["load"] * np.where(steady.index > "2023-11-01", 0.8, 1))
    builders = {"fixed": GAM(lags=False, correct=False), "corrected": GAM(lags=False)}
    after = rmse(build(broken, builders=builders).loc["2023-11-08":], broken["load"])
    assert after["corrected"] < after["fixed"] / 6
    without = rmse(build(steady, builders=builders), steady["load"])
    assert without["corrected"] < 1.05 * without["fixed"]


def test_a_regressor_is_copied_and_sees_only_clean_floats():
    data = synthetic().assign(sky=lambda frame: np.where(frame.index.day % 3, "a,b", "[c]"))
    data["load"] = 5 * data["temperature"] + 9 * (data["sky"] == "[c]")
    model = LeastSquares()
    result = backtest(data, {"it": Regressor(model, ["temperature", "sky", "last_week"])})
    np.testing.assert_allclose(result.forecasts["it"], data.loc[START:, "load"])
    assert not hasattr(model, "slopes")


def test_scikit_learn_models_work_as_they_are():
    linear = pytest.importorskip("sklearn.linear_model")
    data = synthetic()
    errors = rmse(build(data, builders=[linear.Ridge(), SeasonalNaive()]), data["load"])
    assert errors["ridge"] < errors["seasonal_naive"]


@pytest.mark.parametrize(
    "make",
    [
        lambda: GAM("s(temperature)"),
        lambda: Smooth("x", 0),
        lambda: Cyclic("x", 0),
        lambda: AR(0),
        lambda: AR(base="gam"),
        lambda: LightGBM([5, 95]),
        lambda: LightGBM([]),
        lambda: LightGBM(trees=0),
        lambda: Bounds(2, 1),
        lambda: Constant(np.nan),
        lambda: Regressor(LeastSquares),
    ],
)
def test_bad_settings_are_refused_at_once(make):
    with pytest.raises((ValueError, TypeError), match=r"must|above|neither|is empty"):
        make()
