"""Defines quotas, and works out the limits that they put on one user or organisation.

A `Quota` is what an operator sets. A `Limit` is one of its figures (jobs, cards or budget) as it
applies to one user or organisation. `quota_check.py` checks attempts against the limits.

Up to four quotas can apply to a user with the same `QuotaFilter`, that is, for the same kinds,
platforms and accelerators. Each figure, and `stop_running`, comes from the first one that sets it:

1. The user's own temporary quota (one with `expires_at`).
2. The user's own permanent quota.
3. The temporary default quota for each user.
4. The permanent default quota for each user.

For example, suppose that the permanent default allows 2 jobs and 4 cards, Alice's permanent quota
allows 8 cards, and her temporary quota allows 16 cards until Friday. Alice may use 2 jobs and 16
cards until Friday, and 2 jobs and 8 cards afterwards.

An organisation's quotas take precedence over one another in the same way. Quotas with different
narrowings all apply, and so do both a user's limits and those of the organisation that pays.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime
from decimal import Decimal
from enum import StrEnum
from typing import NamedTuple

from pcm.domain.cards import CPU
from pcm.domain.json_types import JsonRecord
from pcm.domain.json_types.keys import (
    Derived,
    Flattened,
    Key,
)
from pcm.domain.kinds import Kind
from pcm.domain.money import format_amount


class Scope(StrEnum):
    """Whether a quota is for a user or for an organisation."""

    USER = "user"
    ORG = "org"


class Measure(StrEnum):
    """What a limit counts. Each value is also the name of a field of `Quota`."""

    JOBS = "jobs"
    """Active attempts, so each replica counts as one."""
    CARDS = "cards"
    """The cards that active attempts use, over all of their nodes."""
    BUDGET = "budget"
    """Money for the calendar month, in the installation's time zone."""


class Subjects(NamedTuple):
    """Some users, or some organisations."""

    scope: Scope
    names: Sequence[str]


class UsageKey(NamedTuple):
    """The facts about an attempt that decide which limits it counts against."""

    user: str
    org: str | None
    kind: Kind
    platform: str
    accelerator: str | None

    def subjects(self) -> list[tuple[Scope, str]]:
        """Return the user and, if there is one, the organisation that pays."""
        return [(Scope.USER, self.user), *([(Scope.ORG, self.org)] if self.org else [])]


@dataclass(frozen=True)
class QuotaFilter(JsonRecord):
    """A filter that says which attempts a quota counts.

    Each field is sorted, so that equal filters compare equal. An empty field matches everything.
    """

    kinds: tuple[Kind, ...] = ()
    platforms: tuple[str, ...] = ()
    accelerators: tuple[str, ...] = ()

    def covers(self, use: UsageKey) -> bool:
        """Return whether such an attempt is counted. One with no accelerator counts as CPU."""
        return (
            (not self.kinds or use.kind in self.kinds)
            and (not self.platforms or use.platform in self.platforms)
            and (not self.accelerators or (use.accelerator or CPU) in self.accelerators)
        )

    def overlaps(self, other: "QuotaFilter") -> bool:
        """Return whether some attempt could match both filters."""
        pairs = zip(vars(self).values(), vars(other).values(), strict=True)
        return all(not ours or not theirs or set(ours) & set(theirs) for ours, theirs in pairs)

    def describe(self) -> str:
        """Return text such as `train; east, west`, which is empty if everything matches."""
        parts = (self.kinds, self.platforms, self.accelerators)
        return "; ".join(", ".join(part) for part in parts if part)


@dataclass(frozen=True, kw_only=True)
class Quota(JsonRecord):
    """The limits that an operator has set for a user, an organisation, or each of them.

    A figure that is None is taken from the next quota in order of precedence, if there is one: own
    temporary, own permanent, default temporary, default permanent.
    """

    scope: Scope
    subject: str | None
    """The user's or organisation's name, or None for the default.

    A default applies to each user or organisation separately. It is not a shared pool.
    """
    narrowing: QuotaFilter = QuotaFilter()
    jobs: int | None = None
    """The most active attempts at once."""
    cards: int | None = None
    """The most cards in use at once."""
    budget: Decimal | None = None
    """The most money in a calendar month."""
    stop_running: bool | None = None
    """Whether an exhausted budget also stops running jobs. It always blocks new ones."""
    expires_at: datetime | None = None
    """When a temporary quota ends. Until then it overrides the permanent one like it."""

    @property
    def temporary(self) -> bool:
        return self.expires_at is not None

    @property
    def empty(self) -> bool:
        """Whether the quota sets nothing."""
        return all(each is None for each in (self.jobs, self.cards, self.budget, self.stop_running))

    def in_force(self, now: datetime) -> bool:
        return self.expires_at is None or now < self.expires_at

    _json_keys = ("scope", "subject", Flattened("narrowing"))


@dataclass(frozen=True)
class Limit(JsonRecord):
    """One figure of a quota, as it applies to one user or organisation."""

    scope: Scope
    subject: str | None
    measure: Measure
    amount: int | Decimal
    quota: Quota
    """The quota that the figure comes from."""
    ceiling: int | Decimal | None
    """The most that will be allowed, now or after temporary quotas have expired.

    It is None if no limit will be left then. A job that needs more than this can never run.
    """
    stop_running: bool = False
    """Whether this is a budget that stops running jobs when it is exhausted."""

    def describe(self) -> str:
        """Return text such as `user alice's limit of 8 cards (train; east)`."""
        if isinstance(self.amount, Decimal):
            figure = f"monthly budget of {format_amount(self.amount)}"
        else:
            unit = "active job" if self.measure is Measure.JOBS else "card"
            figure = f"limit of {self.amount} {unit}{'' if self.amount == 1 else 's'}"
        only = self.quota.narrowing.describe()
        return f"{self.scope} {self.subject}'s {figure}" + (f" ({only})" if only else "")

    @property
    def is_default(self) -> bool:
        """Whether the figure comes from the default quota for each user or organisation."""
        return self.quota.subject is None

    _json_keys = (
        "amount",
        Derived("default", "is_default"),
        Derived("expires_at", "quota.expires_at"),
        Key("stop_running", when=lambda limit: limit.measure is Measure.BUDGET),
    )


def describe_subject(scope: Scope, subject: str | None) -> str:
    """Return text such as `user alice`, or `each user` for a default."""
    return f"each {scope}" if subject is None else f"{scope} {subject}"


def limits_of(
    scope: Scope, subject: str | None, quotas: Iterable[Quota], now: datetime
) -> list[Limit]:
    """Return the limits on one user or organisation: at most one for each narrowing and measure.

    The module's docstring gives the order of precedence.
    """
    applying = [
        quota
        for quota in quotas
        if quota.scope is scope and quota.subject in (None, subject) and quota.in_force(now)
    ]
    # The lowest precedence comes first, so that each quota overwrites those that it overrides.
    applying.sort(key=lambda quota: (quota.subject is not None, quota.temporary))
    stop_running = {
        quota.narrowing: quota.stop_running for quota in applying if quota.stop_running is not None
    }
    limits: dict[tuple[QuotaFilter, Measure], Limit] = {}
    for quota in applying:
        for measure in Measure:
            if (amount := getattr(quota, measure.value)) is None:
                continue
            ceiling = amount
            if quota.temporary:
                overridden = limits.get((quota.narrowing, measure))
                after_expiry = overridden.ceiling if overridden else None
                ceiling = None if after_expiry is None else max(amount, after_expiry)
            stop = measure is Measure.BUDGET and stop_running.get(quota.narrowing, False)
            limit = Limit(scope, subject, measure, amount, quota, ceiling, stop)
            limits[quota.narrowing, measure] = limit
    return list(limits.values())
