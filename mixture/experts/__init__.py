"""Out-of-sample experts from a frame of load and covariates."""

from mixture.experts.ar import AR
from mixture.experts.baselines import Bounds, Constant, SeasonalNaive
from mixture.experts.boosting import LightGBM
from mixture.experts.builder import Builder
from mixture.experts.gam import GAM
from mixture.experts.loop import Backtest, backtest, build
from mixture.experts.regressor import Regressor
from mixture.experts.terms import Categorical, Cyclic, Linear, Smooth

__all__ = [
    "AR",
    "GAM",
    "Backtest",
    "Bounds",
    "Builder",
    "Categorical",
    "Constant",
    "Cyclic",
    "LightGBM",
    "Linear",
    "Regressor",
    "SeasonalNaive",
    "Smooth",
    "backtest",
    "build",
]
