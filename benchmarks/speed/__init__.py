"""What PCM costs, beside textbook Celery. `make bench` runs it."""
