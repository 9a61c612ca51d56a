"""Online regression of y on covariates. Each regressor returns a Series that can serve as an expert."""

from mixture.regressors._reference.chaining_ewa import chaining_ewa
from mixture.regressors._reference.dyadic import dyadic_chaining, holder_chaining, net_ewa
from mixture.regressors._reference.multivariable import multivariable_eg
from mixture.regressors._tree import chaining_tree, tree_scales

__all__ = [
    "chaining_ewa",
    "chaining_tree",
    "dyadic_chaining",
    "holder_chaining",
    "multivariable_eg",
    "net_ewa",
    "tree_scales",
]
