"""Measures what PCM costs, compared with a plain Celery app. `make bench` runs it."""
