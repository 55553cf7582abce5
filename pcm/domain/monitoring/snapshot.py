"""The whole installation at one moment, as `pcm top` and the metrics show it."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime, timedelta
from decimal import Decimal
from typing import Any

from pcm.domain.billing.quota import Limit
from pcm.domain.events import format_time
from pcm.domain.jobs.views import Job, Platform
from pcm.domain.money import format_amount
from pcm.domain.reasons import Reason
from pcm.domain.states import AttemptState, JobState


@dataclass(frozen=True, kw_only=True)
class Activity:
    """A platform with the counts of its active attempts."""

    platform: Platform
    attempts: Mapping[AttemptState, int]
    """The number of attempts in each state that is not final, even if that is 0."""
    status_age: timedelta | None
    """The age of the oldest status among the platform's active remote jobs."""

    def to_json(self) -> dict[str, Any]:
        return self.platform.to_json() | {
            "attempts": {state.value: count for state, count in self.attempts.items()},
            "status_age_seconds": _seconds(self.status_age),
        }


@dataclass(frozen=True)
class Wait:
    """How many jobs are waiting for a platform for one reason."""

    reason: Reason | None
    """The reason, or None for jobs that no placing pass has looked at yet."""
    jobs: int

    def to_json(self) -> dict[str, Any]:
        return {"reason": self.reason and self.reason.to_json(), "jobs": self.jobs}


@dataclass(frozen=True)
class QuotaUse:
    """How much of one limit is in use."""

    limit: Limit
    used: int | Decimal
    """The jobs or cards in use. For a budget, the amount that is spent or reserved."""

    @property
    def share(self) -> float:
        """The fraction of the limit that is used. A limit of 0 counts as full."""
        return float(self.used / self.limit.amount) if self.limit.amount else 1.0

    def to_json(self) -> dict[str, Any]:
        return {
            "scope": self.limit.scope.value,
            "subject": self.limit.subject,
            **self.limit.quota.narrowing.to_json(),
            "measure": self.limit.measure.value,
            "used": _amount_as_json(self.used),
            "limit": _amount_as_json(self.limit.amount),
        }


@dataclass(frozen=True)
class Spend:
    """This month's cost for one platform and organisation, including running jobs so far."""

    platform: str
    org: str | None
    amount: Decimal

    def to_json(self) -> dict[str, Any]:
        return vars(self) | {"amount": format_amount(self.amount)}


@dataclass(frozen=True, kw_only=True)
class Snapshot:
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

    def to_json(self) -> dict[str, Any]:
        lists = ("platforms", "waits", "quotas", "spend", "failures")
        return {
            "at": format_time(self.at),
            "ticked_at": format_time(self.ticked_at),
            "jobs": {state.value: count for state, count in self.jobs.items()},
            "oldest_queued_seconds": _seconds(self.oldest_queued),
            **{name: [each.to_json() for each in getattr(self, name)] for name in lists},
        }


def _amount_as_json(value: int | Decimal) -> int | str:
    return format_amount(value) if isinstance(value, Decimal) else value


def _seconds(age: timedelta | None) -> float | None:
    return None if age is None else age.total_seconds()
