"""Recurring jobs: when they are due, and what PCM records of them."""
