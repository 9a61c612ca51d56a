"""Online aggregation of expert forecasts."""

from mixture.schedule import Schedule

__all__ = ["Schedule"]
