import io
import sys

import pytest

from mixture import Forecaster, experts
from mixture.__main__ import main


@pytest.fixture(autouse=True)
def quick_builders(monkeypatch):
    """The real ones take half a minute."""
    naive = {period: experts.SeasonalNaive(period) for period in ("1D", "7D")}

    def forecaster(load, **options):
        return Forecaster(load["2014-12":], **options | {"start": "2014-12-15", "builders": naive})

    monkeypatch.setattr("mixture.__main__.Forecaster", forecaster)


@pytest.mark.parametrize("encoding", ["ascii", "cp932"])
def test_the_main_job_prints_in_any_encoding(encoding, tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "stdout", io.TextIOWrapper(io.BytesIO(), encoding))
    main([str(tmp_path / "été.html")])
    sys.stdout.seek(0)
    assert "Wrote" in sys.stdout.read() and (tmp_path / "été.html").exists()


def test_the_report_may_go_to_the_home_folder(tmp_path, monkeypatch):
    for variable in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(variable, str(tmp_path))
    main(["~/load.html"])
    assert (tmp_path / "load.html").exists()
