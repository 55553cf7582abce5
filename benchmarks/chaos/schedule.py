"""Which fault strikes what, when and for how long. A seed decides all of it."""

import random
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from enum import IntEnum, StrEnum
from itertools import chain, islice
from typing import TypeVar

from benchmarks.chaos.load import PLATFORMS

Card = TypeVar("Card")

CONTROL = "control"
QUEUES = (CONTROL, *PLATFORMS)
WORKERS_PER_QUEUE = 2

# All in seconds, and shorter than PCM's defaults so that a run takes minutes and not hours.
POLL_INTERVAL = 2
REQUEST_TIMEOUT = 5
LOOKUP_GRACE = 5
LISTING_DELAY = 3


class Kind(StrEnum):
    KILL_WORKER = "worker killed"
    FREEZE_WORKER = "worker frozen"
    KILL_BEAT = "beat killed"
    FLUSH_REDIS = "Redis flushed"
    RESTART_REDIS = "Redis restarted"
    FREEZE_REDIS = "Redis frozen"
    RESTART_POSTGRES = "PostgreSQL restarted"
    REPEAT_MESSAGES = "messages repeated"
    LOSE_REPLIES = "replies lost"
    LIST_LATE = "listings late"
    OUTAGE = "platform down"
    HANG = "platform hanging"
    THROTTLE = "platform throttling"
    EXPIRE_TOKENS = "tokens expired"


class Moment(IntEnum):
    """Where in a create a worker is struck. Left to chance, these would hardly ever be hit."""

    BEFORE_LEASE_CHECK = 1
    BEFORE_SEND = 2
    AFTER_REPLY = 3
    ANY = 0


@dataclass(frozen=True)
class Fault:
    kind: Kind
    at: float = 0
    lasts: float = 0
    queue: str = CONTROL
    """The platform that it concerns. One that concerns `CONTROL` concerns them all."""
    worker: int = 0
    moment: Moment = Moment.ANY

    @property
    def lane(self) -> str:
        """Faults of one lane follow one another. All others may overlap."""
        if self.kind in ON_WORKERS:
            return f"{self.queue}-{self.worker}"
        return "redis" if self.kind in _ON_REDIS else f"{self.kind} {self.queue}"


ON_WORKERS = (Kind.KILL_WORKER, Kind.FREEZE_WORKER)
_ON_REDIS = (Kind.FLUSH_REDIS, Kind.RESTART_REDIS, Kind.FREEZE_REDIS, Kind.REPEAT_MESSAGES)
_TARGETS = {
    Kind.KILL_WORKER: QUEUES,
    Kind.FREEZE_WORKER: QUEUES,
    **dict.fromkeys(
        (Kind.LOSE_REPLIES, Kind.LIST_LATE, Kind.OUTAGE, Kind.HANG, Kind.THROTTLE), PLATFORMS
    ),
    # OpenI's token is static.
    Kind.EXPIRE_TOKENS: tuple(name for name in PLATFORMS if name != "openi"),
}
_WEIGHTS = {Kind.KILL_WORKER: 4, Kind.FREEZE_WORKER: 4, Kind.LOSE_REPLIES: 3}
_SECONDS = {
    Kind.FLUSH_REDIS: (0, 0),
    Kind.REPEAT_MESSAGES: (0, 0),
    Kind.EXPIRE_TOKENS: (0, 0),
    # Some outlast the workers' socket time-out.
    Kind.FREEZE_REDIS: (2, 8),
    Kind.LOSE_REPLIES: (2, 4),
    Kind.LIST_LATE: (4, 10),
    Kind.OUTAGE: (1, 6),
    # With a late listing on top, a create that hung still shows within `lookup_grace`.
    Kind.HANG: (2, REQUEST_TIMEOUT + LOOKUP_GRACE - LISTING_DELAY - 1),
}


def plan_faults(seed: int, count: int, duration: float, lease: float) -> list[Fault]:
    """Kinds, targets and moments are dealt like cards, so that even a short run meets each kind.

    The first round of targets and moments is not shuffled. It begins with the platforms on which
    names may repeat, and with the moments that can make a twin there.
    """
    chance = random.Random(f"faults {seed}")
    kinds = _dealt(chance, [kind for kind in Kind for _ in range(_WEIGHTS.get(kind, 1))])
    decks = {kind: list(_TARGETS.get(kind, [CONTROL])) for kind in Kind}
    targets = {kind: chain(deck, _dealt(chance, deck)) for kind, deck in decks.items()}
    moments = {kind: chain(Moment, _dealt(chance, list(Moment))) for kind in ON_WORKERS}
    # Long enough for the other worker to take over, give up looking and send again.
    frozen = max(lease, REQUEST_TIMEOUT + LOOKUP_GRACE) + 3
    seconds = _SECONDS | {Kind.FREEZE_WORKER: (frozen, frozen + 3)}
    free_at: defaultdict[str, float] = defaultdict(float)
    faults = []
    for number, kind in enumerate(islice(kinds, count)):
        at, queue = duration * (number + chance.random()) / count, next(targets[kind])
        fault = Fault(
            kind,
            at,
            chance.uniform(*seconds.get(kind, (0.5, 3))),
            queue,
            min(range(WORKERS_PER_QUEUE), key=lambda worker: free_at[f"{queue}-{worker}"]),
            next(moments[kind]) if kind in moments and queue != CONTROL else Moment.ANY,
        )
        free_at[fault.lane] = max(at, free_at[fault.lane]) + fault.lasts
        faults.append(fault)
    return faults


def against_the_lease(fault: Fault) -> Fault:
    """The lease check matters only to a worker frozen before it, which few are in a short run."""
    aimed = fault.kind is Kind.FREEZE_WORKER and fault.queue != CONTROL
    return replace(fault, moment=Moment.BEFORE_LEASE_CHECK) if aimed else fault


def _dealt(chance: random.Random, deck: list[Card]) -> Iterator[Card]:
    while True:
        yield from chance.sample(deck, len(deck))
