"""A forecaster's mornings: whether they equal the backtest, and what one costs.

A morning is `load`, `update`, `forecast` and `save`, with the default builders, on Victoria's hourly load.
Each runs in a new process, forked from one that has only imported the libraries.
"""

import multiprocessing
import tempfile
import warnings
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.measure import cpu_run, cpu_seconds, duration, heading, line, verdict
from mixture import Forecaster, Schedule, datasets
from support.desk import backtested, known_at, weather_forecasts

DAY_AHEAD, WEEK = Schedule.day_ahead(), Schedule.every("1D", at="08:00", horizon="7D")
JOBS = {"day ahead": (DAY_AHEAD, "00:00"), "seven days, with vintages": (WEEK, "08:00")}
MORNINGS = 60
# Loaded by the server from which each morning's process is forked. No forecaster has run in it.
LIBRARIES = ["mixture", "lightgbm", "numba"]


def morning(path, rows, vintages):
    desk = Forecaster.load(path).update(rows, vintages=vintages)
    issue = desk.forecast(0.9)
    desk.save(path)
    return issue


def timed_morning(*arguments):
    return cpu_run(lambda: morning(*arguments))


def in_new_process(*arguments):
    """A morning's issue, and its processor seconds."""
    processes = multiprocessing.get_context("forkserver")
    processes.set_forkserver_preload(LIBRARIES)
    with ProcessPoolExecutor(1, processes) as pool:
        return pool.submit(timed_morning, *arguments).result()


def opened(path, data, start, schedule, issued):
    """Save a desk as it stands at an issue, and give all the vintages."""
    vintages = weather_forecasts(data["temperature"]) if schedule.horizon else None
    rows, made = known_at(issued, data, vintages, days=8 if schedule.horizon else 1)
    desk = Forecaster(rows, "load", start, schedule=schedule, vintages=made, progress=False)
    desk.forecast(0.9)
    desk.save(path)
    return vintages


def news(issued, data, vintages):
    """What has come in during the two days before an issue."""
    since, (rows, made) = issued - pd.Timedelta(days=2), known_at(issued, data, vintages)
    return rows[since:], None if made is None else made[since:]


def agreement(hourly, path):
    heading("Mornings against the backtest", "job", "mornings", "refits", "largest difference", "target")
    data, start = hourly["2013-09":"2014-05-15"], "2014-02-15"
    for name, (schedule, time) in JOBS.items():
        first, *mornings = pd.date_range(f"2014-03-01 {time}", periods=MORNINGS + 1, tz=data.index.tz)
        vintages = opened(path, data, start, schedule, first)
        expected, gaps = backtested(data, start, schedule=schedule, vintages=vintages), []
        for issued in mornings:
            got, _ = in_new_process(path, *news(issued, data, vintages))
            wanted = expected.loc[issued if schedule.horizon else str(issued.date())]
            assert got.index.equals(wanted.index)
            gaps.append(np.abs(got - wanted).to_numpy().max())
        refits = (Forecaster.load(path).fits.index.unique(0) > first).sum()
        line(name, len(gaps), refits, f"{np.max(gaps):.1e} MW", verdict("1e-9", np.max(gaps) <= 1e-9))


def cost(hourly, path):
    columns = "job", "history", "backtest", "new process", "process that has run before", "file", "target"
    heading("A morning without a refit, in processor time", *columns)
    for name, (schedule, time) in JOBS.items():
        for years, since, start in ((1.5, "2013-07", "2014-07-01"), (3, "2012", "2014-01-01")):
            data = hourly[since:]
            first, issued = pd.date_range(f"2014-12-20 {time}", periods=2, tz=data.index.tz)
            rows = news(issued, data, opened(path, data, start, schedule, first))
            saved = path.read_bytes()

            def run(job, saved=saved, rows=rows):
                path.write_bytes(saved)
                return job(path, *rows)

            cold = min(run(in_new_process)[1] for _ in range(3))
            warm, size = cpu_seconds(lambda run=run: run(morning), 3), path.stat().st_size / 1e6
            target = verdict("0.5 s, 20 MB", cold < 0.5 and size < 20)
            line(
                name,
                f"{years} years",
                f"from {start}",
                duration(cold),
                duration(warm),
                f"{size:.1f} MB",
                target,
            )


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    load = datasets.victoria()
    hourly = load.tz_convert("UTC").resample("h").mean().tz_convert(load.index.tz)
    with tempfile.TemporaryDirectory() as folder:
        agreement(hourly, Path(folder, "desk.mix"))
        cost(hourly, Path(folder, "desk.mix"))
