"""Decides which platform each queued job goes to, and gives the job its attempt there."""
