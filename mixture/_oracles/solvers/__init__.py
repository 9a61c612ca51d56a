"""The optimisers behind the oracles."""
