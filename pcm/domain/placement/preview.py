"""The plan and the price of a job, a sweep or a pipeline that has not been submitted yet."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from decimal import Decimal
from typing import Self

from pcm.domain.jobs.document import JobSpec
from pcm.domain.jobs.warnings import JobWarning
from pcm.domain.placement.candidates import Option
from pcm.domain.placement.explanations import Plan
from pcm.domain.placement.review import keeping_outputs
from pcm.domain.reasons import Objection


@dataclass(frozen=True, kw_only=True)
class PricedPlan:
    """One job's plan. Each amount is for all its nodes and replicas, and is None if unknown."""

    document: JobSpec
    plan: Plan
    hourly: tuple[Decimal, Decimal] | None
    """The least and the most that an hour could cost. They differ only for a job that must wait."""
    worst_case: Decimal | None
    """The plan's worst case or, for a job that must wait, the `ceiling`."""
    ceiling: Decimal | None
    """The worst case on the dearest spec that placement could choose."""
    without_downloads: tuple[str, ...]
    """The platforms that it would or might run on, and from which PCM cannot collect outputs."""

    @classmethod
    def of(cls, document: JobSpec, plan: Plan, options: Sequence[Option]) -> Self:
        """`options` are all the ways to run one replica, whether or not they have room now."""
        replicas, nodes = document.replica_count, document.resources.nodes
        dearest = max(_known(each.demand.worst_case for each in options), default=None)
        ceiling = None if dearest is None else dearest * replicas * (document.retries + 1)
        placed = [x.spec.unit_price for x in plan.assignments for _ in range(x.replicas)]
        if len(placed) == replicas:
            totals = [sum(prices, Decimal(0))] if (prices := _known(placed)) else []
            worst_case = plan.worst_case_cost
        else:
            totals = [price * replicas for price in _known(x.spec.unit_price for x in options)]
            worst_case = ceiling
        hourly = (min(totals) * nodes, max(totals) * nodes) if totals else None
        return cls(
            document=document,
            plan=plan,
            hourly=hourly,
            worst_case=worst_case,
            ceiling=ceiling,
            without_downloads=() if document.kind.has_endpoint else _not_collecting(plan, options),
        )

    @property
    def objections(self) -> list[Objection]:
        """The plan's objections, except those of the platforms that the job itself leaves out."""
        chosen = self.document.chosen_platforms()
        return [each for each in self.plan.objections if not chosen or each.platform in chosen]


@dataclass(frozen=True, kw_only=True)
class Preview:
    """What would happen to a document if it were submitted now."""

    parts: dict[str, PricedPlan]
    """The steps of a pipeline, by name. A job or a sweep has one part, whose name is empty."""
    points: int | None = None
    """How many jobs a sweep has. They need the same room, so its part stands for each of them."""
    warnings: tuple[JobWarning, ...]

    @property
    def refused(self) -> bool:
        return any(part.plan.refused for part in self.parts.values())

    @property
    def job_count(self) -> int:
        return self.points or len(self.parts)

    @property
    def worst_case(self) -> Decimal | None:
        return self._total(part.worst_case for part in self.parts.values())

    @property
    def ceiling(self) -> Decimal | None:
        return self._total(part.ceiling for part in self.parts.values())

    def _total(self, amounts: Iterable[Decimal | None]) -> Decimal | None:
        return sum(known, Decimal(0)) * (self.points or 1) if (known := _known(amounts)) else None


def _not_collecting(plan: Plan, options: Sequence[Option]) -> tuple[str, ...]:
    chosen = {each.platform for each in plan.assignments}
    possible = (each for each in options if not chosen or each.platform in chosen)
    return tuple(keeping_outputs({x.platform: x.capacity.platform.abilities for x in possible}))


def _known(amounts: Iterable[Decimal | None]) -> list[Decimal]:
    """Return all of the amounts, or none of them if one is unknown."""
    given = list(amounts)
    known = [each for each in given if each is not None]
    return known if len(known) == len(given) else []
