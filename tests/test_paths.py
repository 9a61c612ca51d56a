"""Scenarios, bands for periods, the time of the peak and the chance of passing a value."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from pandas.testing import assert_frame_equal, assert_series_equal
from scipy.signal import lfilter
from scipy.stats import norm

from mixture import Forecaster, Mixture, QuantileMixture, Schedule
from mixture.experts import SeasonalNaive
from support.data import panels
from support.leads import horizons
from support.memory import peak_bytes
from support.periods import band_figures, baseline_paths

ZONE, LEVELS = "Europe/Paris", np.array([0.02, 0.1, 0.3, 0.5, 0.7, 0.9, 0.98])
THREE_DAYS = Schedule.every("1D", at="08:00", horizon="3D")
NOON = Schedule.day_ahead("12:00")


def load(days=60, keep=0.8, freq="h", start="2024-03-01"):
    """A daily cycle and two experts. The errors have a deviation of 5, and keep a share from row to row."""
    random, first = np.random.default_rng(0), pd.Timestamp(start, tz=ZONE)
    index = pd.date_range(first, first + pd.DateOffset(days=days), freq=freq, inclusive="left")
    signal = pd.Series(100 - 20 * np.cos(index.hour.to_numpy() * np.pi / 12), index)
    noise = lfilter([np.sqrt(1 - keep**2)], [1, -keep], random.normal(0, 5, len(index)))
    return (signal + noise).rename("load"), pd.DataFrame({"a": signal - 0.1, "b": signal + 0.1})


def as_quantiles(experts):
    laws = {name: np.add.outer(column.to_numpy(), norm.ppf(LEVELS, 0, 5)) for name, column in experts.items()}
    return pd.concat({name: pd.DataFrame(law, experts.index, LEVELS) for name, law in laws.items()}, axis=1)


def day_ahead(y, experts, **options):
    return Mixture(y, experts, schedule="day ahead", **options)


@pytest.fixture(scope="module")
def mix():
    y, experts = load()
    return day_ahead(y[:-24], experts)


@pytest.fixture(scope="module")
def exact():
    """Its quantiles are the true ones."""
    y, experts = load(400)
    return QuantileMixture(y[:-24], as_quantiles(experts), schedule="day ahead")


@pytest.fixture(params=["points", "quantiles", "leads"])
def case(request):
    """A maker of mixtures, observations with holes, experts, and the time at which each row is issued."""
    if request.param == "leads":
        y, experts = horizons(66, THREE_DAYS, "2h")
        experts = experts.loc[: y.index[-40]]
        make, issued = Mixture, experts.index.get_level_values("issued")
    else:
        y, experts = load(36)
        kind = Mixture if request.param == "points" else QuantileMixture
        experts = experts if kind is Mixture else as_quantiles(experts)
        issued = (y.index.tz_localize(None).normalize() - pd.Timedelta("12h")).tz_localize(ZONE)

        def make(y, experts):
            return kind(y, experts, schedule=NOON)

    return make, y.mask(np.arange(len(y)) % 150 == 99), experts, issued


def results(mix):
    band = mix.band(0.8, of="max").to_frame().drop(columns="y")
    return band, mix.scenarios(3, (None, None)), mix.peak_times(), mix.probability_above(120, of="sum")


def assert_begin_alike(short, long):
    for first, second in zip(results(short), results(long), strict=True):
        np.testing.assert_allclose(first.astype(float), second.loc[first.index].astype(float), rtol=1e-9)


def test_nothing_looks_ahead(case):
    make, y, experts, issued = case
    now = issued.unique()[-5]
    assert_begin_alike(make(y[y.index < now], experts[issued <= now]), make(y, experts))


def test_feeding_predicting_and_saving_change_nothing(case, tmp_path):
    make, y, experts, issued = case
    whole, (first, *later) = make(y, experts), issued.unique()[-6:]
    fed, band = make(y[y.index < first], experts[issued <= first]), whole.band(0.8, of="sum").to_frame()
    for now in later:
        fed.update(y[y.index < now]).save(tmp_path / "fed.mix")
        fed, coming = type(fed).load(tmp_path / "fed.mix"), experts[issued == now]
        ahead = fed.predict_band(coming, 0.8, of="sum").to_frame().drop(columns="y")
        assert len(ahead) == (2 if coming.index.nlevels == 2 else 1)
        assert_frame_equal(ahead, band.loc[ahead.index, ahead.columns], rtol=1e-9, check_freq=False)
        quantiles = fed.predict_quantiles(coming, [0.1, 0.5, 0.8])
        np.testing.assert_allclose(quantiles, whole.quantiles([0.1, 0.5, 0.8])[issued == now], rtol=1e-9)
        np.testing.assert_allclose(fed.predict_band(coming).upper, whole.band().upper[issued == now])
        fed.update(experts=coming)
    assert_begin_alike(fed, whole)


def test_revisions_change_nothing_that_was_issued(case, tmp_path):
    make, y, experts, issued = case
    now = issued.unique()[-1]
    y = y[y.index < now]
    mix = make(y, experts)
    mix.update(y[-300:-100].ffill() * 1.01, experts[-200:-150] * 1.01, revise=True).save(tmp_path / "a.mix")
    mix = type(mix).load(tmp_path / "a.mix").update(y[-200:] * 0.99, revise=True)
    assert_begin_alike(mix, make(y, experts))
    assert not np.allclose(mix.band(of="sum").y, make(y, experts).band(of="sum").y, equal_nan=True)


def test_units_and_origin_do_not_matter():
    y, experts = load(30)
    plain, other = day_ahead(y, experts), day_ahead(1e6 * y + 1e7, 1e6 * experts + 1e7)
    np.testing.assert_allclose(
        other.band(of="max").upper[1:], 1e6 * plain.band(of="max").upper[1:] + 1e7, 1e-5
    )


@pytest.mark.parametrize("period", [None, "2024-03-01", "2024-03-03", "2024-03-31"])
def test_paths_follow_the_issued_quantiles_from_the_first_day(mix, period):
    paths, taus = mix.scenarios(10_000, period), [0.002, 0.04, 0.3, 0.5, 0.9]
    assert len(paths) == (23 if period == "2024-03-31" else 24)
    for tau, issued in mix.quantiles(taus).loc[paths.index].items():
        assert (paths.le(issued, axis=0).mean(axis=1) - tau).abs().max() < 4 * np.sqrt(tau * (1 - tau) / 1e4)


def test_paths_repeat_with_the_seed_whatever_else_is_drawn(mix):
    paths = mix.scenarios(5)
    assert_frame_equal(paths, mix.scenarios(9, ("2024-04-20", None)).iloc[-24:, :5])
    assert not np.isclose(paths, mix.scenarios(5, seed=1)).all()


@pytest.mark.parametrize("keep", [0, 0.5, 0.95])
def test_paths_persist_as_the_errors_do(keep):
    y, experts = load(200, keep)
    paths = QuantileMixture(y[:-24], as_quantiles(experts), schedule="day ahead").scenarios(2000)
    correlations = np.corrcoef(paths)
    for lag in (1, 6):
        assert np.diagonal(correlations, lag).mean() == pytest.approx(keep**lag, abs=0.06)


def test_an_error_that_lasts_through_an_issue_does_so_in_its_paths():
    y, experts = horizons(90, THREE_DAYS, "2h")
    issues = pd.factorize(experts.index.get_level_values("issued"))[0]
    shifts = np.random.default_rng(1).normal(0, 1000, issues.max() + 1)[issues]
    paths = QuantileMixture(y, 200 * as_quantiles(experts.add(shifts, axis=0) / 200)).scenarios(
        500, issued="2024-04-20"
    )
    assert paths.index.names == ["issued", "time"] and np.corrcoef(paths)[0, -1] > 0.85


def test_the_band_of_a_total_scores_nearly_as_well_as_the_true_one(exact):
    deviation = 5 * np.sqrt((0.8 ** np.abs(np.subtract.outer(np.arange(24), np.arange(24)))).sum())
    band = exact.band(of="sum")
    true = replace(
        band, lower=band.predictions - 1.645 * deviation, upper=band.predictions + 1.645 * deviation
    )
    assert band.score == pytest.approx(true.score, rel=0.05)


@pytest.mark.parametrize("of", ["sum", "mean", "max", "min"])
def test_bands_hold_their_level_and_count_whole_days(exact, of):
    band, inner = exact.band(0.9, of=of, over="1D"), exact.band(0.5, of=of)
    assert band.coverage == pytest.approx(0.9, abs=0.025) and inner.coverage == pytest.approx(0.5, abs=0.04)
    assert (band.lower <= inner.lower).all() and (inner.upper <= band.upper).all()
    np.testing.assert_allclose(band.y[:-1], exact.y.resample("1D").agg(of)[:-1])
    np.testing.assert_allclose(band.predictions, exact.predictions[0.5].resample("1D").agg(of))
    assert band.y.index.equals(exact.y.resample("1D").sum().index) and band.y.name == f"daily {of} of load"
    assert not band.reliable[:20].any() and band.reliable[20:].all()


def test_real_panels_hold_their_level_and_beat_past_errors(shared):
    for name, y, experts, _ in panels():
        if name in ("load_victoria", "price_nordpool"):
            mix = day_ahead(y, experts)
            for of in ("sum", "max"):
                coverage, ratio = band_figures(mix, baseline_paths(mix), of)
                assert coverage == pytest.approx(0.9, abs=0.025) and ratio < 1


def test_calibration_mends_quantiles_that_are_too_narrow():
    y, experts = load(400, freq="4h")
    wide = y + 2 * (y - experts.mean(axis=1))
    band = QuantileMixture(wide, as_quantiles(experts), schedule="day ahead").band(of="sum")
    assert band.coverage == pytest.approx(0.9, abs=0.03)


def test_peak_times_are_those_of_the_true_law(exact):
    chances, y = exact.peak_times(), exact.y[:-24]
    np.testing.assert_allclose(chances.resample("1D").sum(), 1)
    seen = (y == y.resample("1D").transform("max")).groupby(y.index.hour).mean()
    np.testing.assert_allclose(chances.groupby(chances.index.hour).mean(), seen, atol=0.04)
    assert_series_equal(exact.peak_times(period="2024-10-27"), chances.loc["2024-10-27"], check_freq=False)


def test_the_chance_of_passing_a_value_agrees_with_the_bands(mix, exact):
    assert mix.probability_above(mix.quantiles(0.87).iloc[-1, 0]).iloc[-1] == pytest.approx(0.13)
    upper = mix.band(0.86, of="max").upper.iloc[-1]
    assert mix.probability_above(upper, of="max").iloc[-1] == pytest.approx(0.07)
    truth = norm.sf(115, exact.predictions[0.5], 5)
    np.testing.assert_allclose(exact.probability_above(115), truth, atol=0.015)


def test_everything_keeps_to_the_limits():
    y, experts = load(40)
    mix = day_ahead(y.clip(85, 112), experts.clip(85, 112), limits=(85, 112))
    paths, total = mix.scenarios(200, "2024-04"), mix.band(0.999, of="sum", limits=(None, 100))
    assert (paths.min(axis=None), paths.max(axis=None)) == (85, 112)
    assert mix.band(0.999, of="max").upper.max() == 112 and mix.band(0.999, of="min").lower.min() == 85
    assert total.upper["2024-03-31"] == 2300 and total.upper.max() == 2400
    assert not mix.probability_above(112).any() and not mix.probability_above(112, of="max").any()
    assert (mix.probability_above(84.9) == 1).all()
    np.testing.assert_allclose(mix.peak_times().resample("1D").sum(), 1)


def test_a_series_without_error_has_bands_without_width():
    y = pd.Series(7.0, load(30)[0].index)
    band = day_ahead(y, y.to_frame("a")).band(of="sum")
    assert band.coverage == 1 and band.width < 1e-9


def test_periods_with_holes():
    y, experts = load(40)
    y["2024-03-10 05:00"], y["2024-03-25 05:00"], experts.loc["2024-03-12 05:00"] = np.nan, 1e7, np.nan
    kept = y.index.drop([pd.Timestamp("2024-03-14 05:00", tz=ZONE)])[3:-1]
    with pytest.warns(UserWarning):
        mix = day_ahead(y[kept], experts.loc[kept])
    band = mix.band(of="sum")
    days = band.to_frame().set_axis(band.y.index.strftime("%m-%d"))
    assert len(days) == 37 and not days.index.isin(["03-01", "03-14", "04-09"]).any()
    assert days.index[days["y"].isna()].tolist() == ["03-10", "03-25"]
    assert days.index[days["upper"].isna()].tolist() == ["03-12"]
    assert band.summary().loc["all", ["rows", "left_out"]].tolist() == [34, 1]
    assert (
        mix.peak_times(period="2024-03-12").isna().all() and mix.peak_times(period="2024-03-14").isna().all()
    )
    assert mix.scenarios(2, "2024-03-12").isna().sum().tolist() == [1, 1]


@pytest.mark.parametrize(
    ("over", "schedule", "freq", "first", "count"),
    [
        ("W", Schedule.every("W-MON"), "3h", "2024-03-04", 17),
        ("week", Schedule("7D"), "D", "2024-03-04", 17),
        ("MS", Schedule.every("MS"), "D", "2024-03-01", 4),
        ("1D", Schedule.every("MS"), "6h", "2024-03-01", 125),
        ("6h", NOON, "h", "2024-03-01", 500),
    ],
)
def test_other_periods(over, schedule, freq, first, count):
    y, experts = load(125, freq=freq)
    band = Mixture(y, experts, schedule=schedule).band(of="mean", over=over)
    assert (band.y.index[0], len(band.y)) == (pd.Timestamp(first, tz=ZONE), count)
    assert band.y.iloc[1] == pytest.approx(
        y[(y.index >= band.y.index[1]) & (y.index < band.y.index[2])].mean()
    )
    assert (band.lower < band.upper).all()


def test_a_series_that_closes_at_night_has_whole_days():
    y, experts = (part.between_time("08:00", "18:00") for part in load(40))
    band = day_ahead(y[:-1], experts[:-1]).band(of="sum")
    np.testing.assert_allclose(band.y, y.resample("1D").sum()[14:-1])


def test_with_leads_each_issue_has_the_days_that_it_covers():
    y, experts = horizons(400, THREE_DAYS, "2h")
    mix = Mixture(y, experts[["sharp"]])
    band = mix.band(of="sum")
    scores = band.summary("day of lead")
    assert scores.index.tolist() == [0, 1] and scores["width"].is_monotonic_increasing
    np.testing.assert_allclose(scores["coverage"], 0.9, atol=0.025)
    np.testing.assert_allclose(band.y, y.resample("1D").sum()[band.y.index.get_level_values("time")])
    chances = mix.peak_times(issued="2024-03-01").droplevel("issued")
    np.testing.assert_allclose(chances.resample("1D").sum(min_count=1), [np.nan, 1, 1, np.nan])


def test_paths_need_no_times():
    y, experts = load(30)
    y, experts = y.reset_index(drop=True), experts.reset_index(drop=True)
    mix = Mixture(y.where(y.index < 696), experts, schedule=Schedule(24))
    assert np.diagonal(np.corrcoef(mix.scenarios(500)), 1).mean() == pytest.approx(0.8, abs=0.1)
    with pytest.raises(ValueError, match="needs a time index"):
        mix.band(of="sum")


def test_memory_does_not_grow_with_paths_times_history(exact):
    assert peak_bytes(lambda: exact.scenarios(5000)) < 20e6
    assert peak_bytes(lambda: exact.band(of="max")) < 8e6


@pytest.mark.parametrize("schedule", [NOON, THREE_DAYS], ids=["day ahead", "leads"])
def test_a_forecaster_gives_its_issue_of_each(schedule):
    y = load(50)[0]
    options = {"schedule": schedule, "builders": SeasonalNaive(), "model": "MLpol", "progress": False}
    desk = Forecaster(y[:-10].to_frame(), "load", "2024-03-20", **options)
    paths, rows, days = desk.scenarios(4, seed=2), desk.forecast(0.8), desk.forecast(0.8, of="max")
    mix, size = desk.mixture, len(rows)
    assert days.index.day.tolist() == ([20, 21] if schedule.horizon else [20])
    np.testing.assert_allclose(days["upper"], mix.band(0.8, of="max").upper[-len(days) :])
    np.testing.assert_allclose(paths, mix.scenarios(4, (None, None), 2)[-size:])
    np.testing.assert_allclose(desk.quantiles([0.1, 0.9]), rows[["lower", "upper"]])
    np.testing.assert_allclose(desk.peak_times(), mix.peak_times()[-size:])
    assert desk.probability_above(days["upper"].iloc[0], of="max").iloc[0] == pytest.approx(0.1)
    assert paths.index.equals(rows.index) and desk.probability_above(100).index.equals(rows.index)


@pytest.mark.parametrize("kind", ["scenarios", "peaks", "peak_times"])
def test_figures(case, kind):
    make, y, experts, _ = case
    mix = make(y[:-30], experts)
    for period in (None, ("2024-03-28", "2024-04-02")):
        ax = mix.plot(kind, ax=Figure().add_subplot(), period=period)
        assert ax.has_data() and ax.get_title("left").startswith(
            ("Scenarios", "Daily max of load", "Time of")
        )
    if kind == "peak_times":
        assert sum(bar.get_height() for bar in ax.patches) == pytest.approx(100)


def test_a_quantile_mixture_writes_a_report(tmp_path):
    y, experts = load(12)
    mix = QuantileMixture(y[:-24], as_quantiles(experts).drop(columns=0.02, level=1), schedule="day ahead")
    page = mix.report(tmp_path / "load.html", unit="MW").read_text("utf-8")
    assert page.count("<figure") == 5 and "24 forecasts with 80% limits, in MW" in page
    assert f"{mix.band(0.8).coverage:.1%}" in page


def test_a_quantile_mixture_as_a_frame(exact):
    frame = exact.to_frame()
    assert frame.shape[1] == 1 + 5 * len(LEVELS)
    mixed = sum(frame[f"weight_{name}_0.9"] * frame[f"expert_{name}_0.9"] for name in "ab")
    np.testing.assert_allclose(frame["quantile_0.9"], mixed)
    with pytest.raises(ValueError, match=r"run from 0\.02 to 0\.98"):
        exact.quantiles(0.01)


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda mix: mix.band(of="sum", over="W"), "spans several issues"),
        (lambda mix: mix.rerun(schedule="one step").peak_times(), "spans several issues"),
        (lambda mix: mix.band(of="sum", over="15min"), "No issue forecasts a whole period"),
        (lambda mix: mix.band(of="median"), "of must be"),
        (lambda mix: mix.band(over="1D"), "of must be"),
        (lambda mix: mix.band(of="sum", over=24), "over must be"),
        (lambda mix: mix.band(method="bounds", of="sum"), "Leave method out"),
        (lambda mix: mix.predict_band(mix.experts[-3:].shift(3, "h"), of="sum"), "complete no period"),
        (lambda mix: mix.scenarios(0), "n must be"),
        (lambda mix: mix.scenarios(10**9), "GB"),
        (lambda mix: mix.scenarios(1, seed=None), "seed must be"),
        (lambda mix: mix.scenarios(1, issued="latest"), "Use period="),
        (lambda mix: day_ahead(*load(3)).scenarios(1), "No row waits"),
        (lambda mix: mix.probability_above("high"), "value must be"),
    ],
)
def test_mistakes_are_named(mix, call, words):
    with pytest.raises(ValueError, match=words):
        call(mix)
