"""From the user's pandas objects to checked arrays."""
