"""What rules are made from: their base classes, tuning, and the stages of chaining and auto."""
