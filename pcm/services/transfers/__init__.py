"""Moves files between storage and the platforms, and keeps track of what storage holds."""
