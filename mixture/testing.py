"""The contracts that rules and builders keep. `check_rule` and `check_builder` hold your own to them."""

import copy
import itertools
import warnings
from collections.abc import Callable, Iterable, Iterator
from typing import Any

import numpy as np
import pandas as pd
from numpy.testing import assert_allclose, assert_array_equal

from mixture._base.schedule import Schedule
from mixture._mixture import Mixture
from mixture.experts._contract import CHECKS as BUILDER_CHECKS
from mixture.experts.builder import Builder
from mixture.rules import Rule

Check = Callable[[Rule], None]
CHECKS: list[Check] = []
SCHEDULES = (Schedule(), Schedule(block=5, delay=3), Schedule.day_ahead("12:00"))


def check_rule(rule: Rule) -> None:
    """Run every check, and raise an AssertionError that names the first one to fail.

    Args:
        rule: The rule to check. Leave a parameter that has a unit to be tuned, or the check of units fails.
    """
    _run(CHECKS, rule)


def check_builder(builder: Builder) -> None:
    """Run every check of a builder, and raise an AssertionError that names the first one to fail.

    The data is six weeks of two-hourly `load`, `temperature` and `holiday`, with gaps and a clock change.

    Args:
        builder: The builder to check, or a regressor. If it draws at random, give it a seed.
    """
    _run(BUILDER_CHECKS, builder)


def _run(checks: Iterable[Callable[[Any], None]], subject: Any) -> None:
    for check in checks:
        try:
            with warnings.catch_warnings():  # some checks plant faults, which are not the user's
                warnings.filterwarnings("ignore", "Set aside or filled")
                check(subject)
        except AssertionError as failure:
            raise AssertionError(f"{subject!r} fails the check {check.__name__}: {failure}") from failure


def sample(
    rows: int = 160,
    *,
    holes: bool = False,
    start: str = "2021-03-25",
    zone: str = "Europe/Paris",
    seed: int = 0,
) -> tuple[pd.Series, pd.DataFrame]:
    """Hourly observations across a clock change, and four experts with a bias and noise of their own.

    Args:
        rows: How many hours.
        holes: Whether to leave out values, singly and in runs, of both y and the experts.
        start: The first hour.
        zone: The time zone.
        seed: The seed of the noise.
    """
    random = np.random.default_rng(seed)
    index = pd.date_range(start, periods=rows, freq="h", tz=zone, name="time")
    signal = 10 + 3 * np.sin(np.arange(rows) / 4)
    y = pd.Series(signal + random.normal(0, 0.5, rows), index, name="load")
    errors = random.normal([0.2, -0.5, 1, 0], [0.4, 0.6, 0.8, 1.5], (rows, 4))
    experts = pd.DataFrame(signal[:, None] + errors, index, list("abcd"))
    if holes:
        y = y.mask(random.random(rows) < 0.1)
        experts = experts.mask(random.random((rows, 4)) < 0.15)
        y.iloc[60:90] = np.nan  # an outage
        experts.iloc[:40, 3] = np.nan  # an expert that joins late
        experts.iloc[120:, 0] = np.nan  # one that leaves
        experts.iloc[::100] = np.nan  # rows with none
    return y, experts


def _check(function: Check) -> Check:
    """Add a function of the rule to the checks."""
    CHECKS.append(function)
    return function


def _settings(rule: Rule) -> Iterator[dict[str, Any]]:
    for schedule in SCHEDULES:
        yield {"model": rule, "schedule": schedule}
    if not rule.square_only:
        yield {"model": rule, "loss": "pinball", "tau": 0.8}
        yield {"model": rule, "loss": "absolute", "gradient": False, "schedule": SCHEDULES[1]}


def _assert_sound(mix: Mixture) -> None:
    """Forecasts wherever an expert is awake, and weights that explain them."""
    experts, weights, predictions = mix.experts, mix.weights, mix.predictions
    anyone = experts.notna().any(axis=1)
    assert_array_equal(
        np.isfinite(predictions), anyone, "a forecast exists where, and only where, an expert does"
    )
    assert np.isfinite(weights).all(axis=None) and np.isfinite(mix.coefficients).all(), "weights are finite"
    assert not weights.where(experts.isna(), 0).any(axis=None), "a sleeping expert has no weight"
    explained = (weights * experts).sum(axis=1) + mix.correction
    assert_allclose(
        explained[anyone], predictions[anyone], 1e-9, 1e-9, err_msg="weights explain the forecast"
    )
    if mix.model.convex:
        assert (weights >= 0).all(axis=None), "convex weights are not negative"
        assert_allclose(weights[anyone].sum(axis=1), 1, err_msg="convex weights sum to one")


@_check
def nothing_looks_ahead(rule: Rule) -> None:
    """Changing what a row may not know leaves its forecast as it was."""
    y, experts = sample(holes=True)
    for options in _settings(rule):
        issued = Mixture(y, experts, **options).predictions.to_numpy()
        known = options.get("schedule", Schedule()).known(y.index)
        for row in (1, 47, 110):
            other_y, other_experts = y.copy(), experts.copy()
            other_y.iloc[known[row] :] = 50.0
            other_experts.iloc[row + 1 :] = -7.0
            other = Mixture(other_y, other_experts, **options).predictions
            assert_array_equal(other.to_numpy()[: row + 1], issued[: row + 1])


@_check
def feeding_does_not_matter(rule: Rule) -> None:
    """Rows given in parts give the same numbers as all at once."""
    y, experts = sample(holes=True)
    for options in _settings(rule):
        whole, fed = Mixture(y, experts, **options), Mixture(**options)
        for start, stop in itertools.pairwise([0, 1, 2, 9, 33, 34, 70, 95, 131, 160]):
            fed.update(y.iloc[start:stop], experts.iloc[start:stop])
            assert_allclose(fed.predictions, whole.predictions.iloc[:stop], 1e-12)
            if stop == 70:
                fed = copy.copy(fed)
        assert_allclose(fed.weights, whole.weights, 1e-9, 1e-12)
        assert_allclose(fed.coefficients, whole.coefficients, 1e-9, 1e-12)


@_check
def tomorrow_is_forecast_as_in_a_backtest(rule: Rule) -> None:
    """`predict`, day by day, gives the backtest's forecasts."""
    y, experts = sample(holes=True)
    mix = Mixture(model=rule, schedule=Schedule.day_ahead())
    backtest = Mixture(y, experts, rule, schedule=Schedule.day_ahead()).predictions
    for _, day in experts.groupby(experts.index.date):
        assert_allclose(mix.predict(day), backtest[day.index], 1e-12)
        mix.update(experts=day).update(y[day.index])
    assert_allclose(mix.predictions, backtest, 1e-12)


@_check
def units_do_not_matter(rule: Rule) -> None:
    """Scaling the data scales the forecasts."""
    y, experts = sample(holes=True)
    for options in _settings(rule):
        plain = Mixture(y, experts, **options).predictions
        for unit in (1e-6, 3e7):
            assert_allclose(
                Mixture(y * unit, experts * unit, **options).predictions / unit, plain, 1e-6, 1e-6
            )


@_check
def column_order_does_not_matter(rule: Rule) -> None:
    """Shuffling the experts shuffles the weights."""
    y, experts = sample(holes=True)
    for options in _settings(rule):
        plain, shuffled = (Mixture(y, experts[list(order)], **options) for order in ("abcd", "cadb"))
        assert_allclose(shuffled.weights[list("abcd")], plain.weights, 1e-6, 1e-6)
        assert_allclose(shuffled.predictions, plain.predictions, 1e-6, 1e-6)


@_check
def one_expert_is_enough(rule: Rule) -> None:
    """A lone expert gives sound forecasts."""
    y, experts = sample()
    for options in _settings(rule):
        mix = Mixture(y, experts[["a"]], **options)
        _assert_sound(mix)
        if rule.convex:
            assert_allclose(mix.weights, 1)


@_check
def twins_are_treated_alike(rule: Rule) -> None:
    """Experts with the same forecasts get the same weight."""
    y, experts = sample()
    for frame in (
        experts.assign(twin=experts["a"]),
        experts[["a"]].assign(twin=experts["a"], third=experts["a"]),
    ):
        mix = Mixture(y, frame, rule)
        _assert_sound(mix)
        assert_allclose(mix.weights["a"], mix.weights["twin"], 1e-6, 1e-6)


@_check
def a_perfect_expert_gains_weight(rule: Rule) -> None:
    """An expert that equals y ends with the most weight."""
    y, experts = sample(600)
    y, experts = y - 10, experts - 10
    mix = Mixture(y, experts.assign(perfect=y), rule)
    _assert_sound(mix)
    assert mix.coefficients.idxmax() == "perfect"


@_check
def holes_of_every_kind_are_normal(rule: Rule) -> None:
    """Missing values, partial activations and zeros in the prior give sound forecasts."""
    y, experts = sample(holes=True)
    for options in _settings(rule):
        _assert_sound(Mixture(y, experts, **options))
    _assert_sound(Mixture(y * np.nan, experts, rule))
    _assert_sound(Mixture(y, experts.assign(absent=np.nan), rule))
    _assert_sound(Mixture(y, experts, rule, awake=np.random.default_rng(1).uniform(0.1, 1, experts.shape)))
    _assert_sound(Mixture(y, experts, rule, prior=[1, 0, 0, 3]))


@_check
def rows_with_no_expert_leave_no_trace(rule: Rule) -> None:
    """The observation of a row with no expert is not learned."""
    y, experts = sample(holes=True)
    unseen = y.mask(experts.isna().all(axis=1), 1e6)
    assert_array_equal(Mixture(unseen, experts, rule).predictions, Mixture(y, experts, rule).predictions)


@_check
def flat_data_stays_finite(rule: Rule) -> None:
    """Constant data, zero included, gives sound forecasts."""
    y, experts = sample(60)
    for level in (0.0, 0.1):
        _assert_sound(Mixture(pd.Series(level, y.index), pd.DataFrame(level, y.index, experts.columns), rule))


@_check
def days_follow_the_wall_clock(rule: Rule) -> None:
    """No day sees its own observations, across clock changes."""
    # Midnight is skipped in São Paulo, and comes twice in Havana.
    for zone, start in (
        ("Europe/Paris", "2021-10-28"),
        ("America/Sao_Paulo", "2017-10-12"),
        ("America/Havana", "2021-11-04"),
    ):
        y, experts = sample(start=start, zone=zone)
        issued = Mixture(y, experts, rule, schedule=Schedule.day_ahead()).predictions
        days = y.index.date
        for day in np.unique(days)[2:6]:
            blind = Mixture(y.where(days < day), experts, rule, schedule=Schedule.day_ahead()).predictions
            assert_array_equal(blind[days == day], issued[days == day])
