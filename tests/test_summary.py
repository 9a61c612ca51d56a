import pickle
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from scipy import signal, stats
from statsmodels.api import OLS

from mixture import Mixture, Schedule, oracle
from mixture._quantile_mixture import QuantileMixture
from mixture._scores.diebold_mariano import diebold_mariano
from support.data import synthetic
from support.pages import HOSTILE, Page


@pytest.fixture(scope="module")
def mix():
    return Mixture(*synthetic(48 * 70, 3, gappy=True), "BOA", schedule=Schedule.day_ahead())


def test_scores_worked_by_hand():
    experts = pd.DataFrame({"a": [11.0, 18, 40, 0], "b": [13.0, 24, np.nan, 0]})
    table = Mixture([10, 20, 40, None], experts).summary()
    assert list(table.index) == ["mixture", "plain average", "a", "b", "convex oracle", "linear oracle"]
    columns = ["RMSE", "MAE", "MAPE", "bias", "loss", "gain", "rows", "awake"]
    assert table.loc["a", columns].tolist() == pytest.approx(
        [(5 / 3) ** 0.5, 1, 20 / 3, -1 / 3, 5 / 3, 0, 3, 1]
    )
    # Asleep on the third row, b is scored on the first two, and compared with a on those.
    expected = [12.5**0.5, 3.5, 25, 3.5, 12.5, -400, 2, 2 / 3]
    assert table.loc["b", columns].tolist() == pytest.approx(expected)


@pytest.mark.parametrize("loss", ["square", "absolute", "percentage", "pinball", lambda p, y: (p - y) ** 4])
def test_losses_are_those_of_the_mixture_and_the_oracles(loss):
    mix = Mixture(*synthetic(60, 3, gappy=True), loss=loss)
    table = mix.summary()
    assert table.loc["mixture", "loss"] == pytest.approx(mix.loss)
    own = mix.loss_function(mix.experts[table.index[2]].to_numpy(), mix.y.to_numpy())
    assert table["loss"].iloc[2] == pytest.approx(np.nanmean(own))
    assert table.loc["convex oracle", "loss"] == pytest.approx(mix.oracle("convex").loss)
    assert set(table["rows"][table["kind"] != "expert"]) == {(mix.y + mix.predictions).count()}


def test_a_group_is_scored_as_its_period(mix):
    february = mix.summary(period="1975-02")
    pd.testing.assert_frame_equal(mix.summary(by="month").loc[2], pd.DataFrame(february))
    errors = (mix.predictions - mix.y)["1975-02":"1975-02"]
    assert february.loc["mixture", "RMSE"] == pytest.approx((errors**2).mean() ** 0.5)
    both = mix.summary(by=["weekday", "month"], period=("1975-02-03", "1975-02-04"))
    assert both.index.droplevel("forecast").unique().tolist() == [("Monday", 2), ("Tuesday", 2)]


@pytest.mark.parametrize(
    "period",
    [
        "1975-01-05",
        pd.Timestamp("1975-01-05").date(),
        slice("1975-01-05", "1975-01-05"),
        (pd.Timestamp("1975-01-05"), pd.Timestamp("1975-01-05 22:30", tz="UTC")),
    ],
)
def test_ways_to_name_a_day(mix, period):
    assert mix.summary(period=period)["rows"].iloc[0] == (mix.y + mix.predictions)["1975-01-05"].count()


@pytest.mark.parametrize("period", ["1999", "soon", (1, 2, 3), ("1975-02", "1975-01")])
def test_a_bad_period_names_the_rows(mix, period):
    with pytest.raises(ValueError, match="The rows run from 1975-01-01"):
        mix.summary(period=period)


@pytest.mark.parametrize(("day", "hours"), [("2018-11-04", 23), ("2019-02-16", 25)])
def test_a_day_whose_midnight_is_skipped_or_repeated(day, hours):
    index = pd.date_range("2018-11-01", "2019-03-01", freq="h", tz="America/Sao_Paulo")
    y, experts = (part.set_axis(index) for part in synthetic(len(index), 2))
    assert Mixture(y, experts).summary(period=day)["rows"].iloc[0] == hours


def test_odd_experts():
    experts = pd.DataFrame({"mixture": [1.0, 2, 3], "absent": np.nan, "off": [2.0, 4, 5]})
    table = Mixture([0, 2, 3.5], experts).summary()
    assert table.loc[["(mixture)", "mixture"], "kind"].tolist() == ["mixture", "expert"]
    assert np.isnan(table.loc["absent", "RMSE"]) and table["MAPE"].isna().all()


def test_diebold_mariano_matches_statsmodels():
    differences = np.random.default_rng(0).normal(0.05, 1, 900)
    fit = OLS(differences, np.ones(900)).fit(
        cov_type="HAC", cov_kwds={"maxlags": 89, "use_correction": False}
    )
    statistic = fit.tvalues[0] * np.sqrt(1 - 0.1 + 0.1**2 / 3)
    assert diebold_mariano(differences, horizon=45) == pytest.approx(2 * stats.t.sf(abs(statistic), 15))


@pytest.mark.parametrize(("size", "rho"), [(112, 0), (112, 0.5), (2000, 0.9), (17520, 0.99)])
def test_diebold_mariano_holds_its_level_and_has_power(size, rho):
    noise = signal.lfilter([1], [1, -rho], np.random.default_rng(1).normal(size=(400, size)))
    assert 0.02 < np.mean([diebold_mariano(row) < 0.05 for row in noise]) < 0.09
    gain = 4 / (1 - rho) / np.sqrt(size)
    assert np.mean([diebold_mariano(row + gain) < 0.05 for row in noise]) > 0.85


def test_every_repr_names_the_schedule(mix):
    empty, waiting = Mixture(schedule=mix.schedule), Mixture(None, mix.experts, schedule=mix.schedule)
    quantiles = pd.concat({"a": mix.experts.set_axis([0.1, 0.5, 0.9], axis=1)}, axis=1)
    subjects = [mix, empty, waiting, mix.summary(), mix.summary("weekday"), waiting.summary()]
    subjects += [mix.band(), waiting.band(), pickle.loads(pickle.dumps(mix.summary()))]
    subjects += [QuantileMixture(y, quantiles, schedule=mix.schedule) for y in (mix.y, None)]
    for subject in [*subjects, QuantileMixture(schedule=mix.schedule)]:
        assert "day ahead, issued at midnight" in repr(subject)
        assert "day ahead, issued at midnight" in Page(subject._repr_html_()).text


def test_names_stay_text():
    y, experts = synthetic(50, 3)
    mix = Mixture(y.rename("<i>load"), experts.set_axis(HOSTILE, axis=1))
    for subject in (mix, mix.summary(), oracle(mix.y, mix.experts, "shifting")):
        page = Page(subject._repr_html_())
        assert all(name in page.text and name in repr(subject) for name in HOSTILE)
        assert not {"i", "script"} & {tag for tag, _ in page.tags}


def test_a_repr_folds_the_lesser_experts():
    assert "55 others" in repr(Mixture(*synthetic(50, 65)))


def test_to_frame_adds_up(mix):
    frame = mix.to_frame()
    parts = sum(frame[f"weight_{name}"] * frame[f"expert_{name}"].fillna(0) for name in mix.experts)
    np.testing.assert_allclose(
        (parts + frame["correction"])[frame["forecast"].notna()], mix.predictions.dropna()
    )
    np.testing.assert_array_equal(frame["error"], mix.predictions - mix.y)


def test_tables_load_no_plotting_or_statistics_library():
    code = """
import sys, numpy, mixture
mix = mixture.Mixture(numpy.arange(40.0), numpy.arange(80.0).reshape(2, 40).T ** 1.1)
for subject in (mix, mix.summary(), mix.oracle(), mix.band()):
    repr(subject), subject._repr_html_()
assert not {"matplotlib", "scipy.stats", "ipywidgets"} & set(sys.modules)
"""
    subprocess.run([sys.executable, "-c", code], check=True)
