"""Warnings that point to the user's own line, however deep in the package they arise."""

import inspect
import warnings


def warn_user(message: str) -> None:
    """Warn at the nearest line that is not the package's."""
    frame, depth = inspect.currentframe(), 1
    while frame is not None and frame.f_globals.get("__name__", "").startswith("mixture."):
        frame, depth = frame.f_back, depth + 1
    warnings.warn(message, stacklevel=depth)
