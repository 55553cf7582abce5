"""Plans the quotas, budgets and platform limits of a run, sized so that queues form but drain."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import StrEnum

from benchmarks.chaos import load
from benchmarks.chaos.load import PlannedJob

# Limits are sized as if each job used its share for this long.
_QUOTA_SECONDS_PER_JOB = 10
_BUDGET_SECONDS_PER_JOB = 7
_PLATFORM_SECONDS_PER_JOB = 12
_LIMITED_PLATFORM = "cloudbrain"
# The most that an hour of one card costs on the platforms that jobs under a budget use.
_CARD_PRICE = 3
_SPENDTHRIFT_CARD_SECONDS = 10


class Setting(StrEnum):
    QUOTA = "quota"
    MAX_PARALLEL = "max_parallel"
    MAX_ACTIVE = "max_active"
    MAX_CARDS = "max_cards"


@dataclass(frozen=True)
class Limit:
    """The most jobs or cards at once for some users, a sweep or a platform.

    A quota with several users is their organisation's.
    """

    subject: str
    users: tuple[str, ...]
    amount: int
    of_cards: bool = False
    setting: Setting = Setting.QUOTA

    def covers(self, planned: PlannedJob, platform: str | None) -> bool:
        """Return whether the job counts against the limit when it runs on this platform."""
        if self.setting is Setting.QUOTA:
            return planned.user in self.users
        if self.setting is Setting.MAX_PARALLEL:
            return planned.sweep == self.subject
        return platform == self.subject

    def describe(self) -> str:
        return f"{self.subject}'s {self.setting}"


@dataclass(frozen=True)
class Budget:
    """A user's budget or, if there are several users, their organisation's."""

    subject: str
    users: tuple[str, ...]
    amount: float
    stop_running: bool = False

    def covers(self, planned: PlannedJob, platform: str | None) -> bool:
        return planned.user in self.users


def plan_limits(jobs: Sequence[PlannedJob], duration: float) -> list[Limit]:
    sweeps = dict.fromkeys(each.sweep for each in jobs if each.sweep)
    on_platform = sum(each.platform == _LIMITED_PLATFORM for each in jobs) / duration
    active = max(4, math.ceil(on_platform * _PLATFORM_SECONDS_PER_JOB))
    return [
        *_plan_quotas(jobs, duration),
        *(Limit(name, (), load.MAX_PARALLEL, setting=Setting.MAX_PARALLEL) for name in sweeps),
        Limit(_LIMITED_PLATFORM, (), active, setting=Setting.MAX_ACTIVE),
        # About one job in seven has two cards, so either of the two limits may bind first.
        Limit(_LIMITED_PLATFORM, (), math.ceil(active * 1.1), True, Setting.MAX_CARDS),
    ]


def plan_budgets(jobs: Sequence[PlannedJob], duration: float) -> list[Budget]:
    """Plan an organisation's budget that jobs wait for, and users' budgets that run out.

    The organisation can pay for all of its jobs, but can reserve the worst case of only a few.
    """
    thrifty = [each for each in jobs if each.user in load.THRIFTY_USERS]
    at_once = max(2, len(thrifty) / duration * _BUDGET_SECONDS_PER_JOB)
    reserved = at_once * load.THRIFTY_MAX_RUNTIME
    spent = sum(each.cards * (each.retries + 1) * _QUOTA_SECONDS_PER_JOB for each in thrifty)
    spendthrifts = dict.fromkeys(x.user for x in jobs if x.user.startswith(load.SPENDTHRIFT))
    return [
        Budget("thrifty", load.THRIFTY_USERS, _cost(reserved + spent)),
        *(Budget(x, (x,), _cost(_SPENDTHRIFT_CARD_SECONDS), True) for x in spendthrifts),
    ]


def _plan_quotas(jobs: Sequence[PlannedJob], duration: float) -> Iterator[Limit]:
    each_second = sum(x.user in load.QUOTA_USERS for x in jobs) / duration / len(load.QUOTA_USERS)
    amount = max(3, math.ceil(each_second * _QUOTA_SECONDS_PER_JOB))
    few_jobs, few_cards, *members = load.QUOTA_USERS
    yield Limit(few_jobs, (few_jobs,), amount)
    yield Limit(few_cards, (few_cards,), amount + 1, of_cards=True)
    yield Limit("team", tuple(members), amount * len(members))
    yield Limit("team", tuple(members), amount * len(members) + 1, of_cards=True)


def _cost(card_seconds: float) -> float:
    return round(card_seconds * _CARD_PRICE / 3600, 6)
