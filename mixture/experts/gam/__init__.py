"""The generalised additive model, and its terms."""
