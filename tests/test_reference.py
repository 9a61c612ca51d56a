"""The same numbers as R opera 1.2.2, whose outputs these cases hold."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from support.reference import DATA, cases, mixture_for, outside_cases


def check_exact(case, inputs):
    mix = mixture_for(case, inputs)
    assert_allclose(mix.predictions, case["predictions"], rtol=1e-9, err_msg=case["name"])
    assert_allclose(mix.coefficients, case["coefficients"], rtol=0, atol=1e-9, err_msg=case["name"])


@pytest.mark.parametrize("case", cases(DATA / "exact.jsonl"), ids=lambda case: case["name"])
def test_synthetic_cases_match(case):
    check_exact(case, DATA)


def test_load_cases_match(shared):
    for case in outside_cases(shared, "exact.jsonl"):
        check_exact(case, shared / "reference" / "inputs")


@pytest.mark.parametrize("rule", ["EWA", "FixedShare"])
def test_tuning_loses_no_more_than_operas(rule, shared):
    tuned = [case for case in cases(shared / "reference" / "tuned.jsonl") if case["rule"] == rule]
    ratios = [mixture_for(case, shared / "reference" / "inputs").loss / case["mean_loss"] for case in tuned]
    assert np.exp(np.log(ratios).mean()) <= 1, np.round(ratios, 3)
