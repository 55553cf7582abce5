"""Jobs and attempts as they are stored. Callers of the client get the classes in `views.py`.

The field names are the names of database columns.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from enum import StrEnum

from pcm.domain.catalogue.specs import Spec
from pcm.domain.kinds import Kind
from pcm.domain.platforms.remote import RemoteJob, RemoteName
from pcm.domain.reasons import Code, Reason
from pcm.domain.states import AttemptState, JobState
from pcm.domain.transfers.staging import staging_id

UNREADABLE_DOCUMENT = "its stored document cannot be read"
QUARANTINED = Reason(Code.INTERNAL_ERROR, "PCM failed on this job, and tries it again each minute")
"""The reason of a job that was taken out of the queue after an internal error."""


class Stage(StrEnum):
    """How far an attempt that needs files on its platform has come with them."""

    DUE = "due"
    DONE = "done"


@dataclass(frozen=True, kw_only=True)
class JobRecord:
    """A job's row: its state, and the fields of its document that PCM needs most often."""

    id: str
    user: str
    kind: Kind
    created_at: datetime
    shape: str
    """A digest that is equal for jobs that placement cannot tell apart. See `shapes.shape_of`."""
    lane: str = ""
    """A digest that is equal for jobs that wait behind one another. See `shapes.lane_of`."""
    key: str | None = None
    """The idempotency key, which is unique among one user's jobs."""
    name: str | None = None
    org: str | None = None
    """The organisation that pays."""
    priority: int = 0
    prioritized: bool = False
    """Whether an operator has put the job ahead of everyone's."""
    sweep_id: str | None = None
    point: int | None = None
    """The index of the job's combination of parameters in its sweep's grid."""
    pipeline_id: str | None = None
    step: str | None = None
    """The name of the step of its pipeline that the job runs."""
    replicas: int = 1
    nodes: int = 1
    retries: int = 0
    max_runtime: timedelta | None = None
    max_wait: timedelta | None = None
    move_after: timedelta | None = None
    candidates: tuple[str, ...] | None = None
    """For a saved job, the platforms that could run it once its data is there."""
    has_secrets: bool = False

    state: JobState = JobState.QUEUED
    reason: Reason | None = None
    """Why the job is in this state. For a job in the queue, also see the reason of its lane."""
    ended_at: datetime | None = None
    unplaced: int = 1
    """How many replicas are waiting for a platform. The job is in the queue while this is not 0."""
    queued_at: datetime | None = None
    """When the job's wait for a platform began, if that was later than `created_at`.

    Ageing counts from this. A release, a last dependency and a retry each begin a new wait.
    """
    rejections: Mapping[str, str] = field(default_factory=dict)
    """What rejected the job as written, each with its message.

    A key is a platform's name, or a `Spec.queue_key` if only that queue rejected the job.
    """
    left: tuple[str, ...] = ()
    """The platforms that the job was moved away from, and the queues that were too full for it.

    The most recent is last. A queue is given by its `Spec.queue_key`. A platform is also listed
    once all of its queues that suit the job have been full.
    """
    saved: bool = False
    """Whether the job was submitted with `hold: true` and has not been released yet."""
    release: str | None = None
    """The `Release.digest` of the release that queued the job, so that a repeat is recognised."""
    blockers: int = 0
    """How many of its dependencies have yet to succeed."""
    halt: Reason | None = None
    """Why the job must end. Once this is set, its attempts are stopped and no more are made."""
    wait_until: datetime | None = None
    """When `max_wait` runs out. It is None while the job runs, or if it has no `max_wait`."""
    alarm_at: datetime | None = None
    """When the tick must next look at the job, to enforce a time limit or queue it again."""


@dataclass(frozen=True, kw_only=True)
class AttemptRecord:
    """One try at running one replica on one platform. It creates at most one remote job."""

    remote_name: str
    """The name of the remote job, which also identifies the attempt. See `names.remote_name`."""
    job_id: str
    replica: int
    """The replica's number, from 0."""
    number: int
    """The attempt's number among those of its replica, from 0."""
    platform: str
    kind: Kind
    nodes: int
    spec: Spec
    """The spec and its price as they were at placement."""
    created_at: datetime
    cpu: float | None = None
    """The cores that the job asked for on each node, if it named any."""
    memory_bytes: int | None = None
    """The same for memory."""
    copies: Mapping[str, str] = field(default_factory=dict)
    """The references that the job's `@names` stood for at placement, by `DataCopy.key`."""
    run: int = 0
    """How many of the replica's earlier attempts have run and failed."""
    stage: Stage | None = None
    """None if no files have to be sent before the create."""
    collect: bool = False
    """Whether the attempt's outputs are collected when it ends, or have been asked for since."""

    state: AttemptState = AttemptState.SUBMITTING
    reason: Reason | None = None
    remote_id: str | None = None
    """The platform's id for the job, or None until the job is known to exist."""
    remote_state: str | None = None
    """The platform's own word for the job's status."""
    exit_code: int | None = None
    endpoint: str | None = None
    """The address of a running service or notebook."""
    started_at: datetime | None = None
    """When the job began to run. This and `ended_at` agree with PCM's clock: see `run_times`."""
    ended_at: datetime | None = None
    """When the attempt ended. It is set if, and only if, the state is final."""
    seen_at: datetime | None = None
    """When the platform last reported on the job. See also `listed`."""
    run_time: timedelta | None = None
    """How long the remote job ran, which is what is charged. It is set when the attempt ends."""
    estimated: bool = False
    """Whether `started_at`, or after the end `run_time`, is PCM's own and not the platform's."""
    deadline: datetime | None = None
    """When `max_runtime` runs out. It is set when the attempt starts to run."""
    move_at: datetime | None = None
    """When to consider moving the job, if it is still waiting in the platform's own queue."""
    moving: str | None = None
    """Why the attempt is being stopped so that the job can be placed again, or None."""

    scope: Mapping[str, str] = field(default_factory=dict)
    """Where on the platform the job was sent, as `Adapter.scope` gave it at the time."""
    sent_at: datetime | None = None
    """The time of the first create that may have reached the platform."""
    doubt_until: datetime | None = None
    """The deadline of the last create. It is set only while that create's outcome is unknown."""
    resend: bool = False
    """Whether to send the create again although its outcome is unknown.

    That is safe only on a platform that refuses a second job with the same name.
    """
    stopping: bool = False
    """Whether PCM wants the remote job stopped."""
    stop_sent: bool = False
    """Whether the platform has accepted a stop for the job."""
    listed: bool = False
    """Whether the last polling pass saw the job.

    If it did, the platform's `polled_at` counts as `seen_at`, so an unchanged job needs no write.
    """
    misses: int = 0
    """How many times in a row the platform said that there is no such job."""
    tries: int = 0
    """How many calls in a row have had no clear result. It sets the pause before the next."""
    fruitless_creates: int = 0
    """How many creates the platform has answered unclearly while it was otherwise working."""
    trouble: str | None = None
    """Why the last call about this attempt failed."""

    due_at: datetime | None = None
    """When a worker should next call the platform. While it is leased, when the lease expires."""
    lease: str | None = None
    """The token of the worker's claim on the attempt, or None if no worker owns it."""

    @property
    def active(self) -> bool:
        return not self.state.final

    @property
    def unsent(self) -> bool:
        """Whether the attempt is active and no remote job exists, or may exist, for it."""
        return self.active and self.remote_id is None and self.doubt_until is None

    @property
    def has_run(self) -> bool:
        """Whether a remote job was made that may have written files.

        One that was moved only waited. So did a retry that was stopped with no sign of a start, and
        counting that would hide the files of the run before it.
        """
        is_unstarted_retry = self.run > 0 and self.started_at is None and not self.run_time
        only_waited = self.moving is not None or is_unstarted_retry
        return self.remote_id is not None and not (
            only_waited and self.state is AttemptState.STOPPED
        )

    @property
    def awaits_files(self) -> bool:
        """Whether its next step is staging. After a restore, a look-up may have to come first."""
        return self.stage is Stage.DUE and self.unsent

    @property
    def staging_id(self) -> str:
        return staging_id(self.platform, self.job_id, self.replica, self.run)

    @property
    def unanswered(self) -> bool:
        """Whether it waits for the answer to its first create, and so counts against its gates."""
        return self.active and self.remote_id is None and self.tries == 0

    def by_name(self) -> RemoteName:
        """Return what an adapter needs to look the remote job up by its name."""
        return RemoteName(
            name=self.remote_name,
            kind=self.kind,
            sent_at=self.sent_at or self.created_at,
            nodes=self.nodes,
            scope=self.scope,
        )

    def by_id(self, remote_id: str | None = None) -> RemoteJob:
        """Return what an adapter needs to address the remote job, or another job of its name.

        Raise `ValueError` if `remote_id` is not given and the attempt has none.
        """
        remote_id = remote_id or self.remote_id
        if remote_id is None:
            raise ValueError(f"{self.remote_name} has no remote id")
        return RemoteJob(id=remote_id, **vars(self.by_name()))


@dataclass(frozen=True, kw_only=True)
class Stray:
    """A remote job with this installation's name prefix that no active attempt accounts for."""

    platform: str
    remote_id: str
    remote_name: str
    kind: Kind
    job_id: str | None
    """None if no attempt ever had this name. Such a job is reported, and is left running."""
    found_at: datetime
    gone_at: datetime | None = None
    """When the remote job was found to have ended or disappeared."""
