"""How soon workers and beat try a lost broker again. Celery has no setting for it."""

from typing import Any

import kombu
from celery.app.amqp import AMQP

# Pauses of 1, 2 and then 3 s. Celery's own grow to 30 s, which is how late work could resume.
_PAUSES = {"interval_start": 1, "interval_step": 1, "interval_max": 3}


class PromptConnection(kombu.Connection):
    def ensure_connection(self, *args: Any, **options: Any) -> Any:
        return super().ensure_connection(*args, **_PAUSES | options)


class Messaging(AMQP):
    Connection = PromptConnection
