"""How the regressors' regret grows with the number of rows, and what a million rows cost.

Run as `python -m benchmarks.rates`. It redraws docs/img/rates.png.
"""

import math
from functools import partial
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from benchmarks.measure import cpu_run, heading, line, verdict
from mixture.regressors import dyadic_chaining, holder_chaining, net_ewa
from mixture.regressors.examples import rough, sample, smooth
from support.memory import peak_bytes

FIGURE = Path(__file__).parents[1] / "docs" / "img" / "rates.png"
SIZES = [10**3, 10**4, 10**5, 10**6]


def coarse_net(y, x):
    return net_ewa(y, x, cells=math.ceil(len(y) ** (1 / 3)))


def holder(y, x):
    return holder_chaining(y, x, constant=6)


# Name, regressor, target function, sizes, and the exponent to expect.
RUNS = [
    ("EWA on a net of √T cells", net_ewa, rough, SIZES, "about 0.57"),
    ("Dyadic Chaining", dyadic_chaining, rough, SIZES, "about 0.38"),
    ("EWA on a net of ∛T cells", coarse_net, rough, SIZES, "none proved"),
    ("Hölder chaining, on a smooth target", holder, smooth, SIZES[:3], "none proved"),
]


def measure(regress, target, rows):
    """The expected regret against the target function, and the CPU time of a row."""
    regrets, seconds = [], []
    for seed in range(3 if rows <= 10**4 else 1):
        y, x = sample(target, rows, seed)
        predictions, taken = cpu_run(partial(regress, y, x))
        seconds.append(taken)
        regrets.append(np.sum((predictions - target(x)) ** 2))
    return np.mean(regrets), min(seconds) / rows


def main():
    figure = Figure(figsize=(7, 4.5), layout="constrained")
    axes = figure.subplots()
    columns = "10³", "10⁴", "10⁵", "10⁶", "exponent", "target", "µs a row, at the largest T"
    heading("Growth of the regret", "regret at T =", *columns)
    for name, regress, target, sizes, expected in RUNS:
        regrets, seconds = zip(*(measure(regress, target, rows) for rows in sizes), strict=True)
        exponent = np.polyfit(np.log(sizes), np.log(regrets), 1)[0]
        cells = [f"{regret:.1f}" for regret in regrets] + ["not run"] * (len(SIZES) - len(sizes))
        line(name, *cells, f"{exponent:.2f}", expected, f"{seconds[-1] * 1e6:.1f}")
        axes.loglog(
            sizes, regrets, "o-" if target is rough else "o--", label=f"{name}: $T^{{{exponent:.2f}}}$"
        )
    axes.set(xlabel="Rows, T", ylabel="Regret against the target function")
    axes.set_title("Growth of the regret, with fitted exponents")
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(alpha=0.3)
    axes.legend(frameon=False)
    FIGURE.parent.mkdir(exist_ok=True)
    figure.savefig(FIGURE, dpi=120)

    y, x = sample(rough, SIZES[-1])
    heading("Dyadic Chaining, a million rows", "data", "peak memory allocated", "target")
    for name, covariate in {"x uniform": x, "all of x in one cell": x / 100}.items():
        peak = peak_bytes(partial(dyadic_chaining, y, covariate)) / 1e6
        line(name, f"{peak:.0f} MB", verdict("under 1,000 MB", peak < 1000))


if __name__ == "__main__":
    main()
