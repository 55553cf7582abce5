"""Quotas as operators set them, and the limits that they put on one user or organisation."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime
from decimal import Decimal
from enum import StrEnum
from typing import NamedTuple

from pcm.domain.kinds import Kind
from pcm.domain.money import format_amount


class Scope(StrEnum):
    USER = "user"
    ORG = "org"


class Measure(StrEnum):
    JOBS = "jobs"
    """Live attempts, so each replica counts."""
    CARDS = "cards"
    BUDGET = "budget"
    """For the calendar month, in the installation's time zone."""


class Use(NamedTuple):
    """All that decides which limits an attempt counts against."""

    user: str
    org: str | None
    kind: Kind
    platform: str
    accelerator: str | None

    def subjects(self) -> list[tuple[Scope, str]]:
        return [(Scope.USER, self.user), *([(Scope.ORG, self.org)] if self.org else [])]


@dataclass(frozen=True)
class Narrowing:
    """Which attempts a quota counts. Each part is sorted, and an empty one means all."""

    kinds: tuple[Kind, ...] = ()
    platforms: tuple[str, ...] = ()
    accelerators: tuple[str, ...] = ()

    def covers(self, use: Use) -> bool:
        return (
            (not self.kinds or use.kind in self.kinds)
            and (not self.platforms or use.platform in self.platforms)
            and (not self.accelerators or use.accelerator in self.accelerators)
        )

    def describe(self) -> str:
        """Such as ` (train; east, west)`, or nothing."""
        parts = [
            ", ".join(part) for part in (self.kinds, self.platforms, self.accelerators) if part
        ]
        return f" ({'; '.join(parts)})" if parts else ""


@dataclass(frozen=True, kw_only=True)
class Quota:
    scope: Scope
    subject: str | None
    """None sets the default, which every user or organisation has to itself."""
    narrowing: Narrowing = Narrowing()
    jobs: int | None = None
    cards: int | None = None
    budget: Decimal | None = None
    stop_running: bool = False
    """An exhausted budget stops running jobs, besides holding new ones."""
    expires_at: datetime | None = None
    """A quota that expires lies over the lasting one of the same narrowing until then."""


@dataclass(frozen=True)
class Limit:
    """One figure of a quota, as it applies to one user or organisation."""

    scope: Scope
    subject: str
    measure: Measure
    amount: int | Decimal
    quota: Quota

    def describe(self) -> str:
        if isinstance(self.amount, Decimal):
            figure = f"monthly budget of {format_amount(self.amount)}"
        else:
            unit = "active job" if self.measure is Measure.JOBS else "card"
            figure = f"limit of {self.amount} {unit}{'' if self.amount == 1 else 's'}"
        return f"{self.scope} {self.subject}'s {figure}{self.quota.narrowing.describe()}"


def limits_of(scope: Scope, subject: str, quotas: Iterable[Quota], now: datetime) -> list[Limit]:
    """For each narrowing and measure, one's own quota wins over the default.

    Quotas with different narrowings all apply.
    """
    applying = [
        quota
        for quota in quotas
        if quota.scope is scope
        and quota.subject in (None, subject)
        and (quota.expires_at is None or now < quota.expires_at)
    ]
    applying.sort(key=lambda quota: (quota.subject is not None, quota.expires_at is not None))
    winners = {
        (quota.narrowing, measure): Limit(scope, subject, measure, amount, quota)
        for quota in applying
        for measure in Measure
        if (amount := getattr(quota, measure.value)) is not None
    }
    return list(winners.values())
