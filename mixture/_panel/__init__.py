"""Many series in one long frame."""

from mixture._panel.panel import panel
from mixture._panel.summary import panel_flags, panel_plot, panel_summary

__all__ = ["panel", "panel_flags", "panel_plot", "panel_summary"]
