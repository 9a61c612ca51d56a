import matplotlib
import numpy as np
import pandas as pd
import pytest
from matplotlib import dates, pyplot
from matplotlib.collections import PolyCollection
from matplotlib.colors import to_hex
from matplotlib.figure import Figure

from mixture import Mixture, Schedule
from mixture._quantile_mixture import QuantileMixture
from mixture._views import VIEWS
from mixture._views.drawing.colours import MISS, OUTAGE
from support.data import synthetic

pytestmark = pytest.mark.filterwarnings(
    "error::UserWarning",
    "error::RuntimeWarning",
    # Old matplotlib calls pyparsing by names whose deprecation is a UserWarning too.
    "ignore::DeprecationWarning:matplotlib",
    "ignore::DeprecationWarning:pyparsing",
)
HOSTILE = ["<b>bold", "$_{ $", "_hidden"]


@pytest.fixture(scope="module")
def mix():
    y, experts = synthetic(48 * 40, 3, gappy=True)
    y["1975-01-10":"1975-01-12"] = y["1975-02-09"] = np.nan
    experts = experts.set_axis(HOSTILE, axis=1)
    return Mixture(y.rename("$\\load$"), experts, "EWA", schedule=Schedule.day_ahead())


@pytest.fixture(autouse=True)
def no_open_figure():
    pyplot.close("all")


def draw(subject, kind, **options):
    return subject.plot(kind, ax=Figure().add_subplot(), **options)


def legend(ax):
    """The artists of the legend by name."""
    box = ax.get_legend()
    names = [text.get_text().replace("\\$", "$") for text in box.get_texts()]
    return dict(zip(names, box.legend_handles, strict=True))


def line(ax, name):
    look = legend(ax)[name]
    return next(
        each for each in ax.lines if (each.get_color(), each.get_lw()) == (look.get_color(), look.get_lw())
    )


@pytest.mark.parametrize("kind", VIEWS["mixture"].figures)
def test_every_figure_renders_and_leaves_no_trace(mix, kind):
    pyplot.get_backend()
    settings = dict(matplotlib.rcParams)
    figure = mix.plot(kind, title="$_{ $", unit="$^$")
    figure.draw_without_rendering()
    pyplot.close(figure)
    assert isinstance(figure, Figure) and dict(matplotlib.rcParams) == settings
    assert figure.axes[0].get_title("left") == r"\$_{ \$"

    ax = Figure().add_subplot()
    drawn = mix.plot(kind, ax=ax, period="1975-01-20")
    assert drawn is ax or drawn == figure_of(drawn).axes
    assert not pyplot.get_fignums()


def figure_of(drawn):
    return (drawn[0] if isinstance(drawn, list) else drawn).figure


def test_figures_of_oracles_bands_and_quantiles(mix):
    levels = {name: pd.DataFrame({0.1: f - 200, 0.5: f, 0.9: f + 200}) for name, f in mix.experts.items()}
    subjects = {
        "oracle": mix.oracle("shifting"),
        "band": mix.band(),
        "quantiles": QuantileMixture(mix.y, pd.concat(levels, axis=1)),
    }
    for name, subject in subjects.items():
        for kind in VIEWS[name].figures:
            assert draw(subject, kind).has_data()
            ax = draw(subject, kind, period=("1975-01-08", "1975-01-14"))
            ax.figure.draw_without_rendering()
            assert ax.has_data()
    shares = line(draw(subjects["quantiles"], None), "mixture").get_ydata()
    np.testing.assert_allclose(shares, 100 * subjects["quantiles"].reliability())


def awkward():
    y, experts = synthetic(30, 2)
    indexes = {
        "text": [f"${row}_{{$" for row in range(30)],
        "periods": pd.period_range("2020-01", periods=30, freq="M"),
        "pairs": pd.MultiIndex.from_product([range(2000, 2010), list("abc")]),
        "repeats": [1, 2, 3] * 10,
    }
    for name, index in indexes.items():
        yield pytest.param(y.set_axis(index), experts.set_axis(index), id=name)
    yield pytest.param(y[:1], experts[:1], id="one row")
    yield pytest.param(None, experts, id="unobserved")
    yield pytest.param(y, experts * np.nan, id="all asleep")
    yield pytest.param(y * 0, (experts * 0).iloc[:, :1].mask(y > 5700), id="zeros")


@pytest.mark.parametrize(("y", "experts"), list(awkward()))
def test_awkward_data_is_drawn(y, experts):
    mix = Mixture(y, experts)
    panels = {"overview", "forecast", "weights", "ranking"}  # the overview draws the other three
    for kind in sorted(
        set(VIEWS["mixture"].figures) - panels - {"errors", "calendar", "learned", "daily_errors"}
    ):
        assert draw(mix, kind).get_title("left")
    figure_of(draw(mix, "overview")).draw_without_rendering()


def test_a_long_series_keeps_its_peaks():
    y, experts = synthetic(50_000, 2)
    y.iloc[[12_345, 40_001]] = 20_000, -3_000
    lines = draw(Mixture(y, experts, screen=False), "forecast", level=None).lines
    values = np.concatenate([each.get_ydata() for each in lines])
    assert len(values) < 2_000 and (np.nanmax(values), np.nanmin(values)) == (20_000, -3_000)


def test_a_day_seen_only_at_night_is_no_collapse_and_the_unit_is_said_once():
    y, experts = synthetic(48 * 40 + 2, 2)
    y["1975-01-20 01:00":"1975-01-21 22:00"] = np.nan
    y["1975-01-21 23:00"] = 9_000
    ax = draw(Mixture(y.rename("load [MW]"), experts), "forecast", level=None, unit="MW")
    highs = ax.lines[1].get_ydata()
    assert np.nanmin(highs) > 5_700 and np.nanmax(highs) == 9_000
    assert ax.get_ylabel() == "load [MW]"


def test_curves_end_on_the_numbers_of_the_tables(mix):
    def last(kind, name, **options):
        return pd.Series(line(draw(mix, kind, period=period, **options), name).get_ydata()).dropna().iloc[-1]

    period = ("1975-01-15", "1975-02-01")
    table = mix.summary(period=period)
    ours, convex = table.loc["mixture"], table.loc["convex oracle"]
    assert last("loss", "mixture") == pytest.approx(ours["RMSE"])
    assert last("loss", "_hidden") == pytest.approx(table.loc["_hidden", "RMSE"])
    assert last("residuals", "mixture") == pytest.approx(-ours["bias"] * ours["rows"])
    regret = (ours["loss"] - convex["loss"]) * ours["rows"]
    assert last("regret", "convex oracle", against="convex") == pytest.approx(regret)
    sundays = mix.summary("weekday", period).loc[("Sunday", "mixture"), "RMSE"]
    assert last("errors", "mixture", by="weekday") == pytest.approx(sundays)
    ranked = [
        label.get_text().replace("\\$", "$")
        for label in draw(mix, "ranking", period=period).get_yticklabels()
    ]
    assert ranked == list(table.sort_values("loss").index)


def test_the_misses_are_the_bands(mix):
    rows = mix.band(0.8).to_frame()["1975-01-20":"1975-01-25"]
    ax = draw(mix, "forecast", level=0.8, period=("1975-01-20", "1975-01-25"))
    (dots,) = (each for each in ax.lines if each.get_color() == MISS)
    np.testing.assert_array_equal(dots.get_ydata(), rows.query("y < lower or y > upper")["y"])


def test_outages_and_holes_are_shaded_but_not_tomorrow(mix):
    kept = mix.y.index.day != 20
    ax = draw(Mixture(mix.y[kept], mix.experts[kept]), "forecast", level=None)
    (shading,) = (each for each in ax.collections if to_hex(each.get_facecolor()[0]) == OUTAGE.lower())
    middles = [path.vertices[:4, 0].mean() for path in shading.get_paths()]
    assert [f"{time:%d %b}" for time in dates.num2date(middles, "Europe/Paris")] == ["11 Jan", "20 Jan"]


def test_dates_are_on_the_datas_clock(mix):
    ax = draw(mix, "forecast", period="1975-01-20")
    assert ax.get_xticklabels()[0].get_text() == "00:00\n20 Jan 1975"
    assert ax.get_xticks()[0] == pytest.approx(dates.date2num(pd.Timestamp("1975-01-20", tz="Europe/Paris")))


def test_an_expert_has_one_colour_and_lesser_ones_are_folded():
    mix = Mixture(*synthetic(300, 65))
    stack = legend(draw(mix, "weights"))
    assert len(stack) == 8 and "58 others" in stack and mix.summary().index[2] in stack
    lines = legend(draw(mix, "loss", period="1975-01-03"))
    shared = set(stack) & set(lines) - {"58 others"}
    assert len(shared) > 3
    assert all(to_hex(stack[name].get_facecolor()) == to_hex(lines[name].get_color()) for name in shared)


def test_signed_weights_are_lines():
    y, experts = synthetic(100, 2)
    ridge = Mixture(y, experts.assign(expert1=-experts["expert1"]), "Ridge")
    ax = draw(ridge, "weights")
    assert not any(isinstance(each, PolyCollection) for each in ax.collections)
    np.testing.assert_array_equal(line(ax, "expert1").get_ydata(), ridge.weights["expert1"])


@pytest.mark.parametrize(
    ("options", "error", "words"),
    [
        ({"kind": "pie"}, ValueError, "Use one of overview"),
        ({"kind": "weights", "level": 0.9}, TypeError, "no option 'level'"),
        ({"level": 90}, ValueError, "write 0.9"),
        ({"period": "2030"}, ValueError, "has no rows"),
        ({"kind": "weights", "colours": ["red"]}, TypeError, "map names to colours"),
        ({"kind": "loss", "window": 0}, ValueError, "window"),
        ({"kind": "ranking", "top": -1}, ValueError, "top must be a whole number"),
    ],
)
def test_a_bad_call_says_why_and_leaves_no_figure(mix, options, error, words):
    with pytest.raises(error, match=words):
        mix.plot(**options)
    assert not pyplot.get_fignums()


def test_one_level_or_one_expert_needs_no_list(mix):
    assert "5–95%" in legend(draw(mix, "fan", levels=0.9))
    y, experts = synthetic(20, 2)
    for names in ([3, 4], [("a", 1), ("a", 2)]):
        alone = Mixture(y, experts.set_axis(names, axis=1)).rerun(experts=names[1])
        np.testing.assert_allclose(alone.predictions, experts["expert1"])


def test_an_empty_context_column_is_named():
    y, experts = synthetic(20, 2)
    with pytest.raises(ValueError, match="'wind' of the context is empty"):
        draw(Mixture(y, experts, context=pd.DataFrame({"wind": y * np.nan})), "learned")


def test_a_title_of_your_own_keeps_clear_of_the_legend(mix):
    usual, own = draw(mix, "weights"), draw(mix, "weights", title="Mine")
    assert own.get_title("left") == "Mine" and own.get_tightbbox().y1 == pytest.approx(
        usual.get_tightbbox().y1, abs=2
    )


def test_snapshots_are_read_only_and_hold_the_results(mix):
    for subject in (mix, mix.oracle()):
        snapshot = subject.snapshot()
        np.testing.assert_array_equal(snapshot.predictions, subject.predictions)
        for values in (snapshot.predictions, snapshot.known, snapshot.data.y, snapshot.data.experts):
            with pytest.raises(ValueError, match="read-only"):
                values[0] = 0


@pytest.mark.parametrize("names", [[2, 0, 1], [("a", 1), ("a", 2), ("b", 1)]])
def test_the_path_is_drawn_whatever_the_experts_are_called(names):
    y, experts = synthetic(60, 3)
    usual, renamed = (
        draw(Mixture(y, frame).oracle("shifting", switches=5), "path")
        for frame in (experts, experts.set_axis(pd.Index(names), axis=1))
    )
    spells = [[len(bars.get_paths()) for bars in ax.collections] for ax in (usual, renamed)]
    assert spells[0] == spells[1] and sum(spells[0]) > 1
