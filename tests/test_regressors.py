import math
import tracemalloc
from collections import Counter, defaultdict

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import linprog
from scipy.special import softmax

from mixture import Schedule
from mixture.regressors import chaining_ewa, dyadic_chaining, holder_chaining, multivariable_eg, net_ewa
from mixture.regressors._reference.nets import distances_of, nested_nets
from mixture.regressors.examples import adversarial, line, lines, rough, sample, smooth


def family(x):
    return np.column_stack([a + b * (2 * x - 1) for a in (-0.3, 0.1, 0.2) for b in (0, 0.1, 0.3)])


# Each as a function of y and one covariate, with a fixed horizon.
REGRESSORS = {
    "dyadic": lambda y, x, **options: dyadic_chaining(y, x, horizon=200, **options),
    "holder": lambda y, x, **options: holder_chaining(y, x, horizon=200, constant=6, **options),
    "net": lambda y, x, **options: net_ewa(y, x, horizon=200, **options),
    "chaining": lambda y, x, **options: chaining_ewa(y, family(x), **options),
    "eg": lambda y, x, **options: multivariable_eg(y, family(x), [range(4), range(4, 9)], **options),
}
each_regressor = pytest.mark.parametrize("regress", REGRESSORS.values(), ids=REGRESSORS)


def regret(predictions, rival, y):
    return np.sum((predictions - y) ** 2 - (rival - y) ** 2)


def dyadic_bound(rows):
    cells = math.ceil(rows ** (1 / 3) - 1e-9)
    return 32 * cells * math.log(2 * cells + 1) + 65 * math.sqrt(rows / cells) + 3


def test_dyadic_chaining_follows_its_formula():
    y, x = sample(rough, 216)
    cells, depths = 6, np.arange(1, 7)  # T^⅓, and up to ⌈log₂(T / cells)⌉
    levels = np.linspace(-1, 1, 2 * cells + 1)
    losses = np.zeros((cells, len(levels)))
    sums, visits, expected = defaultdict(lambda: np.zeros(len(levels))), Counter(), []
    for place, outcome in zip(x * cells, y, strict=True):
        nodes = [(depth, int(place * 2**depth)) for depth in depths]
        refined = levels.copy()
        for node in nodes:
            eta = math.sqrt(math.log(2) / (1 + visits[node])) / 8
            refined -= np.tanh(eta * sums[node]) / cells / 2 ** (node[0] - 1)
        expected.append(softmax(-losses[int(place)] / 32) @ refined)
        losses[int(place)] += (refined - outcome) ** 2
        visits.update(nodes)
        for node in nodes:
            sums[node] += 2 * (refined - outcome)
    np.testing.assert_allclose(dyadic_chaining(y, x), expected, rtol=0, atol=1e-9)


# The figures here and below are snapshots: they show that a number moved, and not that it is right.
# The formulas, the regret bounds and the closed forms are the outside checks.
@pytest.mark.parametrize(
    ("regress", "target", "options", "rows", "expected"),
    [
        (dyadic_chaining, rough, {}, 1000, 15),
        (dyadic_chaining, rough, {}, 10_000, 40),
        (net_ewa, rough, {}, 1000, 16),
        (net_ewa, rough, {}, 10_000, 61),
        (net_ewa, rough, {"cells": 10}, 1000, 6.2),
        (holder_chaining, smooth, {"constant": 6}, 1000, 3.7),
        (holder_chaining, smooth, {"constant": 6}, 10_000, 8.5),
    ],
)
def test_excess_loss_on_noisy_samples(regress, target, options, rows, expected):
    samples = [sample(target, rows, seed) for seed in range(3)]
    excess = np.mean([np.sum((regress(y, x, **options) - target(x)) ** 2) for y, x in samples])
    assert float(f"{excess:.2g}") == expected


@pytest.mark.parametrize(("rows", "cells", "net", "dyadic"), [(1000, 10, 40, -158), (10_000, 22, 189, -1198)])
def test_increments_follow_what_no_step_function_can(rows, cells, net, dyadic):
    y, x, rival = adversarial(rows, cells)
    assert regret(net_ewa(y, x, cells=cells), rival, y) == pytest.approx(net, abs=1)
    assert regret(dyadic_chaining(y, x), rival, y) == pytest.approx(dyadic, abs=1)


@pytest.mark.parametrize("order", ["random", "sorted", "one point", "alternating"])
def test_regret_bounds_against_lipschitz_functions(order):
    rows = 50_000  # enough for a constant forecast to break both bounds
    x = np.random.default_rng(0).random(rows)
    x = {"sorted": np.sort(x), "one point": np.ones(rows)}.get(order, x)
    rival = 1 - np.abs(x - 0.7)
    y = np.where(np.arange(rows) % 10 == 0, -1.0, 1.0) if order == "alternating" else rival
    cells = math.ceil(math.sqrt(rows))
    net_bound = 8 * cells * math.log(2 * cells + 1) + 4 * rows / cells
    assert regret(dyadic_chaining(y, x), rival, y) <= dyadic_bound(rows) < regret(0, rival, y)
    assert regret(net_ewa(y, x), rival, y) <= net_bound < regret(0, rival, y)


@pytest.mark.parametrize("smoothness", [0.6, 1, 1.5])
def test_holder_chaining_learns_at_any_smoothness(smoothness):
    errors = []
    for rows in (1000, 30_000):
        y, x = sample(smooth, rows)
        errors.append(np.mean((holder_chaining(y, x, smoothness=smoothness) - smooth(x)) ** 2))
    assert errors[1] < errors[0] / 2


def test_only_the_visited_nodes_of_one_cell_are_stored():
    y, x = sample(rough, 5000)
    dyadic_chaining(y[:9], x[:9])
    tracemalloc.start()
    dyadic_chaining(y, x, horizon=10**6)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 5e6  # one dense cell takes 53 MB


@pytest.mark.parametrize(("nets", "expected"), [("hindsight", 11), ("causal", 27)])
def test_chaining_ewa_on_a_family_of_lines(nets, expected):
    regrets = []
    for seed in range(3):
        y, x = sample(line, 1000, seed)
        predictions = chaining_ewa(y, lines(x), nets=nets)
        regrets.append(max(regret(predictions, member, y) for member in lines(x).to_numpy().T))
    assert round(np.mean(regrets)) == expected


@pytest.mark.parametrize("seed", range(4))
def test_chaining_ewa_keeps_its_bound(seed):
    random, rows, gamma = np.random.default_rng(seed), 20_000, 0.25
    x = random.random(rows)
    members = np.column_stack([family(x), 0.9 - x / 9, 0.8 - x / 9])
    y = np.where(random.random(rows) < (0.02 if seed % 2 else np.linspace(0, 0.2, rows)), -1.0, 1.0)
    coarse, increments = nested_nets(distances_of(members), gamma, rows)
    levels = sum(math.sqrt(math.log(len(pairs))) / 2**k for k, pairs in enumerate(increments, 1))
    bound = 5 + 50 * math.log(len(coarse)) + 30 * gamma * math.sqrt(2 * rows) * levels
    best = members[:, ((members - y[:, None]) ** 2).sum(axis=0).argmin()]
    assert regret(chaining_ewa(y, members, nets="hindsight"), best, y) <= bound
    assert regret(members.mean(axis=1), best, y) > bound


def test_nets_are_nested_and_cover_the_family():
    distances = distances_of(np.random.default_rng(0).uniform(-1, 1, (2, 60)))
    net, increments = nested_nets(distances, 0.5, 10**6)
    for k, pairs in enumerate(increments):
        assert distances[net].min(axis=0).max() <= 0.5 / 2**k
        assert set(pairs[:, 1]) == set(net) <= set(pairs[:, 0])
        net = np.unique(pairs[:, 0])
    assert len(net) == 60


@pytest.mark.parametrize("horizon", [None, 400])
@pytest.mark.parametrize("seed", range(4))
def test_multivariable_eg_keeps_its_bound(horizon, seed):
    random, rows, sizes, scales = np.random.default_rng(seed), 400, [2, 5, 3], np.array([1, 0.5, 0.1])
    owner = np.repeat(range(3), sizes)
    active = random.random((rows, 3)) < [1, 0.3, 0.05]
    x = random.choice([-1.0, 1.0], (rows, 10)) * (scales * active)[:, owner]
    y = x[:, [0, 2, 7]].sum(axis=1) * np.where(np.arange(rows) < 60 * seed, -1, 1)
    groups = [np.flatnonzero(owner == k) for k in range(3)]
    predictions = multivariable_eg(y, x, groups, bounds=scales, horizon=horizon, loss="absolute")
    sums = np.hstack([owner == np.arange(3)[:, None], np.zeros((3, 2 * rows))])
    matrix = np.vstack([np.hstack([x, np.eye(rows), -np.eye(rows)]), sums])
    best = linprog(np.r_[np.zeros(10), np.ones(2 * rows)], A_eq=matrix, b_eq=np.r_[y, 1, 1, 1]).fun
    rounds = 2 * rows if horizon else 4 * active.sum(axis=0)
    assert np.abs(predictions - y).sum() - best <= scales @ np.sqrt(rounds * np.log(sizes))


@pytest.mark.parametrize(
    ("horizon", "eta"), [(8, math.sqrt(math.log(2) / 4)), (None, math.sqrt(math.log(2) / 2))]
)
def test_multivariable_eg_after_one_row_has_its_closed_form(horizon, eta):
    # The first forecast is 0, so the slope is −2, and two opposite columns ±c then mix to c tanh(2cη/G).
    x = [[1, -1, 0.5, -0.5]] * 2
    predictions = multivariable_eg([1, 1], x, [[0, 1], [2, 3]], bounds=[4, 1], horizon=horizon)
    assert predictions.tolist() == pytest.approx([0, math.tanh(eta / 2) + math.tanh(eta) / 2])


@each_regressor
@pytest.mark.parametrize("schedule", [Schedule(), Schedule(7, 3), Schedule.day_ahead("12:00")], ids=str)
def test_nothing_looks_ahead(regress, schedule):
    y, x = sample(rough, 200)
    y = pd.Series(y, pd.date_range("2024-03-28", periods=200, freq="h", tz="Europe/Paris"))
    full, known = regress(y, x, schedule=schedule), schedule.known(y.index)
    assert full.index.equals(y.index)
    assert Schedule(**full.attrs["schedule"]) == schedule
    for t in (0, 31, 64, 130, 199):
        seen = y.where(np.arange(200) < known[t]).iloc[: t + 1]
        assert regress(seen, x[: t + 1], schedule=schedule).iloc[t] == pytest.approx(full.iloc[t], abs=1e-12)


@each_regressor
def test_a_row_without_y_is_forecast_and_a_row_without_x_is_not(regress):
    y, x = sample(rough, 200)
    holes = np.arange(200) % 9 == 4
    without_y, without_x = regress(np.where(holes, np.nan, y), x), regress(y, np.where(holes, np.nan, x))
    assert without_y.notna().all()
    assert without_x.isna().tolist() == holes.tolist()
    np.testing.assert_allclose(without_x[~holes], without_y[~holes], atol=0.02)
    assert regress(y, x * np.nan).isna().all()
    assert regress(y[:0], x[:0]).empty
    assert regress(y[:1], x[:1]).notna().all()


@pytest.mark.parametrize("regress", [dyadic_chaining, holder_chaining, net_ewa])
def test_ranges_carry_the_units(regress):
    y, x = sample(rough, 300)
    frame = pd.DataFrame({"load": 5000 + 2000 * y, "temperature": 50 * x - 10})
    result = regress("load", frame, x_range=(-10, 40), y_range=(3000, 7000))
    np.testing.assert_allclose(result, 5000 + 2000 * regress(y, x))
    assert regress([1], [1]).tolist() == pytest.approx([0])


def test_the_mean_of_its_fellows_stands_in_for_a_missing_column():
    y, x = sample(line, 100)
    gappy = family(x)[:, :3]
    gappy[::3, 0] = np.nan
    filled = np.where(np.isnan(gappy), np.nanmean(gappy, axis=1, keepdims=True), gappy)
    np.testing.assert_allclose(chaining_ewa(y, gappy), chaining_ewa(y, filled))
    np.testing.assert_allclose(
        multivariable_eg(y, gappy, [range(3)]), multivariable_eg(y, filled, [range(3)])
    )


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: dyadic_chaining([0, 7], [0, 1]), "y is 7 at row 1, outside y_range"),
        (lambda: dyadic_chaining([0, 1], [0, 3]), "x is 3 at row 1, outside x_range"),
        (lambda: dyadic_chaining([0], [0], x_range=(1, 1)), "two finite numbers"),
        (lambda: dyadic_chaining([0], [[0, 1]]), "one covariate"),
        (lambda: dyadic_chaining([0], [0], horizon=0), "horizon must be a whole number"),
        (lambda: holder_chaining([0], [0], smoothness=3), "up to 2"),
        (lambda: net_ewa([0], [0], cells=10**11), "the limit is"),
        (lambda: chaining_ewa([0], {"a": [0], "b": [2]}), "Column 'b' of x is 2"),
        (lambda: chaining_ewa([0], [0], nets="all"), "causal or hindsight"),
        (lambda: multivariable_eg([0], {"a": [0]}, ["a"]), "groups must be lists"),
        (lambda: multivariable_eg([0], {"a": [0]}, [["b"]]), "no column of x"),
        (lambda: multivariable_eg([0], {"a": [0]}, [["a"]], bounds=[1, 2]), "2 numbers for 1 groups"),
    ],
)
def test_errors_name_the_cause(call, message):
    with pytest.raises(ValueError, match=message):
        call()
