"""A week's horizon against a build for each day, and real weather forecasts: python -m benchmarks.leads

The default builders and MLpol issue each day at 08:00 for seven days. Each calendar day is held against a
separate build and mixture with the same time of issue, such as `Schedule("1D", "40h")` for day 2. Texas has
85 real forecasts of temperature, from 25 March to 20 June 2021, and no observations of it.
"""

import numpy as np
import pandas as pd

from benchmarks.measure import cpu_run, heading, line, verdict
from mixture import Mixture, Schedule, datasets, experts
from support.data import SHARED, read

WEEK = Schedule.every("1D", at="08:00", horizon="7D")
LEVEL = 0.9


def build(data, start, schedule, **options):
    return experts.build(data, "load", start, schedule=schedule, threads=1, progress=False, **options)


def whole_run(data, start):
    mix = Mixture(data["load"], build(data, start, WEEK))
    return mix, mix.band(LEVEL)


def separate(data, start, day):
    """The forecasts of a build and a mixture that serve one day after the issue's. Day 0 is its rest."""
    schedule = Schedule("1D", f"{24 * day - 8}h") if day else Schedule.every("1D", at="08:00")
    return Mixture(data["load"], build(data, start, schedule)).predictions


def wall_clocks(index):
    return (index.get_level_values(name).tz_localize(None) for name in ("issued", "time"))


def rmse(errors):
    return float(np.sqrt(np.square(errors).mean()))


def accuracy(title, y, mix, rivals):
    issued, times = wall_clocks(mix.predictions.index)
    days = (times.normalize() - issued.normalize()).days
    heading(f"{title}: RMSE by days after the issue's", "day", "one run", "separate", "ratio", "target")
    ratios = []
    for day, rival in enumerate(rivals):
        own = mix.predictions[days == day].droplevel("issued")
        ours, theirs = (rmse(each[own.index] - y[own.index]) for each in (own, rival))
        ratios.append(ours / theirs)
        line(day, f"{ours:,.1f}", f"{theirs:,.1f}", f"{ratios[-1]:.3f}", verdict("1.01", ratios[-1] <= 1.01))
    line("mean", "", "", f"{np.mean(ratios):.3f}", verdict("1", np.mean(ratios) <= 1))


def bands(title, y, band):
    frame = band.to_frame()
    issued, times = wall_clocks(frame.index)
    truth = y[frame.index.get_level_values("time")].to_numpy()
    frame = frame.assign(inside=(frame["lower"] <= truth) & (truth <= frame["upper"]), issue=issued)
    heading(f"{title}: the 90% band", "day of lead", "coverage, %", "width", "reliable from day", "target")
    for day, rows in frame.groupby((times - issued).days + 1):
        coverage, width = 100 * rows["inside"].mean(), (rows["upper"] - rows["lower"]).mean()
        wait = (rows["issue"][~rows["reliable"]].max() - issued[0]).days + 1
        met = abs(coverage - 100 * LEVEL) <= 2 and wait <= 30
        line(day, f"{coverage:.1f}", f"{width:,.0f}", wait, verdict("88 to 92, and 30", met))


def week_ahead(title, data, start):
    (mix, band), cost = cpu_run(lambda: whole_run(data, start))
    _, one_day = cpu_run(lambda: build(data, start, Schedule.day_ahead()))
    accuracy(title, data["load"], mix, [separate(data, start, day) for day in range(8)])
    bands(title, data["load"], band)
    heading(f"{title}: CPU seconds", "build, mixture and band", "one day-ahead build", "ratio", "target")
    line(f"{cost:.1f}", f"{one_day:.1f}", f"{cost / one_day:.2f}", verdict("3", cost <= 3 * one_day))


def texas(start):
    load = read("leads/texas_load.csv.gz", "America/Chicago")
    weather = pd.read_csv(SHARED / "data/leads/texas_weather.csv.gz", parse_dates=["issued", "time"])
    last_issue, vintages = weather["issued"].max(), weather.set_index(["issued", "time"])
    errors = {}
    for name, given in (("vintages", vintages), ("no weather", None)):
        forecasts = Mixture(load["load"], build(load, start, WEEK, vintages=given)).predictions[:last_issue]
        issued, times = wall_clocks(forecasts.index)
        misses = forecasts - load["load"][forecasts.index.get_level_values("time")].to_numpy()
        errors[name] = misses.groupby((times - issued).days + 1).agg(rmse)
    heading(f"Texas, issues from {start}: RMSE, MW", "day of lead", *errors, "target")
    for day, (real, blind) in pd.DataFrame(errors).iterrows():
        line(day, f"{real:,.0f}", f"{blind:,.0f}", verdict("lower", real < blind))


if __name__ == "__main__":
    victoria = datasets.victoria()
    whole_run(victoria.loc["2014-10":], "2014-12-20")  # so that nothing timed has to import or compile
    week_ahead("Victoria 2014", victoria, "2014")
    if SHARED.is_dir():
        week_ahead("France 2019", read("load/france_half_hourly.csv.gz", "Europe/Paris"), "2019")
        texas("2021-04-15")  # with three weeks of vintages to learn from
        texas("2021-03-26")  # with none
    else:
        print("\nSkipped France and Texas: the folder ../shared is absent.")
