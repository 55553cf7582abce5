"""Specs, who may use them, and the past jobs that ran on them."""
