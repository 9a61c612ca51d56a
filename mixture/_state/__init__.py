"""What a mixture holds, how it grows, and how it is saved."""
