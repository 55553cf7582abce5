"""Checks attempts against quotas, and counts each one that a placing pass admits."""

from collections.abc import Iterable, Mapping
from datetime import datetime
from decimal import Decimal

from pcm.domain.billing.accounts import Demand, Usage
from pcm.domain.billing.quota import Limit, Measure, Narrowing, Quota, Scope, Use, limits_of
from pcm.domain.money import format_amount
from pcm.domain.reasons import Code, Reason

_HOLDERS_NAMED = 5


class QuotaChecker:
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

    def check_alone(self, demand: Demand) -> Reason | None:
        """Why the attempt would not be admitted even if nothing else were running."""
        for limit in self.limits_on(demand.use):
            if limit.measure is Measure.BUDGET and demand.unit_price is None:
                message = (
                    f"the spec has no price, so it cannot be checked against {limit.describe()}"
                )
                return Reason(Code.UNPRICED, f"{demand.use.platform}: {message}")
            if limit.ceiling is not None and demand.exceeds(limit.measure, limit.ceiling):
                message = f"the job alone exceeds {limit.describe()}"
                return Reason(Code.OVER_LIMIT, f"{demand.use.platform}: {message}")
        return None

    def check(self, demand: Demand) -> Reason | None:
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

    def reserve_cards(self, demand: Demand, job_id: str) -> None:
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
        if limit.measure is Measure.BUDGET:
            taken = f"{format_amount(used.spent + used.reserved)} is spent or reserved"
            active = f"; active jobs: {names}" if names else ""
            return Reason(Code.BUDGET, f"over {limit.describe()}: {taken}{active}")
        taken = f"{used.of(limit.measure)} in use" + (f" by {names}" if names else "")
        return Reason(Code.QUOTA, f"over {limit.describe()}: {taken}")
