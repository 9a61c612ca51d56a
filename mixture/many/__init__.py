"""Many series in one long frame."""

from mixture.many.driver import panel
from mixture.many.summary import panel_summary

__all__ = ["panel", "panel_summary"]
