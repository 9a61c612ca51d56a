"""What every layer uses: array types, the clock, losses, schedules and argument checks."""
