"""What a user or an organisation uses, and what one more attempt would add to that."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import timedelta
from decimal import Decimal
from typing import Self

from pcm.domain.billing import price
from pcm.domain.billing.quota import Limit, Measure, QuotaFilter, Scope, UsageKey
from pcm.domain.catalogue.specs import Spec
from pcm.domain.json_types import JsonRecord
from pcm.domain.json_types.keys import (
    Flattened,
    Form,
    Key,
)


@dataclass
class Usage:
    """The totals that quotas are checked against, for some set of attempts."""

    jobs: int = 0
    """The number of active attempts."""
    cards: int = 0
    spent: Decimal = Decimal(0)
    """This month's total in the ledger, plus what active attempts have cost this month so far."""
    reserved: Decimal = Decimal(0)
    """What active attempts may still cost before they reach their `max_runtime`."""
    holders: list[str] = field(default_factory=list)
    """The job id of each active attempt."""

    def add(self, other: "Usage") -> None:
        self.jobs += other.jobs
        self.cards += other.cards
        self.spent += other.spent
        self.reserved += other.reserved
        self.holders += other.holders

    def amount_of(self, measure: Measure) -> int | Decimal:
        """Return the amount that counts against a limit on this measure."""
        if measure is Measure.BUDGET:
            return self.spent + self.reserved
        return self.jobs if measure is Measure.JOBS else self.cards


@dataclass(frozen=True)
class Demand:
    """What one more attempt would add to the usage."""

    use: UsageKey
    cards: int
    """The number of cards over all of the attempt's nodes."""
    unit_price: Decimal | None
    worst_case: Decimal | None
    """The cost of running until `max_runtime`, or None without a price or a `max_runtime`."""

    @classmethod
    def for_spec(cls, use: UsageKey, spec: Spec, nodes: int, max_runtime: timedelta | None) -> Self:
        """Return the demand of an attempt on this spec."""
        worst_case = price.worst_case(spec, nodes, max_runtime)
        return cls(use, spec.cards * nodes, spec.unit_price, worst_case)

    def amount_of(self, measure: Measure) -> int | Decimal:
        """Return how much of this measure the attempt would use. An unknown cost counts as 0."""
        if measure is Measure.BUDGET:
            return self.worst_case or Decimal(0)
        return 1 if measure is Measure.JOBS else self.cards

    def exceeds(self, measure: Measure, room: int | Decimal) -> bool:
        """Return whether the attempt needs more of this measure than the `room` that is left.

        A priced attempt with no `max_runtime` has no known cost, so it needs only that some budget
        is left. An attempt that needs none of the measure fits even if `room` is negative.
        """
        if measure is Measure.BUDGET and self.unit_price and self.worst_case is None:
            return room <= 0
        return bool(self.amount_of(measure)) and self.amount_of(measure) > room


@dataclass(frozen=True)
class AccountLimits:
    """The limit on each measure, or None where there is none."""

    jobs: Limit | None = None
    cards: Limit | None = None
    budget: Limit | None = None


_BY_MEASURE = Form(
    AccountLimits,
    write=lambda limits: AccountLimits(**limits),
    read=lambda shown: {Measure(name): limit for name, limit in vars(shown).items() if limit},
)


@dataclass(frozen=True, kw_only=True)
class Account(JsonRecord):
    """The usage and the limits of one user or organisation, for the attempts in `narrowing`."""

    scope: Scope
    subject: str | None
    """The user's or organisation's name. None stands for the default, which has only limits."""
    narrowing: QuotaFilter
    jobs: int
    """The number of active attempts, which is what a limit on jobs counts."""
    cards: int
    spent: Decimal
    """This month's cost so far, including that of active attempts."""
    reserved: Decimal
    """What active attempts may still cost before they reach their `max_runtime`."""
    holders: tuple[str, ...]
    """The ids of the jobs that have the active attempts."""
    waiting: int
    """The number of saved and queued jobs of the kinds in `narrowing`.

    Such jobs have no platform or accelerator yet, so those parts of `narrowing` do not apply.
    """
    limits: Mapping[Measure, Limit]
    """The limits that are set for exactly this `narrowing`."""

    _json_keys = ("scope", "subject", Flattened("narrowing"), ..., Key("limits", form=_BY_MEASURE))
