"""The whole installation at one moment, as `pcm top` and the metrics show it."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime, timedelta
from decimal import Decimal

from pcm.domain.billing.quota import Limit
from pcm.domain.jobs.views import Job, Platform
from pcm.domain.json_types import JsonRecord
from pcm.domain.json_types.keys import (
    SECONDS,
    Derived,
    Flattened,
    Key,
)
from pcm.domain.reasons import Reason
from pcm.domain.states import AttemptState, JobState


@dataclass(frozen=True, kw_only=True)
class Activity(JsonRecord):
    """A platform with the counts of its active attempts."""

    platform: Platform
    attempts: Mapping[AttemptState, int]
    """The number of attempts in each state that is not final, even if that is 0."""
    status_age: timedelta | None
    """The age of the oldest status among the platform's active remote jobs."""

    _json_keys = (Flattened("platform"), ..., Key("status_age_seconds", "status_age", form=SECONDS))


@dataclass(frozen=True)
class Wait(JsonRecord):
    """How many jobs are waiting for a platform for one reason."""

    reason: Reason | None
    """The reason, or None for jobs that no placing pass has looked at yet."""
    jobs: int


@dataclass(frozen=True)
class QuotaUse(JsonRecord):
    """How much of one limit is in use."""

    limit: Limit
    used: int | Decimal
    """The jobs or cards in use. For a budget, the amount that is spent or reserved."""

    @property
    def share(self) -> float:
        """The fraction of the limit that is used. A limit of 0 counts as full."""
        return float(self.used / self.limit.amount) if self.limit.amount else 1.0

    _json_keys = (
        Derived("scope", "limit.scope"),
        Derived("subject", "limit.subject"),
        Flattened("limit.quota.narrowing"),
        Derived("measure", "limit.measure"),
        "used",
        Derived("limit", "limit.amount"),
        Key("limit_details", "limit"),
    )


@dataclass(frozen=True)
class Spend(JsonRecord):
    """This month's cost for one platform and organisation, including running jobs so far."""

    platform: str
    org: str | None
    amount: Decimal


@dataclass(frozen=True, kw_only=True)
class Snapshot(JsonRecord):
    """The state of the whole installation at the time `at`."""

    at: datetime
    ticked_at: datetime | None
    """When the control queue last did work."""
    jobs: Mapping[JobState, int]
    """The number of jobs in each state.

    A final state counts every job that ever ended in it, except imported jobs.
    """
    oldest_queued: timedelta | None
    """How long ago the oldest queued job was accepted, or None if no job is queued."""
    platforms: tuple[Activity, ...]
    waits: tuple[Wait, ...]
    """The reasons for which jobs are waiting, the one with the most jobs first."""
    quotas: tuple[QuotaUse, ...]
    """The limits and their use, the fullest first."""
    spend: tuple[Spend, ...]
    failures: tuple[Job, ...]
    """Jobs that failed recently, the latest first."""

    _json_keys = (
        "at",
        "ticked_at",
        "jobs",
        Key("oldest_queued_seconds", "oldest_queued", form=SECONDS),
    )
