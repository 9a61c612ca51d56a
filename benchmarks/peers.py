"""Our calls beside those of the peers that are installed, on the same numbers, in one run."""

import ctypes
import functools
import importlib.util
import itertools
import shutil
import subprocess
from pathlib import Path

import numpy as np

from benchmarks.jobs import FILE, LOSSES, hindsight, mixing, mixture_of, one_more_row, quantile_mixing
from benchmarks.measure import duration, heading, line, seconds, verdict
from mixture import Mixture, Schedule
from support.data import synthetic

HERE = Path(__file__).parent
SMALL, YEAR, LARGE = (112, 3), (17_520, 10), (100_000, 50)
PINBALL = "loss.type = list(name = 'pinball', tau = 0.9)"
SCALED = "y <- y / 5000; X <- X / 5000; "  # on large values, opera's convex oracle turns to a slow solver
QUANTILES = "tau <- 1:99 / 100; Q <- aperm(outer(X, 150 * qnorm(tau), '+'), c(1, 3, 2)); "


@functools.cache
def has_r_package(name):
    return (
        bool(shutil.which("Rscript"))
        and not subprocess.run(["Rscript", "-e", f"library({name})"], capture_output=True).returncode
    )


def in_r(package, call, y, forecasts):
    if not has_r_package(package):
        return None
    np.vstack([y, forecasts.T]).tofile(FILE)
    command = ["Rscript", HERE / "peers.R", package, FILE, *map(str, forecasts.shape), call]
    return float(subprocess.run(command, capture_output=True, text=True, check=True).stdout.split()[-1])


def opera(call):
    return "opera", functools.partial(in_r, "opera", call)


def opera_rule(model, more=""):
    """Release 1.2.0 has the C++ path. Later ones run in R, and take no such option."""
    return opera(f"options(opera_use_cpp = TRUE); mixture(y, X, model = '{model}', quiet = TRUE{more})")


def profoc(more=""):
    return "profoc", functools.partial(
        in_r, "profoc", f"{QUANTILES}online(matrix(y), Q, tau, trace = FALSE{more})"
    )


def bare_c(y, forecasts):
    if not shutil.which("cc"):
        return None
    library = FILE.with_suffix(".so")
    if not library.exists():
        subprocess.run(
            ["cc", "-O3", "-march=native", "-shared", "-fPIC", HERE / "mlpol.c", "-o", library], check=True
        )
    arrays = [np.array(part, order="C") for part in (y, forecasts, y, forecasts)]
    arguments = [
        *map(ctypes.c_long, forecasts.shape),
        *(array.ctypes.data_as(ctypes.c_void_p) for array in arrays),
    ]
    time = seconds(functools.partial(ctypes.CDLL(str(library)).mlpol, *arguments))
    np.testing.assert_allclose(arrays[2], Mixture(y, forecasts).predictions)
    return time


def river(y, forecasts, predicting=False):
    if not importlib.util.find_spec("river"):
        return None
    from river import base, ensemble

    class Column(base.Regressor):
        def __init__(self, name):
            self.name = name

        def learn_one(self, x, y):
            pass

        def predict_one(self, x):
            return x[self.name]

    model = ensemble.EWARegressor([Column(name) for name in forecasts], learning_rate=1e-9)
    row, observation = forecasts.iloc[-1].to_dict(), float(y.iloc[-1])
    return seconds(lambda: (predicting and model.predict_one(row), model.learn_one(row, observation)))


def plain_row(y, forecasts, predicting=False):
    mix = mixture_of(y.to_numpy(), forecasts.to_numpy())
    rows = itertools.cycle(zip(y, forecasts.to_numpy(), strict=True))  # a repeated row would count as stuck

    def step():
        observation, row = next(rows)
        if predicting:
            mix.predict(row)
        mix.update(observation, row)

    return step


def one_more_frame(y, forecasts):
    mix, (later_y, later) = mixture_of(y, forecasts), synthetic(len(y) + 2000, forecasts.shape[1])
    rows = iter([(later_y.iloc[[t]], later.iloc[[t]]) for t in range(len(y), len(later))])
    return lambda: mix.update(*next(rows))


def ours(job, **options):
    return functools.partial(job, **options)


ONE_ROW = (
    "options(opera_use_cpp = TRUE); m <- mixture(y, X, quiet = TRUE); "
    "predict(m, X[1, , drop = FALSE], y[1], quiet = TRUE)"
)
OPERAS_RULES = ("MLpol", "BOA", "MLprod", "MLewa", "OGD", "EWA", "FS", "Ridge")
AT_A_YEAR = {"MLpol": 3, "BOA": 5, "EWA": 10, "FS": 20, "Ridge": 20}
# Each race is a name, a size, our job, the peer's name and timer, and the speed-up aimed at.
RACES = [
    *[(model, LARGE, ours(mixing, model=model), opera_rule(model), 10) for model in ("MLpol", "BOA")],
    *[(m, YEAR, ours(mixing, model=m), opera_rule(m), AT_A_YEAR.get(m, 2)) for m in OPERAS_RULES],
    *[(model, SMALL, ours(mixing, model=model), opera_rule(model), 2) for model in OPERAS_RULES],
    *[("MLpol", size, mixing, ("a bare C loop", bare_c), 0.4) for size in (YEAR, LARGE)],
    (
        "BOA, pinball",
        YEAR,
        ours(mixing, model="BOA", **LOSSES["pinball"]),
        opera_rule("BOA", f", {PINBALL}"),
        2,
    ),
    ("auto, against one tuned EWA", YEAR, ours(mixing, model="auto"), opera_rule("EWA"), 2),
    *[
        (f"{m} oracle", YEAR, ours(hindsight, model=m), opera(f"{SCALED}oracle(y, X, '{m}')"), 2)
        for m in ("expert", "convex", "linear")
    ],
    (
        "convex oracle, pinball",
        YEAR,
        ours(hindsight, **LOSSES["pinball"]),
        opera(f"oracle(y, X, 'convex', {PINBALL})"),
        10,
    ),
    ("shifting oracle", (467, 10), ours(hindsight, model="shifting"), opera("oracle(y, X, 'shifting')"), 2),
    ("99 quantiles", (5000, 10), ours(quantile_mixing, count=99), profoc(), 20),
    (
        "99 quantiles, smoothed at one strength",
        (5000, 10),
        ours(quantile_mixing, count=99, smoothing=0.1),
        profoc(", p_smooth_pr = list(lambda = 10)"),
        20,
    ),
    ("update, a pandas row", (100, 10), ours(one_more_row, call=Mixture.update), opera(ONE_ROW), 2),
    ("update, a one-row frame", (100, 10), one_more_frame, opera(ONE_ROW), 2),
    ("update, a plain row", (100, 10), plain_row, ("river", river), 1),
    (
        "predict and update, a plain row",
        (100, 10),
        ours(plain_row, predicting=True),
        ("river", ours(river, predicting=True)),
        1,
    ),
]


def races():
    heading("Beside the peers", "job", "size", "ours", "peer", "its time", "speed-up", "target")
    for name, size, prepare, (peer, timer), target in RACES:
        inputs = synthetic(*size)
        own, theirs = seconds(prepare(*inputs)), timer(*inputs)
        result = ["skipped: not installed", "", f"{target}×"]
        if theirs is not None:
            result = [
                duration(theirs),
                f"{theirs / own:,.{2 if theirs < 20 * own else 0}f}×",
                verdict(f"{target}×", theirs >= target * own),
            ]
        line(name, f"{size[0]:,} × {size[1]}", duration(own), peer, *result)


def overheads():
    heading("Beside our own plain run, MLpol at 17,520 × 10", "job", "time", "over the plain run", "target")
    y, forecasts = synthetic(*YEAR)
    gappy_y, sleeping = synthetic(*YEAR, gappy=True)
    jobs = {
        "day ahead, on a zone-aware index": mixing(y, forecasts, schedule=Schedule.day_ahead()),
        "2% of y missing": mixing(gappy_y, forecasts),
        "5% of the forecasts missing": mixing(y, sleeping),
        "an `awake` frame": mixing(y, forecasts, awake=sleeping.notna() * 0.5),
    }
    for name, job in jobs.items():
        plain, time = seconds(mixing(y, forecasts)), seconds(job)
        line(name, duration(time), f"{time / plain:.2f}×", verdict("1.5×", time <= 1.5 * plain))


if __name__ == "__main__":
    races()
    overheads()
