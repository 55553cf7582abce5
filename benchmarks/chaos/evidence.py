"""The records that a run collects for the checker.

Times are seconds since the epoch, and all come from one machine's clock.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from http import HTTPStatus
from typing import Literal

from benchmarks.chaos.limits import Budget, Limit
from benchmarks.chaos.load import PlannedJob
from benchmarks.chaos.projects import Checksums
from benchmarks.chaos.schedule import Fault

ROUNDING_SECONDS = 1.5
"""Some platforms give a job's start and end in whole seconds."""


@dataclass(frozen=True, kw_only=True)
class RemoteJob:
    """A platform's own record of a job. `job_number` is read from the job's parameters."""

    platform: str
    id: str
    name: str
    job_number: int
    replica: int
    phase: str
    created_at: float
    started_at: float | None
    ended_at: float = math.inf

    @property
    def run_seconds(self) -> float:
        return 0 if self.started_at is None else self.ended_at - self.started_at


@dataclass(frozen=True, kw_only=True)
class Execution:
    """The files that a run found when it started, and those that it wrote as its outputs."""

    name: str
    """The attempt's remote name."""
    job_number: int
    code: Checksums
    inputs: Checksums
    checkpoint: Checksums
    outputs: Checksums


@dataclass(frozen=True, kw_only=True)
class Collected:
    """PCM's record of copying a run's `output` or `checkpoint` folder into storage."""

    attempt: str
    folder: str
    platform: str
    state: str
    location: str
    """The folder in storage that has a folder for each try."""
    manifest: str | None
    """The key of the list of files, which is in the folder of the try that succeeded."""
    asked_at: float
    ready_at: float


@dataclass(frozen=True)
class Download:
    """What `Client.download` left in a user's folder, and the metrics that the job showed."""

    files: Checksums
    metrics: dict[str, float]
    error: str | None = None
    statuses: tuple[int, ...] = ()
    """The status of each reply from a server."""


@dataclass(frozen=True)
class StoredFile:
    key: str
    written_at: float


@dataclass(frozen=True)
class ScheduledRuns:
    """The life of a schedule that was due every minute, and when each of its runs was submitted."""

    added_at: float = 0
    removed_at: float = 0
    submitted_at: tuple[float, ...] = ()


@dataclass
class Receipt:
    """The id that PCM gave a planned job, and when its sender first tried each request."""

    job_id: str
    sent_at: float
    release_sent_at: float = math.inf
    stop_sent_at: float = math.inf


@dataclass(frozen=True)
class ReportedAttempt:
    platform: str
    name: str
    remote_id: str | None
    state: str
    unit_price: float = 0
    """The price of an hour, or 0 if the spec has none."""


@dataclass(frozen=True)
class ReportedJob:
    """What PCM reports about a job. The checker compares it with the platforms' records."""

    job_id: str
    job_number: int
    state: str
    ended_at: float
    attempts: tuple[ReportedAttempt, ...]
    reason: str | None = None
    """The code of the reason for its state."""
    placed_at: tuple[float, ...] = ()
    """Each time at which it left the queue for a platform."""
    released_at: float = math.inf
    """When it first had a state other than `saved`."""
    stopping_at: tuple[float, ...] = ()
    """Each time at which it became `stopping`."""


@dataclass(frozen=True)
class Charge:
    """A line of the ledger."""

    platform: str
    remote_id: str | None
    month: str
    seconds: float
    payer: str | None
    """The user who is charged, or None if the operator is."""


@dataclass(frozen=True)
class Send:
    """A create that passed its last lease check, timed from that check's start to the answer."""

    name: str
    pid: int
    checked_at: float
    answered_at: float = math.inf
    outcome_unknown: bool = False
    """No clear answer came, so the platform may have acted on it later."""


@dataclass(frozen=True)
class ServerCall:
    """One call of a `Client` method that went to the servers."""

    action: Literal["submit", "release", "stop"]
    job_numbers: tuple[int, ...]
    statuses: tuple[int | None, ...]
    """The status of each HTTP request that the client made for it, or None if no reply came."""
    ended_at: float
    upload_statuses: tuple[int | None, ...] = ()
    """The same for the requests about a snapshot, which come first and are not in `statuses`."""

    @property
    def acknowledged(self) -> bool:
        return self.last_status in (HTTPStatus.OK, HTTPStatus.CREATED) and bool(self.statuses)

    @property
    def last_status(self) -> int | None:
        return (*self.upload_statuses, *self.statuses)[-1]


@dataclass
class FollowedFeed:
    """What the follower of the event stream received."""

    event_ids: list[int] = field(default_factory=list)
    statuses: list[int] = field(default_factory=list)
    """The status of each of its requests that got a reply."""
    error_codes: list[str] = field(default_factory=list)
    """The code of each error with which a server ended the stream."""


@dataclass(frozen=True)
class InjectedFault:
    """A planned fault, with the times at which it really began and ended."""

    fault: Fault
    began_at: float
    ended_at: float
    pid: int | None = None
    hit: bool = False
    """Whether the fault was aimed at a moment, and a process reached that moment."""


@dataclass(frozen=True, kw_only=True)
class Evidence:
    planned_jobs: Sequence[PlannedJob]
    """A job's index in this list is its number."""
    receipts: dict[int, Receipt]
    remotes: Sequence[RemoteJob]
    reported_jobs: Sequence[ReportedJob]
    charges: Sequence[Charge]
    closed_at: float
    limits: Sequence[Limit] = ()
    budgets: Sequence[Budget] = ()
    injected_faults: Sequence[InjectedFault] = ()
    sends: Sequence[Send] = ()
    server_calls: Sequence[ServerCall] = ()
    event_ids: Sequence[int] = ()
    """The id of every event in the database, in order."""
    followed: FollowedFeed = field(default_factory=FollowedFeed)
    executions: Sequence[Execution] = ()
    collections: Sequence[Collected] = ()
    downloads: dict[int, Download] = field(default_factory=dict)
    """By job number."""
    stored: Sequence[StoredFile] = ()
    """The files in storage at the end of the run."""
    refused_deletions: Sequence[str] = ()
    """Each folder in storage that a worker tried to delete while storage was unavailable."""
    stored_after_pruning: Sequence[StoredFile] = ()
    """The files that PCM's clean-up left, when told that every retention had ended."""
    scheduled: ScheduledRuns = field(default_factory=ScheduledRuns)
    crashes: Sequence[str] = ()
    """A description of each process that ended by itself, or did not stop cleanly when told to."""
