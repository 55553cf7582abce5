"""An installation's users, organisations, quotas, scenes and prices, as one file."""
