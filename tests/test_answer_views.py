"""The figures of ablations, of daily errors and of the experts' own forecasts."""

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from numpy.testing import assert_allclose, assert_array_equal

from mixture import Mixture
from support.data import synthetic
from support.faults import DAY, faulty_vendors, rmse, vendors

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


def draw(mix, kind, **options):
    return mix.plot(kind, ax=Figure().add_subplot(), **options)


def texts(labels):
    return [label.get_text() for label in labels]


@pytest.fixture(scope="module")
def mix():
    return Mixture(*faulty_vendors(), schedule=DAY)


def test_the_bars_are_the_costs_of_the_tables(mix):
    for kind, table in (("ablation", mix.ablation()), ("best_sets", mix.best_sets())):
        assert_allclose([bar.get_width() for bar in draw(mix, kind).patches], table["cost"])
    many = Mixture(*synthetic(60, 20))
    order = many.ablation().index
    assert texts(draw(many, "ablation", top=2).get_yticklabels()) == [*order[:2], *order[-4:]]


def test_the_calendar_puts_each_day_in_its_week_and_names_the_worst(mix):
    ax = draw(mix, "daily_errors", unit="MW")
    cells, days = ax.collections[1].get_array().filled(np.nan), mix.worst(100)["error"]
    assert_allclose(cells.T.ravel()[:40], days.sort_index().asfreq("D"))  # it begins on a Monday
    legend = texts(ax.get_legend().get_texts())
    assert f"{days.index[0]:%Y-%m-%d}" in legend[0] and legend[-1] == "readings set aside"
    assert ax.child_axes[0].get_ylabel() == "RMSE (MW)"


@pytest.mark.parametrize(
    ("step", "each"), [("D", "day"), ("W-WED", "week"), ("ME", "month"), ("YS", "month")]
)
@pytest.mark.parametrize("rows", [2, 200])
def test_every_period_has_a_cell_of_its_own(step, each, rows):
    rows *= 4 if step == "D" else 1
    index = pd.date_range("1999-12-29", periods=rows, freq=step)
    mix = Mixture(*(part.set_axis(index) for part in synthetic(rows, 2)), screen=False)
    ax = draw(mix, "daily_errors")
    assert ax.get_title("left") == f"RMSE of each {each}"
    assert_allclose(
        np.sort(ax.collections[1].get_array().compressed()), np.sort(abs(mix.predictions - mix.y))
    )


def test_the_experts_are_drawn_as_given_but_for_their_faults(mix):
    days = slice("2024-02-01", "2024-02-02")
    observed, _, a, b, _ = (line.get_ydata() for line in draw(mix, "experts", period=days).lines)
    assert_array_equal(observed, mix.y[days])
    assert_array_equal(b, mix.experts["b"][days])
    assert np.isnan(a).tolist() == [False] * 24 + [True] * 24
    raw = draw(mix.rerun(screen=False, experts=["a", "b"], prior=[0, 1]), "experts", period=days)
    assert "a (far off)" in texts(raw.get_legend().get_texts()) and raw.get_ylim()[1] < 10_000
    colours = [draw(mix, "experts", experts=chosen).lines[-1].get_color() for chosen in (None, "c")]
    assert colours[0] == colours[1]


def test_a_late_expert_is_ranked_beside_the_mixture_on_its_rows():
    y, experts = vendors(20)
    experts.loc[:"2024-01-15", "b"] = np.nan
    mix = Mixture(y, experts, schedule=DAY)
    ax = draw(mix, "ranking")
    tick = next(line for line in ax.lines if line.get_marker() == "|")
    assert_allclose(tick.get_xdata(), rmse(mix.predictions, y["2024-01-16":]))
    assert texts(ax.get_yticklabels())[tick.get_ydata()[0]] == "b (25% of rows)"


@pytest.mark.parametrize("kind", ["ranking", "loss", "coverage", "daily_errors", "ablation"])
def test_an_empty_figure_says_what_is_missing(kind):
    y, experts = faulty_vendors(21)
    y.loc["2024-01-05"], experts.loc["2024-01-10"] = np.nan, np.nan
    mix = Mixture(y, experts, schedule=DAY)
    for day, words in (("05", "nothing is observed"), ("10", "was issued"), ("20", "set aside")):
        assert words in draw(mix, kind, period=f"2024-01-{day}").texts[0].get_text()
