"""What a user or an organisation uses, and what one more attempt would add to that."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import timedelta
from decimal import Decimal
from typing import Any, Self

from pcm.domain.billing import price
from pcm.domain.billing.quota import Limit, Measure, Narrowing, Scope, Use
from pcm.domain.catalogue.specs import Spec
from pcm.domain.money import format_amount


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
