"""Bands for daily totals and peaks, paths and the peak's hour: python -m benchmarks.periods

The baseline adds each of the last 60 days' curves of errors to the forecast. Figures leave out the days
before it has 60.
"""

from functools import partial

import numpy as np
from scipy.spatial.distance import pdist

from benchmarks.measure import cpu_seconds, duration, heading, line, verdict
from mixture import Mixture, datasets, experts
from support.data import SHARED, panels, read, synthetic
from support.leads import horizons
from support.memory import peak_bytes
from support.periods import DAYS, LEVEL, band_figures, baseline_paths

PATHS = 300
TARGETS = {"sum": 0.88, "max": 0.90, "min": None}


def day_ahead_sets():
    """The name, observations and experts of each panel that has hours, and of the built experts."""
    for name, y, forecasts, _ in panels():
        if y.index.hour.nunique() == 24:
            yield name, y, forecasts
    loads = {"Victoria, built": (datasets.victoria(), "2014")}
    if SHARED.is_dir():
        loads["France, built"] = read("load/france_half_hourly.csv.gz", "Europe/Paris"), "2019"
    for name, (data, start) in loads.items():
        yield name, data["load"], experts.build(data, "load", start, schedule="day ahead", progress=False)


def judged_days(mix):
    """The rows of each day that is scored."""
    rows = list(mix.y.groupby(mix.y.index.date).indices.values())[DAYS:]
    return [day for day in rows if mix.y.iloc[day].notna().all()]


def energy_score(mix, paths):
    """In its fair form, which does not favour the larger number of paths."""
    y, paths = mix.y.to_numpy(), paths.to_numpy()
    return np.mean(
        [
            np.linalg.norm(paths[day].T - y[day], axis=1).mean() - pdist(paths[day].T).mean() / 2
            for day in judged_days(mix)
        ]
    )


def brier_score(mix, chances):
    """Of the hour in which each day peaks."""
    y, hours, scores = mix.y.to_numpy(), mix.y.index.hour.to_numpy(), []
    for day in judged_days(mix):
        by_hour = np.bincount(hours[day], chances.to_numpy()[day], 24)
        by_hour[hours[day][y[day].argmax()]] -= 1
        scores.append(by_hour @ by_hour)
    return np.mean(scores)


def accuracy(mixes):
    baselines = {name: baseline_paths(mix) for name, mix in mixes.items()}
    for of, target in TARGETS.items():
        heading(f"The 90% band of the daily {of}", "set", "coverage", "score over the baseline's", "target")
        ratios = []
        for name, mix in mixes.items():
            coverage, ratio = band_figures(mix, baselines[name], of)
            ratios.append(ratio)
            year = len(np.unique(mix.y.index.date)) >= 365
            goals = [verdict("within 2.5 points", abs(coverage - LEVEL) <= 0.025)] if year else []
            goals.append(verdict("at most 1", ratio <= 1))
            line(name, f"{coverage:.1%}", f"{ratio:.3f}", "; ".join(goals) if target else "")
        mean = np.exp(np.log(ratios).mean())
        line(
            "geometric mean",
            "",
            f"{mean:.3f}",
            verdict(f"at most {target}", mean <= target) if target else "",
        )

    heading("Paths: scores over the baseline's", "set", "energy score", "Brier score of the peak's hour")
    ratios = []
    for name, mix in mixes.items():
        baseline = baselines[name]
        peaks = (baseline == baseline.groupby(baseline.index.date).transform("max")).mean(axis=1)
        energy = energy_score(mix, mix.scenarios(PATHS, (None, None))) / energy_score(mix, baseline)
        ratios.append([energy, brier_score(mix, mix.peak_times()) / brier_score(mix, peaks)])
        line(name, *(f"{ratio:.3f}" for ratio in ratios[-1]))
    line("mean", *(verdict(f"{mean:.3f}, under 1", mean < 1) for mean in np.mean(ratios, axis=0)))


def speed():
    jobs = {
        "mixture and daily band": lambda mix: mix.rerun().band(of="max"),
        "daily band": lambda mix: mix.band(of="max"),
        "1,000 paths for a week": lambda mix: mix.scenarios(1000),
        "peak times of every day": lambda mix: mix.peak_times(),
        "probability above a value": lambda mix: mix.probability_above(5000),
    }
    heading("Time (and memory)", "history", *jobs)
    mixes = {}
    for days in (30, 365, 3650):
        y, forecasts = synthetic(48 * days, 3)
        mixes[f"{days:,} days of half-hours"] = Mixture(y[: -48 * 7], forecasts, schedule="day ahead")
    y, forecasts = horizons(365)
    latest = y.index[-7 * 24 - 16]
    mixes["365 issues of 168 hours"] = Mixture(y[y.index < latest], forecasts.loc[:latest])
    for name, mix in mixes.items():
        calls = [partial(job, mix) for job in jobs.values()]
        line(name, *(f"{duration(cpu_seconds(call, 3))} ({peak_bytes(call) / 1e6:.0f} MB)" for call in calls))
    line("target, for 365 days", "under 0.3 s", "under 0.3 s", "under 50 ms", "", "")


if __name__ == "__main__":
    sets = list(day_ahead_sets())
    for model in ("MLpol", "auto"):
        print(f"\n## Periods, under {model}")
        accuracy({name: Mixture(y, forecasts, model, schedule="day ahead") for name, y, forecasts in sets})
    speed()
