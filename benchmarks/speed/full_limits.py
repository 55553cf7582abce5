"""Chooses limits for the `backlog` benchmark, and the running jobs that fill them exactly."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from decimal import Decimal
from itertools import cycle
from typing import Any, Literal

from benchmarks.speed.mixed import (
    CARD_COUNTS,
    COMMON_CARDS,
    RARE_CARDS,
    Document,
    MixedLoad,
    Platform,
    User,
)
from benchmarks.speed.mixed_installation import ORG_QUOTA, USER_QUOTA, Quota
from benchmarks.speed.options import Options

# Every running job is of the largest size, so that any queued job fits in the room that it leaves.
_CARDS = max(CARD_COUNTS)
_RUNNING_PER_ORG = 20
_RUNNING_PER_PLATFORM = 20
# A job with this time limit reserves more than any queued job could cost.
_BUDGET_HOURS = 1000

Holder = Literal["user", "org", "platform"]


@dataclass(frozen=True)
class FullLimit:
    holder: Holder
    """What has the limit. This is also the name of a column of `attempts`."""
    name: str
    jobs: list[Document]
    """The jobs that fill the limit."""


class FullLimits:
    """Gives the users of every organisation but the first a limit that holds all their jobs."""

    def __init__(self, load: MixedLoad, options: Options) -> None:
        self._load, self._options = load, options
        self._open_platforms = cycle(x for x in load.platforms if x.cards[0] not in RARE_CARDS)
        self.limits: list[FullLimit] = []
        self.quotas: dict[str, Quota] = {}
        self.settings: dict[str, dict[str, Any]] = {}
        self.held_users: list[User] = []
        self.free_users = self._members(load.orgs[0], (None, *COMMON_CARDS))

        cases = cycle(
            [
                (self._fill_user_quotas, "jobs"),
                (self._fill_org_quota, "jobs"),
                (self._ask_for_rare_card, RARE_CARDS[0]),
                (self._fill_user_quotas, "cards"),
                (self._fill_org_quota, "cards"),
                (self._ask_for_rare_card, RARE_CARDS[1]),
                (self._fill_user_quotas, "budget"),
            ]
        )
        for org, (hold, detail) in zip(load.orgs[1:], cases, strict=False):
            hold(org, detail)
        for number, platform in enumerate(load.platforms):
            if platform.cards[0] in RARE_CARDS:
                self._fill_platform(platform, by_card=number % 2 == 1)

    def _fill_user_quotas(self, org: str, measure: str) -> None:
        # One platform serves the whole organisation, so that its users' budgets are the same.
        platform = next(self._open_platforms)
        for user in self._held_members(org, measure):
            job = self._large_job(user, platform)
            if measure == "budget":
                job["max_runtime"] = f"{_BUDGET_HOURS}h"
                quota = replace(USER_QUOTA, budget=_large_job_price(platform) * _BUDGET_HOURS)
            else:
                quota = _filled_by(1, USER_QUOTA, measure)
            self.quotas[user.name] = quota
            self.limits.append(FullLimit("user", user.name, [job]))

    def _fill_org_quota(self, org: str, measure: str) -> None:
        count = self._options.scaled(_RUNNING_PER_ORG, least=5)
        self.quotas[org] = _filled_by(count, ORG_QUOTA, measure)
        users = cycle(self._held_members(org, measure))
        jobs = [self._large_job(next(users), next(self._open_platforms)) for _ in range(count)]
        self.limits.append(FullLimit("org", org, jobs))

    def _ask_for_rare_card(self, org: str, card: str) -> None:
        """Have the members ask only for a card whose platforms are all full."""
        self.held_users += self._members(org, [card])

    def _fill_platform(self, platform: Platform, *, by_card: bool) -> None:
        count, card = self._options.scaled(_RUNNING_PER_PLATFORM, least=2), platform.cards[0]
        if card == RARE_CARDS[1]:
            cards = count * _CARDS
            self.settings[platform.name] = {"max_cards": {card: cards} if by_card else cards}
        else:
            self.settings[platform.name] = {"max_active": count}
        users = cycle(self.free_users)
        jobs = [self._large_job(next(users), platform) for _ in range(count)]
        self.limits.append(FullLimit("platform", platform.name, jobs))

    def _held_members(self, org: str, measure: str) -> list[User]:
        # A limit on cards would not hold a job that has none.
        members = self._members(org, COMMON_CARDS if measure == "cards" else (None, *COMMON_CARDS))
        self.held_users += members
        return members

    def _members(self, org: str, cards: Sequence[str | None]) -> list[User]:
        load = self._load
        return [load.user(user.name, org, cards) for user in load.users if user.org == org]

    def _large_job(self, user: User, platform: Platform) -> Document:
        resources = {"card": platform.cards[0], "cards": _CARDS}
        return self._load.job(user) | {"resources": resources, "platforms": [platform.name]}


def _filled_by(large_jobs: int, quota: Quota, measure: str) -> Quota:
    """Return the quota with its `jobs` or `cards` lowered to what that many large jobs use."""
    if measure == "jobs":
        return replace(quota, jobs=large_jobs)
    return replace(quota, cards=large_jobs * _CARDS)


def _large_job_price(platform: Platform) -> Decimal:
    size = platform.cards[0], _CARDS
    return Decimal(str(min(x.price for x in platform.specs if (x.card, x.cards) == size)))
