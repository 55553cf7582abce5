"""Jobs and attempts as they are stored. Callers see the forms in `views` instead."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime, timedelta

from pcm.domain.catalogue.specs import Spec
from pcm.domain.kinds import Kind
from pcm.domain.platforms.remote import RemoteJob, RemoteName
from pcm.domain.reasons import Code, Reason
from pcm.domain.states import AttemptState, JobState

UNREADABLE = "its stored document cannot be read"
QUARANTINED = Reason(Code.INTERNAL_ERROR, "PCM failed on this job, and tries it again each minute")


@dataclass(frozen=True, kw_only=True)
class JobRecord:
    id: str
    user: str
    kind: Kind
    created_at: datetime
    shape: str
    """Equal for jobs that placement cannot tell apart."""
    key: str | None = None
    name: str | None = None
    org: str | None = None
    priority: int = 0
    sweep_id: str | None = None
    point: int | None = None
    """Its place in the sweep's grid."""
    replicas: int = 1
    nodes: int = 1
    retries: int = 0
    max_runtime: timedelta | None = None
    max_wait: timedelta | None = None
    move_after: timedelta | None = None
    candidates: tuple[str, ...] | None = None
    """For a saved job: the platforms that could run it, given its data."""

    state: JobState = JobState.QUEUED
    reason: Reason | None = None
    ended_at: datetime | None = None
    unplaced: int = 1
    """How many replicas wait for a platform."""
    rejections: Mapping[str, str] = field(default_factory=dict)
    """The platforms that refused the job as written, and their words."""
    left: tuple[str, ...] = ()
    """The platforms that it was moved away from, the latest last."""
    saved: bool = False
    release: str | None = None
    """A digest of the release that ran it."""
    blockers: int = 0
    """How many of the jobs in its `after` have yet to succeed."""
    halt: Reason | None = None
    """Why the job must end. Once set, its attempts are stopped and no more are made."""
    wait_until: datetime | None = None
    """When `max_wait` passes. None once the job runs."""
    alarm_at: datetime | None = None
    """When a time limit next needs looking at."""


@dataclass(frozen=True, kw_only=True)
class AttemptRecord:
    remote_name: str
    job_id: str
    replica: int
    number: int
    platform: str
    kind: Kind
    nodes: int
    spec: Spec
    """The spec and its price as they were at placement."""
    created_at: datetime
    copies: Mapping[str, str] = field(default_factory=dict)
    """What the job's `@names` stood for at placement."""

    state: AttemptState = AttemptState.SUBMITTING
    reason: Reason | None = None
    remote_id: str | None = None
    remote_state: str | None = None
    exit_code: int | None = None
    endpoint: str | None = None
    started_at: datetime | None = None
    ended_at: datetime | None = None
    """Set exactly when the state is final."""
    seen_at: datetime | None = None
    run_time: timedelta | None = None
    estimated: bool = False
    """The times are PCM's own observations, because the platform gave none."""
    deadline: datetime | None = None
    """When `max_runtime` passes."""
    move_at: datetime | None = None
    """When to consider taking it out of its platform's queue."""
    moving: str | None = None
    """Why it is being stopped in order to be placed again."""

    scope: Mapping[str, str] = field(default_factory=dict)
    sent_at: datetime | None = None
    """The first send that may have got through."""
    doubt_until: datetime | None = None
    """While a create's outcome is unknown: the deadline of the last send."""
    resend: bool = False
    """Though in doubt, send again: the platform refuses a second job of this name."""
    stopping: bool = False
    stop_sent: bool = False
    listed: bool = False
    """The last polling pass saw it, so that pass's time stands for `seen_at`."""
    misses: int = 0
    """How many times in a row the platform said that there is no such job."""
    tries: int = 0
    """Calls in a row that settled nothing, for backing off."""
    trouble: str | None = None
    """Why the last call about this attempt failed."""

    due_at: datetime | None = None
    """When a worker should next call the platform; under a lease, when that runs out."""
    lease: str | None = None

    @property
    def active(self) -> bool:
        return not self.state.final

    @property
    def unsent(self) -> bool:
        """Nothing exists on the platform, and nothing is on its way there."""
        return self.active and self.remote_id is None and self.doubt_until is None

    def by_name(self) -> RemoteName:
        return RemoteName(
            name=self.remote_name,
            kind=self.kind,
            sent_at=self.sent_at or self.created_at,
            nodes=self.nodes,
            scope=self.scope,
        )

    def by_id(self, remote_id: str | None = None) -> RemoteJob:
        remote_id = remote_id or self.remote_id
        if remote_id is None:
            raise ValueError(f"{self.remote_name} has no remote id")
        return RemoteJob(id=remote_id, **vars(self.by_name()))


@dataclass(frozen=True, kw_only=True)
class Stray:
    """A remote job under this installation's prefix that no live attempt accounts for."""

    platform: str
    remote_id: str
    remote_name: str
    kind: Kind
    job_id: str | None
    """None if it has no attempt at all. Such a job is reported, and left running."""
    found_at: datetime
    gone_at: datetime | None = None
