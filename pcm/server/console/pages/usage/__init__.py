"""The pages about spending, quotas and budgets."""
