"""Widgets to try other rules, losses, experts and views, on a copy of a mixture."""
