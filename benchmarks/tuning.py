"""Self-tuned rules against opera's losses, and SABOA against the figures of its prototype.

The grids were chosen with these cases and the nine panels in view. SABOA's figures are a mean of three seeds,
on 200 Gaussian features of which five matter.
"""

import numpy as np

from benchmarks.measure import heading, line, verdict
from mixture import Mixture, rules
from support.data import SHARED
from support.reference import cases, mixture_for

SPARSE = np.r_[0.3, -0.25, 0.2, -0.15, 0.1, np.zeros(195)]
# The expected cumulative excess and 10⁴ ‖estimate − θ‖², for each noise, length and choice of restart.
SABOA = {
    (0.1, 8191): {True: "166 / 8.3", False: "49 / 0.52"},
    (0.1, 131_071): {True: "192 / 0.47", False: "50 / 0.045"},
    (1, 131_071): {True: "1,945 / 37", False: "445 / 4.5"},
}


def against_opera():
    if not SHARED.is_dir():
        print("Skipped opera's tuned losses: the folder ../shared is absent.")
        return
    heading("Our loss over opera's, self-tuned", "rule", "cases", "geometric mean", "worst", "target")
    for rule in ("EWA", "FixedShare"):
        tuned = [case for case in cases(SHARED / "reference/tuned.jsonl") if case["rule"] == rule]
        ratios = [mixture_for(case, SHARED / "reference/inputs").loss / case["mean_loss"] for case in tuned]
        mean = np.exp(np.log(ratios).mean())
        line(rule, len(ratios), f"{mean:.3f}", f"{max(ratios):.2f}", verdict("mean at most 1", mean <= 1))


def sparse_regression(noise, rows, restart, seed):
    random = np.random.default_rng(seed)
    features = random.standard_normal((131_071, 200))[:rows]
    mix = Mixture(features @ SPARSE + noise * random.standard_normal(rows), features, rules.SABOA(2, restart))
    estimate = mix.weights[rows // 2 :].mean()
    return ((mix.predictions - features @ SPARSE) ** 2).sum(), 1e4 * ((estimate - SPARSE) ** 2).sum()


def saboa():
    heading(
        "SABOA: excess loss / 10⁴ × squared error of the weights",
        "noise",
        "rows",
        "restart",
        "ours",
        "expected",
    )
    for (noise, rows), expected in SABOA.items():
        for restart in expected:
            excess, error = np.mean(
                [sparse_regression(noise, rows, restart, seed) for seed in range(3)], axis=0
            )
            line(noise, f"{rows:,}", restart, f"{excess:,.0f} / {error:.2g}", expected[restart])


if __name__ == "__main__":
    against_opera()
    saboa()
