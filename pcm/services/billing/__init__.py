"""Services for quotas, budgets and charges."""
