"""Recurring jobs: what users ask of their schedules, and the duty that submits each run."""
