"""A platform's stored state: its abilities, its limits and its health."""

from dataclasses import dataclass
from datetime import datetime
from decimal import Decimal
from enum import StrEnum

from pcm.domain.catalogue.offers import Capacity
from pcm.domain.duties import queue_name
from pcm.domain.events import format_time
from pcm.domain.json_types import JsonRecord
from pcm.domain.platforms.abilities import Abilities
from pcm.domain.reasons import Code, Reason

MaxCards = int | dict[str, int]
"""A number of cards of any model, or a number for each model."""


class Health(StrEnum):
    """The result of PCM's latest calls to a platform. The last three values put it on hold."""

    __json_name__ = "PlatformHealth"

    UNKNOWN = "unknown"
    OK = "ok"
    UNREACHABLE = "unreachable"
    THROTTLED = "throttled"
    CREDENTIALS_REJECTED = "credentials_rejected"


_HOLD_REASONS = {
    Health.UNREACHABLE: (Code.PLATFORM_UNREACHABLE, "cannot be reached"),
    Health.THROTTLED: (Code.PLATFORM_THROTTLED, "asked for a pause"),
    Health.CREDENTIALS_REJECTED: (Code.CREDENTIALS_REJECTED, "cannot be logged in to"),
}
_HOLD_REMEDIES = {
    Health.UNREACHABLE: "; if that lasts, check its settings with `pcm doctor`",
    Health.CREDENTIALS_REJECTED: (
        "; correct its account or secret, and restart its worker unless the secret is in a file"
    ),
}

REMOVAL = "has left the configuration, so no worker follows or stops its jobs"
REMOVAL_REMEDY = (
    "put it back under the same name and restart the workers, or end its jobs on the platform"
    " and run `pcm abandon ID` for each"
)


def hold_reason(platform: str, health: Health, message: str | None) -> Reason:
    """Return the reason to show for a platform that is on hold. `message` describes the error."""
    code, phrase = _HOLD_REASONS[health]
    return Reason(code, f"{platform} {phrase}: {message}{_HOLD_REMEDIES.get(health, '')}")


def closed_to_users_reason(platform: str) -> Reason:
    """Return the objection of a platform on a worker's host to a job from a user of the server."""
    return Reason(
        Code.NOT_ALLOWED,
        f"{platform} runs jobs on a worker's own host, so it takes none from the server's users"
        " unless an operator sets its open_to_users in the configuration, and restarts its worker",
    )


def removal_reason(platform: str) -> Reason:
    """Return the reason to show for a platform that was renamed or removed."""
    return Reason(Code.NO_WORKER, f"{platform} {REMOVAL}; {REMOVAL_REMEDY}")


def is_removal(reason: Reason | None) -> bool:
    """Return whether this is a `removal_reason`, for which starting a worker does not help."""
    return reason is not None and reason == removal_reason(reason.message.partition(" ")[0])


@dataclass(frozen=True, kw_only=True)
class SyncReport(JsonRecord):
    """The outcome of one platform's latest spec sync."""

    platform: str
    at: datetime
    """When the sync began."""
    error: str | None = None
    """Why the sync failed, or None if it succeeded."""
    offered: int = 0
    """How many usable specs the platform listed."""
    added: int = 0
    changed: int = 0
    withdrawn: int = 0
    """How many specs became unavailable, because the platform no longer lists them."""
    set_aside: tuple[str, ...] = ()
    """A note on each entry that was skipped because it could not be read or made no sense."""


@dataclass(frozen=True, kw_only=True)
class Cordon(JsonRecord):
    """An operator's order that a platform take no new jobs."""

    actor: str
    """Who gave the order."""
    reason: str | None = None
    until: datetime | None = None
    """When the cordon ends by itself, or None if it lasts until it is lifted."""
    drain: bool = False
    """Whether jobs waiting in the platform's own queue are also moved. Running jobs finish."""


@dataclass(frozen=True, kw_only=True)
class PlatformRecord:
    """A platform as it is stored."""

    name: str
    type: str
    """The name of the adapter, such as `slurm`."""
    cluster_id: str
    """The id by which a data service knows the platform."""
    abilities: Abilities | None = None
    """What the platform can run, or None until its worker has started once."""
    max_active: int | None = None
    """The most attempts that PCM may have active there, or None for no limit."""
    max_cards: MaxCards | None = None
    """The most cards that PCM's attempts may use there at once, or None for no limit."""
    open_to_users: bool | None = None
    """The setting of a platform that runs jobs on its worker's host, once that is published."""
    capacity: Capacity | None = None
    """What the platform has in all, if its last sync said so."""
    retired: bool = False
    """Whether the platform was removed from the configuration. It then gets no new jobs."""
    served_until: datetime | None = None
    """The platform counts as having a worker until this time, which its workers keep extending."""
    health: Health = Health.UNKNOWN
    health_message: str | None = None
    """The error that put the platform on hold."""
    held_since: datetime | None = None
    failures: int = 0
    """How many times in a row the platform has failed to answer, for backing off."""
    polled_at: datetime | None = None
    """When the statuses of the platform's jobs were last listed."""
    synced_at: datetime | None = None
    """When the specs were last synced successfully. `last_sync` may be a later failure."""
    last_sync: SyncReport | None = None
    balance: Decimal | None = None
    cordon: Cordon | None = None
    clock_skew_seconds: float | None = None
    """How far the platform's clock is ahead of the database's, or None if that is unknown."""

    @property
    def held(self) -> bool:
        """Whether the platform is on hold: unreachable, throttled, or rejecting the login."""
        return self.health in _HOLD_REASONS

    @property
    def closed_to_users(self) -> bool:
        """Whether it runs jobs on its worker's host, and the server's users may not use it."""
        return self.type == "local" if self.open_to_users is None else not self.open_to_users

    def served(self, now: datetime) -> bool:
        """Return whether a worker is serving the platform's queue."""
        return self.served_until is not None and now < self.served_until

    def removed(self, now: datetime) -> bool:
        """Return whether it has left the configuration, and its last worker has ended too."""
        return self.retired and not self.served(now)

    def obstacle(self, now: datetime) -> Reason | None:
        """Return why no calls are being made to the platform, or None if they are."""
        if self.removed(now):
            return removal_reason(self.name)
        if not self.served(now):
            return Reason(Code.NO_WORKER, f"no worker serves the queue {queue_name(self.name)}")
        return hold_reason(self.name, self.health, self.health_message) if self.held else None

    def cordon_at(self, now: datetime) -> Cordon | None:
        """Return the cordon that is in force at this time, or None."""
        expired = self.cordon and self.cordon.until and self.cordon.until <= now
        return None if expired else self.cordon

    def why_closed(self, now: datetime) -> Reason | None:
        """Return why the platform takes no new jobs, or None if it takes them."""
        if (cordon := self.cordon_at(now)) is None or self.removed(now):
            return self.obstacle(now)
        until = f" until {format_time(cordon.until)}" if cordon.until else ""
        why = f": {cordon.reason}" if cordon.reason else ""
        status = "being drained" if cordon.drain else "cordoned"
        return Reason(Code.CORDONED, f"{self.name} is {status} by {cordon.actor}{until}{why}")
