"""Which experts can be dropped, whether a forecast is better, and when it went wrong."""

from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from mixture import Mixture, QuantileMixture, compare
from mixture._scores.diebold_mariano import diebold_mariano
from support.data import synthetic
from support.faults import DAY, faulty_vendors, rmse, vendors
from support.leads import horizons
from support.pages import HOSTILE, Page

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


@pytest.fixture(scope="module")
def mix():
    return Mixture(*vendors(60), schedule=DAY)


def test_a_late_expert_is_scored_and_compared_on_its_own_rows():
    y, experts = vendors(60)
    experts.loc[:"2024-02-09", "c"] = np.nan
    mix, late = Mixture(y, experts, schedule=DAY), y["2024-02-10":]
    line = mix.summary().loc["c"]
    own, ours = rmse(experts["c"], late), rmse(mix.predictions, late)
    assert_allclose(line[["RMSE", "mixture_RMSE", "rows"]].tolist(), [own, ours, len(late)])
    assert_allclose(line["mixture_gain"], 100 * (1 - ours**2 / own**2))
    assert_allclose(line["gain"], 100 * (1 - own**2 / rmse(experts["a"], late) ** 2))


def test_easy_rows_or_a_lucky_few_make_no_best_expert():
    noise = np.random.default_rng(0).normal(size=(400, 3)) * np.repeat([10, 1], [150, 250])[:, None]
    experts = pd.DataFrame(100 + noise * [1, 2, 0.1], columns=["steady", "easy rows", "lucky"])
    experts.iloc[:150, 1] = experts.iloc[:395, 2] = np.nan
    table = Mixture(np.full(400, 100.0), experts, screen=False).summary()
    assert table.loc["easy rows", "RMSE"] < table.loc["steady", "RMSE"]
    assert table.index[table["kind"] == "expert"].tolist() == ["steady", "lucky", "easy rows"]
    ranked = compare(np.full(400, 100.0), experts, "MLpol", screen=False).index.tolist()
    assert ranked.index("steady") < ranked.index("easy rows")


def test_a_sleeping_quantile_expert_is_scored_on_its_own_rows():
    y, experts = synthetic(100, 2)
    experts.iloc[:60, 1] = np.nan
    pairs = pd.concat(
        {name: pd.DataFrame({0.25: f - 50, 0.75: f + 50}) for name, f in experts.items()}, axis=1
    )
    late = QuantileMixture(y[60:], pairs[60:]).summary().loc["expert1"]
    assert_allclose(QuantileMixture(y, pairs).summary().loc["expert1", late.index], late)


def test_gains_and_verdicts_against_each_kind_of_benchmark(mix):
    y, experts = mix.y, mix.experts
    outside = (y.shift(24) + 300).rename("a").dropna()[::-1]
    benchmarks = [
        ("c", experts["c"]),
        ("plain average", experts.mean(axis=1)),
        (outside, outside.sort_index()),
    ]
    for against, values in benchmarks:
        saved = ((values - y) ** 2 - (mix.predictions - y) ** 2).dropna()
        line = mix.summary(against=against).loc["mixture"]
        assert_allclose(line["gain"], 100 * saved.mean() / rmse(values, y) ** 2)
        assert_allclose(line["p_value"], diebold_mariano(saved.to_numpy(), 24))
        assert line["verdict"] == "better"
    assert mix.summary(by="month", against=outside).loc[(1, "(a)"), "rows"] == 24 * 30
    table = mix.summary(against="mixture")
    assert table.loc["c", "verdict"] == "worse" and table.loc["c", "significant"]
    assert "against mixture" in repr(table) and "yes" not in repr(table)
    assert mix.summary(period="2024-01-05").loc["c", "verdict"] == "unclear"  # a day is too short to test


@pytest.mark.parametrize(
    ("against", "words"),
    [("d", "an expert: 'a'"), ([1, 2], "a name, or a Series"), (pd.Series([1.0]), "different indexes")],
)
def test_a_bad_benchmark_is_refused(mix, against, words):
    with pytest.raises((TypeError, ValueError), match=words):
        mix.summary(against=against)


def test_mape_is_left_out_near_zero():
    y, experts = vendors(10)
    table = Mixture(y - y.min() + 1, experts - y.min() + 1, schedule=DAY).summary()
    assert table["MAPE"].isna().all() and "MAPE" not in repr(table)
    assert Mixture(y / 1e9, experts / 1e9, schedule=DAY).summary()["MAPE"].notna().all()


def test_mixtures_are_compared_on_the_rows_that_they_share(mix):
    y, experts = mix.y, mix.experts
    other = Mixture(y, experts[["c"]].assign(d=experts["c"] + 9)["2024-02":], "BOA", schedule=DAY)
    table = compare({"ours": mix, "theirs": other})
    assert_allclose(table.loc["ours", "RMSE"], rmse(mix.predictions, y["2024-02":]))
    assert_allclose(table.loc["d", "RMSE"], rmse(other.experts["d"], y))
    assert table.loc["theirs", "verdict"] == "worse"
    assert compare(other, mix).loc["MLpol", "verdict"] == "better"
    assert {"MLpol 1", "MLpol 2"} < set(compare([mix, mix]).index)
    with pytest.raises(ValueError, match="different observations"):
        compare([mix, Mixture(y * 2, experts * 2, schedule=DAY)])
    with pytest.raises(ValueError, match="do not line up"):
        compare(mix, Mixture(*synthetic(9, 2)))
    assert other.summary(against=mix).loc["mixture", "verdict"] == "worse"
    with pytest.raises(ValueError, match="rerun"):
        compare([mix, other], models="BOA")


@pytest.mark.parametrize("options", [{}, {"loss": "pinball", "tau": 0.8}, {"prior": [1, 0, 0]}])
def test_ablation_is_the_rerun_without_each_expert(options):
    mix = Mixture(*vendors(60), schedule=DAY, **options)
    table = mix.ablation("2024-02")
    for name in "bc":
        without = mix.rerun(experts=mix.experts.columns.drop(name))
        line = compare({"all": mix, "without": without}, period="2024-02").loc["without"]
        assert_allclose(table.loc[name, ["cost", "p_value"]].tolist(), [-line["gain"], line["p_value"]])
    assert table.index[0] == "a" and table.loc["a", "verdict"] == "worse"
    assert_allclose(table["weight"], mix.weights.loc["2024-02"].mean()[table.index])


def test_twins_are_named_and_a_poor_expert_may_matter_most():
    y, experts = vendors(60)
    shared = experts["a"] - y
    experts = pd.DataFrame({"good": y + shared, "twin": y + 1.05 * shared, "poor": y - 3 * shared})
    mix = Mixture(y, experts.set_axis(HOSTILE, axis=1), schedule=DAY, screen=False)
    table, (good, twin, poor) = mix.ablation(), HOSTILE
    assert table.index[0] == poor
    assert table["near_duplicate"].to_dict() == {good: twin, twin: good, poor: None}
    for shown in (table, mix.best_sets(), mix.worst()):
        page = Page(shown._repr_html_())
        assert poor in page.text and not {"i", "script"} & {tag for tag, _ in page.tags}


def test_the_best_sets_of_a_few_are_the_best_of_all():
    mix = Mixture(*synthetic(300, 4))
    for size, line in mix.best_sets().iterrows():
        errors = {each: mix.rerun(experts=list(each)).loss ** 0.5 for each in combinations(mix.experts, size)}
        assert tuple(line["experts"]) == min(errors, key=errors.get)
        assert_allclose(line["error"], min(errors.values()))


def test_the_stepwise_search_finds_a_planted_pair():
    y, experts = synthetic(300, 12)
    experts["expert3"], experts["expert9"] = (
        y + 0.2 * (experts["expert3"] - y),
        y - 0.2 * (experts["expert3"] - y),
    )
    table = Mixture(y, experts, screen=False).best_sets()
    assert table.loc[2, "experts"] == ["expert3", "expert9"]
    assert table["experts"].map(len).tolist() == list(range(1, 13))


def test_rows_that_only_one_expert_covers_are_counted_as_lost():
    y, experts = vendors(30)
    experts.loc[:"2024-01-10", ["a", "b"]] = np.nan
    mix = Mixture(y, experts, schedule=DAY)
    assert mix.ablation()["lost"].to_dict() == {"c": 240, "a": 0, "b": 0}
    assert mix.best_sets().loc[1, "experts"] == ["c"]
    assert mix.rerun(experts="c").ablation()["lost"].tolist() == [720]
    with pytest.raises(ValueError, match="Add observations"):
        Mixture(None, experts, schedule=DAY).ablation()


def test_the_worst_days_with_their_experts_misses_and_flags():
    y, experts = faulty_vendors()
    y.loc["2024-02-02 06:00":"2024-02-02 18:00"] += 350
    mix = Mixture(y, experts, schedule=DAY)
    table, band, sound = mix.worst(100), mix.band(), y[y > 0]
    daily = ((mix.predictions - sound) ** 2).resample("D").mean().dropna().sort_values(ascending=False)
    assert table.index.tolist() == daily.index.tolist() and str(table.index[0].date()) == "2024-02-02"
    assert_allclose(table["error"], daily**0.5)
    first, day = table.iloc[0], y["2024-02-02"]
    assert np.isnan(first["expert_a"]) and first["flags"].startswith("a (")
    assert_allclose(first["expert_b"], rmse(experts["b"], day))
    assert first["misses"] == ((y < band.lower) | (y > band.upper))["2024-02-02"].sum() > 0
    assert (table["flags"] != "").sum() == 2
    assert mix.worst(over="MS", period="2024-01").index.tolist() == [pd.Timestamp("2024-01-01")]


def test_with_leads_periods_go_by_the_time_forecast():
    y, experts = horizons(65, step="3h")
    mix = Mixture(y, experts)
    squares = (mix.predictions - mix.y) ** 2
    daily = squares.groupby(squares.index.get_level_values("time").normalize()).mean()
    assert_allclose(mix.worst(100)["error"].sort_index(), daily.dropna() ** 0.5)
    assert mix.worst(lead="2D")["rows"].max() == 8
    assert mix.summary(against=y + 1000).loc["mixture", "verdict"] == "better"
    assert_allclose(mix.ablation().loc["sharp", "error"], rmse(experts["steady"], mix.y))


@pytest.mark.parametrize(
    "index",
    [
        pd.period_range("2020-01", periods=30, freq="M"),
        pd.date_range("2020-01-06", periods=30, freq="W-MON"),
        pd.RangeIndex(30),
        pd.Index([1, 2, 3] * 10),
        pd.MultiIndex.from_product([range(2000, 2010), list("abc")]),
    ],
)
def test_sparse_or_untimed_rows_are_periods_of_their_own(index):
    mix = Mixture(*(part.set_axis(index) for part in synthetic(30, 2)))
    errors = (mix.predictions - mix.y).abs().to_numpy()
    assert_allclose(mix.worst(3)["error"], np.sort(errors)[:-4:-1])
    assert_allclose(mix.worst(1, over=10)["error"], (errors**2).reshape(3, 10).mean(axis=1).max() ** 0.5)
    assert "RMSE" in repr(mix.worst()) and "RMSE" in repr(mix.ablation())


def test_worst_refuses_days_without_times_and_is_empty_without_observations():
    y, experts = synthetic(30, 2)
    with pytest.raises(ValueError, match="over=24"):
        Mixture(y.to_numpy(), experts.to_numpy()).worst(over="1D")
    table = Mixture(None, experts).worst()
    assert table.empty and "worst" in repr(table)


def test_compare_takes_its_oracles_from_any_iterable():
    y, experts = synthetic(50, 2)
    assert "convex oracle" in compare(y, experts, "BOA", oracles=iter(["convex"])).index
    assert "oracle" not in compare(y, experts, "BOA", oracles=None)["kind"].tolist()


def test_the_stepwise_search_copes_with_a_mixture_that_has_no_loss():
    mix = Mixture(np.zeros(12), pd.DataFrame(np.zeros((12, 9))), "BOA", screen=False)
    assert mix.best_sets()["error"].tolist() == [0] * 9
