"""The published chaining algorithms, as their papers state them."""
