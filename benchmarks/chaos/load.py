"""The jobs of a run, and the quotas that they meet. A seed decides all of it."""

import math
import random
from dataclasses import dataclass
from typing import Any

IMAGES = {
    "c2net": "img1",
    "cloudbrain": "images.example.test/ml/torch:2.1",
    "modelarts": "pcm/mindspore:2.2",
    "octopus": "img1",
    "openi": "img1",
}
PLATFORMS = tuple(IMAGES)

_FREE_USERS = ("free-1", "free-2", "free-3", "free-4")
_LIMITED_USERS = ("few-jobs", "few-cards", "member-1", "member-2")
_LIMITED_SHARE = 0.1
# Somewhat less than a job holds its place for, so that queues form and yet drain.
_SECONDS_HELD = 10


@dataclass(frozen=True, kw_only=True)
class Order:
    """One job, what its user does to it, and how it behaves on a platform. Times are seconds."""

    number: int
    at: float = 0
    user: str = _FREE_USERS[0]
    platform: str | None = None
    """None leaves the choice to PCM."""
    cards: int = 1
    replicas: int = 1
    retries: int = 0
    failures: int = 0
    """How many runs of each replica fail before one succeeds."""
    runs_for: float | None = 3
    """None runs until it is stopped."""
    release_after: float | None = None
    """If set, the job is submitted held."""
    stop_after: float | None = None
    by_message: bool = False
    """Its requests go through Redis, and not through a `Client`."""

    def document(self) -> dict[str, Any]:
        only = {"platforms": [self.platform]} if self.platform else {}
        code = {"code": "demo/master"} if self.platform == "openi" else {}
        return {
            "key": str(self.number),
            "user": self.user,
            "image": IMAGES[self.platform] if self.platform else IMAGES,
            "script": "train.py",
            "params": {"order": self.number},
            "resources": {"card": "A100", "cards": self.cards},
            "replicas": self.replicas,
            "retries": self.retries,
            "hold": self.release_after is not None,
            **only,
            **code,
        }


@dataclass(frozen=True)
class Quota:
    """A user's own or, with several users, their organisation's."""

    subject: str
    users: tuple[str, ...]
    amount: int
    of_cards: bool = False


def plan_orders(seed: int, count: int, duration: float) -> list[Order]:
    chance = random.Random(f"orders {seed}")
    return [_order(chance, number, duration * number / count) for number in range(count)]


def plan_quotas(count: int, duration: float) -> list[Quota]:
    each_second = count / duration * _LIMITED_SHARE / len(_LIMITED_USERS)
    places = max(3, math.ceil(each_second * _SECONDS_HELD))
    jobs, cards, *members = _LIMITED_USERS
    return [
        Quota(jobs, (jobs,), places),
        Quota(cards, (cards,), places + 1, of_cards=True),
        Quota("team", tuple(members), places * len(members)),
    ]


def _order(chance: random.Random, number: int, at: float) -> Order:
    def sometimes(share: float) -> bool:
        return chance.random() < share

    platform = None if sometimes(0.2) else chance.choice(PLATFORMS)
    stopped = sometimes(0.12)
    return Order(
        number=number,
        at=at,
        user=chance.choice(_LIMITED_USERS if sometimes(_LIMITED_SHARE) else _FREE_USERS),
        platform=platform,
        # ModelArts has no size with two.
        cards=2 if sometimes(0.15) and platform != "modelarts" else 1,
        replicas=chance.randint(2, 3) if sometimes(0.05) else 1,
        retries=chance.randint(1, 2) if sometimes(0.4) else 0,
        failures=chance.randint(1, 2) if sometimes(0.1) else 0,
        runs_for=None if stopped and sometimes(0.6) else chance.uniform(2.5, 5),
        release_after=chance.uniform(0, 6) if sometimes(0.1) else None,
        # Cubed, so that many stops meet a job that is still being placed or sent.
        stop_after=12 * chance.random() ** 3 if stopped else None,
        by_message=sometimes(0.1),
    )
