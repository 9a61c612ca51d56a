"""The accuracy of chaining and auto on the real panels, and what one wild value does to auto.

Run as `python -m benchmarks.accuracy`.
"""

import itertools

import numpy as np

from benchmarks.measure import cpu_seconds, duration, heading, line, verdict
from mixture import Mixture, rules
from support.accuracy import ratios, rmse, weekly_context
from support.data import panels, synthetic

GRID = [
    rules.Auto(*constants)
    for constants in itertools.product([3, 4, 6], [0.01, 0.02, 0.05], [1e-5, 1e-4, 1e-3])
]
TRIALS, SETTLED = 20, 100


def decimals(values):
    return [f"{value:.3f}" for value in values]


def accuracy(real):
    scores = ratios(real, ["chaining", rules.Chaining(local=True), "auto"])
    logs = np.log(ratios(real, GRID))
    chosen = {name: logs.drop(name).mean().idxmin() for name in logs.index}
    scores["held out"] = [np.exp(logs.at[name, rule]) for name, rule in chosen.items()]
    head = ["chaining", "chaining, local weights", "auto", "auto, constants chosen on the other panels"]
    heading("RMSE over MLpol's", "panel", *head, "those constants")
    for name, row in scores.iterrows():
        line(name, *decimals(row), f"`{chosen[name]}`")
    print(f"\nOf the {len(GRID)} candidates, the best on all the panels is `{logs.mean().idxmin()}`.")

    load = np.exp(np.log(scores.filter(like="load", axis=0)).mean())
    heading("Against the targets", "", *head, "target")
    line("geometric mean of the load panels", *decimals(load), "auto at most 0.93")
    line("median", *decimals(scores.median()), "auto at most 0.97")
    line("worst", *decimals(scores.max()), "at most 1.01")


def against_the_average(real):
    heading("Auto over the plain average of its experts", "panel", "MAE", "RMSE", "target")
    for name, y, experts, schedule in real:
        forecasts = Mixture(y, experts, "auto", schedule=schedule).predictions, experts.mean(axis=1)
        ours, plain = ((each - y).abs() for each in forecasts)
        found = ours.mean() / plain.mean(), np.sqrt((ours**2).mean() / (plain**2).mean())
        line(name, *decimals(found), verdict("at most 1", max(found) <= 1))


def weekly(_, y, experts, schedule):
    context = weekly_context(y.index)
    heading("The weekly example, with temperature and week as context", "rule", "RMSE", "target")
    for model, target in [("chaining", "at most 1,380"), ("auto", "")]:
        line(model, f"{rmse(y, experts, model, schedule=schedule, context=context):,.0f}", target)


def outliers(name, y, experts, schedule):
    """The worst of several trials. Each picks a row, and spoils its y or its expert with the most weight."""
    clean = Mixture(y, experts, "auto", schedule=schedule)
    errors, effects = clean.predictions - y, []
    for row in np.unique(np.linspace(0, len(y) - SETTLED - 10, TRIALS).astype(int)):
        wild_y, wild_experts = y.astype(float), experts.astype(float)
        wild_y.iloc[row] *= 1000
        wild_experts.iloc[row, clean.weights.iloc[row].argmax()] *= 1000
        spoiled = [
            Mixture(*data, "auto", schedule=schedule).predictions - y
            for data in [(y, wild_experts), (wild_y, experts)]
        ]
        later = [np.linalg.norm(each.iloc[row + SETTLED :]) for each in [errors, *spoiled]]
        move = abs(spoiled[0] - errors).iloc[row] / clean.loss**0.5
        effects.append([move, 100 * (later[1] / later[0] - 1), 100 * (later[2] / later[0] - 1)])
    return [name, len(y), *decimals(max(column, key=abs) for column in np.transpose(effects))]


def speed():
    y, experts = synthetic(17_520, 10)
    taken = cpu_seconds(lambda: Mixture(y, experts, "auto", schedule="one step").weights, 6)
    heading("Speed", "job", "CPU time", "target")
    line("auto, 17,520 × 10", duration(taken), verdict("under 280 ms", taken < 0.28))


def main():
    if real := list(panels()):
        accuracy(real)
        against_the_average(real)
        weekly(*real[0])
        head = [
            "panel",
            "rows",
            "move on the row, in RMSEs",
            "wild expert: later RMSE, % change",
            "wild y: the same",
        ]
        heading(f"One value 1,000 times too large, against auto's clean run: the worst of {TRIALS}", *head)
        for panel in real:
            line(*outliers(*panel))
        line("target", "", "under 3", *["within 2"] * 2)
    speed()


if __name__ == "__main__":
    main()
