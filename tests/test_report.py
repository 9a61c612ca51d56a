import base64
import io
import re

import numpy as np
import pandas as pd
import pytest
from PIL import Image

from mixture import Mixture, QuantileMixture, Schedule
from mixture._scores.naive import naive_forecast
from mixture._views.drawing.style import FONT
from mixture._views.report.figures import DPI
from support.browser import needs_chromium, new_page
from support.data import synthetic
from support.leads import horizons
from support.pages import HOSTILE, Page

TITLE = "</title><script>document.title = 'run'</script> $body"
LONG = "Northern_Transmission_Operator_Ensemble_Model_{}"


@pytest.fixture(scope="module")
def reported(tmp_path_factory):
    """65 experts with long names, large numbers, faults, and a day that waits."""
    y, experts = (1e6 * part for part in synthetic(48 * 70, 65))
    experts.iloc[:9, -1] = np.nan
    y.iloc[-48:] = np.nan
    experts.columns = [*HOSTILE, *map(LONG.format, range(62))]
    experts[HOSTILE] = (experts[HOSTILE] + 9 * y.ffill().to_numpy()[:, None]) / 10
    experts.iloc[1000:1100, 5] *= 1000
    y.iloc[500:504] = -9e12
    mix = Mixture(y.rename(LONG.format("<u>")), experts, schedule=Schedule.day_ahead())
    path = tmp_path_factory.mktemp("report") / "load.html"
    return mix, mix.report(path, title=TITLE, level=0.8, unit="<s>$")


@pytest.fixture
def written(tmp_path, monkeypatch):
    """A function that gives the HTML of a report's first page, and of the rest. It renders no image."""
    monkeypatch.setattr("matplotlib.backends.backend_agg.FigureCanvasAgg.print_png", lambda *_, **__: None)

    def write(mix, **options):
        html = mix.report(tmp_path / "report.html", **options).read_text(encoding="utf-8")
        return html.partition('<div id="front">')[2].split('<div id="details">')

    return write


def wandering(rows=24 * 70, waiting=24, freq="h"):
    """A series whose level drifts, so that last week's values are poor, and three good experts."""
    random = np.random.default_rng(0)
    index = pd.date_range("2024-01-01", periods=rows, freq=freq) if freq else pd.RangeIndex(rows)
    signal = 5000 + 800 * np.sin(np.arange(rows) * np.pi / 12) + random.normal(0, 40, rows).cumsum()
    y = pd.Series(signal + random.normal(0, 20, rows), index, name="load")
    y.iloc[rows - waiting :] = np.nan
    return y, pd.DataFrame(signal[:, None] + random.normal(0, 40, (rows, 3)), index, list("abc"))


def tiles(html):
    """The tone and the text of each tile, by its label."""
    found = re.findall(r'<div class="(\w+)">([^<]*) (<b>.*?)</div>', html)
    return {Page(label).text: (tone, Page(rest).text) for tone, label, rest in found}


def test_a_large_report_is_one_small_file(reported):
    _, path = reported
    tags = Page(path.read_text(encoding="utf-8")).tags
    sources = [attributes[name] for _, attributes in tags for name in ("src", "href") if name in attributes]
    assert len(sources) >= 6 and all(source.startswith("data:image/png") for source in sources)
    assert not {"script", "u", "s"} & set(dict(tags)) and path.stat().st_size < 5e6
    assert list(path.parent.iterdir()) == [path]


def test_the_report_holds_the_results(reported):
    mix, path = reported
    text, band = Page(path.read_text(encoding="utf-8")).text, mix.band(0.8)
    assert all(words in text for words in [TITLE, *HOSTILE, "day ahead, issued at midnight"])
    assert f"{band.coverage:.1%} of 3,308 observations" in text and "leave out 4 readings" in text
    for time, row in band.to_frame().tail(48).iterrows():
        assert f"{time:%Y-%m-%d %H:%M}{row['lower']:,.0f}{row['forecast']:,.0f}{row['upper']:,.0f}" in text


def test_no_chart_runs_off_its_image(reported):
    for source in re.findall(r'base64,([^"]+)', reported[1].read_text(encoding="utf-8")):
        pixels = np.asarray(Image.open(io.BytesIO(base64.b64decode(source))).convert("L"))
        assert (pixels[[0, -1]] == 255).all() and (pixels[:, [0, -1]] == 255).all()


CUT = """width => [...document.querySelectorAll('body *')].filter(e => {
    const box = e.getBoundingClientRect();
    return box.left < 0 || box.right > width + 0.5 || e.scrollWidth > e.clientWidth + 1 && e.clientWidth;
}).map(e => e.outerHTML.slice(0, 80))"""
UNLABELLED = """[...document.querySelectorAll('td:not(:empty)')].filter(cell => !cell.checkVisibility()
    || !cell.closest('table').tHead.checkVisibility()
       && !getComputedStyle(cell, '::before').content.includes(cell.dataset.label)).length"""
SCALES = """[...document.querySelectorAll('figure')].map(figure => [...figure.querySelectorAll('img')]
    .filter(image => image.checkVisibility()).map(image => image.clientWidth / image.naturalWidth))"""


@needs_chromium
def test_the_report_can_be_read_on_a_phone_and_on_paper(reported):
    with new_page() as page:
        page.goto(reported[1].as_uri())
        assert page.title() == page.inner_text("h1") == TITLE
        for media, width in [("screen", 360), ("screen", 701), ("print", 680)]:  # A4, less its margins
            page.set_viewport_size({"width": width, "height": 800})
            page.emulate_media(media=media)
            assert page.evaluate(CUT, width) == [] and page.evaluate(UNLABELLED) == 0
            assert all(FONT * DPI / 72 * scale >= 11 for (scale,) in page.evaluate(SCALES))  # pixels
        assert page.locator("#front").bounding_box()["height"] < 267 / 25.4 * 96


def test_the_first_page_has_the_peak_the_total_and_the_record(written):
    y, experts = wandering()
    mix = Mixture(y, experts, schedule="day ahead")
    front, details = written(mix, unit="MW")
    shown = tiles(front)
    for label, of, unit in [("Peak", "max", "MW"), ("Total", "sum", "MWh")]:
        day = mix.band(of=of).to_frame().iloc[-1]
        assert shown[label][1] == f"{day.forecast:,.0f} {unit} range {day.lower:,.0f} to {day.upper:,.0f}"
    chances = mix.peak_times(period="2024-03-10")
    likeliest, earliest, latest = re.findall(r"\d\d:00", shown["Likeliest peak time"][1])
    assert likeliest == f"{chances.idxmax():%H:%M}" and chances.between_time(earliest, latest).sum() >= 0.9

    errors, naive = (mix.predictions - y).abs(), (y.shift(168) - y).abs()
    assert shown["Average error"][1].startswith(f"{errors.mean():.2f} MW")
    saved = 1 - errors[naive.notna()].mean() / naive.mean()
    assert shown["Beside last week's values"] == ("good", f"✓ Better The error was {saved:.0%} smaller.")
    assert f"{mix.band().coverage:.1%} of the time" in shown["The 90% range held"][1]
    assert not re.search("MLpol|RMSE|loss|oracle", front) and "MLpol" in details
    assert f"{mix.worst().index[0]:%Y-%m-%d}" in details and "Scores without each expert" in details


def test_a_bad_result_looks_bad(written):
    y, experts = wandering()
    weekly = pd.Series(np.resize(y[:168], len(y)), y.index) + np.random.default_rng(1).normal(0, 5, len(y))
    narrow = pd.concat({(name, tau): experts[name] + tau for name in "ab" for tau in (0.05, 0.95)}, axis=1)
    shown = tiles(written(QuantileMixture(weekly, narrow, schedule="day ahead", screen=False))[0])
    assert shown["Beside last week's values"][0] == shown["The 90% range held"][0] == "bad"
    assert "Worse" in shown["Beside last week's values"][1] and "narrow" in shown["The 90% range held"][1]


def test_a_good_record_does_not_hide_a_bad_month(written):
    y, experts = wandering(600, 1, "D")
    experts.iloc[-29:] += 3000
    front = written(Mixture(y, experts, screen=False))[0]
    assert tiles(front)["Beside last week's values"][1].startswith("✓ Better")
    assert "✗ In the last 28 days, the forecasts were worse than last week's values" in Page(front).text


def test_a_month_is_set_beside_the_one_before(written):
    y, experts = wandering()
    y["2024-01-20 03:00"] = y["2024-02-10 03:00"] = -1e6
    mix = Mixture(y, experts, schedule="day ahead")
    front, details = (Page(html).text for html in written(mix, period="2024-02"))
    now, before = (mix.summary(period=month).loc["mixture", "MAE"] for month in ("2024-02", "2024-01"))
    assert f"February 2024January 2024average error{now:.2f}{before:.2f}" in front
    assert all(f"{day:%Y-%m-%d}" in details for day in mix.worst(5, period="2024-02").index)
    assert "2024-02-10 03:00" in details and not re.search("2024-0[13]-", details)


def test_with_leads_the_report_goes_by_issue(written):
    y, experts = horizons(45)
    now = pd.Timestamp("2024-03-05 08:00", tz=y.index.tz)
    mix = Mixture(y[y.index < now], experts.loc[:now])
    text = Page(written(mix)[0]).text
    for (_, day), peak in mix.band(of="max").to_frame().tail(6).iterrows():
        assert f"{day:%Y-%m-%d}{peak.forecast:,.0f}{peak.lower:,.0f} to {peak.upper:,.0f}" in text
    february = (mix.predictions - mix.y).loc["2024-02"].abs()
    front = written(mix, period="2024-02")[0]
    assert tiles(front)["Average error"][1].startswith(f"{february.mean():.4g}")
    assert "The period before has no scored forecast" in front


@pytest.mark.parametrize(
    ("freq", "waiting", "schedule", "coming", "naive"),
    [
        ("h", 24, "one step", ["Next", "Highest"], "last week's values"),
        ("D", 7, Schedule.every("W-MON"), ["Peak", "Likeliest", "Sum"], "last week's values"),
        ("W", 0, None, [], "last week's values"),
        ("MS", 1, None, ["Next"], "last year's values"),
        (None, 6, Schedule(6), ["Peak", "Likeliest", "Sum"], "the last known value"),
    ],
)
def test_the_first_page_shows_what_the_rows_allow(written, freq, waiting, schedule, coming, naive):
    front = written(Mixture(*wandering(210, waiting, freq), schedule=schedule))[0]
    labels = list(tiles(front))
    assert [label.split()[0] for label in labels[:-3]] == coming and labels[-2] == f"Beside {naive}"
    assert ("No forecast is waiting" in front) == (waiting == 0)


def test_last_weeks_values_were_known_at_the_issue():
    y, experts = horizons(58, Schedule.every("1D", at="08:00", horizon="10D"))
    naive = naive_forecast(Mixture(y, experts).snapshot())
    issued, times = (experts.index.get_level_values(name) for name in ("issued", "time"))
    week = pd.Timedelta(days=7)
    expected = y["2024-02-01 08:00":].reindex(times - week * ((times - issued) // week + 1))
    np.testing.assert_array_equal(naive, expected)
    assert naive.name == "the last known week's values"


def test_a_notebook_shows_a_link(reported, monkeypatch):
    path = reported[1].with_name("a <b> #1.html")
    assert Page(path._repr_html_()).tags[0][1]["href"] == path.as_uri()
    monkeypatch.chdir(path.parent)
    assert Page(path._repr_html_()).tags == [("a", {"href": "a%20%3Cb%3E%20%231.html", "target": "_blank"})]


def test_a_report_before_any_observation(tmp_path):
    path = Mixture(None, synthetic(2000, 2)[1].to_numpy()).report(tmp_path / "waiting.html")
    assert "2,000 forecasts with 90% limits. The first 960" in path.read_text(encoding="utf-8")


def test_a_refused_report_keeps_the_old_file(tmp_path):
    mix, path = Mixture(*synthetic(20, 2)), tmp_path / "old.html"
    path.write_text("old")
    with pytest.raises(ValueError, match="level"):
        mix.report(path, level=90)
    with pytest.raises(ValueError, match="folder that exists"):
        mix.report(tmp_path / "absent" / "new.html")
    with pytest.raises(ValueError, match="has no rows"):
        mix.report(path, period="2001-05")
    assert path.read_text() == "old"
