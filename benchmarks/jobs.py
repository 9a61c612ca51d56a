"""Every public call, as a function from inputs to a job that is ready to time. Pandas goes in and out."""

import io
import itertools
import tempfile
from functools import partial
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from scipy.special import ndtri

from mixture import Mixture, QuantileMixture, Schedule, compare, experts, oracle, panel, regressors, rules
from mixture._views import VIEWS

FOLDER = tempfile.TemporaryDirectory()
FILE = Path(FOLDER.name) / "state"
ONE_STEP = Schedule()  # always stated, so that the job is timed and not the check of a missing schedule
LOSSES = {
    "absolute": {"loss": "absolute"},
    "percentage": {"loss": "percentage"},
    "pinball": {"loss": "pinball", "tau": 0.9},
}
SCHEDULES = {
    "48 rows": Schedule(48),
    "day ahead": Schedule.day_ahead(),
    "day ahead from noon": Schedule.day_ahead("12:00"),
}
# The other two run a backtest for each set of experts, and are timed apart.
FIGURES = [kind for kind in VIEWS["mixture"].figures if kind not in ("ablation", "best_sets")]


def mixture_of(y, forecasts, schedule=ONE_STEP, **options):
    return Mixture(y, forecasts, schedule=schedule, **options)


def mixing(y, forecasts, **options):
    def job():
        mix = mixture_of(y, forecasts, **options)
        return mix.predictions, mix.weights

    return job


def hindsight(y, forecasts, **options):
    return lambda: oracle(y, forecasts, **options).predictions


def fresh(call):
    """A call on a new mixture, whose own time is included, so that nothing is read from an earlier run."""
    return lambda y, forecasts: lambda: call(mixture_of(y, forecasts))


def drawing(kind):
    def draw(mix):
        mix.plot(kind).savefig(io.BytesIO(), format="png")
        plt.close("all")

    return lambda y, forecasts: partial(
        draw, mixture_of(y, forecasts, model="EWA" if kind == "parameters" else "MLpol")
    )


def quantile_experts(forecasts, count):
    levels = np.arange(1, count + 1) / (count + 1)
    values = forecasts.to_numpy()[:, :, None] + 150 * ndtri(levels)
    columns = pd.MultiIndex.from_product([forecasts.columns, levels])
    return pd.DataFrame(values.reshape(len(forecasts), -1), forecasts.index, columns)


def quantile_mixing(y, forecasts, count=9, **options):
    quantiles = quantile_experts(forecasts, count)
    return lambda: QuantileMixture(y, quantiles, schedule=ONE_STEP, **options).predictions


def one_more_row(y, forecasts, call):
    """Each run brings a new row, as a Series that is named by its time."""
    mix, again = mixture_of(y, forecasts), itertools.cycle(np.flatnonzero(y.notna())[-96:])
    times = pd.date_range(y.index[-1], periods=2100, freq="30min")[1:]
    rows = itertools.cycle(
        [(y.iloc[t], forecasts.iloc[t].rename(time)) for time, t in zip(times, again, strict=False)]
    )
    call(mix, *next(rows))  # the first call catches up with the history
    return lambda: call(mix, *next(rows))


def saving(y, forecasts):
    return partial(mixture_of(y, forecasts).save, FILE)


def loading(y, forecasts):
    mixture_of(y, forecasts).save(FILE)
    return lambda: Mixture.load(FILE).coefficients


def many_series(y, forecasts):
    frame = forecasts.assign(y=y, unique_id=np.arange(len(y)) // 1000).reset_index(names="ds")
    return partial(panel, frame, schedule=ONE_STEP, progress=False)


def building(y, forecasts, builder):
    data = pd.DataFrame({"load": y, "temperature": forecasts.iloc[:, 0] / 300})
    start = y.index[len(y) * 3 // 4]
    return partial(experts.build, data, "load", start, builders=[builder], refit=None, progress=False)


def regressing(y, forecasts, regressor):
    return partial(regressor, (y - 5000) / 2000, ((forecasts.iloc[:, 0] - 3000) / 4000).clip(0, 1))


BUILDERS = (experts.GAM, experts.AR, experts.LightGBM, experts.SeasonalNaive, experts.Bounds)
JOBS = {
    **{name: partial(mixing, model=name) for name in rules.RULES},
    **{f"MLpol, {name}": partial(mixing, **options) for name, options in LOSSES.items()},
    "MLpol, own loss": partial(mixing, loss=lambda prediction, y: abs(prediction - y) ** 1.5),
    **{f"MLpol, {name}": partial(mixing, schedule=schedule) for name, schedule in SCHEDULES.items()},
    **{
        f"{name} oracle": partial(hindsight, model=name)
        for name in ("expert", "convex", "linear", "shifting")
    },
    **{
        f"{name} oracle, pinball": partial(hindsight, model=name, **LOSSES["pinball"])
        for name in ("convex", "linear")
    },
    "band": fresh(lambda mix: mix.band().upper),
    "band, bounds": fresh(lambda mix: mix.band(method="bounds").upper),
    "quantiles, 9 levels": fresh(lambda mix: mix.quantiles(np.arange(1, 10) / 10)),
    "QuantileMixture, 9 levels": quantile_mixing,
    "summary": fresh(Mixture.summary),
    "worst": fresh(Mixture.worst),
    "report": fresh(lambda mix: mix.report(FILE)),
    "compare": lambda y, forecasts: partial(compare, y, forecasts, schedule=ONE_STEP),
    "panel": many_series,
    "update, one row": partial(one_more_row, call=Mixture.update),
    "predict, one row": partial(one_more_row, call=lambda mix, y, row: mix.predict(row)),
    "predict_band, one row": partial(one_more_row, call=lambda mix, y, row: mix.predict_band(row)),
    "save": saving,
    "load": loading,
    **{f"build {builder.__name__}": partial(building, builder=builder()) for builder in BUILDERS},
    "chaining_tree": partial(regressing, regressor=regressors.chaining_tree),
    **{f"plot {kind}": drawing(kind) for kind in FIGURES},
}
