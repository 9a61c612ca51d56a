"""Mixing experts that give quantiles."""
