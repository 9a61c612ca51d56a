"""Starting up, stopping, a long history and many series.

Start-up is timed with Python's bytecode cached, as pip leaves it.
"""

import os
import signal
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

import numpy as np

from benchmarks.jobs import JOBS, ONE_STEP, mixing, mixture_of
from benchmarks.measure import duration, heading, line, seconds, verdict
from mixture import panel
from support.data import synthetic
from support.memory import peak_bytes

FIRST_MIXTURE = (
    "from support.data import *; from mixture import *; "
    "mix = Mixture(*synthetic(17_520, 10), schedule='one step')"
)
FIRST_USE = FIRST_MIXTURE + "; mix.summary(); mix.band()"


def under(name, value, limit):
    line(name, duration(value), verdict(f"under {duration(limit)}", value < limit))


def start_up():
    def process(*arguments, cache):
        environment = {**os.environ, "NUMBA_CACHE_DIR": cache, "PYTHONPATH": str(Path(__file__).parents[1])}
        start = time.perf_counter()
        subprocess.run(
            [sys.executable, *arguments], env=environment, cwd=cache, check=True, capture_output=True
        )
        return time.perf_counter() - start

    with tempfile.TemporaryDirectory() as cache:
        under(
            "first process: import, a mixture, its summary and a band",
            process("-c", FIRST_USE, cache=cache),
            10,
        )
        under("later processes: the same", min(process("-c", FIRST_USE, cache=cache) for _ in range(3)), 1.5)
        under(
            "later processes: import and a mixture",
            min(process("-c", FIRST_MIXTURE, cache=cache) for _ in range(3)),
            1.5,
        )
    with tempfile.TemporaryDirectory() as cache:
        under("`python -m mixture`, with nothing compiled", process("-m", "mixture", cache=cache), 60)


def interruption():
    for model, size in (("auto", (1_000_000, 10)), ("Ridge", (5000, 1000))):
        mixing(*synthetic(100, 3), model=model)()
        job = mixing(*synthetic(*size), model=model)
        signal.signal(signal.SIGALRM, signal.default_int_handler)
        start = time.perf_counter()
        signal.alarm(1)
        try:
            job()
            signal.alarm(0)
        except KeyboardInterrupt:
            under(f"Ctrl-C stops {model} at {size[0]:,} × {size[1]:,}", time.perf_counter() - start - 1, 2)


def long_history():
    def thousand_updates(mix, y, rows):
        for observation, row in zip(y, rows, strict=True):
            mix.update(observation, row)
        return mix.coefficients  # so that the learning is done, and counted

    y, forecasts = (np.array(part, order="C") for part in synthetic(1_000_000, 10))
    for rows in (100, 1_000_000):
        job = partial(thousand_updates, mixture_of(y[:rows], forecasts[:rows]), y[:1000], forecasts[:1000])
        line(
            f"a plain one-row update after {rows:,} rows, mean of 1,000",
            duration(seconds(job, 0.02) / 1000),
            "the same",
        )


def long_frame(series, first=0, rows=1000):
    y, forecasts = synthetic(rows, 5)
    one = forecasts.assign(y=y).reset_index(names="ds")
    frame = one.iloc[np.tile(np.arange(rows), series)].reset_index(drop=True)
    return frame.assign(unique_id=np.repeat(np.arange(first, first + series), rows))


def many_series():
    frame, mixed = long_frame(10_000), partial(panel, schedule=ONE_STEP, progress=False)
    for order, rows in (
        ("sorted", frame),
        ("shuffled", frame.sample(frac=1, random_state=0, ignore_index=True)),
    ):
        under(f"`panel`, 10,000 series × 1,000 × 5, {order}", seconds(partial(mixed, rows)), 5)
    ratio = 1 + peak_bytes(partial(mixed, frame)) / frame.memory_usage().sum()
    line("its peak memory, the input included", f"{ratio:.2f}× the input", verdict("3×", ratio <= 3))


def dask_memory():
    import resource

    import dask.dataframe as dd
    from distributed import LocalCluster

    for partitions in (8, 32, 128):
        cluster = LocalCluster(
            n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address="127.0.0.1:0"
        )
        with cluster, cluster.get_client() as client, tempfile.TemporaryDirectory() as folder:
            frame = dd.from_map(long_frame, [200] * partitions, range(0, 200 * partitions, 200))
            panel(frame, schedule=ONE_STEP).to_parquet(folder)
            peak = max(client.run(lambda: resource.getrusage(resource.RUSAGE_SELF).ru_maxrss).values())
        line(
            f"a Dask worker's peak, {partitions} partitions of 200,000 rows",
            f"{peak / 1000:,.0f} MB",
            "no growth",
        )


if __name__ == "__main__":
    heading("In operation", "job", "measured", "target")
    dask_memory()  # first: a worker's peak starts from that of its parent
    start_up()
    for name, limit in (("compare", 2), ("shifting oracle", 0.2), ("band", 0.05)):
        under(f"{name}, 17,520 × 10", seconds(JOBS[name](*synthetic(17_520, 10))), limit)
    long_history()
    many_series()
    interruption()
