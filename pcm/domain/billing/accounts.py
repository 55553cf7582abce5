"""Usage against limits, kept up to date as a placing pass admits jobs."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from decimal import Decimal
from typing import Any, Self

from pcm.domain.billing import price
from pcm.domain.billing.quota import Limit, Measure, Narrowing, Quota, Scope, Use, limits_of
from pcm.domain.catalogue.specs import Spec
from pcm.domain.money import format_amount
from pcm.domain.reasons import Code, Reason

_HOLDERS_NAMED = 5


@dataclass
class Usage:
    jobs: int = 0
    cards: int = 0
    spent: Decimal = Decimal(0)
    """This month's ledger, and what live attempts have cost in it so far."""
    reserved: Decimal = Decimal(0)
    """What live attempts may yet cost before their `max_runtime`."""
    holders: list[str] = field(default_factory=list)
    """The job of each live attempt."""

    def add(self, other: "Usage") -> None:
        self.jobs += other.jobs
        self.cards += other.cards
        self.spent += other.spent
        self.reserved += other.reserved
        self.holders += other.holders

    def of(self, measure: Measure) -> int | Decimal:
        if measure is Measure.BUDGET:
            return self.spent + self.reserved
        return self.jobs if measure is Measure.JOBS else self.cards


@dataclass(frozen=True)
class Demand:
    """What one more attempt would take."""

    use: Use
    cards: int
    unit_price: Decimal | None
    worst_case: Decimal | None
    """None without a price or without a `max_runtime`."""

    @classmethod
    def on(cls, use: Use, spec: Spec, nodes: int, max_runtime: timedelta | None) -> Self:
        worst_case = price.worst_case(spec, nodes, max_runtime)
        return cls(use, spec.cards * nodes, spec.unit_price, worst_case)

    def of(self, measure: Measure) -> int | Decimal:
        if measure is Measure.BUDGET:
            return self.worst_case or Decimal(0)
        return 1 if measure is Measure.JOBS else self.cards

    def exceeds(self, measure: Measure, room: int | Decimal) -> bool:
        if measure is Measure.BUDGET and self.unit_price and self.worst_case is None:
            return room <= 0
        return bool(self.of(measure)) and self.of(measure) > room


@dataclass(frozen=True, kw_only=True)
class Account:
    """What one user or organisation uses within one narrowing, and the limits on just that."""

    scope: Scope
    subject: str | None
    """None stands for the default, which has limits and no use."""
    narrowing: Narrowing
    jobs: int
    """Live attempts, which is what a limit on jobs counts."""
    cards: int
    spent: Decimal
    reserved: Decimal
    holders: tuple[str, ...]
    waiting: int
    """Saved and queued jobs of these kinds. They have no platform or accelerator yet."""
    limits: Mapping[Measure, Limit]

    def to_json(self) -> dict[str, Any]:
        return {
            "scope": self.scope.value,
            "subject": self.subject,
            **self.narrowing.to_json(),
            "jobs": self.jobs,
            "cards": self.cards,
            "spent": format_amount(self.spent),
            "reserved": format_amount(self.reserved),
            "holders": list(self.holders),
            "waiting": self.waiting,
            "limits": {
                each.value: self.limits[each].to_json() if each in self.limits else None
                for each in Measure
            },
        }


class Accounts:
    def __init__(self, quotas: Iterable[Quota], usage: Mapping[Use, Usage], now: datetime) -> None:
        self._now = now
        self._quotas: dict[str | None, list[Quota]] = {}
        for quota in quotas:
            self._quotas.setdefault(quota.subject, []).append(quota)
        self._usage: dict[tuple[Scope, str | None], list[tuple[Use, Usage]]] = {}
        for use, amounts in usage.items():
            for subject in use.subjects():
                self._usage.setdefault(subject, []).append((use, amounts))
        self._limits: dict[tuple[Scope, str | None], list[Limit]] = {}
        self._totals: dict[tuple[Scope, str | None, Narrowing], Usage] = {}
        self._kept_for: dict[Limit, str] = {}

    def subjects(self) -> set[tuple[Scope, str | None]]:
        """All who have a quota or use anything."""
        named = {(x.scope, x.subject) for own in self._quotas.values() for x in own}
        return named | self._usage.keys()

    def limits(self, scope: Scope, subject: str | None) -> list[Limit]:
        if (scope, subject) not in self._limits:
            quotas = self._quotas.get(None, []) + self._quotas.get(subject, [])
            self._limits[scope, subject] = limits_of(scope, subject, quotas, self._now)
        return self._limits[scope, subject]

    def limits_on(self, use: Use) -> list[Limit]:
        every = (limit for subject in use.subjects() for limit in self.limits(*subject))
        return [limit for limit in every if limit.quota.narrowing.covers(use)]

    def used(self, scope: Scope, subject: str | None, narrowing: Narrowing) -> Usage:
        if (scope, subject, narrowing) not in self._totals:
            total = self._totals[scope, subject, narrowing] = Usage()
            for use, amounts in self._usage.get((scope, subject), ()):
                if narrowing.covers(use):
                    total.add(amounts)
        return self._totals[scope, subject, narrowing]

    def against(self, limit: Limit) -> Usage:
        return self.used(limit.scope, limit.subject, limit.quota.narrowing)

    def beyond_reach(self, demand: Demand) -> Reason | None:
        """Why the attempt would not be admitted even if nothing else were running."""
        for limit in self.limits_on(demand.use):
            if limit.measure is Measure.BUDGET and demand.unit_price is None:
                message = f"its spec has no price, so it cannot be held to {limit.describe()}"
                return Reason(Code.UNPRICED, f"{demand.use.platform}: {message}")
            if limit.ceiling is not None and demand.exceeds(limit.measure, limit.ceiling):
                message = f"the job alone exceeds {limit.describe()}"
                return Reason(Code.OVER_LIMIT, f"{demand.use.platform}: {message}")
        return None

    def obstacle(self, demand: Demand) -> Reason | None:
        if full := self._full(demand):
            return self._explain(full[0])
        for limit in self.limits_on(demand.use) if self._kept_for and demand.cards else ():
            if limit in self._kept_for:
                message = f"{limit.describe()} is kept for the larger job {self._kept_for[limit]}"
                return Reason(Code.QUOTA, f"{message}, which is ahead of this one")
        return None

    def fits_instead_of(self, demand: Demand, held: Demand) -> bool:
        """Whether it would be admitted once an attempt of the same job has given up `held`."""
        return all(
            limit.quota.narrowing.covers(held.use)
            and not demand.exceeds(limit.measure, self._room(limit) + held.of(limit.measure))
            for limit in self._full(demand)
        )

    def keep_room(self, demand: Demand, job_id: str) -> None:
        """Let the cards that come free add up for this job, so that small ones cannot starve it.

        Nothing is kept for a job that waits for more than cards, and an organisation's cards are
        not kept for one whose own user has none to spare.
        """
        full = self._full(demand)
        if all(each.measure is Measure.CARDS and demand.cards <= each.amount for each in full):
            for limit in [each for each in full if each.scope is Scope.USER] or full:
                self._kept_for.setdefault(limit, job_id)

    def admit(self, demand: Demand, job_id: str) -> None:
        taken = Usage(1, demand.cards, reserved=demand.worst_case or Decimal(0), holders=[job_id])
        counted = {(x.scope, x.subject, x.quota.narrowing) for x in self.limits_on(demand.use)}
        totals = [self.used(*each) for each in counted]
        for total in totals:
            total.add(taken)

    def _full(self, demand: Demand) -> list[Limit]:
        return [x for x in self.limits_on(demand.use) if demand.exceeds(x.measure, self._room(x))]

    def _room(self, limit: Limit) -> int | Decimal:
        return limit.amount - self.against(limit).of(limit.measure)

    def _explain(self, limit: Limit) -> Reason:
        used = self.against(limit)
        holders = sorted(set(used.holders))
        names = ", ".join(holders[:_HOLDERS_NAMED])
        if len(holders) > _HOLDERS_NAMED:
            names += f" and {len(holders) - _HOLDERS_NAMED} more"
        held_by = f", held by {names}" if names else ""
        if limit.measure is Measure.BUDGET:
            taken = f"{format_amount(used.spent + used.reserved)} is spent or reserved"
            return Reason(Code.BUDGET, f"over {limit.describe()}: {taken}{held_by}")
        taken = f"{used.of(limit.measure)} in use"
        return Reason(Code.QUOTA, f"over {limit.describe()}: {taken}{held_by}")
