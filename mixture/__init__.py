"""Online aggregation of expert forecasts."""

from mixture import datasets, experts, rules
from mixture.hindsight import Oracle, oracle
from mixture.losses import Loss
from mixture.mixture import Mixture
from mixture.schedule import Schedule

__all__ = ["Loss", "Mixture", "Oracle", "Schedule", "datasets", "experts", "oracle", "rules"]
