"""What a run leaves for the judge. Times are seconds since the epoch, all on one machine."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from benchmarks.chaos.load import Order, Quota
from benchmarks.chaos.schedule import Fault


@dataclass(frozen=True, kw_only=True)
class Remote:
    """A platform's own record of a job. It knows its order from the job's parameters."""

    platform: str
    id: str
    name: str
    order: int
    replica: int
    phase: str
    created_at: float
    started_at: float | None
    ended_at: float = math.inf

    @property
    def run_seconds(self) -> float:
        return 0 if self.started_at is None else self.ended_at - self.started_at


@dataclass
class Receipt:
    """The id that an order's sender was given, and when it first tried each request."""

    job_id: str
    sent_at: float
    release_sent_at: float = math.inf
    stop_sent_at: float = math.inf


@dataclass(frozen=True)
class ClaimedAttempt:
    platform: str
    name: str
    remote_id: str | None
    state: str


@dataclass(frozen=True)
class Claim:
    """What PCM says of a job, which the judge holds against the platforms' records."""

    job_id: str
    order: int
    state: str
    ended_at: float
    attempts: tuple[ClaimedAttempt, ...]


@dataclass(frozen=True)
class Charge:
    """A line of the ledger."""

    platform: str
    remote_id: str | None
    month: str
    seconds: float
    payer: str | None
    """None is the operator."""


@dataclass(frozen=True)
class Send:
    """A create that passed its last lease check, from the start of that check until its answer."""

    name: str
    pid: int
    checked_at: float
    answered_at: float = math.inf
    in_doubt: bool = False
    """No clear answer came, so the platform may have acted on it later."""


@dataclass(frozen=True)
class Blow:
    """A fault as it happened."""

    fault: Fault
    began_at: float
    ended_at: float
    pid: int | None = None
    on_target: bool = False
    """It was aimed at a moment of a create, and one came."""


@dataclass(frozen=True, kw_only=True)
class Evidence:
    orders: Sequence[Order]
    """Each at the index of its number."""
    receipts: dict[int, Receipt]
    remotes: Sequence[Remote]
    claims: Sequence[Claim]
    charges: Sequence[Charge]
    closed_at: float
    quotas: Sequence[Quota] = ()
    blows: Sequence[Blow] = ()
    sends: Sequence[Send] = ()
    crashes: Sequence[str] = ()
    """Processes that ended though no fault ended them."""
