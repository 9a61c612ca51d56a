"""Online aggregation of expert forecasts."""

from mixture import datasets, experts, regressors, rules
from mixture._bands.result import Band
from mixture._base.losses import Loss
from mixture._base.schedule import Schedule
from mixture._compare import compare
from mixture._forecaster.forecaster import Forecaster
from mixture._mixture import Mixture
from mixture._oracles.result import Oracle, oracle
from mixture._panel import panel, panel_flags, panel_plot, panel_summary
from mixture._quantile_mixture import QuantileMixture

__version__ = "0.3.0"
__all__ = [
    "Band",
    "Forecaster",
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
    "panel_flags",
    "panel_plot",
    "panel_summary",
    "regressors",
    "rules",
]
