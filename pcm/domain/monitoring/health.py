"""Decides whether Celery beat and each queue's worker are healthy.

A platform's outage does not make its worker unhealthy.
"""

from dataclasses import dataclass
from datetime import datetime, timedelta
from enum import StrEnum

from pcm.domain.duties import CONTROL_QUEUE, queue_name
from pcm.domain.events import format_time
from pcm.domain.json_types import JsonRecord
from pcm.domain.json_types.keys import (
    Derived,
)
from pcm.domain.platforms.state import PlatformRecord, removal_reason

BEAT = "beat"
MAX_TIME_WITHOUT_TICK = timedelta(seconds=30)
"""Beat counts as down after this long. The time of the last tick is stored every five seconds."""
STALLED_AFTER = timedelta(seconds=60)
"""A worker counts as stalled once work has been due for this long."""


class Condition(StrEnum):
    __json_name__ = "ComponentCondition"

    OK = "ok"
    DOWN = "down"
    STALLED = "stalled"
    """The queue has a worker, but that worker is not taking messages."""
    UNKNOWN = "unknown"


@dataclass(frozen=True)
class ComponentHealth(JsonRecord):
    """The health of beat, or of one queue's workers."""

    name: str
    """The queue's name, or `BEAT`."""
    condition: Condition
    worked_at: datetime | None
    """When the component last did some work."""
    detail: str | None = None

    @property
    def healthy(self) -> bool:
        return self.condition is Condition.OK

    _json_keys = (..., Derived("healthy"))


def of_control(
    served_until: datetime | None, worked_at: datetime | None, now: datetime
) -> ComponentHealth:
    """Return the health of the control queue's workers."""
    if served_until is None or served_until <= now:
        return _unserved(CONTROL_QUEUE, worked_at)
    return ComponentHealth(CONTROL_QUEUE, Condition.OK, worked_at)


def of_beat(ticked_at: datetime | None, control: ComponentHealth, now: datetime) -> ComponentHealth:
    """Return beat's health.

    Beat stores nothing, so the only sign of it is the ticks that a control worker carries out.
    """
    if not control.healthy:
        return ComponentHealth(
            BEAT, Condition.UNKNOWN, ticked_at, "it cannot be checked until a control worker runs"
        )
    if ticked_at is None or now - ticked_at > MAX_TIME_WITHOUT_TICK:
        return ComponentHealth(
            BEAT, Condition.DOWN, ticked_at, "no tick reaches the control worker"
        )
    return ComponentHealth(BEAT, Condition.OK, ticked_at)


def of_platform(
    platform: PlatformRecord,
    worked_at: datetime | None,
    unanswered_since: datetime | None,
    beat: ComponentHealth,
    now: datetime,
) -> ComponentHealth:
    """Return the health of a platform's workers.

    `unanswered_since` is when the oldest work that no worker has taken up became due.
    """
    queue = queue_name(platform.name)
    if platform.removed(now):
        detail = removal_reason(platform.name).message
        return ComponentHealth(queue, Condition.DOWN, worked_at, detail)
    if not platform.served(now):
        return _unserved(queue, worked_at)
    if hold := platform.obstacle(now):
        return ComponentHealth(queue, Condition.OK, worked_at, hold.message)
    # A lost wake-up is repeated only by a tick, so while beat is down a delay does not show that
    # the worker has stalled.
    if beat.healthy and unanswered_since and now - unanswered_since > STALLED_AFTER:
        detail = f"its worker has not taken up work due at {format_time(unanswered_since)}"
        return ComponentHealth(queue, Condition.STALLED, worked_at, detail)
    return ComponentHealth(queue, Condition.OK, worked_at)


def _unserved(queue: str, worked_at: datetime | None) -> ComponentHealth:
    return ComponentHealth(queue, Condition.DOWN, worked_at, "no worker serves it")
