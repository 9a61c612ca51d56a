"""Cases with outside answers. The synthetic ones ship with the tests; the rest lie beside the checkout."""

import json
from pathlib import Path

import pandas as pd

from mixture import Mixture, Schedule, rules

DATA = Path(__file__).parents[1] / "tests" / "data"


def cases(file):
    return [json.loads(line) for line in file.read_text().splitlines()]


def outside_cases(shared, name):
    return [case for case in cases(shared / "reference" / name) if not case["data"].startswith("synth")]


def mixture_for(case, inputs):
    def read(name):
        return pd.read_csv(inputs / f"{name}.csv")

    return Mixture(
        "y",
        read(case["data"]),
        rules.RULES[case["rule"]](**case["parameters"]),
        case["loss"],
        tau=case["tau"],
        gradient=case["gradient"],
        prior=case["prior"],
        awake=read(case["awake"]) if case["awake"] else None,
        schedule=Schedule(case["block"]),
    )
