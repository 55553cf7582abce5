"""Runs a whole installation under faults, and checks it against the platforms' own records."""
