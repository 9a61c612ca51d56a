import itertools
import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from scipy.optimize import linprog, minimize, nnls

from mixture._base.losses import NAMES, Loss, read_loss
from mixture._oracles.result import MODELS, oracle
from support.memory import peak_bytes

DATA = Path(__file__).parent / "data"


def check_reference(case, folder):
    frame = pd.read_csv(folder / f"{case['data']}.csv")
    awake = case["awake"] and pd.read_csv(folder / f"{case['awake']}.csv")
    result = oracle("y", frame, case["oracle"], case["loss"], tau=case["tau"], awake=awake)
    assert result.flags.empty
    expected = np.array(case["mean_loss"], float)
    np.testing.assert_allclose(result.losses if expected.ndim else result.loss, expected, rtol=1e-9)
    assert result.loss == pytest.approx(expected.flat[-1], rel=1e-9)


def cases(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


@pytest.mark.parametrize("case", cases(DATA / "oracles.jsonl"), ids=lambda case: case["name"])
def test_optima_of_exact_solvers(case):
    check_reference(case, DATA)


def test_optima_of_exact_solvers_on_real_load(shared):
    for case in cases(shared / "reference/oracles.jsonl"):
        check_reference(case, shared / "reference/inputs")


def sample(rows=200, size=4, seed=0, holes=0.0):
    random = np.random.default_rng(seed)
    signal = 20 + 3 * np.sin(np.arange(rows) / 7)
    experts = signal[:, None] + random.normal(random.normal(0, 1, size), 1, (rows, size))
    y = signal + random.standard_t(4, rows) / 2
    experts[random.random(experts.shape) < holes] = np.nan
    return y, experts


def awkward(kind, rows, seed=0):
    y, experts = sample(rows, 6, seed)
    if kind == "redundant":
        extra = [experts[:, 0], experts[:, :2].mean(axis=1), np.zeros(rows), np.full(rows, 40.0)]
        experts = np.column_stack([experts, *extra])
    elif kind == "ties":
        y, experts = y.round(), experts.round()
    elif kind == "spike":
        experts[rows // 2, 0] *= 1e4
    elif kind == "nights":
        y[::2], experts[::2] = 1, 1
    return y, experts


def highs(y, experts, model, loss):
    """The optimum of the primal linear programme, from another solver."""
    rows, size = experts.shape
    tau, factor = (loss.tau, 1) if loss.tau else (0.5, 2 / np.abs(y) if loss.name == "percentage" else 2)
    costs = np.r_[np.zeros(size), np.ones(rows) * factor * (1 - tau), np.ones(rows) * factor * tau]
    matrix = sparse.hstack([experts, -sparse.eye(rows), sparse.eye(rows)])
    if model == "convex":
        matrix, y = sparse.vstack([matrix, np.r_[np.ones(size), np.zeros(2 * rows)][None]]), np.r_[y, 1]
    bounds = [(0 if model == "convex" else None, None)] * size + [(0, None)] * 2 * rows
    return linprog(costs, A_eq=matrix, b_eq=y, bounds=bounds, method="highs-ipm").fun / rows


@pytest.mark.parametrize("model", ["convex", "linear"])
@pytest.mark.parametrize("kind", ["plain", "redundant", "ties", "spike", "nights"])
@pytest.mark.parametrize(
    ("rows", "loss", "tau"),
    [(5, "pinball", 0.3), (150, "absolute", None), (150, "percentage", None), (3500, "pinball", 0.98)],
)
def test_linear_programmes_agree_with_highs(model, kind, rows, loss, tau):
    y, experts = awkward(kind, rows)
    expected = highs(y, experts, model, read_loss(loss, tau))
    result = oracle(y, experts, model, loss, tau=tau, screen=False)  # the solver is to meet the spike
    assert result.loss == pytest.approx(expected, rel=1e-8, abs=1e-10)


@pytest.mark.parametrize("kind", ["plain", "redundant", "ties", "spike", "nights"])
@pytest.mark.parametrize("rows", [4, 300])
def test_least_squares_agree_with_scipy_and_numpy(kind, rows):
    y, experts = awkward(kind, rows)
    heavy = np.full(experts.shape[1], 1e6)
    weights = nnls(np.vstack([experts - y[:, None], heavy]), np.r_[np.zeros(rows), 1e6])[0]
    assert oracle(y, experts, screen=False).loss == pytest.approx(
        np.mean((experts @ weights - y) ** 2), rel=1e-6, abs=1e-12
    )
    free = experts @ np.linalg.lstsq(experts, y, rcond=None)[0]
    np.testing.assert_allclose(oracle(y, experts, "linear", screen=False).predictions, free, rtol=1e-8)


def test_many_experts_meet_the_conditions_for_an_optimum():
    y, experts = sample(150, 400)
    result = oracle(y, experts)
    errors = result.predictions.to_numpy() - y
    assert result.coefficients.min() == 0
    assert (errors @ (experts - y[:, None])).min() >= errors @ errors * (1 - 1e-7)


@pytest.mark.parametrize("model", MODELS)
@pytest.mark.parametrize("loss", NAMES)
@pytest.mark.parametrize("holes", [0, 0.1])
def test_units_and_column_order_do_not_matter(model, loss, holes):
    y, experts = sample(holes=holes)
    expected = oracle(y, experts, model, loss).predictions
    for unit in (1e-6, 1e9):
        result = oracle(y * unit, experts[:, ::-1] * unit, model, loss)
        np.testing.assert_allclose(result.predictions / unit, expected, rtol=1e-6)


@pytest.mark.parametrize("model", MODELS)
@pytest.mark.parametrize("loss", NAMES)
def test_a_perfect_expert_a_single_one_and_a_single_row(model, loss):
    y, experts = sample()
    assert oracle(y, np.column_stack([experts, y]), model, loss).loss < 1e-11
    assert oracle(y, experts[:, 0], model, loss).loss <= read_loss(loss)(experts[:, 0], y).mean() * (
        1 + 1e-12
    )
    assert oracle([2.0], [[2.0, 5.0]], model, loss).loss < 1e-11
    assert oracle(y, np.zeros((len(y), 2)), model, loss).predictions.eq(0).all()


@pytest.mark.parametrize("model", MODELS)
def test_rows_that_cannot_be_scored_and_an_expert_that_never_wakes_change_nothing(model):
    y, experts = sample()
    clean = oracle(y[2:-1], experts[2:-1], model)
    y[[0, -1]], experts[1] = np.nan, np.nan
    result = oracle(y, np.column_stack([experts, np.full(len(y), np.nan)]), model)
    assert result.loss == pytest.approx(clean.loss)
    np.testing.assert_allclose(result.coefficients, [*clean.coefficients, 0], atol=1e-9)
    assert result.predictions.isna().tolist() == [row == 1 for row in range(len(y))]
    assert not result.local


@pytest.mark.parametrize("model", ["expert", "linear"])
def test_the_mean_of_the_awake_experts_stands_in_for_a_sleeping_one(model):
    y, experts = sample()
    awake = np.random.default_rng(1).random(experts.shape)
    mean = np.average(experts, axis=1, weights=awake)[:, None]
    expected = oracle(y, awake * experts + (1 - awake) * mean, model)
    np.testing.assert_allclose(oracle(y, experts, model, awake=awake).predictions, expected.predictions)


@pytest.mark.parametrize("loss", NAMES)
@pytest.mark.parametrize("holes", [0.05, 0.4])
def test_with_sleeping_experts_the_convex_oracle_is_a_local_optimum(loss, holes):
    y, experts = sample(holes=holes)
    result = oracle(y, experts, loss=loss)
    awake, values = ~np.isnan(experts), np.nan_to_num(experts)
    rows = awake.any(axis=1)

    def mean_loss(weights):
        return read_loss(loss)(values[rows] @ abs(weights) / (awake[rows] @ abs(weights)), y[rows]).mean()

    weights = result.coefficients.to_numpy()
    assert result.local
    assert result.loss == pytest.approx(mean_loss(weights))
    assert result.loss <= minimize(mean_loss, weights, method="Nelder-Mead").fun * (1 + 1e-5)
    assert result.loss <= oracle(y, experts, "expert", loss).loss


def test_intercept_and_penalty_have_their_closed_form():
    y, experts = sample()
    design, shrink = np.column_stack([experts, np.ones(len(y))]), np.diag([30.0] * 4 + [0])
    expected = np.linalg.solve(design.T @ design + shrink, design.T @ y + shrink @ np.full(5, 1 / 4))
    result = oracle(y, experts, "linear", intercept=True, penalty=30)
    np.testing.assert_allclose([*result.coefficients, result.intercept], expected)
    np.testing.assert_allclose(result.predictions, design @ expected)


def test_a_large_common_level_costs_no_accuracy():
    y, experts = sample()
    for options in ({"model": "convex"}, {"model": "linear", "intercept": True}):
        for loss in ("square", "absolute"):
            expected = oracle(y, experts, loss=loss, **options).loss
            assert oracle(y + 1e8, experts + 1e8, loss=loss, **options).loss == pytest.approx(expected)


@pytest.mark.parametrize("rows", [200, 6000])
def test_a_penalty_under_the_absolute_loss_cannot_be_bettered(rows):
    y, experts = sample(rows)

    def total(weights):
        return np.abs(experts @ weights - y).sum() + rows * np.sum((weights - 1 / 4) ** 2)

    weights = oracle(y, experts, "linear", "absolute", penalty=rows).coefficients.to_numpy()
    assert total(weights) <= minimize(total, weights, method="Nelder-Mead").fun * (1 + 1e-9)


@pytest.mark.parametrize("model", MODELS)
@pytest.mark.parametrize("holes", [0, 0.1])
@pytest.mark.parametrize("unit", [1e-6, 1e9])
def test_a_loss_of_ones_own_matches_the_built_in_one(model, holes, unit):
    y, experts = (part * unit for part in sample(holes=holes))
    own = {
        "square": Loss(lambda p, y: (p - y) ** 2, lambda p, y: 2 * (p - y)),
        "absolute": lambda p, y: abs(p - y),
    }
    for name, loss in own.items():
        result = oracle(y, experts, model, loss)
        assert result.loss == pytest.approx(oracle(y, experts, model, name).loss, rel=1e-5, abs=0)
        assert result.numerical == (model in ("convex", "linear"))


@pytest.mark.parametrize("seed", range(25))
def test_shifting_agrees_with_trying_every_path(seed):
    y, experts = sample(7, 3, seed, holes=0.35 * (seed > 2))
    experts[np.isnan(experts).all(axis=1), 0] = 20
    paths = np.array(list(itertools.product(range(3), repeat=7)))
    means = np.mean((experts[np.arange(7), paths] - y) ** 2, axis=1)
    counts = np.count_nonzero(np.diff(paths), axis=1)
    best = [np.fmin.reduce(means[counts <= count]) for count in range(7)]
    for switches in range(7):
        if np.isnan(best[switches]):
            with pytest.raises(ValueError, match=f"Allow {np.isnan(best).sum()} or more"):
                oracle(y, experts, "shifting", switches=switches)
            continue
        result = oracle(y, experts, "shifting", switches=switches)
        np.testing.assert_allclose(result.losses, best[: switches + 1])
        assert result.loss == pytest.approx(best[switches])
        assert np.count_nonzero(np.diff(result.path)) <= switches


def test_on_long_data_shifting_allows_a_hundred_switches_beyond_those_forced():
    result = oracle(*sample(3000, holes=0.1), "shifting")
    assert result.losses.count() == 101 < len(result.losses)
    assert result.loss == pytest.approx(result.losses.iloc[-1])


def test_results_keep_their_labels_and_are_safe_from_later_changes():
    y, experts = sample()
    index = pd.date_range("2024-03-30", periods=len(y), freq="h", tz="Europe/Paris")
    frame = pd.DataFrame(experts, index, list("abcd"))
    result = oracle(pd.Series(y, index, name="load"), frame[::-1], "Shifting", switches=3)
    expected = frame.copy()
    frame.iloc[0] = 0
    pd.testing.assert_frame_equal(result.experts, expected, check_freq=False)
    assert result.predictions.tolist() == [expected.at[time, name] for time, name in result.path.items()]
    assert result.y.name == "load"
    assert result.coefficients.sum() == pytest.approx(1)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"model": "best"}, "expert, convex, linear, shifting"),
        ({"switches": 3}, "belongs to the shifting"),
        ({"model": "shifting", "switches": -1}, "whole number"),
        ({"intercept": True}, "belong to the linear"),
        ({"model": "linear", "penalty": -1}, "from 0"),
        ({"y": [np.nan, np.nan]}, "No row has both"),
        ({"y": [0, 1], "loss": "percentage"}, "y is 0"),
        ({"loss": lambda p, y: np.nan}, "The loss gave nan"),
    ],
)
def test_errors_name_the_cause(options, message):
    with pytest.raises(ValueError, match=message):
        oracle(**{"y": [1, 2], "experts": [[1, 3], [4, 1]], **options})


@pytest.mark.parametrize("rows", [200_000, 1_000_000])
def test_a_hopeless_shifting_request_is_refused(rows):
    with pytest.raises(ValueError, match="limit"):
        oracle(np.ones(rows), np.zeros((rows, 3)), "shifting", switches=rows)


@pytest.mark.parametrize("loss", NAMES)
def test_only_the_ratios_of_a_rows_activations_matter_to_the_convex_oracle(loss):
    y, experts = sample()
    awake = np.random.default_rng(1).random(experts.shape)
    expected = oracle(y, experts, loss=loss, awake=awake).loss
    awake[::7] *= 1e-100
    assert oracle(y, experts, loss=loss, awake=awake).loss == pytest.approx(expected)


def test_shifting_may_use_an_expert_that_is_barely_awake():
    y, experts = sample()
    awake = np.exp(-np.random.default_rng(1).uniform(0, 744, experts.shape))
    expected = oracle(y, experts, "shifting").losses
    np.testing.assert_array_equal(oracle(y, experts, "shifting", awake=awake).losses, expected)


@pytest.mark.parametrize("model", ["expert", "convex", "linear"])
@pytest.mark.parametrize("loss", ["square", "absolute"])
@pytest.mark.parametrize("kind", ["clean", "gappy", "fractional", "twins"])
def test_rows_repeated_over_many_blocks_have_the_same_oracle(model, loss, kind):
    y, experts = sample(holes=0.2 * (kind == "gappy"))
    awake = np.random.default_rng(1).random(experts.shape) if kind == "fractional" else None
    if kind != "clean":
        y[::9] = np.nan
    if kind == "twins":
        experts[:, 1] = experts[:, 0]
    options = {"model": model, "loss": loss, "intercept": model == "linear"}
    expected, rows = oracle(y, experts, awake=awake, **options), np.arange(len(y)).repeat(200)
    result = oracle(y[rows], experts[rows], awake=None if awake is None else awake[rows], **options)
    assert result.loss == pytest.approx(expected.loss)
    np.testing.assert_allclose(result.predictions, expected.predictions[rows], rtol=1e-5)


@pytest.mark.parametrize("tau", [1e-6, 1e-3, 1 - 1e-6])
def test_a_penalty_at_an_extreme_level_has_its_closed_form(tau):
    for y, penalty in itertools.product([-3, 0.1, 0.5, 0.9, 2, 7], [0.01, 0.3, 1, 3, 30]):
        expected = np.clip(y, 1 - (1 - tau) / (2 * penalty), 1 + tau / (2 * penalty))
        result = oracle([y], [1.0], "linear", "pinball", tau=tau, penalty=penalty)
        assert result.coefficients.item() == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize("seed", range(3))
def test_the_size_of_an_outlier_does_not_move_an_extreme_quantile(seed):
    y, experts = sample(30, 20, seed)
    y[3] = 100
    expected = oracle(y, experts, "linear", "pinball", tau=1e-6, screen=False).loss + 1e-6 * 1e6 / len(y)
    y[3] += 1e6
    result = oracle(y, experts, "linear", "pinball", tau=1e-6, screen=False)
    assert result.loss == pytest.approx(expected, rel=1e-7)


@pytest.mark.parametrize("seed", range(10))
def test_twins_share_their_convex_weight_equally(seed):
    random = np.random.default_rng(seed)
    y = random.normal(size=500)
    experts = y[:, None] + random.normal(size=(500, 8)) * 10 ** random.uniform(-1, 1, 8)
    alone = oracle(y, experts, "convex").coefficients.to_numpy()
    twinned = oracle(y, np.hstack([experts, experts]), "convex").coefficients
    np.testing.assert_allclose(twinned, np.tile(alone / 2, 2), atol=1e-9)


@pytest.mark.parametrize("model", ["convex", "linear"])
def test_far_more_experts_than_rows_need_no_matrix_of_all_pairs(model):
    random = np.random.default_rng(0)
    y, experts = random.normal(size=30), random.normal(2, 1, (30, 3000))
    oracle(y, experts[:, :3], model, screen=False)  # imports are not counted
    assert peak_bytes(lambda: oracle(y, experts, model, screen=False)) < 20 * experts.nbytes


def test_with_more_experts_than_rows_the_optima_are_still_exact_and_twins_share():
    random = np.random.default_rng(0)
    y, experts = random.normal(size=30), np.tile(random.normal(2, 1, (30, 150)), 2)
    wide, narrow = (oracle(y, each, screen=False) for each in (experts, experts[:, :150]))
    np.testing.assert_allclose(wide.coefficients, np.tile(narrow.coefficients / 2, 2), atol=1e-9)
    np.testing.assert_allclose(oracle(y, experts, "linear", screen=False).predictions, y, atol=1e-9)


def test_too_many_experts_are_refused_before_any_memory_is_taken():
    experts = np.random.default_rng(0).normal(size=(3, 12_000))

    def refuse():
        with pytest.raises(ValueError, match=r"linear oracle of 12,000 experts.*Keep fewer"):
            oracle(experts[:, 0] + 1, experts, "linear", penalty=1, screen=False)

    assert peak_bytes(refuse) < 50e6
