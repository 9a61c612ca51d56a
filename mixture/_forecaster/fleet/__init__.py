"""A forecaster of many series: the state of one for each, and what ties them together."""
