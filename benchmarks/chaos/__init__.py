"""Runs a whole installation through faults, and judges it by the platforms' own records."""
