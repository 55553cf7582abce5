"""Metrics, probes and diagnosis."""
