"""Out-of-sample experts from a frame of load and covariates."""

from mixture.experts._backtest.run import Backtest, backtest, build
from mixture.experts._features.table import Features
from mixture.experts.ar import AR
from mixture.experts.baselines import Bounds, Constant, SeasonalNaive
from mixture.experts.builder import Builder
from mixture.experts.climatology import Climatology
from mixture.experts.gam.model import GAM
from mixture.experts.gam.terms import Categorical, Cyclic, Linear, Smooth
from mixture.experts.given import Given
from mixture.experts.least_squares import LeastSquares
from mixture.experts.lightgbm import LightGBM
from mixture.experts.net import NeuralNet
from mixture.experts.pretrained import Pretrained
from mixture.experts.regression import Regression
from mixture.experts.wrapped import Regressor

__all__ = [
    "AR",
    "GAM",
    "Backtest",
    "Bounds",
    "Builder",
    "Categorical",
    "Climatology",
    "Constant",
    "Cyclic",
    "Features",
    "Given",
    "LeastSquares",
    "LightGBM",
    "Linear",
    "NeuralNet",
    "Pretrained",
    "Regression",
    "Regressor",
    "SeasonalNaive",
    "Smooth",
    "backtest",
    "build",
]
