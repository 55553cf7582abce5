"""The Celery app: `celery -A workers worker`, `beat` or `flower`."""

import gc

from pcm.startup import starting

with starting():
    from workers.app import app

    app.loader.import_default_modules()

# A batch builds thousands of records, and reference counting frees them all. With CPython's
# default threshold of 700, the collector would scan each record twice.
gc.set_threshold(20_000)

__all__ = ["app"]
