"""The table of calendar, lags and covariates that builders learn from."""
