"""Plans the jobs of a run and the quotas that limit them. The same seed gives the same plan."""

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
# Quotas are sized as if each job used its share for this long. A job really takes somewhat longer,
# so queues form behind the quotas but still drain.
_QUOTA_SECONDS_PER_JOB = 10


@dataclass(frozen=True, kw_only=True)
class PlannedJob:
    """One job, what its user does to it, and how it behaves on a platform. Times are seconds."""

    number: int
    at: float = 0
    user: str = _FREE_USERS[0]
    platform: str | None = None
    """The platform that the job must run on, or None to let PCM choose."""
    cards: int = 1
    replicas: int = 1
    retries: int = 0
    failures: int = 0
    """How many runs of each replica fail before one succeeds."""
    runs_for: float | None = 3
    """How long each run lasts, or None to run until the job is stopped."""
    release_after: float | None = None
    """If this is set, the job is submitted as saved (`hold: true`) and released this much later."""
    stop_after: float | None = None
    by_message: bool = False
    """Whether the job's requests are sent as raw Redis messages instead of through a `Client`."""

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
    """A user's quota or, if there are several users, their organisation's."""

    subject: str
    users: tuple[str, ...]
    amount: int
    of_cards: bool = False


def plan_jobs(seed: int, count: int, duration: float) -> list[PlannedJob]:
    rng = random.Random(f"orders {seed}")
    return [_plan_job(rng, number, duration * number / count) for number in range(count)]


def plan_quotas(count: int, duration: float) -> list[Quota]:
    each_second = count / duration * _LIMITED_SHARE / len(_LIMITED_USERS)
    job_limit = max(3, math.ceil(each_second * _QUOTA_SECONDS_PER_JOB))
    jobs, cards, *members = _LIMITED_USERS
    return [
        Quota(jobs, (jobs,), job_limit),
        Quota(cards, (cards,), job_limit + 1, of_cards=True),
        Quota("team", tuple(members), job_limit * len(members)),
    ]


def _plan_job(rng: random.Random, number: int, at: float) -> PlannedJob:
    def sometimes(share: float) -> bool:
        return rng.random() < share

    platform = None if sometimes(0.2) else rng.choice(PLATFORMS)
    stopped = sometimes(0.12)
    return PlannedJob(
        number=number,
        at=at,
        user=rng.choice(_LIMITED_USERS if sometimes(_LIMITED_SHARE) else _FREE_USERS),
        platform=platform,
        # The ModelArts emulator has no spec with two cards.
        cards=2 if sometimes(0.15) and platform != "modelarts" else 1,
        replicas=rng.randint(2, 3) if sometimes(0.05) else 1,
        retries=rng.randint(1, 2) if sometimes(0.4) else 0,
        failures=rng.randint(1, 2) if sometimes(0.1) else 0,
        runs_for=None if stopped and sometimes(0.6) else rng.uniform(2.5, 5),
        release_after=rng.uniform(0, 6) if sometimes(0.1) else None,
        # Cubing favours short delays, so many stops arrive while the job is being placed or sent.
        stop_after=12 * rng.random() ** 3 if stopped else None,
        by_message=sometimes(0.1),
    )
