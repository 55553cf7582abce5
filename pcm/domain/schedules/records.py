"""Schedules as they are stored, and as the client returns them."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime
from enum import StrEnum
from typing import Any

from pcm.domain.errors import InvalidInput
from pcm.domain.jobs.warnings import JobWarning
from pcm.domain.json_types import JsonRecord
from pcm.domain.states import JobState

MAX_SCHEDULES = 50
"""The most schedules that one user may have."""
MAX_JOBS_A_DAY = 10_000
"""The most jobs that one schedule may submit in a day."""

_NAME = re.compile(r"\w[\w.-]{0,62}")


class Overlap(StrEnum):
    """What happens when a schedule is due while its last run is still active."""

    SKIP = "skip"
    ALLOW = "allow"
    REPLACE = "replace"
    """The last run is stopped, and the new one is submitted."""


class OccurrenceOutcome(StrEnum):
    """What PCM did when a schedule was due."""

    SUBMITTED = "submitted"
    SKIPPED = "skipped"
    REFUSED = "refused"


class Rights(StrEnum):
    """The rights with which a schedule's runs are submitted. How it was added decides them."""

    DIRECT = "direct"
    """A direct client added it, and such a client is trusted."""
    OWNER = "owner"
    """Those that the schedule's user has at the time of the run."""
    PLAIN_USER = "plain_user"
    """It was added on the user's behalf, which never gives more than a plain user's rights."""


@dataclass(frozen=True, kw_only=True)
class ScheduleRecord:
    """A schedule's row. `Schedule` describes the fields that are shown."""

    user: str
    name: str
    cron: str
    timezone: str
    overlap: Overlap
    document: Mapping[str, Any] = field(repr=False)
    folder: str | None
    rights: Rights
    created_at: datetime
    next_at: datetime | None
    planned_at: datetime
    """When `next_at` was worked out. If this is in the future, the clock has been set back."""
    restored_at: datetime | None = None
    """When the database was last restored. What was due until then may have run already."""
    last_at: datetime | None = None
    last_outcome: OccurrenceOutcome | None = None
    last_message: str | None = None
    last_run: str | None = None


@dataclass(frozen=True, kw_only=True)
class Schedule(JsonRecord):
    """A job, a sweep or a pipeline that PCM submits again and again."""

    user: str
    name: str
    """Its runs have the label `schedule` with this value."""
    cron: str
    timezone: str
    overlap: Overlap
    paused: bool
    created_at: datetime
    next_at: datetime | None
    """When it is next due, or None while it is paused."""
    last_at: datetime | None
    """When it was last due, if it has been."""
    last_outcome: OccurrenceOutcome | None
    last_message: str | None
    """Why the last occurrence was skipped or refused, or what was unusual about it."""
    last_run: str | None
    """The id of the job, sweep or pipeline that it last submitted."""
    last_run_state: JobState | None
    """The state of that run, or of the copy that has replaced it."""
    warnings: tuple[JobWarning, ...] = field(default=(), compare=False)
    """What is probably not as the author meant it. Only the answer to adding it has any."""


def check_name(name: object) -> str:
    """Return a schedule's name, or raise `InvalidInput`."""
    if not isinstance(name, str) or not _NAME.fullmatch(name):
        raise InvalidInput(
            "name: expected up to 63 letters, digits and _, and after the first also . and -",
            field="name",
        )
    return name
