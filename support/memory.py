"""Peak memory."""

import tracemalloc


def peak_bytes(job):
    """The most memory that the job held at once, in numpy arrays and Python objects."""
    tracemalloc.start()
    try:
        job()
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
