"""Quotas, budgets and charges."""
