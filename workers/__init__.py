"""The Celery app: `celery -A workers worker`, `beat` or `flower`."""

from workers.app import app

__all__ = ["app"]
