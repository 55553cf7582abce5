"""How a platform stands: what its worker published, its health, and how fast it takes new jobs."""

from dataclasses import dataclass, replace
from datetime import datetime
from decimal import Decimal
from enum import StrEnum
from typing import Any

from pcm.domain.backoff import backoff
from pcm.domain.duties import queue_name
from pcm.domain.events import format_time
from pcm.domain.kinds import Kind
from pcm.domain.platforms.abilities import Abilities
from pcm.domain.reasons import Code, Reason

FIRST_WINDOW = 32
WIDEST_WINDOW = 512


class Health(StrEnum):
    UNKNOWN = "unknown"
    OK = "ok"
    UNREACHABLE = "unreachable"
    THROTTLED = "throttled"
    CREDENTIALS_REJECTED = "credentials_rejected"


HOLDS = {
    Health.UNREACHABLE: (Code.PLATFORM_UNREACHABLE, "cannot be reached"),
    Health.THROTTLED: (Code.PLATFORM_THROTTLED, "asked for a pause"),
    Health.CREDENTIALS_REJECTED: (Code.CREDENTIALS_REJECTED, "cannot be logged in to"),
}


def hold_reason(platform: str, health: Health, words: str | None) -> Reason:
    code, phrase = HOLDS[health]
    return Reason(code, f"{platform} {phrase}: {words}")


@dataclass(frozen=True, kw_only=True)
class SyncReport:
    """The outcome of one platform's latest spec sync."""

    platform: str
    at: datetime
    """When it began."""
    error: str | None = None
    offered: int = 0
    added: int = 0
    changed: int = 0
    withdrawn: int = 0
    set_aside: tuple[str, ...] = ()

    def to_json(self) -> dict[str, Any]:
        return vars(self) | {"at": format_time(self.at), "set_aside": list(self.set_aside)}


@dataclass(frozen=True, kw_only=True)
class Cordon:
    """An operator's order that a platform take no new jobs."""

    actor: str
    reason: str | None = None
    until: datetime | None = None
    drain: bool = False
    """Jobs in the platform's own queue are also taken back. Running ones finish."""

    def to_json(self) -> dict[str, Any]:
        return vars(self) | {"until": format_time(self.until)}


@dataclass(frozen=True, kw_only=True)
class PlatformRecord:
    name: str
    type: str
    cluster_id: str
    abilities: Abilities | None = None
    """None until its worker has started once."""
    max_active: int | None = None
    retired: bool = False
    """It was taken out of the configuration, so it is no candidate."""
    served_until: datetime | None = None
    """Its workers keep pushing this forward."""
    health: Health = Health.UNKNOWN
    health_message: str | None = None
    held_since: datetime | None = None
    failures: int = 0
    polled_at: datetime | None = None
    synced_at: datetime | None = None
    last_sync: SyncReport | None = None
    balance: Decimal | None = None
    cordon: Cordon | None = None

    @property
    def held(self) -> bool:
        return self.health in HOLDS

    def served(self, now: datetime) -> bool:
        return self.served_until is not None and now < self.served_until

    def obstacle(self, now: datetime) -> Reason | None:
        """Why no call is being made to this platform, if none is."""
        if not self.served(now):
            return Reason(Code.NO_WORKER, f"no worker serves the queue {queue_name(self.name)}")
        return hold_reason(self.name, self.health, self.health_message) if self.held else None

    def cordon_at(self, now: datetime) -> Cordon | None:
        expired = self.cordon and self.cordon.until and self.cordon.until <= now
        return None if expired else self.cordon

    def closed(self, now: datetime) -> Reason | None:
        """Why it takes no new job, if it takes none."""
        if (cordon := self.cordon_at(now)) is None:
            return self.obstacle(now)
        until = f" until {format_time(cordon.until)}" if cordon.until else ""
        why = f": {cordon.reason}" if cordon.reason else ""
        closed = "being drained" if cordon.drain else "cordoned"
        return Reason(Code.CORDONED, f"{self.name} is {closed} by {cordon.actor}{until}{why}")


@dataclass(frozen=True, kw_only=True)
class Gate:
    """Paces one kind of job onto one platform, as TCP's slow start paces packets.

    A refusal closes it for a while and narrows it to one attempt, so that a full platform is
    asked about one job and not about the whole queue. Each accepted job widens it again.
    An outage says nothing of room, so after one the gate is as wide as a new one at most.
    """

    platform: str
    kind: Kind
    window: int = FIRST_WINDOW
    """How many attempts may be waiting for their first answer."""
    refusals: int = 0
    closed_until: datetime | None = None
    reason: Reason | None = None

    def obstacle(self, now: datetime) -> Reason | None:
        return self.reason if self.closed_until and now < self.closed_until else None

    def widened(self, accepted: int) -> "Gate":
        window = min(self.window + accepted, WIDEST_WINDOW)
        return Gate(platform=self.platform, kind=self.kind, window=window)

    def closed(self, reason: Reason, now: datetime, jitter: float) -> "Gate":
        if self.obstacle(now):
            return self
        refusals = self.refusals + 1
        until = now + backoff(refusals, jitter)
        outage = reason.code is Code.PLATFORM_UNREACHABLE
        window = min(self.window, FIRST_WINDOW) if outage else 1
        return replace(self, window=window, refusals=refusals, closed_until=until, reason=reason)
