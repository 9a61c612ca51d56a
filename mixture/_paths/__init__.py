"""Paths through the issued quantiles, and what follows from them for whole periods."""
