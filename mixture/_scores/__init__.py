"""Every score, written once."""
