"""The one time loop, and everything that knows numba."""
