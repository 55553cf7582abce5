"""The pages about users, organisations, quotas and the audit trail."""
