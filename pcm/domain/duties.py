"""The recurring kinds of work. Each is a Celery task, and each is safe to run at any time."""

from enum import StrEnum
from typing import NamedTuple

CONTROL_QUEUE = "pcm.control"
PLATFORM_QUEUE_PREFIX = "pcm.platform."
CONTROL = ""
"""Stands in for a platform's name in the duties of the control queue."""


class Duty(StrEnum):
    """The values are task names."""

    TICK = "pcm.tick"
    PLACE = "pcm.place"
    WEBHOOKS = "pcm.send_webhooks"
    PRUNE = "pcm.prune"
    SURVEY = "pcm.survey"
    SUBMIT = "pcm.submit"
    POLL = "pcm.poll"
    CHECK = "pcm.check_jobs"
    SYNC = "pcm.sync_specs"
    LOGS = "pcm.fetch_logs"
    INQUIRIES = "pcm.answer_inquiries"
    PROBE = "pcm.probe"
    STRAYS = "pcm.sweep_strays"
    BACKFILL = "pcm.backfill_specs"


CONTROL_DUTIES = (Duty.TICK, Duty.PLACE, Duty.WEBHOOKS, Duty.PRUNE)
PLATFORM_DUTIES = tuple(duty for duty in Duty if duty not in CONTROL_DUTIES)


class WakeUp(NamedTuple):
    """A message that says only "look"."""

    duty: Duty
    platform: str = CONTROL


def queue_name(platform: str) -> str:
    return CONTROL_QUEUE if platform == CONTROL else PLATFORM_QUEUE_PREFIX + platform
