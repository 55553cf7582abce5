"""Quotas as operators set them, and the limits that they put on one user or organisation."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime
from decimal import Decimal
from enum import StrEnum
from typing import Any, NamedTuple

from pcm.domain.cards import CPU
from pcm.domain.events import format_time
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
            and (not self.accelerators or (use.accelerator or CPU) in self.accelerators)
        )

    def overlaps(self, other: "Narrowing") -> bool:
        pairs = zip(vars(self).values(), vars(other).values(), strict=True)
        return all(not ours or not theirs or set(ours) & set(theirs) for ours, theirs in pairs)

    def describe(self) -> str:
        """Such as `train; east, west`, or nothing."""
        parts = (self.kinds, self.platforms, self.accelerators)
        return "; ".join(", ".join(part) for part in parts if part)

    def to_json(self) -> dict[str, Any]:
        return {name: [str(each) for each in part] for name, part in vars(self).items()}


@dataclass(frozen=True, kw_only=True)
class Quota:
    """What it leaves as None comes from the quota beneath it, if there is one."""

    scope: Scope
    subject: str | None
    """None sets the default, which every user or organisation has to itself."""
    narrowing: Narrowing = Narrowing()
    jobs: int | None = None
    cards: int | None = None
    budget: Decimal | None = None
    stop_running: bool | None = None
    """An exhausted budget stops running jobs, besides holding new ones."""
    expires_at: datetime | None = None
    """A quota that expires lies over the lasting one of the same narrowing until then."""

    @property
    def temporary(self) -> bool:
        return self.expires_at is not None

    @property
    def empty(self) -> bool:
        return all(each is None for each in (self.jobs, self.cards, self.budget, self.stop_running))

    def in_force(self, now: datetime) -> bool:
        return self.expires_at is None or now < self.expires_at

    def to_json(self) -> dict[str, Any]:
        return {
            "scope": self.scope.value,
            "subject": self.subject,
            **self.narrowing.to_json(),
            "jobs": self.jobs,
            "cards": self.cards,
            "budget": None if self.budget is None else format_amount(self.budget),
            "stop_running": self.stop_running,
            "expires_at": format_time(self.expires_at),
        }


@dataclass(frozen=True)
class Limit:
    """One figure of a quota, as it applies to one user or organisation."""

    scope: Scope
    subject: str | None
    measure: Measure
    amount: int | Decimal
    quota: Quota
    ceiling: int | Decimal | None
    """The most that it allows now or after an expiry. None if it will lapse altogether."""
    stop_running: bool

    def describe(self) -> str:
        if isinstance(self.amount, Decimal):
            figure = f"monthly budget of {format_amount(self.amount)}"
        else:
            unit = "active job" if self.measure is Measure.JOBS else "card"
            figure = f"limit of {self.amount} {unit}{'' if self.amount == 1 else 's'}"
        only = self.quota.narrowing.describe()
        return f"{self.scope} {self.subject}'s {figure}" + (f" ({only})" if only else "")

    def to_json(self) -> dict[str, Any]:
        amount = self.amount
        return {
            "amount": format_amount(amount) if isinstance(amount, Decimal) else amount,
            "default": self.quota.subject is None,
            "expires_at": format_time(self.quota.expires_at),
            **({"stop_running": self.stop_running} if self.measure is Measure.BUDGET else {}),
        }


def whose(scope: Scope, subject: str | None) -> str:
    return f"each {scope}" if subject is None else f"{scope} {subject}"


def limits_of(
    scope: Scope, subject: str | None, quotas: Iterable[Quota], now: datetime
) -> list[Limit]:
    """For each narrowing and measure, one's own quota wins over the default.

    Quotas with different narrowings all apply.
    """
    applying = [
        quota
        for quota in quotas
        if quota.scope is scope and quota.subject in (None, subject) and quota.in_force(now)
    ]
    applying.sort(key=lambda quota: (quota.subject is not None, quota.temporary))
    stops = {x.narrowing: x.stop_running for x in applying if x.stop_running is not None}
    winners: dict[tuple[Narrowing, Measure], Limit] = {}
    for quota in applying:
        for measure in Measure:
            if (amount := getattr(quota, measure.value)) is None:
                continue
            ceiling = amount
            if quota.temporary:
                beneath = winners.get((quota.narrowing, measure))
                later = beneath.ceiling if beneath else None
                ceiling = None if later is None else max(amount, later)
            stop = measure is Measure.BUDGET and stops.get(quota.narrowing, False)
            limit = Limit(scope, subject, measure, amount, quota, ceiling, stop)
            winners[quota.narrowing, measure] = limit
    return list(winners.values())
