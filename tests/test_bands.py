"""Bands: that they hold their level, look at nothing ahead, and say truly how good they were."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from mixture import Band, Mixture, Schedule, rules
from mixture._bands import levels
from mixture._inputs.selection import groups
from support.bands import LEVELS, aci, judged, jump_coverage, outlier_trace, worst_hour
from support.data import panels, synthetic

METHODS = ["adaptive", "bounds"]
SCHEDULES = [Schedule(), Schedule(7, 3), Schedule(1, 5), Schedule.day_ahead(), Schedule.day_ahead("12:00")]


def around(errors, index=None, **options):
    """A mixture whose errors are close to those given."""
    signal = 100 + 10 * np.sin(np.arange(len(errors)) / 20)
    experts = pd.DataFrame(
        signal[:, None] + np.random.default_rng(1).normal(0, 0.05, (len(errors), 3)), index
    )
    return Mixture(pd.Series(signal + errors, index), experts, **options)


def hours(count):
    return pd.date_range("2021-01-01", periods=count, freq="h")


def assert_same(first, second):
    pd.testing.assert_frame_equal(first.to_frame(), second.to_frame(), rtol=1e-9, check_freq=False)


@pytest.fixture(scope="module")
def mix():
    return Mixture(*synthetic(1500, 3, gappy=True), schedule=Schedule.day_ahead())


def test_real_panels_hold_their_level_and_beat_aci(shared):
    ratios = []
    for name, y, experts, schedule in panels():
        mix = Mixture(y, experts, schedule=schedule)
        for level in LEVELS:
            band = judged(mix.band(level))
            room = 0.015 if len(y) > 1000 else 2 * np.sqrt(level * (1 - level) / len(band.y))
            assert abs(band.coverage - level) <= room, (name, level)
            assert len(y) < 17_000 or worst_hour(band) <= 0.04, (name, level)
        ratios.append(judged(mix.band()).score / judged(aci(mix)).score)
    assert np.median(ratios) <= 0.85 and max(ratios) <= 1


@pytest.mark.parametrize(
    "law", [stats.norm(), stats.t(3), stats.expon(), stats.uniform()], ids=lambda law: law.dist.name
)
def test_quantiles_come_near_the_true_ones(law):
    mix = around(law.rvs(6000, random_state=0))
    for level in (0.2, 0.4, 0.5, 0.6, 0.8, 0.9, 0.95, 0.99):
        assert mix.band(level).coverage == pytest.approx(level, abs=0.015)
    assert mix.band(0.999).coverage > 0.995
    assert judged(mix.band()).width == pytest.approx(law.ppf(0.95) - law.ppf(0.05), rel=0.12)


@pytest.mark.parametrize("schedule", SCHEDULES, ids=str)
def test_every_hour_is_covered_when_the_noise_follows_the_clock(schedule):
    index = hours(12_000)
    sizes = np.where(index.hour == 18, 8, np.where(index.hour < 6, 0.3, 1))
    band = judged(
        around(sizes * np.random.default_rng(0).normal(size=12_000), index, schedule=schedule).band()
    )
    assert band.coverage == pytest.approx(0.9, abs=0.01)
    assert worst_hour(band) < 0.04
    assert band.summary("hour")["width"][[3, 12, 18]].tolist() == pytest.approx([1, 3.3, 26.3], rel=0.2)


def test_the_middle_stays_by_a_forecast_whose_errors_cannot_be_foretold():
    errors = np.random.default_rng(0).normal(size=300).repeat(24)  # each day errs as one
    mix = around(errors, hours(len(errors)), schedule=Schedule.day_ahead())
    assert (mix.quantiles(0.5)[0.5] - mix.y).abs().mean() < 1.02 * (mix.predictions - mix.y).abs().mean()


def test_the_skew_follows_the_height_of_the_forecast():
    high = np.sin(np.arange(10_000) / 20) > 0
    errors = np.where(high, -1, 1) * (np.random.default_rng(0).exponential(size=10_000) - np.log(2))
    low, middle, top = around(errors).quantiles([0.05, 0.5, 0.95]).to_numpy()[5000:].T
    ratios = pd.Series((top - middle) / (middle - low)).groupby(high[5000:]).median()
    assert ratios[False] > 2 and ratios[True] < 1 / 2  # the law's own are 3.6 and its inverse


def test_a_month_ahead_the_width_follows_the_season_and_the_hour():
    index = pd.date_range("2020", "2024", freq="3h", inclusive="left")
    winter, morning = np.cos(2 * np.pi * index.day_of_year / 365), np.where(index.hour < 12, 1, -1)
    sizes = pd.Series(np.exp(0.6 * winter * morning), index)  # winter mornings and summer evenings are wild
    errors = sizes.to_numpy() * np.random.default_rng(0).normal(size=len(index))
    band = around(errors, index, schedule=Schedule.every("MS")).band()
    found = (band.upper - band.lower) / (2 * stats.norm.ppf(0.95))
    assert np.log(found / sizes).loc["2023"].abs().mean() < 0.15  # one width for all is off by 0.38


def test_the_band_of_a_pinball_mixture_is_centred_on_the_data():
    random = np.random.default_rng(0)
    mix = Mixture(random.normal(size=3000), np.tile([-3.0, 3.0], (3000, 1)), "BOA", "pinball", tau=0.95)
    band = judged(mix.band(0.5))
    assert band.coverage == pytest.approx(0.5, abs=0.015)
    assert [band.lower.mean(), band.upper.mean()] == pytest.approx([-0.67, 0.67], abs=0.1)


@pytest.mark.parametrize("schedule", [Schedule(), Schedule.day_ahead()], ids=str)
class TestShocks:
    @pytest.mark.parametrize("factor", [10, 0.1])
    def test_coverage_returns_after_a_jump_in_noise(self, schedule, factor):
        assert jump_coverage(schedule, factor, trials=8) == pytest.approx(0.9, abs=0.04)

    @pytest.mark.parametrize("row", [0, 30, 1000])
    def test_an_outlier_leaves_no_trace(self, schedule, row):
        assert outlier_trace(schedule, row, trials=4) == pytest.approx(1, abs=0.04)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("value", [0.0, 7.3, -1e50])
def test_constant_data_gives_a_finite_band(method, value):
    band = Mixture(np.full(300, value), np.full((300, 2), value)).band(method=method)
    assert np.isfinite(band.to_frame()[["lower", "upper"]]).all(axis=None)
    if method == "adaptive":
        assert band.coverage == 1 and band.width <= 1e-11 * abs(value)


def test_zero_errors_give_a_band_of_no_width_that_opens_with_the_first_errors():
    y = np.random.default_rng(0).normal(size=900)
    band = Mixture(y, np.where(np.arange(900) < 300, y, 0)).band()
    assert (band.upper - band.lower)[:300].max() < 1e-11
    assert band.summary(np.arange(900) >= 400).loc[True, "coverage"] == pytest.approx(0.9, abs=0.03)


def test_solar_nights_have_no_width_and_leave_the_days_calibrated():
    index = hours(6000)
    sun = np.maximum(-np.cos(index.hour.to_numpy() * np.pi / 12) - 0.1, 0)
    y = pd.Series(sun * np.random.default_rng(0).uniform(0.2, 1, 6000), index)
    experts = pd.DataFrame({"dull": 0.4 * sun, "bright": 0.9 * sun}, index)
    table = Mixture(y, experts, schedule=Schedule.day_ahead()).band().summary(sun > 0)
    assert table.loc[False, ["coverage", "width"]].tolist() == [1, 0]
    assert table.loc[True, "coverage"] == pytest.approx(0.9, abs=0.015)


def test_frequent_exact_hits_count_towards_coverage():
    random = np.random.default_rng(0)
    rain = (random.random(3000) < 0.3) * random.exponential(size=3000)
    assert Mixture(rain, np.zeros(3000)).band().coverage == pytest.approx(0.9, abs=0.015)


def test_bands_nest_and_match_quantiles_whatever_else_is_asked(mix):
    chances = np.sort(
        np.concatenate([np.linspace(1e-9, 1 - 1e-9, 400), levels.LEVELS + 1e-15, levels.LEVELS])
    )
    assert not (mix.quantiles(chances).diff(axis=1) < 0).any(axis=None)
    inner, outer = mix.band(0.9), mix.band(0.901)
    assert not (outer.lower > inner.lower).any() and not (outer.upper < inner.upper).any()
    for level, low, high in [(0.9, 0.05, 0.95), (0.7, 0.15, 0.85), (0.999, 0.0005, 0.9995)]:
        quantiles, band = mix.quantiles([high, 0.4, low]), mix.band(level)
        assert quantiles[low].equals(band.lower) and quantiles[high].equals(band.upper)


def test_saved_quantiles_keep_their_meaning():
    """Files hold these levels. Interpolation is exact for the logistic law, beyond them too."""
    saved = [0.005, 0.025, 0.05, 0.1, 0.15, 0.25, 0.35, 0.5, 0.65, 0.75, 0.85, 0.9, 0.95, 0.975, 0.995]
    for tau in (1e-6, 0.03, 0.5, 0.62, 0.9999):
        assert levels.quantile(stats.logistic.ppf([saved]), tau) == pytest.approx(stats.logistic.ppf(tau))


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("schedule", SCHEDULES, ids=str)
class TestTime:
    def test_nothing_looks_ahead(self, method, schedule):
        y, experts = synthetic(500, 3)
        changed = y.where(np.arange(500) < 300, 3 * y)
        first, second = (Mixture(v, experts, schedule=schedule).band(0.8, method) for v in (y, changed))
        blind = schedule.known(y.index) <= 300
        assert first.upper[blind].equals(second.upper[blind]) and first.lower[blind].equals(
            second.lower[blind]
        )
        assert (first.upper != second.upper)[~blind].all()

    def test_feeding_predicting_and_saving_change_nothing(self, method, schedule, tmp_path):
        y, experts = synthetic(700, 3, gappy=True)
        y.iloc[330:400] = experts.iloc[200:203] = np.nan
        fed = Mixture(y[:1], experts[:1], schedule=schedule)
        for start in range(1, 700, 37):
            rows = slice(start, start + 37)
            ahead = fed.predict_band(experts[rows], 0.8, method)
            if start == 371:
                fed.save(tmp_path / "mix")
                fed = Mixture.load(tmp_path / "mix")
            issued = fed.update(y[rows], experts[rows]).band(0.8, method)
            on_time = schedule.known(y.index)[rows] <= start
            np.testing.assert_allclose(ahead.upper[on_time], issued.upper[rows][on_time], rtol=1e-9)
        assert_same(issued, Mixture(y, experts, schedule=schedule).band(0.8, method))


@pytest.mark.parametrize("schedule", SCHEDULES, ids=str)
def test_rows_issued_too_early_teach_the_same_whenever_the_band_is_read(schedule):
    y, experts = synthetic(900, 3)
    eager, lazy = Mixture(schedule=schedule), Mixture(schedule=schedule)
    for start in range(0, 900, 100):
        for mix in (eager, lazy):
            mix.update(experts=experts[start : start + 100]).update(y[start : start + 100])
        eager.band()
    assert_same(eager.band(), lazy.band())


def test_a_revision_leaves_the_bands_already_issued():
    y, experts = synthetic(300, 3)
    revised = Mixture(y, experts).update(2 * y[100:110], revise=True)
    assert revised.band().upper.equals(Mixture(y, experts).band().upper)


def test_units_and_origin_do_not_matter(mix):
    for factor, shift in [(1e-9, 0), (1e12, 0), (1, -5000)]:
        moved = Mixture(mix.y * factor + shift, mix.experts * factor + shift, schedule=mix.schedule)
        np.testing.assert_allclose((moved.band().upper - shift) / factor, mix.band().upper, rtol=1e-6)


def test_an_expert_that_sleeps_has_no_say():
    y, experts = synthetic(300, 3)
    awake = np.tile([1, 1, 0], (300, 1))
    wild = experts.assign(expert2=1e9)
    assert_same(Mixture(y, experts, awake=awake).band(), Mixture(y, wild, awake=awake).band())


@pytest.mark.parametrize("method", METHODS)
def test_warm_up_and_rows_past_the_schedule_are_marked(method):
    y, experts = synthetic(48 * 12, 3)
    mix = Mixture(y[:480], experts[:480], schedule=Schedule.day_ahead())
    band, ahead = mix.band(method=method), mix.predict_band(experts[480:], method=method)
    assert not band.reliable[:48].any() and band.reliable[288:].all() and band.upper.notna().all()
    assert ahead.reliable.tolist() == [True] * 48 + [False] * 48
    assert np.isnan(ahead.coverage) and ahead.width > 0 and ahead.y.isna().all()


def test_the_band_widens_past_the_schedule_when_errors_persist():
    errors = pd.Series(np.random.default_rng(0).normal(size=2030)).ewm(alpha=0.05).mean().to_numpy() * 30
    whole = around(errors)
    ahead = Mixture(whole.y[:2000], whole.experts[:2000]).predict_band(whole.experts[2000:])
    widths = (ahead.upper - ahead.lower).to_numpy()
    assert widths[-1] > 2 * widths[0]


@pytest.mark.parametrize("model", list(rules.RULES))
def test_the_bounds_recipe_takes_any_rule_and_negative_data(model, monkeypatch):
    monkeypatch.setattr("mixture._engine.run.compiled_loop", lambda kernel: None)  # spare the compiling
    y, experts = synthetic(40, 2)
    band = Mixture(y - 5000, experts - 5000, model).band(method="bounds")
    assert (band.lower <= band.upper).all() and band.lower.min() < 0 < band.upper.max()


def test_the_bounds_recipe_is_the_rule_under_the_pinball_loss():
    y, experts = synthetic(400, 3)
    mix = Mixture(y, experts, "BOA")
    bounded = experts.assign(low=0, high=1.5 * np.fmax(y.cummax().shift(), mix.predictions))
    ends = [Mixture(y, bounded, "BOA", "pinball", tau=tau).predictions for tau in (0.05, 0.95)]
    np.testing.assert_allclose(mix.band(method="bounds").upper, np.maximum(*ends))


def test_limits_clip_every_result(mix):
    free = mix.band()
    assert mix.band(limits=(4500, None)).lower.equals(free.lower.clip(4500))
    assert mix.band(method="bounds", limits=(4500, 5500)).upper.max() == 5500
    assert mix.quantiles(0.95, limits=(None, 5500))[0.95].equals(free.upper.clip(None, 5500))


def test_the_figures_on_a_band_worked_by_hand():
    index = pd.date_range("2024-01-01", periods=5, freq="12h")
    columns = [0, 5, 12, np.nan, 10], [5] * 5, [2, 2, 2, 2, 2], [8, 8, 8, 8, 10], [True] * 5
    band = Band(0.8, "adaptive", Schedule(), *(pd.Series(column, index) for column in columns))
    assert [band.coverage, band.width, band.score] == pytest.approx([0.5, 6.5, 6.5 + 10 * (2 + 4) / 4])
    assert band.summary().loc["all", ["rows", "below", "above"]].tolist() == [4, 0.25, 0.25]
    assert band.summary("hour")["coverage"].to_dict() == {0: pytest.approx(1 / 3), 12: 1}
    assert band.summary("weekday")["rows"].to_dict() == {"Monday": 2, "Tuesday": 1, "Wednesday": 1}
    assert band.summary("D")["above"].tolist() == [0, 1, 0]
    assert (
        band.rolling(2)["coverage"].tolist() == band.rolling("1D")["coverage"].tolist() == [0, 0.5, 0.5, 0, 1]
    )


def test_groups_follow_the_wall_clock_and_periods():
    index = pd.date_range("2024-10-27 01:30", periods=4, freq="30min", tz="Europe/Paris")
    assert groups(index, "time of day").tolist() == ["01:30", "02:00", "02:30", "02:00"]
    months = pd.period_range("2023-12", periods=3, freq="M")
    assert groups(months, "month").tolist() == [12, 1, 2]
    assert groups(months, "Y").year.tolist() == [2023, 2024, 2024]


@pytest.mark.parametrize(
    ("call", "error", "words"),
    [
        (lambda mix: mix.band(90), ValueError, "write 0.9"),
        (lambda mix: mix.band(1), ValueError, "between 0 and 1"),
        (lambda mix: mix.band(np.nan), ValueError, "between 0 and 1"),
        (lambda mix: mix.band("0.9"), TypeError, "between 0 and 1"),
        (lambda mix: mix.predict_band(mix.experts, 0), ValueError, "between 0 and 1"),
        (lambda mix: mix.quantiles([5, 95]), ValueError, "write 0.05"),
        (lambda mix: mix.quantiles("0.5"), TypeError, "not '0.5'"),
        (lambda mix: mix.quantiles([]), ValueError, "empty"),
        (lambda mix: mix.band(method="aci"), ValueError, "'adaptive' or 'bounds'"),
        (lambda mix: mix.band(limits=0), TypeError, "pair"),
        (lambda mix: mix.band(limits=(5, 1)), ValueError, "lowest first"),
        (lambda mix: mix.band().summary("season"), ValueError, "'weekday'"),
        (lambda mix: Mixture([1, 2], [1, 3]).band().summary("hour"), ValueError, "time index"),
        (lambda mix: mix.band().summary([1, 2]), ValueError, "2 labels"),
        (lambda mix: mix.band().rolling(0), ValueError, "one row"),
        (lambda mix: Mixture().band(), ValueError, "no rows"),
    ],
)
def test_mistakes_are_named(mix, call, error, words):
    with pytest.raises(error, match=words):
        call(mix)


def test_groups_and_windows_that_do_not_fit_the_rows_are_refused(mix):
    for by, words in [(pd.Series(np.arange(1500) % 2), "no row in common"), (np.arange(5), "5 labels")]:
        with pytest.raises(ValueError, match=words):
            mix.band().summary(by)
    with pytest.raises(ValueError, match="needs a time index"):
        around(np.ones(30)).band().rolling("2D")
