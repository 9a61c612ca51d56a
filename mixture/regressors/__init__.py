"""Online regression of y on covariates. Each regressor returns a Series that can serve as an expert."""

from mixture.regressors.chaining_ewa import chaining_ewa
from mixture.regressors.dyadic import dyadic_chaining, holder_chaining, net_ewa
from mixture.regressors.multivariable import multivariable_eg

__all__ = ["chaining_ewa", "dyadic_chaining", "holder_chaining", "multivariable_eg", "net_ewa"]
