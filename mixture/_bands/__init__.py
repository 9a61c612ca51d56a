"""Bands and quantiles around a forecast: arrays in, arrays out."""
