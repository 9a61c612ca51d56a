"""Scores leave faulty values out, count them, and give the error with them too."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from pandas.testing import assert_frame_equal

from mixture import Mixture, QuantileMixture, compare, oracle, rules
from mixture._scores.rows import snapshot_on
from support.faults import DAY, faulty_vendors, rmse, vendors


@pytest.fixture(scope="module")
def mix():
    return Mixture(*faulty_vendors(), schedule=DAY)


def test_the_summary_counts_what_it_left_out_and_gives_the_error_with_it(mix):
    (y, forecasts), table = faulty_vendors(), mix.summary()
    assert (table["left_out"] == 24).all() and (table["rows"] == len(y) - 24 - table["faulty"]).all()
    assert table["faulty"][table["faulty"] > 0].to_dict() == {"a": 48}
    assert_allclose(table.loc["mixture", "RMSE"], rmse(mix.predictions, y[y > 0]))
    raw = {"mixture": mix.predictions, "plain average": forecasts.mean(axis=1), **forecasts}
    assert_allclose(table.loc[list(raw), "raw_RMSE"], [rmse(values, y) for values in raw.values()])
    assert "without 24 faulty observations" in repr(table)


def test_groups_and_periods_count_their_own_faults(mix):
    days = mix.summary(by="D", period=("2024-01-19", "2024-01-21")).xs("mixture", level=-1)
    assert days["left_out"].tolist() == [0, 24, 0] and days["rows"].tolist() == [24, 0, 24]
    assert_allclose(days["raw_RMSE"].iloc[::2], days["RMSE"].iloc[::2])
    assert days["raw_RMSE"].iloc[1] > 4000
    assert list(mix.summary(period="2024-01-05")) == list(Mixture(*vendors(20), schedule=DAY).summary())


def test_part_of_a_snapshot_has_the_verdicts_of_its_rows(mix):
    part = snapshot_on(mix.snapshot(), slice(24 * 19 + 12, 24 * 21))
    assert part.flags()[["column", "rows"]].to_numpy().tolist() == [["load", 12]]
    assert (part.given.y[:12] == 0).all() and len(part.given.y) == 36


def test_the_band_gives_its_scores_with_the_faults_too(mix):
    band, y = mix.band(), mix.y
    line, inside = band.summary().iloc[0], ((band.lower <= y) & (y <= band.upper))[band.lower.notna()]
    assert line["left_out"] == 24
    assert_allclose(line[["coverage", "raw_coverage"]], [inside[y > 0].mean(), inside.mean()])
    assert band.summary("weekday")["left_out"].loc[lambda count: count > 0].to_dict() == {"Saturday": 24}
    assert "24 faulty observations (with them, coverage" in repr(band)
    assert "left_out" not in Mixture(*vendors(20), schedule=DAY).band().summary()


def test_the_reprs_say_what_was_set_aside(mix):
    raw = rmse(mix.predictions, mix.y)
    assert f"24 faulty observations (with them, RMSE {raw:.1f}) and 48 faulty forecasts" in repr(mix)
    assert "leaves out its faulty forecasts" in repr(mix)
    assert "24 faulty observations" in repr(mix.oracle())
    assert "faulty" not in repr(Mixture(*vendors(20), schedule=DAY))


def test_a_quantile_mixture_counts_them_too():
    y, forecasts = faulty_vendors()
    pairs = {name: pd.DataFrame({0.1: values - 100, 0.9: values + 100}) for name, values in forecasts.items()}
    mix = QuantileMixture(y, pd.concat(pairs, axis=1), schedule=DAY)
    table, errors = mix.summary(), mix.predictions.rsub(y, axis=0)
    assert (table["left_out"] == 24).all() and table.loc["a", "faulty"] == 2 * 48
    pinball = np.maximum(errors * [0.1, 0.9], errors * [-0.9, -0.1]).to_numpy()
    assert_allclose(
        table.loc["mixture", ["crps", "raw_crps"]], [2 * pinball[y > 0].mean(), 2 * pinball.mean()]
    )
    assert table.loc["a", "raw_crps"] > 100 * table.loc["a", "crps"]
    assert "24 faulty observations (with them, CRPS" in repr(mix)


def test_oracle_and_compare_agree_with_the_mixture(mix):
    y, forecasts = faulty_vendors()
    with pytest.warns(UserWarning, match="72 values"):
        best = oracle(y, forecasts, schedule=DAY)
    assert best.loss == pytest.approx(mix.oracle().loss)
    assert_frame_equal(best.flags, mix.flags)
    assert oracle(y, forecasts, screen=False).loss > 10 * best.loss

    models = {"mixture": "MLpol", "BOA": "BOA", "blind": rules.Auto(screen=False)}
    table, own = compare(y, forecasts, models, schedule=DAY), mix.summary()
    assert_frame_equal(pd.DataFrame(table.loc[own.index]), pd.DataFrame(own))
    for label, model in models.items():
        alone = Mixture(y, forecasts, model, schedule=DAY).predictions
        assert_allclose(table.loc[label, "raw_RMSE"], rmse(alone, y))
