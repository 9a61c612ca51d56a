import io
import subprocess
import sys

import pytest

from mixture import Forecaster, experts
from mixture.__main__ import main

NAIVE = {period: experts.SeasonalNaive(period) for period in ("1D", "7D")}


def shorten(monkeypatch, **changes):
    """Give the job its last weeks only. `.ci/run` runs it whole, and the README's example is as large."""

    def forecaster(load, **options):
        return Forecaster(load["2014-11":], **options | {"start": "2014-12-15"} | changes)

    monkeypatch.setattr("mixture.__main__.Forecaster", forecaster)


def test_the_main_job(tmp_path, monkeypatch, capsys):
    shorten(monkeypatch)
    monkeypatch.chdir(tmp_path)
    main([])
    printed = capsys.readouterr().out
    assert "day ahead, issued at midnight" in printed and "lightgbm" in printed
    assert "48 forecasts with 90% limits, in MW" in (tmp_path / "load.html").read_text(encoding="utf-8")


def test_the_package_runs_as_a_program():
    assert b"usage: python -m mixture" in subprocess.check_output([sys.executable, "-m", "mixture", "--help"])


@pytest.mark.parametrize("encoding", ["ascii", "cp932"])
def test_the_main_job_prints_in_any_encoding(encoding, tmp_path, monkeypatch):
    shorten(monkeypatch, builders=NAIVE)
    monkeypatch.setattr(sys, "stdout", io.TextIOWrapper(io.BytesIO(), encoding))
    main([str(tmp_path / "été.html")])
    sys.stdout.seek(0)
    assert "Wrote" in sys.stdout.read() and (tmp_path / "été.html").exists()


def test_the_report_may_go_to_the_home_folder(tmp_path, monkeypatch):
    shorten(monkeypatch, builders=NAIVE)
    for variable in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(variable, str(tmp_path))
    main(["~/load.html"])
    assert (tmp_path / "load.html").exists()
