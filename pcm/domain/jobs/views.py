"""Jobs and platforms as callers see them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from decimal import Decimal
from typing import Any

from pcm.domain.billing import price
from pcm.domain.catalogue.imported_jobs import ImportRecord
from pcm.domain.catalogue.specs import Spec
from pcm.domain.duties import queue_name
from pcm.domain.events import format_time
from pcm.domain.jobs.document import JobSpec
from pcm.domain.jobs.records import AttemptRecord, JobRecord, Stray
from pcm.domain.kinds import Kind
from pcm.domain.money import format_amount
from pcm.domain.placement.fit import is_candidate
from pcm.domain.platforms.abilities import Abilities
from pcm.domain.platforms.state import Cordon, Health, PlatformRecord, SyncReport
from pcm.domain.reasons import Code, Reason
from pcm.domain.states import AttemptState, JobState


@dataclass(frozen=True)
class Candidate:
    platform: str
    cluster_id: str


@dataclass(frozen=True, kw_only=True)
class Attempt:
    """One try of one replica on one platform."""

    replica: int
    platform: str
    remote_name: str
    remote_id: str | None
    state: AttemptState
    remote_state: str | None
    reason: Reason | None
    exit_code: int | None
    started_at: datetime | None
    ended_at: datetime | None
    seen_at: datetime | None
    spec: Spec | None
    """None only for an imported job that no backfill has matched."""

    def to_json(self) -> dict[str, Any]:
        return fields_as_json(self)


@dataclass(frozen=True, kw_only=True)
class Job:
    """A job as it stood when it was read."""

    id: str
    name: str | None
    key: str | None
    user: str
    org: str | None
    sweep_id: str | None
    kind: Kind
    state: JobState
    reason: Reason | None
    params: dict[str, str]
    endpoint: str | None
    created_at: datetime
    ended_at: datetime | None
    cost: Decimal | None
    candidates: tuple[Candidate, ...]
    attempts: tuple[Attempt, ...]

    @property
    def ready(self) -> bool:
        """It runs and, if it is a service or a notebook, has its endpoint."""
        return self.state is JobState.RUNNING and bool(self.endpoint or not self.kind.has_endpoint)

    def to_json(self) -> dict[str, Any]:
        return fields_as_json(self) | {"candidates": [dict(vars(each)) for each in self.candidates]}


@dataclass(frozen=True, kw_only=True)
class Platform:
    """A platform as its workers last reported it."""

    name: str
    type: str
    cluster_id: str
    health: Health
    served: bool
    """A worker is serving its queue."""
    reason: Reason | None
    """Why its work is held up."""
    held_since: datetime | None
    cordon: Cordon | None
    active: int
    max_active: int | None
    balance: Decimal | None
    worked_at: datetime | None
    """When its queue last finished a piece of work."""
    polled_at: datetime | None
    synced_at: datetime | None
    last_sync: SyncReport | None
    strays: tuple[Stray, ...]
    abilities: Abilities | None

    def to_json(self) -> dict[str, Any]:
        return fields_as_json(self) | {
            "queue": queue_name(self.name),
            "strays": [fields_as_json(stray) for stray in self.strays],
            "abilities": self.abilities and self.abilities.model_dump(mode="json"),
        }


@dataclass(frozen=True, kw_only=True)
class Sweep:
    """A sweep as it stood when it was read."""

    id: str
    name: str | None
    key: str | None
    user: str
    created_at: datetime
    max_parallel: int | None
    paused: bool
    jobs: tuple[str, ...]
    """The latest job of each point of the grid, in the grid's order."""
    counts: dict[str, int]
    """How many of them are in each state."""

    @property
    def ended(self) -> bool:
        return all(JobState(state).final for state in self.counts)

    def to_json(self) -> dict[str, Any]:
        return fields_as_json(self) | {"ended": self.ended}


def view_job(
    job: JobRecord,
    document: JobSpec | None,
    attempts: Sequence[AttemptRecord],
    *,
    waiting: Reason | None,
    platforms: Mapping[str, PlatformRecord],
    now: datetime,
    corrections: Decimal | None = None,
) -> Job:
    """`waiting` is what placement last said of jobs like this one."""
    live = [attempt for attempt in attempts if attempt.active]
    delay = next(filter(None, (_delay(each, platforms[each.platform], now) for each in live)), None)
    if job.halt:
        reason = job.reason
        if reason and delay:
            reason = Reason(reason.code, f"{reason.message}; not confirmed yet: {delay.message}")
    else:
        reason = delay or (waiting if job.unplaced else None) or job.reason
    return Job(
        id=job.id,
        name=job.name,
        key=job.key,
        user=job.user,
        org=job.org,
        sweep_id=job.sweep_id,
        kind=job.kind,
        state=job.state,
        reason=reason,
        params=dict(document.params if document else ()),
        endpoint=next((attempt.endpoint for attempt in live if attempt.endpoint), None),
        created_at=job.created_at,
        ended_at=job.ended_at,
        cost=price.job_cost(attempts, corrections),
        candidates=tuple(
            Candidate(platform.name, platform.cluster_id)
            for platform in platforms.values()
            if document and _may_run_on(job, document, platform)
        ),
        attempts=tuple(
            Attempt(**{name: getattr(attempt, name) for name in Attempt.__dataclass_fields__})
            for attempt in attempts
        ),
    )


def with_import(job: Job, imported: ImportRecord | None) -> Job:
    """An imported job shows its run as one attempt, and has no cost."""
    if imported is None:
        return job
    past = imported.past
    attempt = Attempt(
        replica=0,
        platform=past.platform,
        remote_name=past.id,
        remote_id=past.remote_id,
        state=AttemptState(past.state),
        remote_state=None,
        reason=Reason(Code.NO_MATCHING_SPEC, imported.problem) if imported.problem else None,
        exit_code=None,
        started_at=past.started_at,
        ended_at=past.ended_at,
        seen_at=None,
        spec=imported.spec,
    )
    return replace(job, cost=None, attempts=(attempt,))


def _may_run_on(job: JobRecord, document: JobSpec, platform: PlatformRecord) -> bool:
    if job.candidates is not None and platform.name not in job.candidates:
        return False
    return is_candidate(document, platform) and (
        job.saved or not document.missing_on(platform.name)
    )


def _delay(attempt: AttemptRecord, platform: PlatformRecord, now: datetime) -> Reason | None:
    trouble = attempt.trouble and Reason(Code.CALL_FAILED, f"{platform.name}: {attempt.trouble}")
    return platform.obstacle(now) or trouble or None


def fields_as_json(view: object) -> dict[str, Any]:
    return {name: _plain(value) for name, value in vars(view).items()}


def _plain(value: object) -> object:
    match value:
        case datetime():
            return format_time(value)
        case Decimal():
            return format_amount(value)
        case str():
            return str(value)
        case tuple():
            return [_plain(each) for each in value]
    return value.to_json() if hasattr(value, "to_json") else value
