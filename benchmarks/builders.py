"""The expert builders' accuracy and speed: python -m benchmarks.builders"""

import shutil
import subprocess
import tempfile
from functools import partial
from pathlib import Path
from statistics import geometric_mean

from benchmarks.measure import cpu_run, cpu_seconds, duration, heading, line, verdict
from mixture import Mixture, Schedule, datasets, experts
from mixture.experts import GAM, Categorical, Cyclic, Linear, Smooth
from support.data import SHARED, synthetic
from support.loads import LOADS

DAY_AHEAD = Schedule.day_ahead()
COLUMNS = "job", "measured", "target"
SMOOTHS = ["temperature", "temperature smoothed 12h", "last_day", "last_week"]
TERMS = [
    *(Smooth(name, 7) for name in SMOOTHS),
    Cyclic("time_of_year", 1, 19),
    Linear("trend"),
    Categorical("weekday"),
    Categorical("holiday"),
]
MGCV = """
suppressMessages(library(mgcv))
rows <- read.csv(commandArgs(TRUE)[1])
hours <- split(rows, rows$time_of_day)
terms <- load ~ s(temperature) + s(temperature.smoothed.12h) + s(last_day) + s(last_week) +
  s(time_of_year, bs = "cc", k = 20) + trend + factor(weekday) + holiday
fit <- function(hour) gam(terms, data = hour, knots = list(time_of_year = c(0, 1)))
cat(min(replicate(3, sum(system.time(lapply(hours, fit))[1:2]))))
"""


def at_most(job, value, limit, target="at most"):
    line(job, f"{value:,.1f}", verdict(f"{target} {limit:,.1f}", value <= limit))


def build(data, start, schedule=DAY_AHEAD, **options):
    return experts.build(data, "load", start, schedule=schedule, progress=False, **options)


def rmse(forecasts, y):
    return (forecasts.sub(y, axis=0) ** 2).mean() ** 0.5


def real_loads():
    """The default experts on six loads, each with its country's holidays."""
    names = "gam", "ar", "lightgbm", "regression", "neural_net"
    columns = *names, "plain average", "auto", "auto over the average", "CPU time"
    heading("Day ahead: MAE, in the load's own unit", "load", *columns)
    ratios = []
    for name, read_load in LOADS.items():
        data, start, country = read_load()
        forecasts, taken = cpu_run(partial(build, data, start, holidays=country, threads=1))
        mix = Mixture(data["load"], forecasts, "auto")
        table = forecasts.assign(average=forecasts.mean(axis=1), auto=mix.predictions)
        errors = table.sub(mix.y, axis=0).abs().mean()
        ratios.append(errors["auto"] / errors["average"])
        line(name, *(f"{error:,.5g}" for error in errors), f"{ratios[-1]:.3f}", duration(taken))
    mean = geometric_mean(ratios)
    print(f"\nauto over the average, geometric mean: {mean:.3f} ({verdict('at most 0.96', mean <= 0.96)})")


def weekly_load():
    with tempfile.TemporaryDirectory() as folder:
        shutil.copy(SHARED / "data/load/electric_load.RData", folder)
        weekly = datasets.france_weekly(folder)
    forecasts = build(weekly, weekly.index[-112], Schedule())
    heading("France, the last 112 weeks, one step ahead: RMSE, MW", *COLUMNS)
    for name, error in rmse(forecasts, weekly["load"]).items():
        line(name, f"{error:,.1f}", "")
    at_most("MLpol", Mixture(weekly["load"], forecasts, "MLpol").loss ** 0.5, 1400)


def mgcv_time(load):
    """The 48 GAMs in R, on the same features, or None without R and mgcv."""
    if not shutil.which("Rscript"):
        return None
    if subprocess.run(["Rscript", "-e", "library(mgcv)"], capture_output=True).returncode:
        return None
    features = experts.backtest(
        load, "load", "2014", schedule=DAY_AHEAD, builders=experts.Constant(), progress=False
    ).features
    with tempfile.TemporaryDirectory() as folder:
        script, rows = Path(folder, "fit.R"), Path(folder, "rows.csv")
        script.write_text(MGCV)
        features.assign(load=load["load"]).loc[:"2013"].dropna().to_csv(rows, index=False)
        return float(subprocess.run(["Rscript", script, rows], capture_output=True, check=True).stdout)


def speed(load):
    heading("CPU seconds, best of three", *COLUMNS)
    at_most("default build, Victoria 2014", cpu_seconds(lambda: build(load, "2014", threads=1), 3), 30)
    peer = mgcv_time(load)
    line(
        "48 GAMs in mgcv, 8 terms",
        f"{peer:.2f}" if peer else "skipped: Rscript with mgcv is not installed",
        "",
    )
    first_day = load.loc[:"2014-01-01"]
    for title, terms in (("the same terms", TERMS), ("the default terms", None)):
        gam = GAM(terms, correct=False)
        own = cpu_seconds(lambda gam=gam: build(first_day, "2014", builders=gam, threads=1), 3)
        ratio, target = (f" ({peer / own:.1f}×)", verdict("2× mgcv", peer > 2 * own)) if peer else ("", "")
        line(f"48 GAMs with their features, {title}", f"{own:.2f}{ratio}", target)
    for rows in (35_000, 350_000):
        y, noisy = synthetic(rows, 1)
        data = noisy.assign(load=y)
        once = cpu_seconds(
            lambda data=data: build(data, data.index[-len(data) // 10], refit=None, threads=1), 3
        )
        line(f"one fit of each default builder, {rows:,} rows", f"{once:.2f}", "")


if __name__ == "__main__":
    if SHARED.is_dir():
        real_loads()
        weekly_load()
    else:
        print("Skipped the real loads: the folder ../shared is absent.")
    speed(datasets.victoria())
