"""The Celery app: `celery -A workers worker`, `beat` or `flower`."""

from pcm.startup import collect_garbage_less_often, starting

with starting():
    from workers.app import app

    app.loader.import_default_modules()

collect_garbage_less_often()

__all__ = ["app"]
