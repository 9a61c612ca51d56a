"""Figures, the explorer and the report show what was set aside, and keep to the limits."""

import numpy as np
import pandas as pd
import pytest
from matplotlib import dates
from matplotlib.collections import LineCollection
from matplotlib.colors import to_hex
from matplotlib.figure import Figure

from mixture import Mixture, QuantileMixture
from mixture._views.drawing.colours import EXPERTS, SET_ASIDE
from support.faults import DAY, faulty_vendors, vendors

PERIOD = ("2024-01-15", None)


@pytest.fixture(scope="module")
def mix():
    return Mixture(*faulty_vendors(), "EWA", schedule=DAY, limits=(4300, None))


def draw(subject, kind, **options):
    return subject.plot(kind, ax=Figure().add_subplot(), **options)


def names(ax):
    return [text.get_text() for text in ax.get_legend().get_texts()]


def shaded(ax):
    pink = [each for each in ax.collections if SET_ASIDE.lower() in map(to_hex, each.get_facecolor())]
    return [path.vertices[:, 0] for each in pink for path in each.get_paths()]


def days(runs):
    return [f"{dates.num2date((run.min() + run.max()) / 2):%m-%d}" for run in runs]


@pytest.mark.parametrize(
    "kind",
    ["forecast", "fan", "coverage", "weights", "contribution", "correction", "parameters", "loss", "regret"],
)
def test_faulty_observations_are_shaded_and_are_no_outage(mix, kind):
    ax = draw(mix, kind, period=PERIOD)
    assert days(shaded(ax)) == ["01-20"]
    assert names(ax).count("24 readings set aside") == 1 and "outage" not in names(ax)


def test_faulty_values_do_not_set_the_scale(mix):
    y, forecasts = faulty_vendors()
    pairs = {name: pd.DataFrame({0.1: values - 99, 0.9: values + 99}) for name, values in forecasts.items()}
    quantiles = QuantileMixture(y, pd.concat(pairs, axis=1), schedule=DAY)
    for ax in (
        draw(mix, "forecast", period=PERIOD, level=None),
        draw(mix, "fan", period=PERIOD),
        draw(mix.oracle(), "forecast", period=PERIOD),
        draw(quantiles, "fan", period=PERIOD),
    ):
        assert 3500 < ax.get_ylim()[0] < ax.get_ylim()[1] < 6500 and days(shaded(ax)) == ["01-20"]
    drawn = draw(quantiles, "reliability").lines[1].get_ydata()
    np.testing.assert_allclose(drawn, 100 * quantiles.reliability())


@pytest.mark.parametrize("kind", ["weights", "contribution", "loss", "residuals"])
def test_an_experts_faults_are_marked_in_its_colour(mix, kind):
    (lane,) = (each for each in draw(mix, kind).collections if isinstance(each, LineCollection))
    assert to_hex(lane.get_color()[0]) == EXPERTS[0].lower()
    assert days(run[:, 0] for run in lane.get_segments()) == ["02-02"]
    assert "forecasts set aside" not in names(draw(mix, kind, period="2024-01"))


def test_an_expert_that_is_scored_without_its_faults_has_a_star(mix):
    ax = draw(mix, "ranking")
    assert {"a*", "b", "c"} <= {label.get_text() for label in ax.get_yticklabels()}
    assert "faults left out" in names(ax) and "a*" in names(draw(mix, "errors"))


def test_thousands_of_runs_make_few_shapes():
    y, forecasts = vendors(1000)
    y.iloc[500::7] = -9999
    mix = Mixture(y, forecasts, schedule=DAY)
    assert len(mix.flags) > 3000 and 0 < len(shaded(draw(mix, "weights"))) <= 500


def test_bands_and_fans_keep_to_the_limits(mix):
    for kind in ("forecast", "fan"):
        ribbons = draw(mix, kind, period="2024-01-25").collections
        assert min(path.vertices[:, 1].min() for each in ribbons for path in each.get_paths()) == 4300


@pytest.mark.parametrize("screen", [True, False])
def test_the_explorer_keeps_the_screen_and_the_limits(screen):
    mix = Mixture(*faulty_vendors(), schedule=DAY, screen=screen, limits=(4300, None))
    explorer = mix.explore()
    explorer.controls["view"].value, explorer.controls["rule"].value = "weights", "BOA"
    assert ("24 faulty observations" in explorer.status.value) == screen
    assert eval(explorer.code.partition(".plot")[0]).predictions.min() == 4300


def test_the_report_lists_the_longest_runs_as_text(tmp_path):
    y, forecasts = faulty_vendors()
    y.iloc[100:400:15] = y.iloc[-1] = -9999
    mix = Mixture(y, forecasts.rename(columns={"a": "<i>a"}), schedule=DAY)
    page = mix.report(tmp_path / "r.html").read_text("utf-8")
    section = page.partition("<h2>Values set aside")[2]
    assert "93 faulty values, in 23 runs" in section and "That leaves 8 values in 8 runs" in section
    assert "&lt;i&gt;a" in section and "wrong unit" in section and "<i>" not in page
    assert "No forecast is waiting" in page
