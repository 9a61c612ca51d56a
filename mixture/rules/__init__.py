"""The aggregation rules, and the parts to build your own from."""

from mixture._kernel.contract import NUMBERS, Kernel, blank
from mixture._kernel.weights import at_prior, play_convex, play_linear
from mixture.rules._parts.base import KernelRule, Rule
from mixture.rules._parts.tuning import tunable
from mixture.rules.adaptive_boa import AdaptiveBOA
from mixture.rules.auto import Auto
from mixture.rules.averaged import Averaged
from mixture.rules.boa import BOA
from mixture.rules.bounded_ewa import BoundedEWA
from mixture.rules.chaining import Chaining
from mixture.rules.eg import EG
from mixture.rules.ewa import EWA
from mixture.rules.fixed_boa import FixedBOA
from mixture.rules.fixed_share import FixedShare
from mixture.rules.ftrl import FTRL
from mixture.rules.kalman import Kalman
from mixture.rules.metagrad import MetaGrad
from mixture.rules.mlewa import MLewa
from mixture.rules.mlpol import MLpol
from mixture.rules.mlprod import MLprod
from mixture.rules.ogd import OGD
from mixture.rules.ons import ONS
from mixture.rules.ridge import Ridge
from mixture.rules.saboa import SABOA

# A rule listed here has a name, can be saved, and is checked by the contract suite.
RULES: dict[str, type[Rule]] = {
    rule.__name__: rule
    for rule in (
        MLpol,
        BOA,
        EWA,
        FixedShare,
        MLewa,
        MLprod,
        OGD,
        Ridge,
        FTRL,
        Kalman,
        ONS,
        MetaGrad,
        EG,
        BoundedEWA,
        FixedBOA,
        AdaptiveBOA,
        SABOA,
        Averaged,
        Chaining,
        Auto,
    )
}
__all__ = [
    *RULES,
    "NUMBERS",
    "Kernel",
    "KernelRule",
    "Rule",
    "at_prior",
    "blank",
    "play_convex",
    "play_linear",
    "tunable",
]

_BY_NAME = {name.lower(): rule() for name, rule in {**RULES, "FS": FixedShare}.items()}


def read_rule(model: str | Rule) -> Rule:
    """A rule from its name, in any letter case, or the rule itself.

    Args:
        model: A name such as "BOA", which gives that rule's defaults, or a rule.
    """
    if isinstance(model, Rule):
        return model
    if not isinstance(model, str):
        raise TypeError(f"model must be a name such as 'BOA', or a rule such as rules.BOA(), not {model!r}.")
    if model.lower() not in _BY_NAME:
        raise ValueError(f"Unknown model {model!r}. The known ones are {', '.join(RULES)}.")
    return _BY_NAME[model.lower()]
