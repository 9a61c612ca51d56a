"""Processor time, which other work on the machine disturbs less than it does wall time."""

import time


def cpu_run(job):
    """The job's result, and the CPU seconds that it took."""
    start = time.process_time()
    return job(), time.process_time() - start


def cpu_seconds(job, repeats=1):
    """The best of that many runs."""
    return min(cpu_run(job)[1] for _ in range(repeats))
