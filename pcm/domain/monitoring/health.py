"""Whether beat and each queue's worker are doing their part. A platform's outage is not theirs."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from enum import StrEnum
from typing import Any

from pcm.domain.duties import CONTROL_QUEUE, queue_name
from pcm.domain.events import format_time
from pcm.domain.platforms.state import PlatformRecord

BEAT = "beat"
# A tick leaves its mark every five seconds.
LONGEST_SILENCE = timedelta(seconds=30)
LONGEST_DELAY = timedelta(seconds=60)


class Condition(StrEnum):
    OK = "ok"
    DOWN = "down"
    STALLED = "stalled"
    """Its worker is there, and takes no messages."""
    UNKNOWN = "unknown"


@dataclass(frozen=True)
class ComponentHealth:
    name: str
    """A queue's, or `BEAT`."""
    condition: Condition
    worked_at: datetime | None
    detail: str | None = None

    @property
    def healthy(self) -> bool:
        return self.condition is Condition.OK

    def to_json(self) -> dict[str, Any]:
        return vars(self) | {"healthy": self.healthy, "worked_at": format_time(self.worked_at)}


def of_control(
    served_until: datetime | None, worked_at: datetime | None, now: datetime
) -> ComponentHealth:
    if served_until is None or served_until <= now:
        return _unserved(CONTROL_QUEUE, worked_at)
    return ComponentHealth(CONTROL_QUEUE, Condition.OK, worked_at)


def of_beat(ticked_at: datetime | None, control: ComponentHealth, now: datetime) -> ComponentHealth:
    """Beat keeps no state, so it is known only by the ticks that a control worker carries out."""
    if not control.healthy:
        return ComponentHealth(
            BEAT, Condition.UNKNOWN, ticked_at, "no control worker takes its ticks"
        )
    if ticked_at is None or now - ticked_at > LONGEST_SILENCE:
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
    queue = queue_name(platform.name)
    if not platform.served(now):
        return _unserved(queue, worked_at)
    if hold := platform.obstacle(now):
        return ComponentHealth(queue, Condition.OK, worked_at, hold.message)
    # Only ticks repeat a lost wake-up, so without them the worker is not to blame.
    if beat.healthy and unanswered_since and now - unanswered_since > LONGEST_DELAY:
        detail = f"its worker has not taken up work due at {format_time(unanswered_since)}"
        return ComponentHealth(queue, Condition.STALLED, worked_at, detail)
    return ComponentHealth(queue, Condition.OK, worked_at)


def _unserved(queue: str, worked_at: datetime | None) -> ComponentHealth:
    return ComponentHealth(queue, Condition.DOWN, worked_at, "no worker serves it")
