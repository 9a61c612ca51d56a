import io
import sys

import pytest

from mixture import datasets, experts
from mixture.__main__ import main


@pytest.mark.parametrize("encoding", ["ascii", "cp932"])
def test_the_main_job_prints_in_any_encoding(encoding, tmp_path, monkeypatch):
    load = datasets.victoria()["load"]
    lags = load.shift([48, 336]).loc["2014-12-15":]
    lags.attrs["schedule"] = {"block": "1D"}
    monkeypatch.setattr(experts, "build", lambda *_, **__: lags)  # the real builders take half a minute
    monkeypatch.setattr(sys, "stdout", io.TextIOWrapper(io.BytesIO(), encoding))
    main([str(tmp_path / "été.html")])
    sys.stdout.seek(0)
    assert "Wrote" in sys.stdout.read() and (tmp_path / "été.html").exists()


def test_the_report_may_go_to_the_home_folder(tmp_path, monkeypatch):
    lags = datasets.victoria()["load"].shift([48, 336]).loc["2014-12-28":]
    lags.attrs["schedule"] = {"block": "1D"}
    monkeypatch.setattr(experts, "build", lambda *_, **__: lags)
    for variable in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(variable, str(tmp_path))
    main(["~/load.html"])
    assert (tmp_path / "load.html").exists()
