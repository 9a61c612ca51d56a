"""QuantileMixture, against one Mixture for each level and against closed forms."""

import io

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from mixture import Mixture, QuantileMixture, Schedule, rules
from support.memory import peak_bytes

DECILES = np.arange(1, 10) / 10
PERCENTILES = np.arange(1, 100) / 100


def normal(count=300, levels=DECILES, seed=0, **laws):
    """Standard normal noise on a signal, and experts whose laws have the given (mean, deviation)."""
    random = np.random.default_rng(seed)
    index = pd.date_range("2024-01-01", periods=count, freq="h")
    signal = random.normal(50, 5, count)
    frames = {
        name: pd.DataFrame(signal[:, None] + stats.norm.ppf(levels, *law), index, levels)
        for name, law in (laws or {"low": (-1, 1), "wide": (0.5, 3), "narrow": (0.3, 0.4)}).items()
    }
    return pd.Series(signal + random.normal(size=count), index), pd.concat(frames, axis=1)


def assert_same(first, second):
    pd.testing.assert_frame_equal(first, second, rtol=1e-9, check_freq=False)


@pytest.mark.parametrize("model", ["BOA", "MLpol", rules.BOA(forget=[0, 0.1])], ids=str)
def test_each_level_is_a_pinball_mixture(model):
    y, experts = normal()
    experts.iloc[20:40, :9] = np.nan
    awake = pd.DataFrame({"narrow": 0.5, "low": 1, "wide": np.arange(300) % 3 > 0}, y.index)
    options = {"schedule": Schedule(4, 1), "prior": {"wide": 1, "low": 2, "narrow": 3}, "awake": awake}
    mix = QuantileMixture(y, experts, model, **options)
    each = [
        Mixture(y, experts.xs(tau, axis=1, level=1), model, "pinball", tau=tau, **options) for tau in DECILES
    ]
    np.testing.assert_allclose(mix.predictions, np.sort(np.transpose([one.predictions for one in each])))
    np.testing.assert_allclose(mix.weights.xs(0.2, axis=1, level=1), each[1].weights, atol=1e-12)
    np.testing.assert_allclose(mix.coefficients.loc[0.9], each[8].coefficients, atol=1e-12)


def test_the_true_law_has_its_known_crps_and_is_reliable():
    mix = QuantileMixture(*normal(4000, PERCENTILES, true=(0, 1), off=(1, 2)))
    assert mix.crps == pytest.approx(1 / np.sqrt(np.pi), rel=0.03)
    assert (mix.reliability() - PERCENTILES).abs().max() < 0.025
    assert mix.band(0.9).coverage == pytest.approx(0.9, abs=0.015)
    assert mix.band(0.9).lower.equals(mix.predictions[0.05])
    table = mix.summary()
    assert table.index[2:].tolist() == ["average", "off"] and table.at["mixture", "crps"] == mix.crps


def test_weights_follow_who_is_right_at_each_level():
    y, experts = normal(3000, left=(0, 1), right=(0, 1))
    experts.loc[:, [("left", tau) for tau in DECILES[5:]]] += 2
    experts.loc[:, [("right", tau) for tau in DECILES[:4]]] -= 2
    left = QuantileMixture(y, experts, smoothing=True).coefficients["left"]
    assert left[0.1] > 0.85 and left[0.9] < 0.15


def test_fixed_smoothing_is_a_kernel_mean_of_the_weights():
    levels = np.array([0.05, 0.1, 0.5, 0.6, 0.99])
    y, experts = normal(levels=levels)
    kernel = np.exp(-np.abs(levels[:, None] - levels) / 0.2)
    expected = kernel @ QuantileMixture(y, experts).coefficients.to_numpy() / kernel.sum(axis=1)[:, None]
    np.testing.assert_allclose(QuantileMixture(y, experts, smoothing=0.2).coefficients, expected)


def test_tuned_smoothing_follows_the_best_bandwidth():
    y, experts = normal(2000, PERCENTILES[::4])
    fixed = {width: QuantileMixture(y, experts, smoothing=width).crps for width in (0, 0.05, 5)}
    tuned = QuantileMixture(y, experts, smoothing=list(fixed))
    assert tuned.crps < 1.003 * min(fixed.values())
    assert fixed[tuned.parameters["smoothing"].iloc[-1]] < 1.001 * min(fixed.values())


@pytest.mark.parametrize("smoothing", [False, 0.1, True])
class TestContract:
    def test_weights_make_the_sorted_quantiles_despite_gaps(self, smoothing):
        y, experts = normal()
        experts = experts.drop(columns=[("wide", 0.3)]).sample(frac=1, axis=1, random_state=0)
        experts = experts.mask(np.random.default_rng(0).random(experts.shape) < 0.3)
        mix = QuantileMixture(y, experts, smoothing=smoothing)
        made = (mix.weights * experts).T.groupby(level=1).sum(min_count=1).T
        assert made.isna().any(axis=None) and (made.isna().to_numpy() == mix.predictions.isna()).all(
            axis=None
        )
        np.testing.assert_allclose(np.sort(made), np.sort(mix.predictions))
        assert not (mix.predictions.ffill(axis=1).diff(axis=1) < 0).any(axis=None)
        np.testing.assert_allclose(mix.weights.T.groupby(level=1).sum().T, made.notna())

    def test_feeding_predicting_and_saving_change_nothing(self, smoothing, tmp_path):
        y, experts = normal(240)
        options = {"smoothing": smoothing, "schedule": Schedule.day_ahead("12:00")}
        whole, fed = QuantileMixture(y, experts, **options), QuantileMixture(**options)
        for start in range(0, 240, 24):
            day = slice(start, start + 24)
            assert_same(fed.predict(experts[day]), whole.predictions[day])
            fed.update(y[day], experts[day]).save(tmp_path / "mix")
            fed = QuantileMixture.load(tmp_path / "mix")
        assert_same(fed.predictions, whole.predictions)
        assert_same(fed.weights, whole.weights)

    def test_units_do_not_matter(self, smoothing):
        y, experts = normal()
        small = QuantileMixture(1e-8 * y, 1e-8 * experts, smoothing=smoothing)
        assert_same(small.predictions * 1e8, QuantileMixture(y, experts, smoothing=smoothing).predictions)


def test_an_expert_may_join_late_and_what_was_issued_stays():
    y, experts = normal()
    mix = QuantileMixture(y[:100], experts[:100][["low", "wide"]])
    before = QuantileMixture(y[:100], experts[:100][["low", "wide"]]).weights
    mix.update(y[100:], experts[100:], awake=np.ones((200, 3))).update(y[5:6] + 9, revise=True)
    assert_same(mix.weights[:100][["low", "wide"]], before)
    assert mix.weights["narrow"][:100].eq(0).all(axis=None) and mix.weights["narrow"][100:].gt(0).all(
        axis=None
    )


def test_levels_may_be_text_or_a_last_digit_apart():
    y, experts = normal()
    text = pd.read_csv(io.StringIO(experts.to_csv()), header=[0, 1], index_col=0, parse_dates=True)
    rough = experts.set_axis([(name, tau + 1e-16 * (name == "wide")) for name, tau in experts], axis=1)
    assert list(QuantileMixture(y, text).to_frame()) == list(QuantileMixture(y, experts).to_frame())
    for given in (text, rough):
        np.testing.assert_allclose(
            QuantileMixture(y, given).predictions, QuantileMixture(y, experts).predictions
        )


@pytest.mark.parametrize("joined", [True, False])
def test_memory_stays_near_the_size_of_the_input(joined):
    y, experts = normal(3000, PERCENTILES, **{f"e{k}": (0, 1 + k) for k in range(10)})
    experts = experts if joined else pd.DataFrame(experts.to_numpy(copy=True), y.index, experts.columns)
    mix = QuantileMixture(y, experts)
    copies = 2 if joined else 1  # pandas copies a frame of several blocks to make one array of it
    assert peak_bytes(lambda: QuantileMixture(y, experts).predictions) < (copies + 0.75) * 8 * experts.size
    held = mix.experts
    experts.iloc[:] = 0.0
    assert_same(mix.experts, held)


@pytest.mark.parametrize(
    ("call", "error", "words"),
    [
        (lambda y, x: QuantileMixture(y, x["low"]), ValueError, "pairs"),
        (lambda y, x: QuantileMixture(y, x.to_numpy()), TypeError, "pairs"),
        (lambda y, x: QuantileMixture(y, x.swaplevel(axis=1)), ValueError, "level second"),
        (lambda y, x: QuantileMixture(y, x.rename(columns={0.1: 10}, level=1)), ValueError, "write 0.1"),
        (lambda y, x: QuantileMixture(y, x.rename(columns={0.1: "0.2"}, level=1)), ValueError, "twice"),
        (lambda y, x: QuantileMixture(y, x.replace(x.iloc[3, 3], np.inf)), ValueError, "infinite"),
        (lambda y, x: QuantileMixture(y, x, "Ridge"), ValueError, "square loss"),
        (lambda y, x: QuantileMixture(y, x, smoothing=-1), ValueError, "smoothing must"),
        (lambda y, x: QuantileMixture(y, x, awake=np.ones((300, 2))), ValueError, "3 experts"),
        (lambda y, x: QuantileMixture(y, x).band(0.9), ValueError, "from 0.1 to 0.9"),
        (lambda y, x: QuantileMixture(y, x).predict(normal(levels=[0.25])[1]), ValueError, "0.25 is new"),
    ],
)
def test_mistakes_are_named(call, error, words):
    with pytest.raises(error, match=words):
        call(*normal())


def test_an_expert_gains_no_rank_by_leaving_out_the_costly_levels_or_rows():
    y, experts = normal(true=(0, 1), off=(0.7, 1), dozing=(0.7, 1))
    y.iloc[100:] += np.resize([-9, 9], 200)
    experts = experts.drop(columns=[("off", level) for level in DECILES[1:-1]])
    awake = pd.DataFrame({"true": 1, "off": 1, "dozing": np.arange(300) < 100}, y.index)
    table = QuantileMixture(y, experts, awake=awake).summary()
    assert table["rows"][table["rows"] < 300].to_dict() == {"dozing": 100}
    assert table["crps"].idxmin() == table.index[-1] == "dozing"
    assert table["crps"].max() < 1.05 * table["crps"].drop("dozing").min()
    blanked = experts.copy()
    blanked.iloc[100:, -9:] = np.nan
    assert_same(QuantileMixture(y, blanked).summary(), table)


def test_an_expert_may_be_named_as_a_line_of_the_summary_is():
    mix = QuantileMixture(*normal(average=(0, 1), mixture=(1, 2)))
    table = mix.summary()
    assert sorted(table.index) == ["(average)", "(mixture)", "average", "mixture"]
    assert table.at["(mixture)", "crps"] == mix.crps
