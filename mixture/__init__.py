"""Online aggregation of expert forecasts."""

from mixture import datasets, experts, regressors, rules
from mixture.band import Band
from mixture.comparison import compare
from mixture.hindsight import Oracle, oracle
from mixture.losses import Loss
from mixture.many import panel, panel_summary
from mixture.mixture import Mixture
from mixture.quantile import QuantileMixture
from mixture.schedule import Schedule

__all__ = [
    "Band",
    "Loss",
    "Mixture",
    "Oracle",
    "QuantileMixture",
    "Schedule",
    "compare",
    "datasets",
    "experts",
    "oracle",
    "panel",
    "panel_summary",
    "regressors",
    "rules",
]
