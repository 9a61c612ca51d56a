import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from mixture import Mixture, Schedule, rules, testing
from mixture._engine.run import Runner
from mixture._views.plots.learned import learned
from mixture.regressors import chaining_tree, tree_scales
from mixture.regressors._inputs import Problem
from mixture.regressors.examples import rough, sample
from mixture.rules._parts import chaining_tree as tree
from mixture.rules._parts.cells import Cells, positions
from support import accuracy, data

LOCAL = rules.Chaining(local=True)


def generated(kind, seed, rows=10_000):
    """Three noisy experts. Their shared bias, or the best of them, may depend on the context z."""
    random = np.random.default_rng(seed)
    z, mean = random.random(rows), random.normal(size=rows)
    y = mean + 0.5 * random.normal(size=rows)
    if kind == "bias":
        y += 0.5 * np.sin(2 * np.pi * z)
    errors = random.normal(size=(rows, 3)) * [0.3, 0.5, 0.8]
    errors = np.where((kind == "switch") & (z[:, None] > 0.5), errors[:, ::-1], errors)
    return y, mean[:, None] + errors, z


def doppler(x):
    return 2 * np.sqrt(x * (1 - x)) * np.sin(2.1 * np.pi / (x + 0.05))


def test_the_tree_repeats_a_recorded_case():
    x, y = np.array([[0], [1], [0.2], [0.9], [0.1], [0.8]]), np.array([1.0, 2, 0, 3, 1, 2])
    rows, run = Problem.of(y, x, None).rows(np.arange(6), y, x), Runner()
    forecasts = tree.grow(np.zeros(6), Cells.of(positions(x, rows, run), 2), rows, run).predictions[:, 0]
    assert_allclose(forecasts, [0, 0.275888, 0.285083, 0.370923, 0.199786, 0.849415], atol=1e-6)


def test_the_joint_cuts_read_each_covariate_in_turn():
    # In binary, the first row is .101 and .011.
    cells = Cells.of(np.array([[0.625, 0.375], [1.0, np.nan]]), 3)
    assert cells.levels.tolist() == [0, 1, 2, 3, 1, 2, 3, 2, 3]
    assert cells.active.tolist() == [[0, 1, 2, 5, 0, 1, 3, 0b10, 0b100], [0, 1, 3, 7, -1, -1, -1, -1, -1]]


# The figures here and below are snapshots: they show that a number moved, and not that it is right.
# tests/test_worked_cases.py holds the tree to its formulas.
@pytest.mark.parametrize(
    ("target", "expected"), [(rough, 9.4), (lambda x: 10 * rough(x), 91), (doppler, 302)]
)
def test_the_excess_loss_of_the_tree(target, expected):
    samples = [sample(target, 10_000, seed) for seed in range(3)]
    excess = [((chaining_tree(y, x) - target(x)) ** 2).sum() for y, x in samples]
    assert np.mean(excess) == pytest.approx(expected, rel=0.02)


def test_the_tree_finds_a_quantile():
    y, x = sample(lambda x: 10 * rough(x), 100_000)
    assert (y <= chaining_tree(y, x, loss="pinball", tau=0.9)).mean() == pytest.approx(0.898, abs=0.002)


def test_the_tree_learns_an_interaction_despite_holes():
    x = np.random.default_rng(0).random((5000, 2))
    y = 1.0 * ((x[:, 0] > 0.5) ^ (x[:, 1] > 0.5))
    x[::50, 0], x[7] = np.nan, np.nan
    forecasts = chaining_tree(y, x)
    assert np.flatnonzero(forecasts.isna()).tolist() == [0, 7]
    assert (forecasts - y).tail(1000).abs().median() < 0.05


def test_the_tree_is_causal_and_free_of_units():
    y, x = sample(rough, 600)
    x, schedule = np.column_stack([x, np.arange(600) % 5]), Schedule(10, 5)
    plain = chaining_tree(y, x, schedule=schedule)
    assert_allclose(chaining_tree(7 * y - 3, 0.1 * x + 2, schedule=schedule), 7 * plain - 3, 1e-9)
    y[295:], x[310:] = 9, -4
    assert_array_equal(chaining_tree(y, x, schedule=schedule)[:310], plain[:310])


def test_the_scales_add_up_to_the_next_forecast():
    y, x = sample(rough, 2000)
    table = tree_scales(y, x, depth=4).table
    assert table.nunique().tolist() == [1, 2, 4, 8, 16]
    following = chaining_tree(np.append(y, np.nan), np.append(x, table.index[700]), depth=4)
    assert table.iloc[700].sum() == pytest.approx(following.iloc[-1])
    assert len(tree_scales(y, x).plot().axes) == 6
    plt.close("all")


def test_bad_options_are_named():
    y, x = sample(rough, 10)
    with pytest.raises(ValueError, match="depth must be a whole number from 1 to 16, not 40"):
        rules.Chaining(depth=40)
    with pytest.raises(ValueError, match="along='wind' names no column"):
        tree_scales(y, x, "wind")
    with pytest.raises(ValueError, match="nothing was learned"):
        tree_scales(y * np.nan, x)


@pytest.mark.parametrize("block", [1, 24])
@pytest.mark.parametrize(
    ("kind", "expected"), [("plain", (0.554, 0.554)), ("bias", (0.562, 0.562)), ("switch", (0.591, 0.556))]
)
def test_the_errors_on_generated_experts(kind, expected, block):
    samples = [generated(kind, seed) for seed in range(3)]
    errors = [
        [Mixture(y, experts, rule, context=z, schedule=Schedule(block)).loss for y, experts, z in samples]
        for rule in ("chaining", LOCAL)
    ]
    assert_allclose(np.sqrt(errors).mean(axis=1), expected, atol=0.003)


def test_the_weights_are_mlpols_and_the_guard_keeps_boas_bound():
    y, experts, z = generated("plain", 0, 2000)
    mix, base = Mixture(y, experts, "chaining", context=z), Mixture(y, experts)
    assert_allclose(mix.weights, base.weights)
    regrets = 2 * (mix.predictions - y) * mix.correction
    variance, largest, log = (regrets**2).sum(), regrets.abs().max(), np.log(2)
    constant = log + np.log(1 + np.log(len(y) / (4 * log)) / 2)
    bound = 2 * np.sqrt(variance * log) + largest / 2 + constant * (np.sqrt(variance / log) + 2 * largest)
    assert regrets.sum() <= bound


def test_the_calendar_stands_in_for_a_context():
    index = pd.date_range("2021-01-01", periods=24 * 200, freq="h", tz="Europe/Paris")
    y = pd.Series(1.0 * (index.hour >= 12) + 2 * (index.day_of_week == 6), index)
    mix = Mixture(y, pd.DataFrame({"zero": 0.0}, index), "chaining", schedule=Schedule.day_ahead())
    assert (mix.predictions - y).tail(24 * 28).abs().mean() < 0.1


def test_local_weights_follow_the_context_and_are_drawn_by_it():
    y, experts, z = generated("switch", 0)
    mix = Mixture(y, experts, LOCAL, context=pd.Series(z, name="z"))
    assert mix.weights.groupby(z > 0.5).mean().idxmax(axis=1).tolist() == [0, 2]
    titles = [panel.get_title("left") for panel in learned(mix).axes]
    assert titles == ["Weights by z", "Mean correction by z"]
    plt.close("all")


def test_local_weights_keep_the_contract():
    testing.check_rule(LOCAL)


@pytest.mark.parametrize("rule", ["chaining", LOCAL, "auto"])
def test_a_context_with_holes_can_be_fed_in_parts_and_saved(rule, tmp_path):
    y, experts = testing.sample(holes=True)
    context = testing.sample(holes=True, seed=1)[1].assign(flat=1.0, unknown=np.nan)
    options = {"model": rule, "schedule": Schedule(5, 3)}
    whole = Mixture(y, experts, context=context, **options)
    Mixture(y[:50], experts[:50], context=context[:50], **options).save(tmp_path / "saved")
    fed = Mixture.load(tmp_path / "saved").update(y[50:], experts[50:], context=context[50:])
    assert_allclose(fed.predictions, whole.predictions, 1e-12)
    explained = (whole.weights * experts).sum(axis=1, min_count=1) + whole.correction
    assert_allclose(explained, whole.predictions, 1e-9)
    assert_allclose(Mixture(y, experts, context=1.8 * context + 32, **options).predictions, explained, 1e-6)


def test_the_real_panels(shared):
    real = list(data.panels())
    assert accuracy.ratios(real, ["chaining"]).max(axis=None) <= 1.01
    pytest.importorskip("rdata")
    _, y, experts, _ = real[0]
    assert accuracy.rmse(y, experts, "chaining", context=accuracy.weekly_context(y.index)) <= 1380
