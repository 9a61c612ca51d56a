import socket
import sys
import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import pandas as pd
import pytest

from mixture import datasets


@pytest.fixture
def serve(monkeypatch):
    """Points france_weekly at a folder on a loopback server."""
    pytest.importorskip("pooch")
    pytest.importorskip("rdata")
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    servers = []

    def start(folder):
        server = HTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=folder))
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        servers.append(server)
        address = f"http://127.0.0.1:{server.server_port}/electric_load.RData"
        monkeypatch.setattr(datasets, "_FRANCE_URL", address)

    yield start
    for server in servers:
        server.shutdown()
        server.server_close()


def test_victoria_is_three_years_on_melbourne_time():
    load = datasets.victoria()
    assert list(load) == ["load", "temperature", "holiday"]
    assert str(load.index.tz) == "Australia/Melbourne"
    assert len(load) == 52_608
    assert load.notna().all(axis=None)
    assert (load.index[1:] - load.index[:-1] == pd.Timedelta("30min")).all()
    assert (len(load.loc["2014-04-06"]), len(load.loc["2014-10-05"])) == (50, 46)
    assert load.loc["2014-12-25", "holiday"].all()


def test_tetouan_is_three_zones_on_every_half_hour():
    load = datasets.tetouan()
    assert list(load) == ["zone", "time", "load", "temperature", "humidity"] and load.notna().all(axis=None)
    wide = load.pivot(index="time", columns="zone", values="load")
    assert wide.index.equals(pd.date_range("2017-01-01", "2017-12-30 23:30", freq="30min"))
    assert wide.iloc[-1].to_dict() == {"zone_1": 28966.3, "zone_2": 24675.1, "zone_3": 13554.9}


def test_france_weekly_downloads_once_and_then_uses_its_cache(shared, serve, tmp_path):
    serve(shared / "data/load")
    weekly = datasets.france_weekly(tmp_path / "cache")
    assert list(weekly) == ["load", "temperature", "industry", "industry_adjusted"]
    assert weekly.index.equals(pd.date_range("1996-01-01", periods=731, freq="7D"))
    published = pd.read_csv(shared / "data/panels/load_france_weekly.csv.gz")
    assert weekly["load"].iloc[-112:].tolist() == pytest.approx(published["y"].tolist())

    serve(tmp_path)  # which has no such file
    pd.testing.assert_frame_equal(datasets.france_weekly(tmp_path / "cache"), weekly)


def test_france_weekly_refuses_another_file(serve, tmp_path):
    (tmp_path / "electric_load.RData").write_text("a proxy's login page")
    serve(tmp_path)
    with pytest.raises(ValueError, match="hash"):
        datasets.france_weekly(tmp_path / "cache")
    assert not list((tmp_path / "cache").iterdir())


def test_france_weekly_says_what_to_do_offline(monkeypatch, tmp_path):
    pooch = pytest.importorskip("pooch")
    pytest.importorskip("rdata")

    def offline(*args, **options):
        raise socket.gaierror("no network")

    monkeypatch.setattr(pooch, "retrieve", offline)
    with pytest.raises(OSError, match=r"Could not download .* save it as .*electric_load\.RData"):
        datasets.france_weekly(tmp_path)


def test_france_weekly_names_its_extra(monkeypatch, tmp_path):
    monkeypatch.setitem(sys.modules, "pooch", None)
    with pytest.raises(ImportError, match="pip install pooch rdata"):
        datasets.france_weekly(tmp_path)
