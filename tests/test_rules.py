"""Each rule against a closed form, another library, or the figures of its source."""

from functools import partial

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.optimize import LinearConstraint
from scipy.special import logsumexp, rel_entr, softmax
from statsmodels.tsa.statespace.kalman_filter import KalmanFilter

from mixture import Loss, Mixture, Schedule, compare, oracle, rules
from mixture.testing import check_rule, sample
from support.own_rule import Humble

Y, EXPERTS = (part.to_numpy() for part in sample(120))
UNIFORM = np.full(4, 0.25)


def regrets(mix):
    played = mix.predictions.to_numpy()[:, None]
    return 2 * (played - Y[:, None]) * (played - EXPERTS)


@pytest.mark.parametrize(
    ("rule", "expected"),
    [
        (rules.AdaptiveBOA(), [0.5, 0.731059, 0.746519, 0.785108]),
        (rules.AdaptiveBOA(unit=1), [0.5, 0.731059, 0.746519, 0.785108]),
        (rules.BOA(), [0.5, 0.793868, 0.663705, 0.752691]),
    ],
)
def test_boa_worked_by_hand(rule, expected):
    assert_allclose(Mixture([1, 0, 1, 0.5], [[0, 1]] * 4, rule).predictions, expected, atol=1e-6)


def test_a_tiny_first_regret_does_not_eliminate_a_good_expert():
    y = np.r_[0.500001, 0, [0.2] * 998]
    assert Mixture(y, [[0, 1]] * 1000, rules.AdaptiveBOA(unit=1)).regret("expert").iloc[-1] == pytest.approx(
        -40, abs=1
    )


@pytest.mark.parametrize("rule", ["AdaptiveBOA", "BOA"])
def test_boa_finds_the_normal_quantile(rule):
    y = np.random.default_rng(0).standard_normal(10_000)
    mix = Mixture(y, np.tile(np.arange(-2, 2.1, 0.5), (10_000, 1)), rule, "pinball", tau=0.9)
    assert (y <= mix.predictions).mean() == pytest.approx(0.9, abs=0.01)
    assert mix.loss == pytest.approx(0.176, abs=0.004)


def test_boa_with_one_rate():
    mix = Mixture(Y, EXPERTS, rules.FixedBOA(0.05))
    assert_allclose(mix.coefficients, softmax((0.05 * regrets(mix) - (0.05 * regrets(mix)) ** 2).sum(axis=0)))


def test_forgetting_discounts_old_regret():
    mix = Mixture(Y, EXPERTS, rules.EWA(0.1, forget=0.05))
    assert_allclose(mix.coefficients, softmax(0.1 * 0.95 ** np.arange(120)[::-1] @ regrets(mix)))


@pytest.mark.parametrize(
    "rule", [rules.MLpol, rules.BOA, rules.MLewa, rules.MLprod, rules.EWA, rules.AdaptiveBOA, rules.FixedBOA]
)
def test_forgetting_follows_a_switch(rule):
    errors = np.random.default_rng(0).normal(size=(3000, 2)) * [0.1, 1]
    errors[2000:] = errors[2000:, ::-1]
    kept, forgot = (Mixture(np.zeros(3000), errors, rule(forget=f), gradient=False).loss for f in (0, 0.01))
    assert forgot < kept / 2


def test_mlprod_on_one_row():
    regret = 2 * (2.0 - 1) * (2.0 - np.array([1.0, 0, 5]))
    eta = 0.5 / abs(regret)
    scores = eta * (1 + eta * regret)
    assert_allclose(Mixture([1], [[1, 0, 5]], "MLprod").coefficients, scores / scores.sum())


def test_exponential_weights_stay_exact_when_the_leader_retires():
    experts = np.tile([0.0, 10.0, 10.01], (50, 1))
    experts[-1, 0] = np.nan
    mix = Mixture(np.zeros(50), experts, rules.EWA(1), gradient=False)
    assert_allclose(mix.weights.iloc[-1], [0, *softmax(-49 * experts[0, 1:] ** 2)])


def test_fixed_share_with_no_share_is_ewa():
    assert_allclose(
        *(Mixture(Y, EXPERTS, rule).weights for rule in (rules.FixedShare(0.2, 0), rules.EWA(0.2)))
    )


@pytest.mark.parametrize("discount", [1, 0.95])
def test_ridge_solves_its_problem(discount):
    weighted = EXPERTS.T * discount ** np.arange(120)[::-1]
    expected = np.linalg.solve(weighted @ EXPERTS + 3 * np.eye(4), weighted @ Y + 3 * UNIFORM)
    assert_allclose(Mixture(Y, EXPERTS, rules.Ridge(3, discount)).coefficients, expected)


@pytest.mark.parametrize(
    "rule", [rules.Ridge(1e-12, 0.99), rules.Kalman(1e-3), rules.OGD(simplex=False), rules.ONS(1)], ids=repr
)
def test_linear_rules_stay_sound_over_a_million_collinear_rows(rule):
    random = np.random.default_rng(0)
    signal = random.normal(5000, 500, 1_000_000)
    experts = np.column_stack([signal, signal, 2 * signal, 0 * signal])
    mix = Mixture(signal + random.normal(0, 50, 1_000_000), experts, rule)
    assert np.isfinite(mix.predictions).all() and mix.loss < 100**2


def test_kalman_matches_statsmodels():
    model = KalmanFilter(
        1, 4, obs_cov=[[0.3]], transition=np.eye(4), selection=np.eye(4), state_cov=1e-4 * np.eye(4)
    )
    model.bind(Y.copy())
    model["design"] = EXPERTS.T[None]
    model.initialize_known(UNIFORM, np.eye(4) / 4)
    assert_allclose(
        Mixture(Y, EXPERTS, rules.Kalman(1e-4, noise=0.3)).predictions, model.filter().forecasts[0]
    )


def test_ftrl_in_closed_form_and_through_scipy():
    mix = Mixture(Y, EXPERTS, "FTRL")
    gradients = 2 * (mix.predictions.to_numpy() - Y)[:, None] * EXPERTS
    assert_allclose(mix.coefficients, softmax(-gradients.sum(axis=0) / np.linalg.norm(gradients)))
    own = rules.FTRL(lambda w: rel_entr(w.clip(0), UNIFORM).sum())
    assert_allclose(Mixture(Y, EXPERTS, own).weights, mix.weights, atol=1e-5)


def test_ftrl_keeps_to_constraints():
    sums = LinearConstraint(np.ones(4), 1, 1)
    rule = rules.FTRL(lambda w: w @ w, lambda w: 2 * w, constraints=sums, bounds=[(0.4, 1)] + [(0, 1)] * 3)
    weights = Mixture(Y, EXPERTS, rule).weights
    assert (weights[0] >= 0.4 - 1e-9).all()
    assert_allclose(weights.sum(axis=1), 1)
    with pytest.raises(ValueError, match="constraints can be met"):
        Mixture(Y, EXPERTS, rules.FTRL(constraints=sums, bounds=[(0.4, 1)] * 4))


def test_averaging_plays_the_mean_of_the_weights_played():
    played = Mixture(Y, EXPERTS, "BOA").weights
    assert_allclose(Mixture(Y, EXPERTS, rules.Averaged(rules.BOA())).weights, played.expanding().mean())


def test_saboa_reproduces_its_table():
    """Generator S at σ = 0.1 and T = 8,191: the cumulative excess, and 10⁴ ‖estimate − θ‖²."""
    truth = np.r_[0.3, -0.25, 0.2, -0.15, 0.1, np.zeros(195)]
    figures = []
    for seed in range(3):
        random = np.random.default_rng(seed)
        features = random.standard_normal((131_071, 200))[:8191]
        y = features @ truth + 0.1 * random.standard_normal(8191)
        for restart in (True, False):
            mix = Mixture(y, features, rules.SABOA(2, restart))
            assert (mix.weights.abs().sum(axis=1) <= 2 + 1e-9).all()
            estimate = mix.weights[4095:].mean()
            figures.append(
                [((mix.predictions - features @ truth) ** 2).sum(), 1e4 * ((estimate - truth) ** 2).sum()]
            )
    restarting, default = np.reshape(figures, (3, 2, 2)).mean(axis=0)
    assert_allclose(default, [49, 0.52], rtol=0.02)
    assert_allclose(restarting, [166, 8.3], rtol=0.12)


def test_tuning_follows_the_best_point_of_a_given_grid():
    y, experts = sample(3000)
    grid = [1e-5, 1e-2, 10]
    losses = [Mixture(y, experts, rules.EWA(eta)).loss for eta in grid]
    mix = Mixture(y, experts, rules.EWA(grid))
    assert mix.loss < 1.02 * min(losses)
    assert mix.parameters["eta"].iloc[-1] == grid[np.argmin(losses)]


def test_tuning_is_adahedge_as_published():
    """Figure 1 of de Rooij, van Erven, Grünwald and Koolen (2014), over the runs at each fixed rate."""
    y, experts = sample()
    rates = [0.001, 0.1, 10]
    runs = np.column_stack([Mixture(y, experts, rules.EWA(eta)).predictions for eta in rates])
    losses = (runs - y.to_numpy()[:, None]) ** 2
    totals, gap, expected = np.zeros(3), 0.0, []
    for forecasts, loss in zip(runs, losses, strict=True):
        if gap < 1e-12:
            weights, mix_loss = np.full(3, 1 / 3), loss.min()
        else:
            eta = np.log(3) / gap
            weights = softmax(-eta * totals)
            mix_loss = (logsumexp(-eta * totals) - logsumexp(-eta * (totals + loss))) / eta
        expected.append(weights @ forecasts)
        totals, gap = totals + loss, gap + weights @ loss - mix_loss
    np.testing.assert_allclose(Mixture(y, experts, rules.EWA(rates)).predictions, expected, rtol=1e-9)


def test_tuned_values_are_in_the_datas_unit():
    plain, scaled = (Mixture(Y * unit, EXPERTS * unit, "FS").parameters for unit in (1, 1000))
    assert list(plain.columns) == ["eta", "alpha"]
    assert_allclose(scaled * [1e6, 1], plain)
    assert Mixture(Y, EXPERTS).parameters.shape == (120, 0)


@pytest.mark.parametrize(
    "make",
    [
        lambda: rules.EWA(-1),
        lambda: rules.EWA("fast"),
        lambda: rules.EWA([]),
        lambda: rules.EWA(np.nan),
        lambda: rules.FixedShare(alpha=1.5),
        lambda: rules.Ridge(discount=0),
        lambda: rules.BOA(forget=1),
        lambda: rules.BoundedEWA(0),
    ],
)
def test_parameters_out_of_range_are_refused(make):
    with pytest.raises((ValueError, TypeError), match="must be"):
        make()


@pytest.mark.parametrize("gradient", [True, False])
def test_a_users_loss_gives_the_built_in_numbers(gradient):
    def pinball(y_true, y_pred):
        return max(0.8 * (y_true - y_pred), 0.2 * (y_pred - y_true))

    expected = Mixture(Y, EXPERTS, "EWA", "pinball", tau=0.8, gradient=gradient)
    derivatives = [lambda p, y: (y < p) - 0.8, lambda a, b: (a < b) - 0.8]
    for loss in (pinball, partial(pinball), *(Loss(pinball, each) for each in derivatives)):
        mix = Mixture(Y, EXPERTS, "EWA", loss, gradient=gradient)
        assert_allclose(mix.predictions, expected.predictions)
        assert mix.loss == pytest.approx(expected.loss)


POWER = 2


def test_a_users_loss_is_never_stale(monkeypatch):
    def loss(prediction, y):
        return abs(prediction - y) ** POWER

    assert_allclose(Mixture(Y, EXPERTS, loss=loss).predictions, Mixture(Y, EXPERTS).predictions)
    monkeypatch.setitem(globals(), "POWER", 1)
    assert_allclose(
        Mixture(Y, EXPERTS, loss=loss).predictions, Mixture(Y, EXPERTS, loss="absolute").predictions
    )


def test_failures_in_a_users_loss_surface():
    with pytest.raises(ZeroDivisionError):
        Mixture(Y, EXPERTS, loss=lambda prediction, y: 1 // 0)
    with pytest.raises(ValueError, match="The loss gave nan"):
        Mixture(Y, EXPERTS, loss=lambda prediction, y: np.nan)


class Peeking(rules.Rule):
    def forecast(self, rows, run):
        honest = rules.MLpol().forecast(rows, run)
        return honest._replace(predictions=np.where(np.isnan(rows.y), honest.predictions, rows.y))


def test_the_contract_takes_a_users_rule_and_catches_a_cheat():
    check_rule(Humble(2))
    assert set(Mixture(Y, EXPERTS, Humble()).parameters["sharpness"]) == {1, 4}
    with pytest.raises(AssertionError, match="nothing_looks_ahead"):
        check_rule(Peeking())


def test_compare_ranks_everything_on_the_same_rows():
    y, experts = sample(holes=True)
    table = compare(y, experts, schedule=Schedule(4))
    sleeps = table["awake"] < 1  # such an expert is scored on its own rows
    whole = table[~sleeps]
    assert whole["RMSE"].is_monotonic_increasing and whole["rows"].nunique() == 1
    assert (table.loc[sleeps, "kind"] == "expert").all()
    assert (table.loc[sleeps, "rows"] < whole["rows"].iloc[0]).all()
    assert table.loc["BOA", "loss"] == pytest.approx(Mixture(y, experts, "BOA", schedule=Schedule(4)).loss)
    assert table.loc["convex oracle", "loss"] == pytest.approx(oracle(y, experts).loss)
    assert {"plain average", "a", "auto", "Ridge"} <= set(table.index)
    assert "Ridge" not in compare(y, experts, loss="pinball", tau=0.9).index


@pytest.mark.parametrize("model", ["expert", "convex", "linear", "shifting"])
def test_regret_adds_up_to_the_gap_in_loss(model):
    y, experts = sample(holes=True)
    mix, scored = Mixture(y, experts), (y.notna() & experts.notna().any(axis=1)).sum()
    assert mix.regret(model).iloc[-1] == pytest.approx(scored * (mix.loss - oracle(y, experts, model).loss))
