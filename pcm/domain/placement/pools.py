"""Pools: the limits that attempts take from while they run, and give back when they end.

A quota on jobs or cards is a pool, and so are a platform's `max_active`, its `max_cards`, and the
cores, memory and cards of a host. A budget is not, because what is spent does not come back.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterator

from pcm.domain.billing.quota import Limit, Measure
from pcm.domain.billing.quota_check import QuotaChecker
from pcm.domain.placement.consumption import Bottleneck, Consumption, Owner
from pcm.domain.placement.platform_capacity import PlatformCapacity, PlatformLimit
from pcm.domain.reasons import Code, Reason


class Pool(ABC):
    key: Bottleneck
    size: int
    counts_attempts: bool
    """Whether every attempt takes one, so that no job is too large for the room that comes free."""

    @abstractmethod
    def need(self, consumption: Consumption) -> int:
        """Return how much of the pool an attempt takes, which is 0 if it does not count."""

    @abstractmethod
    def free(self) -> int:
        """Return how much is left. It is negative if the limit was lowered below what is in use."""

    @abstractmethod
    def describe(self) -> str:
        """Return words such as `east's max_cards of 64`."""

    @abstractmethod
    def why_full(self, need: int) -> Reason:
        """Return the reason of a job that needs more than is left."""


def quota_bottleneck(limit: Limit) -> Bottleneck:
    owner = Owner(limit.scope.value, limit.subject or "")
    return Bottleneck(owner, f"{limit.measure} {limit.quota.narrowing.describe()}".rstrip())


def quota_pools(checker: QuotaChecker, limits: list[Limit]) -> Iterator[Pool]:
    """Yield the pools among these limits, those of cards first."""
    for measure in (Measure.CARDS, Measure.JOBS):
        yield from (_QuotaPool(checker, each) for each in limits if each.measure is measure)


def platform_pools(capacity: PlatformCapacity) -> Iterator[Pool]:
    """Yield the platform's pools, with `max_active` last."""
    yield from (_PlatformPool(capacity, limit) for limit in capacity.limits)
    if capacity.platform.max_active is not None:
        yield _MaxActivePool(capacity, capacity.platform.max_active)


class _QuotaPool(Pool):
    def __init__(self, checker: QuotaChecker, limit: Limit) -> None:
        self.key, self.size = quota_bottleneck(limit), int(limit.amount)
        self.counts_attempts = limit.measure is Measure.JOBS
        self._checker, self._limit = checker, limit
        self._usage = checker.usage_against(limit)
        self._reason: tuple[int, Reason] | None = None

    def need(self, consumption: Consumption) -> int:
        if not self._limit.quota.narrowing.covers(consumption.use):
            return 0
        return 1 if self.counts_attempts else consumption.cards

    def free(self) -> int:
        return self.size - (self._usage.jobs if self.counts_attempts else self._usage.cards)

    def describe(self) -> str:
        return self._limit.describe()

    def why_full(self, need: int) -> Reason:
        # The reason names some of what may be thousands of jobs, so it is kept until they change.
        if self._reason is None or self._reason[0] != self._usage.jobs:
            self._reason = (self._usage.jobs, self._checker.why_full(self._limit))
        return self._reason[1]


class _PlatformPool(Pool):
    counts_attempts = False

    def __init__(self, capacity: PlatformCapacity, limit: PlatformLimit) -> None:
        self.key = Bottleneck(Owner("platform", capacity.platform.name), limit.name)
        self.size = limit.amount
        self._capacity, self._limit = capacity, limit

    def need(self, consumption: Consumption) -> int:
        return self._limit.measure(consumption)

    def free(self) -> int:
        return self.size - self._capacity.used[self._limit.name]

    def describe(self) -> str:
        return self._limit.description

    def why_full(self, need: int) -> Reason:
        in_use, needed = map(self._limit.show, (self.size - self.free(), need))
        message = f"over {self.describe()}: {in_use} in use, and the job needs {needed}"
        return Reason(self._limit.code, message)


class _MaxActivePool(Pool):
    counts_attempts = True

    def __init__(self, capacity: PlatformCapacity, size: int) -> None:
        self.key = Bottleneck(Owner("platform", capacity.platform.name), "max_active")
        self.size = size
        self._capacity = capacity

    def need(self, consumption: Consumption) -> int:
        return 1

    def free(self) -> int:
        return self.size - self._capacity.active

    def describe(self) -> str:
        return f"{self.key.owner.name}'s max_active of {self.size}"

    def why_full(self, need: int) -> Reason:
        return Reason(Code.MAX_ACTIVE, f"{self.key.owner.name} is at its max_active of {self.size}")
