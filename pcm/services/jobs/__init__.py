"""Accepting, steering and reading jobs."""
