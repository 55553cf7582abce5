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
    platform: Platform
    attempts: Mapping[AttemptState, int]
    """The live ones, with every state that is not final."""
    status_age: timedelta | None
    """Since the platform last spoke of the remote job that it has been silent about longest."""

    def to_json(self) -> dict[str, Any]:
        return self.platform.to_json() | {
            "attempts": {state.value: count for state, count in self.attempts.items()},
            "status_age_seconds": _seconds(self.status_age),
        }


@dataclass(frozen=True)
class Wait:
    """The jobs that have no platform for one reason."""

    reason: Reason | None
    """None until a placing pass has looked at them."""
    jobs: int

    def to_json(self) -> dict[str, Any]:
        return {"reason": self.reason and self.reason.to_json(), "jobs": self.jobs}


@dataclass(frozen=True)
class QuotaUse:
    limit: Limit
    used: int | Decimal
    """Of a budget, what is spent or reserved."""

    @property
    def share(self) -> float:
        """A limit of nothing is full."""
        return float(self.used / self.limit.amount) if self.limit.amount else 1.0

    def to_json(self) -> dict[str, Any]:
        return {
            "scope": self.limit.scope.value,
            "subject": self.limit.subject,
            **self.limit.quota.narrowing.to_json(),
            "measure": self.limit.measure.value,
            "used": _figure(self.used),
            "limit": _figure(self.limit.amount),
        }


@dataclass(frozen=True)
class Spend:
    """This month's, with what running jobs have cost so far."""

    platform: str
    org: str | None
    amount: Decimal

    def to_json(self) -> dict[str, Any]:
        return vars(self) | {"amount": format_amount(self.amount)}


@dataclass(frozen=True, kw_only=True)
class Snapshot:
    at: datetime
    ticked_at: datetime | None
    """When the control queue last did work."""
    jobs: Mapping[JobState, int]
    """Every state. A final one counts all that ever ended so, except imported jobs."""
    oldest_queued: timedelta | None
    platforms: tuple[Activity, ...]
    waits: tuple[Wait, ...]
    """The most jobs first."""
    quotas: tuple[QuotaUse, ...]
    """The fullest first."""
    spend: tuple[Spend, ...]
    failures: tuple[Job, ...]
    """The latest first."""

    def to_json(self) -> dict[str, Any]:
        lists = ("platforms", "waits", "quotas", "spend", "failures")
        return {
            "at": format_time(self.at),
            "ticked_at": format_time(self.ticked_at),
            "jobs": {state.value: count for state, count in self.jobs.items()},
            "oldest_queued_seconds": _seconds(self.oldest_queued),
            **{name: [each.to_json() for each in getattr(self, name)] for name in lists},
        }


def _figure(value: int | Decimal) -> int | str:
    return format_amount(value) if isinstance(value, Decimal) else value


def _seconds(age: timedelta | None) -> float | None:
    return None if age is None else age.total_seconds()
