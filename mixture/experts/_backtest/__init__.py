"""Fit builders on what was known, and forecast what came next."""
