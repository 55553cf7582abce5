"""Jobs, sweeps and platforms as the client returns them, built from the stored records."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from decimal import Decimal
from functools import lru_cache
from typing import Any

from pcm.domain.billing import price
from pcm.domain.catalogue.imported_jobs import ImportRecord
from pcm.domain.catalogue.specs import Allocation, Spec
from pcm.domain.duties import queue_name
from pcm.domain.fast_records import assemble, fast_constructor
from pcm.domain.jobs.document import JobSpec
from pcm.domain.jobs.records import AttemptRecord, JobRecord, Stray
from pcm.domain.jobs.shown_document import ShownDocument
from pcm.domain.jobs.warnings import JobWarning
from pcm.domain.json_types import JsonRecord
from pcm.domain.json_types.keys import (
    Derived,
    Omitted,
    Shared,
)
from pcm.domain.kinds import Kind
from pcm.domain.platforms.abilities import Abilities
from pcm.domain.platforms.state import Cordon, Health, MaxCards, PlatformRecord, SyncReport
from pcm.domain.reasons import Code, Reason
from pcm.domain.states import AttemptState, JobState
from pcm.domain.transfers.outputs import OutputSummary
from pcm.domain.transfers.results import Results

# A repeated message must get the same answer as the first.
_REPEATED = Omitted("repeated")


@dataclass(frozen=True)
class Candidate:
    """A platform that may run a job."""

    platform: str
    cluster_id: str
    """The id by which a data service knows the platform."""


@dataclass(frozen=True, kw_only=True)
class Attempt(JsonRecord):
    """One try of one replica on one platform."""

    replica: int
    """The replica's number, from 0."""
    platform: str
    remote_name: str
    """The name that PCM gave the job on the platform."""
    remote_id: str | None
    """The platform's id for the job, or None until the job is known to exist."""
    state: AttemptState
    remote_state: str | None
    """The platform's own word for the job's status."""
    reason: Reason | None
    exit_code: int | None
    started_at: datetime | None
    ended_at: datetime | None
    seen_at: datetime | None
    """When the platform last reported on the job."""
    spec: Spec | None
    """The spec as it was at placement. It is None only for an imported job with no known spec."""
    allocation: Allocation | None = None
    """What the attempt gets on each node, which may be less than its spec. None if unknown."""

    _json_keys = (Shared("spec"),)


_FIELDS_FROM_RECORD = Attempt.__dataclass_fields__.keys() - {"allocation"}


@dataclass(frozen=True, kw_only=True)
class Job(JsonRecord):
    """A job as it stood when it was read."""

    id: str
    name: str | None
    key: str | None
    """The idempotency key that the job was submitted with."""
    user: str
    org: str | None
    """The organisation that pays."""
    sweep_id: str | None
    kind: Kind
    state: JobState
    reason: Reason | None
    """Why the job is waiting or has ended, if there is anything to say."""
    params: dict[str, str]
    endpoint: str | None
    """The address of a running service or notebook."""
    created_at: datetime
    ended_at: datetime | None
    cost: Decimal | None
    """The cost so far, with corrections.

    It is None for an imported job, and for a job with unpriced time and no correction.
    """
    candidates: tuple[Candidate, ...]
    """The platforms that the job's document allows."""
    attempts: tuple[Attempt, ...]
    pipeline_id: str | None = None
    step: str | None = None
    """The name of the step of its pipeline that the job runs."""
    prioritized: bool = False
    """Whether an operator has put the job ahead of everyone's."""
    labels: dict[str, str] = field(default_factory=dict)
    env_names: tuple[str, ...] = ()
    """The names in the document's `env`. Their values are never shown."""
    document: dict[str, Any] | None = field(default=None, repr=False)
    """The document as it was submitted, without `env`. It can be submitted again.

    It is None for an imported job, and if the stored document cannot be read.
    """
    folder: str | None = None
    """The folder that the job was submitted from. On Slurm or `local`, its paths start there."""
    outputs: OutputSummary | None = None
    """The state of the outputs of its latest run, or None if they are not being collected."""
    metrics: dict[str, float] = field(default_factory=dict)
    """The numbers in the `metrics.json` among those outputs."""
    warnings: tuple[JobWarning, ...] = field(default=(), compare=False)
    """What is probably not as the job's author meant it. Only the answer to a submit has any."""
    repeated: bool = field(default=False, compare=False)
    """Whether this answers a submit whose key named an earlier job, so nothing new was stored."""

    @property
    def ready(self) -> bool:
        """Whether the job is running and, if it is a service or a notebook, has its endpoint."""
        return self.state is JobState.RUNNING and bool(self.endpoint or not self.kind.has_endpoint)

    _json_keys = (_REPEATED, Shared("candidates"))


_new_job = fast_constructor(Job)


@dataclass(frozen=True, kw_only=True)
class Platform(JsonRecord):
    """A platform as its workers last reported it."""

    name: str
    type: str
    """The name of the adapter, such as `slurm`."""
    cluster_id: str
    """The id by which a data service knows the platform."""
    health: Health
    served: bool
    """Whether a worker is serving the platform's queue."""
    reason: Reason | None
    """Why the platform takes no new jobs, or None if it takes them."""
    held_since: datetime | None
    """When the platform was put on hold, if it is on hold."""
    cordon: Cordon | None
    active: int
    """How many of PCM's attempts are active on the platform."""
    max_active: int | None
    balance: Decimal | None
    """The account's balance on the platform, if the platform reports one."""
    worked_at: datetime | None
    """When a worker last finished a task from the platform's queue."""
    polled_at: datetime | None
    """When the statuses of the platform's jobs were last listed."""
    synced_at: datetime | None
    """When the platform's specs were last synced successfully."""
    last_sync: SyncReport | None
    strays: tuple[Stray, ...]
    abilities: Abilities | None
    """What the platform can run, or None until its worker has started once."""
    cards: dict[str, int] = field(default_factory=dict)
    """How many cards of each model PCM's active attempts use on the platform."""
    max_cards: MaxCards | None = None

    @property
    def queue(self) -> str:
        """The Celery queue that the platform's workers serve."""
        return queue_name(self.name)

    _json_keys = (..., Derived("queue"))


@dataclass(frozen=True, kw_only=True)
class Sweep(JsonRecord):
    """A sweep as it stood when it was read."""

    id: str
    name: str | None
    key: str | None
    user: str
    created_at: datetime
    max_parallel: int | None
    paused: bool
    """Whether the sweep has stopped starting jobs, after too many failures in a row."""
    jobs: tuple[str, ...]
    """The id of the latest job for each point of the grid, in the grid's order."""
    counts: dict[str, int]
    """How many of those jobs are in each state."""
    warnings: tuple[JobWarning, ...] = field(default=(), compare=False)
    """What is probably not as the sweep's author meant it. Only the answer to a submit has any."""
    repeated: bool = field(default=False, compare=False)
    """Whether this answers a submit whose key named an earlier sweep, so nothing new was stored."""

    @property
    def ended(self) -> bool:
        """Whether all of the sweep's jobs have ended."""
        return all(JobState(state).final for state in self.counts)

    _json_keys = (..., _REPEATED, Derived("ended"))


def possible_candidates(cluster_ids: Mapping[str, str]) -> tuple[Candidate, ...]:
    """Return the candidates of a job that allows each of these platforms, ordered by name."""
    return _as_candidates(tuple(cluster_ids.items()))


@lru_cache(maxsize=4)
def _as_candidates(cluster_ids: tuple[tuple[str, str], ...]) -> tuple[Candidate, ...]:
    return tuple(Candidate(*each) for each in sorted(cluster_ids))


def view_job(
    job: JobRecord,
    document: ShownDocument | None,
    attempts: Sequence[AttemptRecord],
    *,
    waiting: Reason | None,
    platforms: Mapping[str, PlatformRecord],
    possible: Sequence[Candidate],
    now: datetime,
    submitted: ShownDocument | None,
    folder: str | None,
    corrections: Decimal | None = None,
    results: Results | None = None,
) -> Job:
    """Build the caller's view of a job.

    `waiting` is the reason that the last placing pass gave for the jobs of this lane. `document` is
    None if the job has no readable document. `submitted` is the document as it was submitted, which
    differs from `document` after a release. `possible` comes from `possible_candidates`.
    """
    delay = endpoint = None
    for attempt in attempts:
        if attempt.active:
            delay = delay or _why_delayed(attempt, platforms[attempt.platform], now)
            endpoint = endpoint or attempt.endpoint or None
    if job.halt:
        reason = job.reason
        if reason and delay:
            reason = Reason(reason.code, f"{reason.message}; not confirmed yet: {delay.message}")
    else:
        reason = delay or (waiting if job.unplaced else None) or job.reason
    fields, outline = (document.fields, document.outline) if document else ({}, None)
    return _new_job(
        id=job.id,
        name=job.name,
        key=job.key,
        user=job.user,
        org=job.org,
        sweep_id=job.sweep_id,
        pipeline_id=job.pipeline_id,
        step=job.step,
        kind=job.kind,
        state=job.state,
        reason=reason,
        prioritized=job.prioritized,
        params=dict(fields.get("params", ())),
        labels=dict(fields.get("labels") or {}),
        env_names=document.env_names if document else (),
        document=submitted.fields if submitted else None,
        folder=folder,
        outputs=results.outputs if results else None,
        metrics=results.metrics if results else {},
        endpoint=endpoint,
        created_at=job.created_at,
        ended_at=job.ended_at,
        cost=price.job_cost(attempts, corrections),
        candidates=_candidates(job, outline, possible) if outline else (),
        attempts=tuple(_view_attempt(attempt, outline) for attempt in attempts),
        warnings=(),
        repeated=False,
    )


def with_import(job: Job, imported: ImportRecord | None) -> Job:
    """Return the view with an imported job's run as its one attempt, and with no cost.

    If `imported` is None, the job was not imported, and is returned unchanged.
    """
    if imported is None:
        return job
    imported_job = imported.past
    attempt = Attempt(
        replica=0,
        platform=imported_job.platform,
        remote_name=imported_job.id,
        remote_id=imported_job.remote_id,
        state=AttemptState(imported_job.state),
        remote_state=None,
        reason=Reason(Code.NO_MATCHING_SPEC, imported.problem) if imported.problem else None,
        exit_code=None,
        started_at=imported_job.started_at,
        ended_at=imported_job.ended_at,
        seen_at=None,
        spec=imported.spec,
    )
    return replace(job, cost=None, attempts=(attempt,))


def _view_attempt(attempt: AttemptRecord, document: JobSpec | None) -> Attempt:
    wanted = document.resources if document else None
    fields = {name: getattr(attempt, name) for name in _FIELDS_FROM_RECORD}
    fields["allocation"] = attempt.spec.allocation(wanted.cpu, wanted.memory) if wanted else None
    return assemble(Attempt, fields)


def _candidates(
    job: JobRecord, document: JobSpec, allowed: Sequence[Candidate]
) -> tuple[Candidate, ...]:
    for only in (job.candidates, document.chosen_platforms()):
        if only is not None:
            allowed = [each for each in allowed if each.platform in only]
    if not job.saved and document.has_platform_map:
        allowed = [each for each in allowed if not document.missing_on(each.platform)]
    return tuple(allowed)


def _why_delayed(attempt: AttemptRecord, platform: PlatformRecord, now: datetime) -> Reason | None:
    """Return why calls about the attempt are not being made or are failing, or None."""
    trouble = attempt.trouble and Reason(Code.CALL_FAILED, f"{platform.name}: {attempt.trouble}")
    if attempt.awaits_files and not attempt.reason:
        trouble = Reason(Code.STAGING, f"sending its files to {platform.name}")
    return platform.obstacle(now) or trouble or None
