"""Events: the record of what happened to jobs and platforms."""

from dataclasses import dataclass
from datetime import UTC, datetime
from enum import StrEnum

from pcm.domain.json_types import JsonRecord
from pcm.domain.states import JobState


class EventType(StrEnum):
    ACCEPTED = "accepted"
    STATE = "state"
    """The job's state changed."""
    IN_DOUBT = "in_doubt"
    """A create's outcome is unknown, so PCM is looking for the remote job."""
    ADOPTED = "adopted"
    """A look-up found the remote job, and the attempt now follows it."""
    REMOTE_STATE = "remote_state"
    CALL_FAILED = "call_failed"
    ENDPOINT = "endpoint"
    ABANDONED = "abandoned"
    RESTARTED = "restarted"
    MOVING = "moving"
    OUTPUTS = "outputs"
    """The job's outputs or its checkpoint were collected, or could not be."""
    SWEEP_PAUSED = "sweep_paused"
    STRAY = "stray"
    """A remote job was found that no active attempt accounts for."""
    PLATFORM_HELD = "platform_held"
    """A platform was put on hold: it is unreachable or throttled, or it rejected the login."""
    PLATFORM_RESUMED = "platform_resumed"
    SYNC_FAILED = "sync_failed"
    RESTORED = "restored"
    RECOVERED = "recovered"


@dataclass(frozen=True, kw_only=True)
class Event(JsonRecord):
    """One change. An event about a platform as a whole has no job and no state."""

    at: datetime
    type: EventType
    message: str
    job_id: str | None = None
    state: JobState | None = None
    """The job's state after the change."""
    platform: str | None = None
    id: int = 0
    """The event's position in the event feed, which is 0 until it is stored."""

    _json_keys = ("id", "at", "type", ..., "message")


def format_time(moment: datetime | None) -> str | None:
    """Return a time in RFC 3339 form, in UTC and to the millisecond. None stays None."""
    if moment is None:
        return None
    return moment.astimezone(UTC).isoformat("T", "milliseconds").removesuffix("+00:00") + "Z"
