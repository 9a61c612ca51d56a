"""Chronos-2 alone, and mixed in with the default experts: day ahead, on hourly rows.

Run as `python -m benchmarks.pretrained [folder]`. The model takes about two CPU minutes for each load. Given
a folder, its forecasts are kept there, and later runs need neither that time nor the extra.
"""

import importlib.util
import sys
import tempfile
import warnings
from pathlib import Path

import pandas as pd

from benchmarks.measure import heading, line
from mixture import Mixture, experts
from support.data import SHARED
from support.loads import city, victoria

DAYS = 84  # from each load's start


def compare(load, kept):
    data, start, _ = load()
    data = data[data.index.minute == 0].loc[: str((pd.Timestamp(start) + pd.Timedelta(days=DAYS - 1)).date())]
    options = {"schedule": "day ahead", "progress": False}
    if not kept.exists():
        experts.build(data, "load", start, builders=experts.Pretrained(), **options).to_csv(kept)
    default = experts.build(data, "load", start, **options)
    chronos = pd.Series(pd.read_csv(kept)["chronos-2"].to_numpy(), default.index)
    mixtures = [Mixture(data["load"], each, "auto") for each in (default, default.assign(chronos=chronos))]
    forecasts = chronos, *(mix.predictions for mix in mixtures)
    errors = [(each - data["load"]).abs().mean() for each in forecasts]
    line(load.__name__, f"{DAYS} days from {start}", *(f"{error:,.1f}" for error in errors))


def main(folder):
    kept = {load: Path(folder) / f"chronos_{load.__name__}.csv" for load in (victoria, city)}
    if not SHARED.is_dir() or not (
        importlib.util.find_spec("chronos") or all(map(Path.exists, kept.values()))
    ):
        print("Skipped Chronos-2: it needs the extra `pretrained`, and the folder ../shared.")
        return
    warnings.filterwarnings("ignore", "Set aside or filled")
    heading("MAE with a pretrained model", "load", "span", "Chronos-2", "`auto`", "`auto` with Chronos-2")
    for load, file in kept.items():
        compare(load, file)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(sys.argv[1] if sys.argv[1:] else scratch)
