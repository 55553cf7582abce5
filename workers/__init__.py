"""The Celery app: `celery -A workers worker`, `beat` or `flower`."""

from pcm.startup import starting

with starting():
    from workers.app import app

    app.loader.import_default_modules()

__all__ = ["app"]
