"""The page of the caller's own account: who they are, and their tokens, secrets and schedules."""
