"""The expert builders' accuracy and speed: python -m benchmarks.builders"""

import shutil
import subprocess
import tempfile
from pathlib import Path

from benchmarks.measure import cpu_seconds, heading, line, verdict
from mixture import Mixture, Schedule, datasets, experts
from mixture.experts import GAM, Categorical, Cyclic, Linear, SeasonalNaive, Smooth
from support.data import SHARED, read, synthetic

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


def mixed(y, forecasts, model="MLpol"):
    return Mixture(y, forecasts, model).loss ** 0.5


def victoria_accuracy(load):
    y, forecasts = load["load"], build(load, "2014")
    errors, average = rmse(forecasts, y), rmse(forecasts.mean(axis=1), y)
    heading("Victoria 2014, day ahead: RMSE, MW", *COLUMNS)
    at_most("gam", errors["gam"], 175)
    for name in ("ar", "lightgbm"):
        line(name, f"{errors[name]:,.1f}", "")
    alone = build(load, "2014", builders=GAM(correct=False), refit=None)
    line("gam, fitted once and not corrected", f"{rmse(alone, y)['gam']:,.1f}", "")
    at_most("plain average", average, 175)
    at_most("MLpol", mixed(y, forecasts), 140)
    for model in ("EWA", "BOA", "chaining"):
        at_most(model, mixed(y, forecasts, model), average, "at most the plain average,")


def other_accuracy():
    if not SHARED.is_dir():
        print("\nSkipped France and the city: the folder ../shared is absent.")
        return
    for title, data, start in (
        ("France 2019", read("load/france_half_hourly.csv.gz", "Europe/Paris"), "2019"),
        ("A city from March 2020", read("load/city_covid_hourly.csv.gz"), "2020-03"),
    ):
        y, forecasts = data["load"], build(data, start)
        errors, naive = rmse(forecasts, y), rmse(build(data, start, builders=SeasonalNaive()), y).item()
        heading(f"{title}, day ahead: RMSE", *COLUMNS)
        for name, error in errors.items():
            at_most(name, error, naive, "under last week's load,")
        at_most("MLpol", mixed(y, forecasts), errors.min(), "under the best builder,")

    with tempfile.TemporaryDirectory() as folder:
        shutil.copy(SHARED / "data/load/electric_load.RData", folder)
        weekly = datasets.france_weekly(folder)
    forecasts = build(weekly, weekly.index[-112], Schedule())
    heading("France, the last 112 weeks, one step ahead: RMSE, MW", *COLUMNS)
    for name, error in rmse(forecasts, weekly["load"]).items():
        line(name, f"{error:,.1f}", "")
    at_most("MLpol", mixed(weekly["load"], forecasts), 1400)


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
    victoria = datasets.victoria()
    victoria_accuracy(victoria)
    other_accuracy()
    speed(victoria)
