"""Plans each fault's kind, target, time and duration. The same seed gives the same plan."""

import math
import random
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from enum import IntEnum, StrEnum
from itertools import chain, cycle, islice
from typing import TypeVar

from benchmarks.chaos.load import PLATFORMS

Item = TypeVar("Item")

CONTROL = "control"
QUEUES = (CONTROL, *PLATFORMS)
STORAGE = "storage"
WORKERS_PER_QUEUE = 2
SERVERS = 2

# These are in seconds. The settings are shorter than PCM's defaults, so that a run takes minutes
# instead of hours.
POLL_INTERVAL = 2
REQUEST_TIMEOUT = 5
LOOKUP_GRACE = 5
LISTING_DELAY = 3
OUTPUT_LAG = 5


class FaultKind(StrEnum):
    KILL_WORKER = "worker killed"
    FREEZE_WORKER = "worker frozen"
    KILL_BEAT = "beat killed"
    KILL_SERVER = "server killed"
    STOP_SERVER = "server stopped"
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
    STORAGE_OUTAGE = "storage unavailable"


class Moment(IntEnum):
    """The point in a create, a request or a transfer at which a fault strikes.

    A fault at a random time would hardly ever hit one of these points.
    """

    BEFORE_LEASE_CHECK = 1
    BEFORE_SEND = 2
    AFTER_REPLY = 3
    BEFORE_COMMIT = 4
    """A submit that has no `key` is written, but not yet committed."""
    AFTER_COMMIT = 5
    """A submit that has no `key` is committed, but not yet answered."""
    AFTER_STOP = 6
    """A stop is committed, but not yet answered."""
    STAGING = 7
    """A worker has taken the first of a folder's files from storage, and not the rest."""
    COLLECTING = 8
    """A worker has stored some of a folder's files, and not the rest."""
    UPLOADING = 9
    """A server has begun to write a snapshot into storage."""
    DOWNLOADING = 10
    """A server has sent a part of a download's bytes."""
    ANY = 0


IN_TRANSFERS = (Moment.STAGING, Moment.COLLECTING, Moment.UPLOADING, Moment.DOWNLOADING)
"""A fault at one of these moments strikes whichever process gets there first."""


@dataclass(frozen=True)
class Fault:
    kind: FaultKind
    at: float = 0
    lasts: float = 0
    queue: str = CONTROL
    """The platform that the fault affects, or `STORAGE`. `CONTROL` means every platform."""
    worker: int = 0
    """Which of the queue's workers, or which of the servers."""
    moment: Moment = Moment.ANY

    @property
    def resource(self) -> str:
        """What the fault occupies. Faults on the same resource run in turn; others may overlap."""
        if self.kind in ON_WORKERS and self.moment in IN_TRANSFERS:
            return self.moment.name
        if self.kind in ON_WORKERS:
            return f"{self.queue}-{self.worker}"
        if self.kind in ON_SERVERS:
            return "servers"
        return "redis" if self.kind in _ON_REDIS else f"{self.kind} {self.queue}"


ON_WORKERS = (FaultKind.KILL_WORKER, FaultKind.FREEZE_WORKER)
ON_SERVERS = (FaultKind.KILL_SERVER, FaultKind.STOP_SERVER)
_ON_REDIS = (
    FaultKind.FLUSH_REDIS,
    FaultKind.RESTART_REDIS,
    FaultKind.FREEZE_REDIS,
    FaultKind.REPEAT_MESSAGES,
)
_TARGETS = {
    FaultKind.KILL_WORKER: QUEUES,
    FaultKind.FREEZE_WORKER: QUEUES,
    **dict.fromkeys(
        (
            FaultKind.LOSE_REPLIES,
            FaultKind.LIST_LATE,
            FaultKind.OUTAGE,
            FaultKind.HANG,
            FaultKind.THROTTLE,
        ),
        PLATFORMS,
    ),
    # OpenI's token is static.
    FaultKind.EXPIRE_TOKENS: tuple(name for name in PLATFORMS if name != "openi"),
}
_MOMENTS = {
    **dict.fromkeys(
        ON_WORKERS, (Moment.BEFORE_LEASE_CHECK, Moment.BEFORE_SEND, Moment.AFTER_REPLY, Moment.ANY)
    ),
    FaultKind.KILL_SERVER: (
        *(Moment.AFTER_COMMIT, Moment.AFTER_COMMIT, Moment.BEFORE_COMMIT),
        *(Moment.AFTER_COMMIT, Moment.AFTER_STOP, Moment.ANY),
    ),
    FaultKind.STOP_SERVER: (Moment.BEFORE_COMMIT,),
}
_WEIGHTS = {
    FaultKind.KILL_WORKER: 4,
    FaultKind.FREEZE_WORKER: 4,
    FaultKind.KILL_SERVER: 3,
    FaultKind.LOSE_REPLIES: 3,
}
_GENERAL_KINDS = [
    kind
    for kind in FaultKind
    if kind is not FaultKind.STORAGE_OUTAGE
    for _ in range(_WEIGHTS.get(kind, 1))
]
# These keep their order. Uploads end when the jobs stop arriving, and downloads begin late.
_TRANSFER_FAULTS = (
    Fault(FaultKind.KILL_SERVER, moment=Moment.UPLOADING),
    Fault(FaultKind.KILL_WORKER, moment=Moment.STAGING),
    Fault(FaultKind.FREEZE_WORKER, moment=Moment.STAGING),
    Fault(FaultKind.KILL_WORKER, moment=Moment.COLLECTING),
    Fault(FaultKind.FREEZE_WORKER, moment=Moment.COLLECTING),
    Fault(FaultKind.KILL_SERVER, moment=Moment.DOWNLOADING),
    Fault(FaultKind.STORAGE_OUTAGE, queue=STORAGE),
)
_DURATION_RANGES = {
    FaultKind.STORAGE_OUTAGE: (3, 6),
    FaultKind.FLUSH_REDIS: (0, 0),
    FaultKind.REPEAT_MESSAGES: (0, 0),
    FaultKind.EXPIRE_TOKENS: (0, 0),
    # Some of these freezes last longer than the workers' socket time-out.
    FaultKind.FREEZE_REDIS: (2, 8),
    FaultKind.LOSE_REPLIES: (2, 4),
    FaultKind.LIST_LATE: (4, 10),
    FaultKind.OUTAGE: (1, 6),
    # A create that hangs this long, and is then listed late, still shows within `lookup_grace`.
    FaultKind.HANG: (2, REQUEST_TIMEOUT + LOOKUP_GRACE - LISTING_DELAY - 1),
}


def plan_faults(seed: int, count: int, duration: float, lease: float) -> list[Fault]:
    """Return `count` faults, spread evenly over `duration` seconds.

    Kinds, targets and moments are drawn in shuffled rounds, so that even a short run includes every
    kind. The first round of targets and moments is not shuffled. It begins with the platforms that
    allow repeated names, and with the moments that can cause a duplicate there.
    """
    rng = random.Random(f"faults {seed}")
    kinds = _shuffled_rounds(rng, _GENERAL_KINDS)
    possible_targets = {kind: list(_TARGETS.get(kind, [CONTROL])) for kind in FaultKind}
    targets = {
        kind: chain(choices, _shuffled_rounds(rng, choices))
        for kind, choices in possible_targets.items()
    }
    moments = {kind: chain(x, _shuffled_rounds(rng, list(x))) for kind, x in _MOMENTS.items()}
    # A fault drives every open connection to the other server, so that one is the next target.
    servers = cycle(range(SERVERS))
    # A freeze lasts long enough for the other worker to take over the attempt, give up looking for
    # its remote job, and send it again.
    frozen = max(lease, REQUEST_TIMEOUT + LOOKUP_GRACE) + 3
    seconds = _DURATION_RANGES | {FaultKind.FREEZE_WORKER: (frozen, frozen + 3)}
    free_at: defaultdict[str, float] = defaultdict(float)
    faults = []
    for number, kind in enumerate(islice(kinds, count)):
        at, queue = duration * (number + rng.random()) / count, next(targets[kind])
        worker = min(range(WORKERS_PER_QUEUE), key=lambda each: free_at[f"{queue}-{each}"])
        is_aimed = kind in ON_SERVERS or (kind in ON_WORKERS and queue != CONTROL)
        fault = Fault(
            kind,
            at,
            rng.uniform(*seconds.get(kind, (0.5, 3))),
            queue,
            next(servers) if kind in ON_SERVERS else worker,
            next(moments[kind]) if is_aimed else Moment.ANY,
        )
        free_at[fault.resource] = max(at, free_at[fault.resource]) + fault.lasts
        faults.append(fault)
    return faults


def plan_transfer_faults(seed: int, beside: int, duration: float, lease: float) -> list[Fault]:
    """Return the faults on transfers for a run that has `beside` others: a round for each round."""
    rng = random.Random(f"transfer faults {seed}")
    count = math.ceil(beside * len(_TRANSFER_FAULTS) / len(_GENERAL_KINDS))
    # A freeze lasts long enough for the other worker to take the transfer over and finish it.
    seconds = _DURATION_RANGES | {FaultKind.FREEZE_WORKER: (lease + 4, lease + 7)}
    return [
        replace(
            fault,
            at=duration * (number + rng.random()) / count,
            lasts=rng.uniform(*seconds.get(fault.kind, (0.5, 3))),
        )
        for number, fault in enumerate(islice(cycle(_TRANSFER_FAULTS), count))
    ]


def aim_before_lease_check(fault: Fault) -> Fault:
    """If the fault freezes a platform's worker, return it aimed just before the lease check.

    The lease check matters only to a worker that is frozen before it, and a short run has few such
    freezes. Any other fault is returned unchanged.
    """
    aimed = fault.kind is FaultKind.FREEZE_WORKER and fault.queue != CONTROL
    return replace(fault, moment=Moment.BEFORE_LEASE_CHECK) if aimed else fault


def _shuffled_rounds(rng: random.Random, choices: list[Item]) -> Iterator[Item]:
    while True:
        yield from rng.sample(choices, len(choices))
