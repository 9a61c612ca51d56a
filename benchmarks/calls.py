"""Time and peak memory of every public call, at every size, on clean and on gappy data.

`python -m benchmarks.calls band oracle` runs only the jobs whose names hold one of those words.
Gappy data lacks 2% of y and 5% of the forecasts. `band`, `quantiles`, `summary` and `report` include making
the mixture, and `load` includes relearning its state. The longest calls are timed once.
"""

import sys

import matplotlib

from benchmarks.jobs import JOBS
from benchmarks.measure import duration, heading, line, seconds
from support.data import synthetic
from support.memory import peak_bytes

SIZES = [(112, 3), (17_520, 10), (100_000, 10), (1_000_000, 10), (100_000, 50), (1_000, 1_000)]
TENFOLD = SIZES[2:4]


def measured(prepare, inputs):
    """Seconds on the clean and the gappy data, and the clean run's peak bytes."""
    clean, gappy = inputs
    job = prepare(*clean)
    peak = peak_bytes(job)
    return seconds(job, 0.3, compiled=True), peak, seconds(prepare(*gappy), 0.1, compiled=True)


def main(words):
    matplotlib.use("Agg")
    inputs = {size: [synthetic(*size, gappy=gappy) for gappy in (False, True)] for size in SIZES}
    sizes = [f"{rows:,} × {experts:,}" for rows, experts in SIZES]
    heading("Every call: clean / gappy time, and peak MB", "call", *sizes, "tenfold rows: time, memory")
    for name, prepare in JOBS.items():
        if words and not any(word in name for word in words):
            continue
        results, cells = {}, []
        for size in SIZES:
            try:
                if not results:
                    prepare(*inputs[size][0])()  # compiling and importing are not counted
                clean, peak, gappy = results[size] = measured(prepare, inputs[size])
                cells.append(f"{duration(clean)} / {duration(gappy)}, {peak / 1e6:,.0f}")
            except ValueError as refusal:
                cells.append("refused")
                print(f"{name} at {size}: {refusal}", file=sys.stderr)
        growth = ""
        if all(size in results for size in TENFOLD):
            small, large = (results[size] for size in TENFOLD)
            ratios = [large[at] / small[at] for at in (0, 1)]
            growth = ", ".join(f"**{ratio:.1f}**" if ratio > 12 else f"{ratio:.1f}" for ratio in ratios)
        line(name, *cells, growth)


if __name__ == "__main__":
    main(sys.argv[1:])
