"""Figures, tables, the explorer and the report."""
