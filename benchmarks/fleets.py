"""Fleets: reconciliation on real zones, the quick builders beside mlforecast, and how both scale.

Name any of `zones`, `quick`, `scaling` and `cluster` to run only those.
"""

import os
import resource
import signal
import sys
import tempfile
import time
import warnings
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.measure import cpu_run, duration, heading, line, verdict
from mixture import experts, panel, panel_summary
from support.data import SHARED
from support.fleets import REGIONS, feeders, forecast_tree, gefcom2012, largest_gap, meters
from support.memory import peak_bytes

LEVELS = {"total": ["total"], "regions": ["west", "east"], "zones": REGIONS["west"] + REGIONS["east"]}


def wide(frame, column):
    return frame.pivot(index="ds", columns="unique_id", values=column)


def zones():
    """GEFCom2012, a day ahead from July 2007 to June 2008."""
    built = experts.build(
        gefcom2012("2006-07"),
        "y",
        "2007-07-01",
        schedule="day ahead",
        hierarchy=REGIONS,
        threads=1,
        progress=False,
    )
    own = panel(built, model="auto", progress=False)
    result = panel(built, model="auto", hierarchy=REGIONS, level=0.9, progress=False)
    y, base = wide(own, "y"), wide(own, "forecast")
    bottom_up = base.assign(**{parent: base[REGIONS[parent]].sum(axis=1) for parent in LEVELS["regions"]})
    bottom_up["total"] = bottom_up["west"] + bottom_up["east"]
    forecasts = {"each on its own": base, "bottom-up": bottom_up, "reconciled": wide(result, "forecast")}
    if find_spec("hierarchicalforecast"):
        forecasts["hierarchicalforecast's MinT (shrink)"] = peer_mint(y, base)

    heading("GEFCom2012: RMSE", "forecast", *LEVELS, "worst node, against its own", "largest gap in a sum")
    errors = {name: ((each - y) ** 2).mean() ** 0.5 for name, each in forecasts.items()}
    for name, rmse in errors.items():
        gap = largest_gap(forecasts[name].stack().rename("forecast").reset_index(), REGIONS)
        worst = (rmse / errors["each on its own"]).max() - 1
        line(name, *(f"{rmse[ids].mean():,.0f}" for ids in LEVELS.values()), f"{worst:+.2%}", f"{gap:.0e}")
    coverage = panel_summary(result)["coverage-90"]
    spans = [f"{coverage[ids].min():.1%} to {coverage[ids].max():.1%}" for ids in LEVELS.values()]
    line("what the 90% bands cover", *spans, "", "")


def peer_mint(y, base):
    """The peer's MinT at each issue, on all the errors known by then. The first day is bottom-up."""
    from hierarchicalforecast.methods import MinTrace

    leaves = LEVELS["zones"]
    nodes = ["total", "west", "east", *leaves]
    summing = np.vstack([np.ones(20), np.arange(20) < 10, np.arange(20) >= 10, np.eye(20)])
    y, base = y[nodes], base[nodes]
    past, forecasts = y.to_numpy().T, base.to_numpy().T
    days = [summing @ forecasts[3:, :24]]
    for known in range(24, len(y), 24):
        rows = {"y_insample": past[:, :known].copy(), "y_hat_insample": forecasts[:, :known].copy()}
        day = MinTrace("mint_shrink").fit_predict(summing, forecasts[:, known : known + 24], **rows)
        days.append(day["mean"])
    return pd.DataFrame(np.hstack(days).T, base.index, base.columns)


def quick(count=500):
    """A year of hours each, with the last 30 days forecast a day ahead, on one thread."""
    frame = meters(count)
    ours(frame[frame["unique_id"] < 2])  # it may have to compile
    heading(f"{count} series", "tool", "processor time", "RMSE, of the mean load", "MAE, likewise")
    jobs = {'`builders="quick"` and `panel`': ours}
    if find_spec("mlforecast"):
        jobs["mlforecast, one LightGBM"] = peer_lightgbm
    for name, job in jobs.items():
        result, seconds = cpu_run(lambda job=job: job(frame))
        line(name, duration(seconds), *(f"{error:.2%}" for error in relative_errors(result)))


def relative_errors(result):
    """The mean over the series of their RMSE, and of their MAE, each as a share of the series' mean."""
    errors = (wide(result, "forecast") - wide(result, "y")) / wide(result, "y").mean()
    return ((errors**2).mean() ** 0.5).mean(), errors.abs().mean().mean()


def ours(frame):
    start = frame["ds"].max().normalize() - pd.Timedelta(days=29)
    built = experts.build(
        frame, "y", start, schedule="day ahead", builders="quick", threads=1, progress=False
    )
    return panel(built, workers=1, progress=False)


def peer_lightgbm(frame, lags=(1, 2, 24, 48, 168)):
    """LightGBM's defaults, fitted once, on scaled series with lags, the calendar and the temperature."""
    from lightgbm import LGBMRegressor
    from mlforecast import MLForecast
    from mlforecast.target_transforms import LocalStandardScaler

    model = MLForecast(
        {"forecast": LGBMRegressor(n_jobs=1, verbosity=-1)},
        freq="h",
        lags=list(lags),
        date_features=["hour", "dayofweek"],
        target_transforms=[LocalStandardScaler()],
    )
    return model.cross_validation(frame, n_windows=30, h=24, refit=False, static_features=[])


def scaling():
    """Leaves in twenties, up to one total, on hourly rows a day ahead."""
    heading(
        "Reconciling", "leaves", "days", "added to `panel`, for each issue", "peak memory, over the input"
    )
    panel(forecast_tree()[0], schedule="day ahead", progress=False)
    for leaves, days in ((2000, 10), (20_000, 10), (2000, 100)):
        frame, tree = forecast_tree(leaves, 20, days)

        def job(hierarchy, frame=frame):
            return panel(frame, hierarchy=hierarchy, schedule="day ahead", workers=1, progress=False)

        added = (cpu_run(lambda tree=tree: job(tree))[1] - cpu_run(lambda: job(None))[1]) / days
        peak, size = peak_bytes(lambda tree=tree: job(tree)), frame.memory_usage(deep=True).sum()
        time_taken = duration(added) + (f" ({verdict('under 1 s', added < 1)})" if leaves == 2000 else "")
        line(f"{leaves:,}", days, time_taken, f"{peak / 1e6:,.0f} MB, {peak / size:.1f}×")


def cluster():
    """Partitions of ten series of 120 days, on two workers, of which one is killed midway."""
    import dask.dataframe as dd
    from distributed import LocalCluster

    def mixed(frame):
        built = experts.build(
            frame, "y", "2024-04-01", schedule="day ahead", builders="quick", progress=False
        )
        return panel(built, level=0.9, progress=False)

    heading("Raw Parquet to mixed Parquet", "partitions", "a worker's peak", "largest difference from pandas")
    for count in (4, 40):
        local = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "silence_logs": 50}
        with (
            tempfile.TemporaryDirectory() as folder,
            LocalCluster(n_workers=2, threads_per_worker=1, **local) as workers,
            workers.get_client() as client,
        ):
            raw, out = Path(folder, "raw"), Path(folder, "mixed")
            raw.mkdir()
            for part in range(count):
                feeders(range(10 * part, 10 * part + 10), 120, "h", seed=part).to_parquet(
                    raw / f"{part}.parquet"
                )
            processes = client.run(os.getpid)
            writing = client.compute(mixed(dd.read_parquet(raw)).to_parquet(out, compute=False))
            while not writing.done() and len(list(out.glob("*.parquet"))) < count // 4:
                time.sleep(0.05)
            os.kill(next(iter(processes.values())), signal.SIGKILL)
            writing.result()
            peak = max(client.run(_peak_megabytes).values())
            some = [("unique_id", "<", 40)]
            there, here = pd.read_parquet(out, filters=some), mixed(pd.read_parquet(raw, filters=some))
            columns = list(here.filter(like="forecast"))
            difference = (wide(there, columns) - wide(here, columns)).abs().max(axis=None)
            assert len(pd.read_parquet(out, columns=["y"])) == len(here) * count // 4
        line(count, f"{peak:,.0f} MB", f"{difference:g}")


def _peak_megabytes():
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1000


if __name__ == "__main__":
    warnings.filterwarnings("ignore", "Set aside")
    # The cluster comes first: a worker's peak starts from that of its parent.
    for section in (cluster, zones, quick, scaling):
        if section in (zones, quick) and not SHARED.is_dir():
            print(f"Skipped {section.__name__}: the folder ../shared is absent.")
        elif section.__name__ in sys.argv[1:] or not sys.argv[1:]:
            section()
