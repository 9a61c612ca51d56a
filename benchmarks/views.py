"""How long the figures, the explorer, the reprs and the report take.

Run as `python -m benchmarks.views`. It redraws docs/img/overview.png.
"""

import tempfile
from functools import partial
from pathlib import Path

from benchmarks.jobs import FIGURES
from benchmarks.measure import cpu_run, cpu_seconds, duration, heading, line, verdict
from mixture import Mixture, Schedule, datasets, experts
from mixture._views import view_of
from mixture._views.drawing.figure import DPI, png
from support.data import synthetic

FIGURE = Path(__file__).parents[1] / "docs" / "img" / "overview.png"


def figure_times(rows, count):
    mix = Mixture(*synthetic(rows, count), "EWA", schedule=Schedule.day_ahead())
    jobs = {kind: partial(png, view_of("mixture", kind), mix, DPI) for kind in FIGURES}
    return {kind: cpu_seconds(job, 2) for kind, job in jobs.items()}


def explorer_times(mix):
    """Each change on a fresh explorer, the best of two, with the overview on show."""
    controls = mix.explore().controls
    changes = [(name, value) for name in ("rule", "loss", "view") for value in controls[name].options[1:]]
    changes += [("level", 0.8), ("experts", (0, 1)), ("period", (30, 200))]

    def timed(name, value):
        return cpu_seconds(partial(setattr, mix.explore().controls[name], "value", value))

    return {f"{name} {value}": min(timed(name, value) for _ in range(2)) for name, value in changes}


def spread(times):
    ranked = sorted(times, key=times.get)
    return f"median {times[ranked[len(ranked) // 2]]:.2f} s, slowest {times[ranked[-1]]:.2f} s ({ranked[-1]})"


def main():
    load = datasets.victoria()
    forecasts = experts.build(load, "load", "2013-01-01", schedule=Schedule.day_ahead(), progress=False)
    FIGURE.write_bytes(png(view_of("mixture", "overview"), Mixture(load["load"], forecasts, "auto"), 150))
    mix = Mixture(load["load"], forecasts["2014":], model="BOA")

    heading("Views, in CPU time", "job", "measured", "target")
    line("a change in the explorer, 17,520 × 5", spread(explorer_times(mix)), "under 0.5 s")
    for rows, count, target in [(50_000, 3, "under 1 s"), (50_000, 65, "under 1 s"), (500_000, 3, "linear")]:
        line(f"a figure as PNG, {rows:,} × {count}", spread(figure_times(rows, count)), target)
    for count in (3, 8, 65):
        many = Mixture(*synthetic(17_520, count), schedule="day ahead")
        for job in (many.ablation, many.best_sets):
            line(f"{job.__name__}, 17,520 × {count}", duration(cpu_seconds(job, 1)), "")
    with tempfile.TemporaryDirectory() as folder:
        path, taken = cpu_run(partial(mix.report, Path(folder) / "load.html"))
        size = path.stat().st_size / 1e6
    line("the report, 17,520 × 5", f"{size:.1f} MB in {duration(taken)}", verdict("under 5 MB", size < 5))
    large = Mixture(*synthetic(1_000_000, 10), schedule="one step")
    for name, job in {"repr": large.__repr__, "summary": large.summary}.items():
        line(f"{name}, 1,000,000 × 10", duration(cpu_seconds(job, 2)), "")


if __name__ == "__main__":
    main()
