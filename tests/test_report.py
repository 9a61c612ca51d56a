import numpy as np
import pytest

from mixture import Mixture, Schedule
from support.browser import needs_chromium, new_page
from support.data import synthetic
from support.pages import HOSTILE, Page

TITLE = "</title><script>document.title = 'run'</script> $body"


@pytest.fixture(scope="module")
def reported(tmp_path_factory):
    y, experts = (1000 * part for part in synthetic(48 * 1040, 65))  # wide numbers, for the printed page
    experts.iloc[:9, -1] = np.nan
    y.iloc[-48:] = np.nan
    experts.columns = [*HOSTILE, *experts.columns[3:]]
    experts[HOSTILE] = (experts[HOSTILE] + 9 * y.ffill().to_numpy()[:, None]) / 10
    mix = Mixture(y, experts, schedule=Schedule.day_ahead())
    return mix, mix.report(tmp_path_factory.mktemp("report") / "load.html", title=TITLE, level=0.8)


def test_a_large_report_is_one_small_file(reported):
    _, path = reported
    tags = Page(path.read_text(encoding="utf-8")).tags
    sources = [attributes[name] for _, attributes in tags for name in ("src", "href") if name in attributes]
    assert len(sources) >= 6 and all(source.startswith("data:image/png") for source in sources)
    assert "script" not in dict(tags) and path.stat().st_size < 5e6
    assert list(path.parent.iterdir()) == [path]


def test_the_report_holds_the_results(reported):
    mix, path = reported
    text, band = Page(path.read_text(encoding="utf-8")).text, mix.band(0.8)
    assert all(words in text for words in [TITLE, *HOSTILE, "day ahead, issued at midnight"])
    assert f"{band.coverage:.1%} of 49,872 observations" in text
    for time, row in band.to_frame().tail(48).iterrows():
        assert f"{time:%Y-%m-%d %H:%M}{row['lower']:,.0f}{row['forecast']:,.0f}{row['upper']:,.0f}" in text


@needs_chromium
def test_the_report_shows_and_fits_a_printed_page(reported):
    with new_page(width=680) as page:  # A4, less its margins
        page.emulate_media(media="print")
        page.goto(reported[1].as_uri())
        assert page.title() == page.inner_text("h1") == TITLE
        assert page.evaluate("[...document.images].every(image => image.naturalWidth > 1000)")
        assert page.evaluate("[...document.querySelectorAll('*')].every(e => e.scrollWidth <= 680)")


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
    assert path.read_text() == "old"
