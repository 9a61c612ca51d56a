"""How well the 90% band holds on holidays and bridge days, with and without knowing them.

Run as `python -m benchmarks.holidays`. It is `auto` over the default experts, day ahead, on hourly rows.
"""

import warnings

import numpy as np
import pandas as pd

from benchmarks.measure import heading, line, verdict
from mixture import Mixture, experts
from support.data import SHARED
from support.loads import LOADS

FIRST_DAYS = 3


def special_rows(load):
    """For each row of a holiday or a bridge day: its day, and each band's hit and interval score."""
    data = load.data[load.data.index.minute == 0]
    holidays = load.country or data.index[data["BH"] > 0].normalize().unique()
    built = experts.backtest(
        data, "load", load.start, schedule="day ahead", holidays=holidays, progress=False
    )
    special = built.features[["public holiday", "bridge day"]].any(axis=1)[built.forecasts.index]
    y = data["load"][special.index[special]].dropna()
    rows = pd.DataFrame({"day": pd.factorize(y.index.date)[0]}, y.index)
    for name, known in (("blind", []), ("knowing", None)):
        band = Mixture(data["load"], built.forecasts, "auto", holidays=known).band(0.9)
        lower, upper = band.lower[y.index], band.upper[y.index]
        miss = (y - y.clip(lower, upper)).abs()
        rows[name], rows[f"{name} score"] = miss == 0, upper - lower + 20 * miss
    return rows.reset_index(drop=True)


def report(name, rows, ratio):
    first = rows["knowing"][rows["day"] < FIRST_DAYS].mean()
    line(
        name,
        len(rows),
        *(f"{share:.1%}" for share in (*rows[["blind", "knowing"]].mean(), first)),
        f"{ratio:.3f}",
    )


def main():
    if not SHARED.is_dir():
        print("Skipped the holidays: the folder ../shared is absent.")
        return
    warnings.filterwarnings("ignore", "Set aside or filled")
    columns = "rows", "covered without them", "with them", f"on the first {FIRST_DAYS} days"
    heading("The 90% band on holidays and bridge days", "load", *columns, "interval score, with / without")
    tables, ratios = [], []
    for name, load in LOADS.items():
        tables.append(special_rows(load()))
        ratios.append(tables[-1]["knowing score"].mean() / tables[-1]["blind score"].mean())
        report(name, tables[-1], ratios[-1])
    pooled = pd.concat(tables)
    report(
        verdict("pooled, at least 85%", pooled["knowing"].mean() >= 0.85),
        pooled,
        np.exp(np.log(ratios).mean()),
    )


if __name__ == "__main__":
    main()
