"""Kubernetes, through batch Jobs."""
