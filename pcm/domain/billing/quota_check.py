"""Checks attempts against quotas, and counts each one that a placing pass admits."""

from collections.abc import Iterable, Mapping
from datetime import datetime
from decimal import Decimal

from pcm.domain import money
from pcm.domain.billing.accounts import Demand, Usage
from pcm.domain.billing.quota import Limit, Measure, Quota, QuotaFilter, Scope, UsageKey, limits_of
from pcm.domain.money import format_amount
from pcm.domain.reasons import Code, Reason

_MAX_JOBS_NAMED = 5


class QuotaChecker:
    """Answers whether an attempt fits its quotas, given the usage at one moment.

    `admit` and `reserve_cards` change only this object, for the rest of one placing pass.
    """

    def __init__(
        self, quotas: Iterable[Quota], usage: Mapping[UsageKey, Usage], now: datetime
    ) -> None:
        self._now = now
        self._quotas: dict[str | None, list[Quota]] = {}
        for quota in quotas:
            self._quotas.setdefault(quota.subject, []).append(quota)
        self._usage: dict[tuple[Scope, str | None], list[tuple[UsageKey, Usage]]] = {}
        for use, amounts in usage.items():
            for subject in use.subjects():
                self._usage.setdefault(subject, []).append((use, amounts))
        self._limits: dict[tuple[Scope, str | None], list[Limit]] = {}
        self._totals: dict[tuple[Scope, str | None, QuotaFilter], Usage] = {}
        self._cards_reserved_for: dict[Limit, str] = {}

    def subjects(self) -> set[tuple[Scope, str | None]]:
        """Return every user and organisation that has a quota or any usage. None is a default."""
        named = {(quota.scope, quota.subject) for own in self._quotas.values() for quota in own}
        return named | self._usage.keys()

    def limits(self, scope: Scope, subject: str | None) -> list[Limit]:
        """Return all the limits on one user or organisation."""
        if (scope, subject) not in self._limits:
            quotas = self._quotas.get(None, []) + self._quotas.get(subject, [])
            self._limits[scope, subject] = limits_of(scope, subject, quotas, self._now)
        return self._limits[scope, subject]

    def limits_on(self, use: UsageKey) -> list[Limit]:
        """Return the user's and the organisation's limits that such an attempt counts against."""
        every = (limit for subject in use.subjects() for limit in self.limits(*subject))
        return [limit for limit in every if limit.quota.narrowing.covers(use)]

    def used(self, scope: Scope, subject: str | None, narrowing: QuotaFilter) -> Usage:
        """Return a user's or organisation's total usage within `narrowing`.

        The total is cached, and `admit` adds to that same object.
        """
        if (scope, subject, narrowing) not in self._totals:
            total = self._totals[scope, subject, narrowing] = Usage()
            for use, amounts in self._usage.get((scope, subject), ()):
                if narrowing.covers(use):
                    total.add(amounts)
        return self._totals[scope, subject, narrowing]

    def usage_against(self, limit: Limit) -> Usage:
        """Return the usage that counts against a limit."""
        return self.used(limit.scope, limit.subject, limit.quota.narrowing)

    def check_alone(self, demand: Demand) -> Reason | None:
        """Return why the attempt would be blocked even if nothing else were running, or None."""
        for limit in self.limits_on(demand.use):
            if limit.measure is Measure.BUDGET and demand.unit_price is None:
                message = (
                    f"the spec has no price, so it cannot be checked against {limit.describe()}"
                )
                return Reason(Code.UNPRICED, f"{demand.use.platform}: {message}")
            if limit.ceiling is not None and demand.exceeds(limit.measure, limit.ceiling):
                message = f"the job alone exceeds {limit.describe()}"
                if limit.measure is Measure.BUDGET and demand.worst_case is not None:
                    worst_case = money.format_amount(demand.worst_case)
                    message += f" (it could cost {worst_case}; a lower max_runtime costs less)"
                return Reason(Code.OVER_LIMIT, f"{demand.use.platform}: {message}")
        return None

    def check(self, demand: Demand) -> Reason | None:
        """Return why a quota blocks the attempt now, or None if it fits."""
        if exceeded := self._exceeded_limits(demand):
            return self._over_limit_reason(exceeded[0])
        for limit in (
            self.limits_on(demand.use) if self._cards_reserved_for and demand.cards else ()
        ):
            if limit in self._cards_reserved_for:
                job_id = self._cards_reserved_for[limit]
                message = f"{limit.describe()} is kept for the larger job {job_id}"
                return Reason(Code.QUOTA, f"{message}, which is ahead of this one")
        return None

    def fits_instead_of(self, demand: Demand, replaced: Demand) -> bool:
        """Return whether `demand` would fit once the job's `replaced` attempt has ended.

        This is for moving a job, whose present attempt still counts against the limits.
        """
        return all(
            limit.quota.narrowing.covers(replaced.use)
            and not demand.exceeds(
                limit.measure, self._room(limit) + replaced.amount_of(limit.measure)
            )
            for limit in self._exceeded_limits(demand)
        )

    def reserve_cards(self, demand: Demand, job_id: str) -> None:
        """Keep the cards that come free for this job, so that smaller jobs cannot starve it.

        For the rest of the pass, `check` blocks other jobs that need cards under the same limits.
        Nothing is reserved if the job is also blocked by a limit on jobs or a budget, or needs more
        cards than a limit allows in all. If the user's own limit blocks the job, only that limit is
        reserved, so that the organisation's other members are not blocked.
        """
        exceeded = self._exceeded_limits(demand)
        if all(each.measure is Measure.CARDS and demand.cards <= each.amount for each in exceeded):
            for limit in [each for each in exceeded if each.scope is Scope.USER] or exceeded:
                self._cards_reserved_for.setdefault(limit, job_id)

    def admit(self, demand: Demand, job_id: str) -> None:
        """Count a newly placed attempt against every limit that applies to it."""
        taken = Usage(1, demand.cards, reserved=demand.worst_case or Decimal(0), holders=[job_id])
        counted = {(x.scope, x.subject, x.quota.narrowing) for x in self.limits_on(demand.use)}
        totals = [self.used(*each) for each in counted]
        for total in totals:
            total.add(taken)

    def _exceeded_limits(self, demand: Demand) -> list[Limit]:
        return [x for x in self.limits_on(demand.use) if demand.exceeds(x.measure, self._room(x))]

    def _room(self, limit: Limit) -> int | Decimal:
        """Return how much of the limit is left, which is negative if usage is already over it."""
        return limit.amount - self.usage_against(limit).amount_of(limit.measure)

    def _over_limit_reason(self, limit: Limit) -> Reason:
        used = self.usage_against(limit)
        job_ids = sorted(set(used.holders))
        names = ", ".join(job_ids[:_MAX_JOBS_NAMED])
        if len(job_ids) > _MAX_JOBS_NAMED:
            names += f" and {len(job_ids) - _MAX_JOBS_NAMED} more"
        if limit.measure is Measure.BUDGET:
            taken = f"{format_amount(used.spent + used.reserved)} is spent or reserved"
            active = f"; active jobs: {names}" if names else ""
            return Reason(Code.BUDGET, f"over {limit.describe()}: {taken}{active}")
        taken = f"{used.amount_of(limit.measure)} in use" + (f" by {names}" if names else "")
        return Reason(Code.QUOTA, f"over {limit.describe()}: {taken}")
