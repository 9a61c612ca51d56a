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
