"""Correcting the past: values, withdrawals, mistyped rows and gaps."""

import re
import warnings

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from pandas.testing import assert_frame_equal, assert_series_equal

from mixture import Mixture, QuantileMixture, Schedule
from mixture.testing import sample
from support.faults import DAY, vendors

Y, EXPERTS = vendors(10)
QUANTILES = pd.concat({name: pd.DataFrame({0.1: x - 99, 0.9: x + 99}) for name, x in EXPERTS.items()}, axis=1)
KINDS = pytest.mark.parametrize(
    "kind, experts", [(Mixture, EXPERTS), (QuantileMixture, QUANTILES)], ids=["points", "quantiles"]
)
GAP = Y.index[96:120]


def issued(mix):
    parts = [mix.predictions, mix.weights, mix.experts, mix.band(0.8).lower, mix.band(0.8).upper]
    return pd.DataFrame(np.column_stack(parts), mix.y.index)


def assert_same(first, second):
    assert_frame_equal(first, second, check_freq=False, rtol=1e-10)


def assert_explained(mix):
    assert_allclose((mix.weights * mix.experts).sum(axis=1) + mix.correction, mix.predictions)
    frame = mix.to_frame()
    assert_allclose(frame.filter(like="expert_"), mix.experts)


def reopened(mix, folder):
    mix.save(folder / "state")
    return type(mix).load(folder / "state")


@KINDS
def test_nan_beside_real_values_says_nothing(kind, experts):
    one = np.arange(240) == 7
    right = kind(Y + one, experts, schedule=DAY)
    for padded in ({}, {"experts": experts * np.nan}, {"experts": experts.iloc[::2].reindex(Y.index)}):
        mix = kind(Y, experts, schedule=DAY).update((Y + 1).where(one), **padded, revise=True)
        assert_series_equal(mix.y, right.y, check_names=False)
        assert_allclose(mix.coefficients, right.coefficients)
    assert mix.update(Y * np.nan, experts, revise=True).y.notna().all()


@KINDS
def test_nothing_but_nan_withdraws(kind, experts):
    mix = kind(Y, experts, schedule=DAY)
    before = issued(mix)
    mix.update(Y[GAP] * np.nan, revise=True).update(experts=experts[:50][["a"]] * np.nan, revise=True)
    left = experts.copy()
    left.loc[Y.index[:50], "a"] = np.nan
    assert_allclose(mix.coefficients, kind(Y.drop(GAP), left, schedule=DAY).coefficients)
    assert_same(issued(mix), before)


@pytest.mark.parametrize("model", ["MLpol", "Ridge", "auto"])
def test_revised_forecasts_still_explain_what_was_issued(model, tmp_path):
    mix = Mixture(Y[:192], EXPERTS[:216], model, schedule=DAY)
    before, scores, corrected = issued(mix), mix.summary(), EXPERTS.copy()
    for rows, change in ((slice(100, 216), 50), (slice(50, 150), -20)):
        corrected.iloc[rows, 0] += change
        mix = reopened(mix.update(experts=corrected[rows], revise=True), tmp_path)
        assert_same(issued(mix), before)
        assert_same(mix.summary(), scores)
    right = Mixture(Y, corrected, model, schedule=DAY)
    mix.update(Y, corrected[216:])
    assert_allclose(mix.predictions[216:], right.predictions[216:])
    assert_explained(mix)
    assert_same(mix.rerun().to_frame(), right.to_frame())


def test_a_mended_fault_stays_out_of_the_scores(tmp_path):
    faulty = EXPERTS.copy()
    faulty.iloc[150, 0] = 1e9
    with pytest.warns(UserWarning, match="Set aside"):
        mix = Mixture(Y, faulty, schedule=DAY)
    scores, part = mix.summary(), mix.summary(period="2024-01-07")
    mix = reopened(mix.update(experts=EXPERTS, revise=True), tmp_path)
    assert mix.flags.empty
    assert_same(mix.summary(period="2024-01-07"), part)
    assert_same(mix.summary(), scores)
    assert_explained(mix)


def test_a_revision_warns_of_the_faults_that_it_brings_in_and_no_others():
    mix = Mixture(Y, EXPERTS, schedule=DAY)
    with pytest.warns(UserWarning, match="1 value.*1 in 'load'"):
        mix.update(Y[150:151] * 1000, revise=True)
    with pytest.warns(UserWarning, match="1 value.*1 in 'b'"):
        mix.update(experts=EXPERTS[170:171][["b"]] * 1000, revise=True)
    with warnings.catch_warnings(action="error"):
        mix.update(Y[10:11] + 1, revise=True).update(experts=EXPERTS[:24] * np.nan, revise=True)
    assert len(mix.flags) == 2


@KINDS
@pytest.mark.parametrize("observed", [False, True])
def test_mistyped_dates_are_taken_back_as_the_refusal_says(kind, experts, observed, tmp_path):
    mix, untouched = (kind(Y[:96], experts[:120], schedule=DAY) for _ in range(2))
    typo = experts[120:144].shift(3650, "D")
    mix = reopened(mix.update(Y[120:144].shift(3650, "D") if observed else None, typo), tmp_path)
    with pytest.raises(ValueError, match="mistyped") as refusal:
        mix.update(experts=experts[120:144])
    eval(re.search(r"mix\.update.*\)", str(refusal.value))[0])
    mix.update(experts=typo * np.nan, revise=True)  # again, to no effect
    for each in (mix, untouched):
        each.update(Y.to_numpy()[96:120]).update(Y, experts)
    assert_same(issued(mix), issued(untouched))


@KINDS
@pytest.mark.parametrize("schedule", [DAY, Schedule.day_ahead("12:00"), Schedule(), Schedule(5, 2)], ids=str)
def test_a_skipped_day_is_filled_in(kind, experts, schedule, tmp_path):
    mix = kind(Y[:192].drop(GAP), experts[:192].drop(GAP), schedule=schedule)
    before, backtest = issued(mix), kind(Y, experts, schedule=schedule)
    with pytest.raises(ValueError, match="To fill a gap, pass it to update with revise=True"):
        mix.update(Y[GAP], experts.loc[GAP])
    mix.update(Y[GAP], experts.loc[GAP], revise=True)
    assert_same(issued(mix).drop(GAP), before)
    assert_same(issued(mix).loc[GAP], issued(backtest).loc[GAP])
    loaded = reopened(mix, tmp_path).update(Y, experts)
    assert_same(issued(mix.update(Y, experts)), issued(loaded))
    assert_allclose(mix.predictions[192:], backtest.predictions[192:])


def test_one_call_fills_revises_appends_and_admits():
    mix = Mixture(Y[24:192].drop(GAP), EXPERTS[24:192].drop(GAP), "BOA", schedule=DAY)
    mix.update(experts=EXPERTS[150:160] + 1, revise=True)
    before, bound = mix.to_frame(), mix.band(0.8, "bounds").upper
    corrected = (EXPERTS + 5).assign(d=EXPERTS.mean(axis=1))
    mix.update(Y, corrected, revise=True)
    assert_same(mix.to_frame().loc[before.index, before.columns], before)
    assert_allclose(mix.band(0.8, "bounds").upper[before.index], bound)
    assert_allclose(mix.coefficients, Mixture(Y, corrected, "BOA", schedule=DAY).coefficients)
    assert_explained(mix)


def test_rows_issued_early_know_no_more_after_a_gap_is_filled():
    mix = Mixture(Y[:144].drop(GAP), EXPERTS.drop(GAP), schedule=DAY).update(Y.drop(GAP))
    mix.update(Y[GAP], EXPERTS.loc[GAP], revise=True)
    assert_allclose(mix.coefficients, Mixture(Y[:144], EXPERTS, schedule=DAY).update(Y).coefficients)


@pytest.mark.parametrize(
    "index",
    [
        pd.RangeIndex(60),
        pd.period_range("2001-01", periods=60, freq="M"),
        pd.Index(pd.date_range("2001", periods=60).date),
        pd.date_range("2024-03-30", periods=60, freq="h", tz="Europe/Paris", unit="s"),
    ],
    ids=lambda index: str(index.dtype),
)
def test_rows_go_and_come_back_under_any_labels(index):
    y, experts = (part.set_axis(index) for part in sample(60))
    options = {"context": pd.DataFrame({"heat": np.sin(np.arange(60))}, index), "awake": experts * 0 + 0.5}
    mix = Mixture(y, experts, "chaining", **options)
    before = mix.to_frame()
    mix.update(experts=experts.iloc[20:25] * np.nan, revise=True)
    assert_same(mix.to_frame(), before.drop(before.index[20:25]))
    mix.update(y, experts, revise=True, **options)
    assert_same(mix.to_frame(), before)


def test_taking_back_every_row_leaves_an_empty_mixture():
    mix = Mixture(Y, EXPERTS, schedule=DAY).update(experts=EXPERTS * np.nan, revise=True)
    assert mix.empty
    assert_same(issued(mix.update(Y, EXPERTS)), issued(Mixture(Y, EXPERTS, schedule=DAY)))
