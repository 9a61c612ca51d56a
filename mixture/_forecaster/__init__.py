"""`Forecaster`: the builders, the mixture and its bands as one object, which is run every day."""
