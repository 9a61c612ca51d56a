import pytest

from mixture import rules
from mixture.testing import CHECKS

VARIANTS = [
    rules.OGD(alpha=None, simplex=False),
    rules.Ridge(discount=None),
    rules.MLpol(forget=0.01),
    rules.BOA(forget=None),
    rules.Averaged(rules.Ridge()),
]


@pytest.mark.parametrize("check", CHECKS, ids=lambda check: check.__name__)
@pytest.mark.parametrize("rule", [rule() for rule in rules.RULES.values()] + VARIANTS, ids=repr)
def test_contract(rule, check):
    check(rule)
