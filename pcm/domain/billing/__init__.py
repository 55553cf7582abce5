"""Prices, quotas and the ledger."""
