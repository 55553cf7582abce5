"""Checks attempts against quotas, and counts each one that a placing pass admits."""

from collections.abc import Container, Iterable, Mapping
from datetime import datetime
from decimal import Decimal

from pcm.domain import money
from pcm.domain.billing.accounts import Demand, Usage
from pcm.domain.billing.quota import Limit, Measure, Quota, QuotaFilter, Scope, UsageKey, limits_of
from pcm.domain.money import format_amount
from pcm.domain.reasons import Code, Reason

_MAX_JOBS_NAMED = 5

Subject = tuple[Scope, str | None]
"""A user or an organisation. The name None stands for the default."""


class QuotaChecker:
    """Answers whether an attempt fits its quotas, given the usage at one moment.

    `admit` changes only this object, for the rest of one placing pass. A pass starts with the
    default quotas, and adds those of each user and organisation when it meets them.
    """

    def __init__(
        self, quotas: Iterable[Quota], usage: Mapping[UsageKey, Usage], now: datetime
    ) -> None:
        self._now = now
        self._quotas: dict[str | None, list[Quota]] = {}
        self._usage: dict[Subject, list[tuple[UsageKey, Usage]]] = {}
        self._limits: dict[Subject, list[Limit]] = {}
        self._limits_by_use: dict[UsageKey, list[Limit]] = {}
        self._totals: dict[tuple[Scope, str | None, QuotaFilter], Usage] = {}
        self.add_quotas(quotas)
        self.add_usage(usage)

    def add_quotas(self, quotas: Iterable[Quota]) -> None:
        """Add the quotas of subjects whose limits have not been asked for yet."""
        for quota in quotas:
            self._quotas.setdefault(quota.subject, []).append(quota)

    def add_usage(
        self, usage: Mapping[UsageKey, Usage], only: Container[Subject] | None = None
    ) -> None:
        """Add the usage of subjects that have none yet. `only` names those to count it for."""
        for use, amounts in usage.items():
            for subject in use.subjects():
                if only is None or subject in only:
                    self._usage.setdefault(subject, []).append((use, amounts))

    def next_expiry(self, subjects: Iterable[Subject]) -> datetime | None:
        """Return when the first temporary quota that sets one of these subjects' limits ends."""
        ends = (limit.quota.expires_at for each in subjects for limit in self.limits(*each))
        return min(filter(None, ends), default=None)

    def subjects(self) -> set[Subject]:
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
        if (found := self._limits_by_use.get(use)) is None:
            every = (limit for subject in use.subjects() for limit in self.limits(*subject))
            found = self._limits_by_use[use] = [x for x in every if x.quota.narrowing.covers(use)]
        return found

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

    def over_budget(self, demand: Demand) -> Limit | None:
        """Return a budget that has too little left for the attempt, or None."""
        for limit in self.limits_on(demand.use):
            if limit.measure is Measure.BUDGET and demand.exceeds(limit.measure, self.room(limit)):
                return limit
        return None

    def fits_instead_of(self, demand: Demand, replaced: Demand) -> bool:
        """Return whether `demand` would fit once the job's `replaced` attempt has ended.

        This is for moving a job, whose present attempt still counts against the limits.
        """
        return all(
            limit.quota.narrowing.covers(replaced.use)
            and not demand.exceeds(
                limit.measure, self.room(limit) + replaced.amount_of(limit.measure)
            )
            for limit in self.limits_on(demand.use)
            if demand.exceeds(limit.measure, self.room(limit))
        )

    def admit(self, demand: Demand, job_id: str) -> None:
        """Count a newly placed attempt against every limit that applies to it."""
        taken = Usage(1, demand.cards, reserved=demand.worst_case or Decimal(0), holders=[job_id])
        totals = {id(total): total for total in map(self.usage_against, self.limits_on(demand.use))}
        for total in totals.values():
            total.add(taken)

    def room(self, limit: Limit) -> int | Decimal:
        """Return how much of the limit is left, which is negative if usage is already over it."""
        return limit.amount - self.usage_against(limit).amount_of(limit.measure)

    def why_full(self, limit: Limit) -> Reason:
        """Return the reason of a job for which the limit has too little left."""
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
