"""The pages of one job, one sweep and one pipeline."""
