"""The Celery app: `celery -A workers worker`, `beat` or `flower`."""

import gc

from pcm.startup import starting

with starting():
    from workers.app import app

    app.loader.import_default_modules()

# A batch makes thousands of records that it frees itself. At 700, each would be visited twice.
gc.set_threshold(20_000)

__all__ = ["app"]
