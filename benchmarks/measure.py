"""Timing, memory and tables."""

import time


def seconds(job, budget=0.5, compiled=False):
    """The best wall time of the runs that fit in the budget, after a first one that may have to compile."""
    times, spare = [], 0 if compiled else 1
    while sum(times[spare:]) < budget and len(times) < 2000:
        start = time.perf_counter()
        job()
        times.append(time.perf_counter() - start)
    return min(times)


def cpu_run(job):
    """The job's result, and its processor seconds, which other work disturbs less than wall time."""
    start = time.process_time()
    return job(), time.process_time() - start


def cpu_seconds(job, repeats=1):
    """The best of that many runs."""
    return min(cpu_run(job)[1] for _ in range(repeats))


def duration(value):
    scale, unit = (1, "s") if value >= 0.9995 else (1e3, "ms") if value >= 0.9995e-3 else (1e6, "µs")
    return f"{value * scale:.3g} {unit}"


def heading(title, *columns):
    print(f"\n### {title}\n")
    line(*columns)
    line(*["---"] * len(columns))


def line(*cells):
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def verdict(target, met):
    return target if met else f"{target}: **missed**"
