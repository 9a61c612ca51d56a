"""What the figures share: frames, styles, colours and the time axis."""
