"""Scores, figures, reprs, the explorer and the report of rows on (issued, time)."""

import itertools

import numpy as np
import pandas as pd
import pytest
from matplotlib import dates, pyplot
from matplotlib.figure import Figure
from numpy.testing import assert_allclose, assert_array_equal
from pandas.testing import assert_frame_equal

from mixture import Mixture, QuantileMixture, Schedule, oracle
from mixture._views import VIEWS
from support.leads import horizons

pytestmark = pytest.mark.filterwarnings("ignore:Set aside")
Y, FORECASTS = horizons(64, Schedule.every("1D", at="08:00", horizon="3D"))
NOW = pd.Timestamp("2024-04-01 08:00", tz="Europe/Paris")  # the day after the clocks changed
FORECASTS, Y = FORECASTS.loc[:NOW], Y[Y.index < NOW]
ISSUED, TIMES = (FORECASTS.index.get_level_values(name) for name in ("issued", "time"))
DAYS = (TIMES.tz_localize(None) - ISSUED.tz_localize(None)).days


def subjects_of(y, forecasts):
    mix = Mixture(y, forecasts)
    fans = {name: pd.DataFrame({0.1: f - 150, 0.5: f, 0.9: f + 150}) for name, f in forecasts.items()}
    quantiles = QuantileMixture(y, pd.concat(fans, axis=1))
    return {"mixture": mix, "band": mix.band(), "oracle": mix.oracle("shifting"), "quantiles": quantiles}


@pytest.fixture(scope="module")
def subjects():
    return subjects_of(Y.mask((Y.index >= "2024-03-01") & (Y.index < "2024-03-02"), 0.0), FORECASTS)


@pytest.fixture(scope="module")
def mix():
    return Mixture(Y, FORECASTS)


def draw(subject, kind, **options):
    drawn = subject.plot(kind, ax=Figure().add_subplot(), **options)
    return drawn if isinstance(drawn, list) else [drawn]


@pytest.mark.parametrize(
    ("by", "keys"),
    [
        ("lead", TIMES - ISSUED),
        ("day of lead", DAYS),
        ("weekday", TIMES.day_name()),
        ("MS", TIMES.normalize().map(lambda time: time.replace(day=1))),
        (["day of lead", "month"], [DAYS, TIMES.month]),
        (pd.Series(Y.index.hour < 9, Y.index)[:"2024-03"], np.where(TIMES < "2024-04", TIMES.hour < 9, None)),
    ],
)
def test_groups_and_periods_go_by_the_lead_and_the_time(mix, by, keys):
    period = ("2024-02-10", "2024-03")
    rows = mix.band().to_frame()
    rows = rows.assign(square=(rows.y - rows.forecast) ** 2, inside=rows.y.between(rows.lower, rows.upper))
    rows = rows[["square", "inside"]].astype(float)
    rows[(TIMES < "2024-02-10") | (TIMES >= "2024-04")] = np.nan
    expected = rows.groupby(keys).mean().dropna()
    ours, band = mix.summary(by, period).xs("mixture", level=-1), mix.band().summary(by, period)
    assert_allclose(expected["square"].reindex(list(ours.index)), ours["loss"])
    assert_allclose(expected["inside"].reindex(list(band.index)), band["coverage"])
    assert len(ours) == len(band) == len(expected)


def test_quantiles_are_scored_by_lead_and_a_faulty_observation_counts_once(subjects):
    quantiles = subjects["quantiles"]
    table = quantiles.summary("day of lead").xs("mixture", level=-1)
    assert table["crps"].is_monotonic_increasing
    assert np.average(table["crps"], weights=table["rows"]) == pytest.approx(quantiles.crps)
    for name in ("mixture", "band", "quantiles"):
        for by in (None, "day of lead"):
            assert (subjects[name].summary(by)["left_out"] == 24).all()
    for subject in subjects.values():
        assert "24 faulty observations" in repr(subject) and "0 h to 71 h" in subject._repr_html_()


def test_repeating_a_forecast_adds_no_evidence():
    random, times = np.random.default_rng(0), np.arange(900)
    y = pd.Series(random.normal(size=900))
    once = pd.DataFrame({"a": y + random.normal(0, 1, 900), "b": y + random.normal(0, 1.05, 900)})
    pairs = [(time - lead, time) for time in times for lead in range(7)]
    index = pd.MultiIndex.from_tuples(sorted(pairs), names=["issued", "time"])
    often = once.loc[index.get_level_values("time")].set_axis(index)
    tests = [Mixture(y, each).summary().loc[["a", "b"], "p_value"] for each in (often, once)]
    assert_allclose(*tests)


def test_the_shifting_oracle_switches_along_the_times():
    random = np.random.default_rng(0)
    pairs = [(issue, issue + lead) for issue in range(5) for lead in range(3)]
    index = pd.MultiIndex.from_tuples(pairs, names=["issued", "time"])
    forecasts, times = pd.DataFrame(random.normal(size=(15, 2)), index), index.get_level_values("time")
    forecasts.iloc[2, 0] = np.nan  # it has other forecasts of that time, so it is charged the other's
    losses = forecasts.bfill(axis=1).to_numpy() ** 2
    for most in range(4):
        paths = [p for p in itertools.product(range(2), repeat=7) if np.count_nonzero(np.diff(p)) <= most]
        least = min(losses[np.arange(15), np.array(path)[times]].mean() for path in paths)
        best = oracle(pd.Series(np.zeros(7)), forecasts, "shifting", switches=most, screen=False)
        assert best.loss == pytest.approx(least) and best.losses.iloc[-1] == pytest.approx(least)
        assert (best.path.groupby("time").nunique() == 1).all()


def test_a_rolling_window_holds_every_forecast_of_its_times_and_regret_every_row(mix):
    band = mix.band()
    for window in ("10D", 240):
        week = band.rolling(window).loc["2024-03-20 23:00"]
        assert_allclose(week, band.summary(period=("2024-03-11", "2024-03-20")).iloc[0, 1:])
    assert mix.regret().iloc[-1] == pytest.approx((mix.loss - mix.oracle().loss) * mix.y.count())
    assert_frame_equal(mix.to_frame()[["y", "forecast"]], band.to_frame()[["y", "forecast"]])


@pytest.mark.parametrize("name", ["mixture", "band", "oracle", "quantiles"])
def test_every_figure_says_what_it_shows(subjects, name):
    views = VIEWS[name]
    for kind in views.figures:
        usual = draw(subjects[name], kind, period="2024-03")[0].get_title("left")
        assert usual.endswith(("(lead 0 h to 23 h)", "(all leads)", "issued 2024-03-31 08:00"))
        if (name, kind) != ("oracle", "weights") and kind not in ("ablation", "best_sets"):
            assert "(issued 2024-03-05 08:00)" in draw(subjects[name], kind, issued="2024-03-05")[
                0
            ].get_title("left")
    for kind in views.lead_figures:
        assert all(panel.has_data() for panel in draw(subjects[name], kind))


def test_numbered_times_and_a_single_unobserved_issue_are_shown(tmp_path):
    forecasts = FORECASTS[:720]
    numbers = [Y.index.get_indexer(level[:720]) for level in (ISSUED, TIMES)]
    numbered = forecasts.set_axis(pd.MultiIndex.from_arrays(numbers, names=["issued", "time"]))
    for y, experts in ((Y.reset_index(drop=True), numbered), (None, forecasts[:72])):
        found = Mixture(y, experts, "auto")
        assert "Forecast issued" in draw(found, "overview")[0].get_title("left") and repr(found)
        assert found.report(tmp_path / "page.html").exists()


def test_a_lead_is_one_series_through_the_change_of_clocks(mix):
    (ax,) = draw(mix, "forecast", lead="1D", level=None, period=("2024-03-25", "2024-04-01"))
    expected = mix.predictions[DAYS == 1].droplevel("issued")["2024-03-25":"2024-04-01"]
    assert_array_equal(ax.lines[1].get_ydata(), expected)
    assert (np.diff(expected.index) == pd.Timedelta("1h")).all()


def test_the_figures_of_leads_and_of_an_issue_draw_the_tables_numbers(mix):
    errors, coverage = draw(mix, "leads")
    assert_allclose(errors.lines[0].get_ydata(), mix.summary("day of lead").xs("mixture", level=1)["RMSE"])
    assert_allclose(coverage.lines[1].get_ydata(), 100 * mix.band().summary("day of lead")["coverage"])
    observed, forecast, moment = draw(mix, "issue", issued="2024-03-05")[0].lines
    issue = pd.Timestamp("2024-03-05 08:00", tz="Europe/Paris")
    assert_array_equal(pd.Series(forecast.get_ydata()).dropna(), mix.predictions.loc[issue])
    assert_array_equal(observed.get_ydata(), Y["2024-03-03 21:00":"2024-03-08 07:00"])
    assert moment.get_xdata()[0] == pytest.approx(dates.date2num(issue), abs=1e-6)


def test_bad_choices_are_refused(mix):
    plain = Mixture(Y, FORECASTS[DAYS == 0].droplevel("issued"), schedule="one step")
    for call in (
        lambda: plain.summary("lead"),
        lambda: plain.band().summary(["month", "lead"]),
        lambda: plain.plot("issue"),
        lambda: plain.plot(lead="1D"),
    ):
        with pytest.raises(ValueError, match=r"needs forecasts on an index named \(issued, time\)"):
            call()
    for message, options in {
        "No row has the lead": {"lead": "9D"},
        "a duration such as": {"lead": 2},
        "Nothing was issued": {"issued": "2023"},
        "not both": {"lead": "1D", "issued": "latest"},
    }.items():
        with pytest.raises(ValueError, match=message):
            mix.plot("weights", **options)


def test_the_report_lists_the_latest_issue(subjects, tmp_path):
    page = subjects["mixture"].report(tmp_path / "page.html").read_text("utf-8")
    assert "By lead" in page and "72 forecasts issued 2024-04-01 08:00, with 90% limits" in page
    assert f"{subjects['mixture'].predictions.iloc[-1]:,.0f}" in page.partition("Coming forecasts")[2]


def test_the_explorer_chooses_a_lead_or_an_issue(mix):
    explorer = mix.explore()
    controls = explorer.controls
    controls["view"].value, controls["lead"].index = "weights", 2
    titles = [eval(explorer.code).axes[0].get_title("left")]
    controls["view"].value, controls["issued"].index = "issue", 2
    titles.append(eval(explorer.code).axes[0].get_title("left"))
    controls["view"].value = "scenarios"
    titles.append(eval(explorer.code).axes[0].get_title("left"))
    pyplot.close("all")
    assert titles.pop() == "Scenarios (issued 2024-03-31 08:00)"
    assert titles == ["Weights (lead 24 h to 47 h)", "Forecast issued 2024-03-31 08:00"]
