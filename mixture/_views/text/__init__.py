"""Reprs, as text and HTML. Nothing here loads matplotlib."""
