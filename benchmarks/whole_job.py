"""From raw load to forecasts with bands, beside mlforecast and statsforecast where they are installed.

Name `day` or `week` to run only that one. MSTL takes about a second an issue, and `--no-mstl` leaves it out.
"""

import argparse
from importlib.util import find_spec

import pandas as pd

from benchmarks.measure import cpu_run, duration, heading, line
from mixture import Mixture, Schedule, datasets, experts

DAY = 48
JOBS = {"day": (1, 365), "week": (7, 92)}  # the days ahead, and how many daily issues there are


def ours(load, days, issues):
    start = load.index[-(issues + days - 1) * DAY]
    schedule = Schedule.every("1D", horizon=f"{days}D") if days > 1 else "day ahead"
    forecasts = experts.build(load, "load", start, schedule=schedule, threads=1, progress=False)
    mix = Mixture(load["load"], forecasts, "auto")
    mix.band(0.9)
    errors = mix.y - mix.predictions
    return errors.iloc[: issues * days * DAY]


def long_frame(load):
    return load.rename(columns={"load": "y"}).rename_axis("ds").reset_index().assign(unique_id="victoria")


def mlforecast(load, days, issues):
    """One LightGBM with its defaults, refitted each quarter as ours are. It makes no band."""
    from lightgbm import LGBMRegressor
    from mlforecast import MLForecast
    from mlforecast.lag_transforms import RollingMean

    model = MLForecast(
        {"forecast": LGBMRegressor(n_jobs=1, verbosity=-1)},
        freq="30min",
        lags=[DAY, 2 * DAY, 7 * DAY],  # shorter ones are fed its own forecasts, which makes it worse
        lag_transforms={DAY: [RollingMean(DAY)]},
        date_features=["hour", "minute", "dayofweek", "dayofyear"],
    )
    result = model.cross_validation(
        long_frame(load), n_windows=issues, h=days * DAY, step_size=DAY, refit=92, static_features=[]
    )
    return result["y"] - result["forecast"]


def mstl(load, days, issues):
    """On the last eight weeks at each issue. It reads no covariate."""
    from statsforecast import StatsForecast
    from statsforecast.models import MSTL

    result = StatsForecast([MSTL([DAY, 7 * DAY])], freq="30min").cross_validation(
        df=long_frame(load[["load"]]), n_windows=issues, h=days * DAY, step_size=DAY, input_size=56 * DAY
    )
    return result["y"] - result["MSTL"]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("jobs", nargs="*", default=list(JOBS))
    parser.add_argument("--no-mstl", action="store_true")
    chosen = parser.parse_args()
    # On standard time, as the peers need days of equal length.
    load = datasets.victoria().tz_convert("Australia/Brisbane").tz_localize(None)[:"2014-12-30"]
    ours(load["2014-11":], 1, 14)  # imports and compiles
    tools = {"mixture: default experts, `auto` and a band": ours}
    for name, package, tool in (("mlforecast", "mlforecast", mlforecast), ("MSTL", "statsforecast", mstl)):
        if find_spec(package):
            tools[name] = tool
        else:
            print(f"Skipped {name}: {package} is not installed.")
    if chosen.no_mstl:
        tools.pop("MSTL", None)
    for job in chosen.jobs:
        _, issues = JOBS[job]
        heading(f"Victoria, a {job} ahead, {issues} issues", "tool", "CPU time", "over ours", "RMSE", "MAE")
        own = None
        for name, tool in tools.items():
            errors, taken = cpu_run(lambda tool=tool, size=JOBS[job]: pd.Series(tool(load, *size)))
            own = own or taken
            rmse = (errors**2).mean() ** 0.5
            line(name, duration(taken), f"{taken / own:.1f}×", f"{rmse:.1f}", f"{errors.abs().mean():.1f}")


if __name__ == "__main__":
    main()
