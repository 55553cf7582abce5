"""The names of the duties and of their queues.

A duty is a Celery task that does whatever work of one kind is due, so it is safe to send at any
time. What each one runs, and when, is declared in `pcm/services/dispatch/duty_table.py`.
"""

from enum import StrEnum
from typing import NamedTuple

CONTROL_QUEUE = "pcm.control"
PLATFORM_QUEUE_PREFIX = "pcm.platform."
CONTROL = ""
"""Takes the place of a platform's name for the duties of the control queue."""


class Duty(StrEnum):
    """Each value is the name of a Celery task, and is also stored in the `duties` table."""

    TICK = "pcm.tick"
    PLACE = "pcm.place"
    MOVE = "pcm.move_jobs"
    BUDGETS = "pcm.enforce_budgets"
    DEPENDENCIES = "pcm.resolve_dependencies"
    SCHEDULES = "pcm.run_schedules"
    WEBHOOKS = "pcm.send_webhooks"
    PRUNE = "pcm.prune"
    SURVEY = "pcm.survey"
    SUBMIT = "pcm.submit"
    STAGE = "pcm.stage"
    COLLECT = "pcm.collect"
    DISCARD = "pcm.discard"
    POLL = "pcm.poll"
    POLL_PARTS = "pcm.poll_parts"
    CHECK = "pcm.check_jobs"
    SYNC = "pcm.sync_specs"
    LOGS = "pcm.fetch_logs"
    INQUIRIES = "pcm.answer_inquiries"
    PROBE = "pcm.probe"
    STRAYS = "pcm.sweep_strays"
    BACKFILL = "pcm.backfill_specs"


class WakeUp(NamedTuple):
    """One duty on one queue, and the message that tells a worker to run it.

    The message says nothing about the work itself, which the worker finds in the database.
    """

    duty: Duty
    platform: str = CONTROL


def queue_name(platform: str) -> str:
    """Return the name of a platform's queue, or of the control queue for `CONTROL`."""
    return CONTROL_QUEUE if platform == CONTROL else PLATFORM_QUEUE_PREFIX + platform
