import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from mixture import Mixture, Schedule, rules
from mixture._engine.run import Runner
from mixture._kernel.regression import Filter, regress
from mixture._kernel.running import running_mean_by_slot
from mixture.regressors._inputs import Problem
from mixture.rules._parts.block_boa import block_boa
from support import accuracy, data
from support.records import RECORDS

DAY_AHEAD = Schedule.day_ahead()


def rows_of(y, experts, schedule=None):
    return Problem.of(y, experts, schedule).rows(np.arange(len(y)), y, experts)


def rmse(errors):
    return np.sqrt(np.nanmean(errors**2))


def test_a_running_mean_discounts_the_known_rows_of_a_slot():
    y, slots = np.random.default_rng(0).normal(size=60), np.arange(60) % 3
    means = running_mean_by_slot(
        y[:, None], 0.2, rows_of(y, np.ones((60, 1))), Runner(), slots=slots, slot_count=3
    )
    expected = pd.Series(y).groupby(slots).transform(lambda part: part.ewm(alpha=0.2).mean().shift())
    assert_allclose(means[:, 0, 0], expected)


@pytest.mark.parametrize(("per_row", "per_block"), [(0, 0), (0.003, 0.012), (0.1, 0.02)])
def test_the_guard_is_boa_with_a_block_for_a_round(per_row, per_block):
    y, experts = (np.array(part) for part in data.synthetic(100, 3))
    repeated = np.repeat(experts, 4, axis=0)
    mixed = block_boa(repeated, rows_of(np.repeat(y, 4), repeated, Schedule(4)), Runner(), forget=per_row)
    assert_allclose(mixed.predictions[::4, 0], Mixture(y, experts, rules.BOA(per_block)).predictions)


def test_a_filter_without_drift_is_ridge_regression():
    random = np.random.default_rng(0)
    features, weight = random.normal(size=(50, 3)), random.uniform(0.2, 1, 50)
    y = features @ [1, -2, 0] + random.normal(size=50)
    found = regress(y, features, weight, [Filter(0.5, 0, np.inf)], rows_of(y, np.ones((50, 1))), Runner())
    past = features[:-1].T * weight[:-1]
    ridge = np.linalg.solve(past @ features[:-1] + np.eye(3) / 0.5, past @ y[:-1])
    assert found[-1, 0] == pytest.approx(features[-1] @ ridge)


def test_a_filter_learns_sooner_when_it_allows_for_errors_that_go_together():
    random = np.random.default_rng(0)
    features, blocks = random.normal(size=(960, 8)), np.arange(960) // 24
    signal = features.sum(axis=1)
    y = signal + random.normal(size=40)[blocks] + random.normal(0, 0.1, 960)
    filters = [Filter(1, 0, np.inf, most_correlation) for most_correlation in (0, 0.95)]
    rows = rows_of(y, np.ones((960, 1)), Schedule(24))
    found = regress(y, features, 1, filters, rows, Runner(), blocks=blocks)
    plain, whitened = (rmse((each - signal)[480:]) for each in found.T)
    assert whitened < plain / 2


def test_the_best_expert_may_depend_on_the_hour():
    y, experts = data.synthetic(48 * 200, 2)
    by_day = ((y.index.hour >= 8) & (y.index.hour < 20))[:, None] == [True, False]
    experts[:] = np.random.default_rng(0).normal(y.to_numpy()[:, None], np.where(by_day, 100, 400))
    errors = Mixture(y, experts, "auto", schedule=DAY_AHEAD).predictions - y
    assert rmse(errors.tail(2000)) < 1.15 * (100**-2 + 400**-2) ** -0.5  # fixed weights give 206


def test_heavy_tails_do_not_take_it_above_the_plain_average():
    random = np.random.default_rng(0)
    signal = data.synthetic(48 * 150, 1)[0]
    y = signal + 100 * random.standard_t(2, 150).repeat(48) * random.uniform(0, 2, len(signal))
    experts = pd.DataFrame(signal.to_numpy()[:, None] + random.normal(0, 50, (len(y), 6)), y.index)
    mix = Mixture(y, experts, "auto", schedule=DAY_AHEAD)
    assert (mix.predictions - y).abs().mean() < 1.01 * (experts.mean(axis=1) - y).abs().mean()


def test_a_shared_autoregressive_error_is_removed():
    random = np.random.default_rng(0)
    shocks, truth = random.normal(size=3000), random.normal(0, 10, 3000)
    error = np.convolve(shocks, 0.9 ** np.arange(100))[:3000]
    mix = Mixture(truth + error, truth[:, None] + [2, 3], "auto")
    assert rmse((mix.predictions - mix.y)[500:]) < 1.05 * rmse(shocks[500:])


def test_a_shared_weekly_pattern_is_removed():
    y, experts = data.synthetic(48 * 7 * 20, 3)
    shifted = y + 500 * ((y.index.day_of_week == 6) & (y.index.hour < 8))
    mix, clean = (Mixture(each, experts, "auto", schedule=DAY_AHEAD) for each in (shifted, y))
    assert rmse((mix.predictions - shifted).tail(2000)) < 1.1 * rmse((clean.predictions - y).tail(2000))


def test_a_holiday_is_not_echoed_a_week_later():
    y, experts = data.synthetic(48 * 7 * 12, 3)
    y += 500 * ((y.index.day_of_week == 2) & (y.index.hour < 12))  # which makes last week worth copying
    day, week_after = "1975-03-11", slice("1975-03-18", "1975-03-18")
    moves = []
    for holidays in ([day], []):
        runs = [
            Mixture(each, experts, "auto", schedule=DAY_AHEAD, holidays=holidays).predictions[week_after]
            for each in (y, y - 400 * (y.index.normalize() == day))
        ]
        moves.append(abs((runs[0] - runs[1]).mean()))
    assert moves[0] < moves[1] / 2


def test_a_context_is_used():
    random = np.random.default_rng(0)
    z, noise = random.random(5000), random.normal(0, 0.5, 5000)
    mix = Mixture(np.sin(9 * z) + noise, np.zeros((5000, 1)), "auto", context=z)
    assert rmse((mix.predictions - mix.y)[2500:]) < 1.05 * rmse(noise[2500:])


@pytest.mark.parametrize("count", [2, 120])
def test_little_is_lost_where_there_is_nothing_to_correct(count):
    random = np.random.default_rng(count)
    truth = random.normal(0, 10, 1500)
    y, experts = truth + random.normal(size=1500), truth[:, None] + random.normal(size=(1500, count))
    assert accuracy.rmse(y, experts, "auto") < 1.01 * accuracy.rmse(y, experts, "MLpol")


@pytest.mark.parametrize("tau", [0.05, 0.9])
def test_the_pinball_loss_gets_its_quantile_from_forecasts_of_the_mean(tau):
    y, experts = data.synthetic(6000, 3)
    mix = Mixture(y, experts, "auto", "pinball", tau=tau, schedule=DAY_AHEAD)
    assert (y <= mix.predictions)[2000:].mean() == pytest.approx(tau, abs=0.015)


def test_a_loss_of_ones_own_sees_only_forecasts():
    def deviance(prediction, y):
        assert prediction > 1000
        return prediction - y * np.log(prediction)

    y, experts = data.synthetic(500, 3)
    assert Mixture(y, experts + 900, "auto", deviance).correction.iloc[-100:].mean() < -600


@pytest.mark.parametrize("count", [2, 3, 10])
@pytest.mark.parametrize("spell", [slice(0, 1), slice(700, 701), slice(600, 800)])
def test_wild_values_are_set_aside(count, spell):
    y, experts = data.synthetic(2000, count)
    clean = Mixture(y, experts, "auto")
    errors, later = clean.predictions - y, slice(spell.stop + 100, None)
    wild_y, wild_experts = y.copy(), experts.copy()
    wild_y.iloc[spell] *= 1000
    wild_experts.iloc[spell, clean.coefficients.argmax()] *= 1000
    spoiled = [Mixture(*each, "auto").predictions - y for each in [(y, wild_experts), (wild_y, experts)]]
    if count == 2 and spell.start == 0:  # nothing tells which of the two is right
        assert np.isnan(spoiled[0].iloc[0])
    else:
        assert abs(spoiled[0] - errors).iloc[spell.start] < 3 * rmse(errors)
    assert_allclose([rmse(each[later]) for each in spoiled], rmse(errors[later]), 0.02)


def test_the_screen_can_be_switched_off():
    y, experts = data.synthetic(200, 3)
    experts.iloc[150, 0] *= 1000
    weights = [Mixture(y, experts, rules.Auto(screen=on)).weights.iloc[150, 0] for on in (True, False)]
    assert weights[0] == 0 < weights[1]


def test_an_expert_that_alone_foresees_a_holiday_is_heard():
    random = np.random.default_rng(0)
    y = 100 + 20 * np.sin(np.arange(500)) + random.normal(0, 0.1, 500)
    experts = y[:, None] + random.normal(0, [0.1, 1, 1], (500, 3))
    y[-1], experts[-1, 0] = y[-1] - 40, experts[-1, 0] - 40
    assert Mixture(y, experts, "auto").predictions.iloc[-1] == pytest.approx(y[-1], abs=4)


def test_a_real_break_is_learned():
    y, experts = data.synthetic(2000, 3)
    y.iloc[500:] += 30_000
    assert (Mixture(y, experts, "auto", schedule="one step").predictions - y).tail(500).abs().mean() < 600


@pytest.mark.parametrize("value", [-1, None, "4"])
def test_bad_constants_are_named(value):
    with pytest.raises(ValueError, match="clip must be a positive number"):
        rules.Auto(clip=value)


def test_the_real_panels(shared):
    ratios = accuracy.ratios(list(data.panels()), ["auto"])["auto"]
    assert np.exp(np.log(ratios.filter(like="load")).mean()) <= 0.93
    assert ratios.median() <= 0.97 and ratios.max() <= 1.01


def test_real_prices_are_forecast_better_than_by_the_plain_average(shared):
    markets = [(y, experts) for name, y, experts, _ in data.panels() if name.startswith("price")]
    for y, experts in [*markets, RECORDS["epex"].forecasts()]:
        mix = Mixture(y, experts, "auto", schedule=DAY_AHEAD)
        ours, plain = mix.predictions - y, experts.mean(axis=1) - y
        assert ours.abs().mean() < plain.abs().mean() and rmse(ours) < rmse(plain)
    assert RECORDS["epex"].score(mix) <= RECORDS["epex"].published
