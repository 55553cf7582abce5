"""The page of one job, with its outputs and its buttons."""
