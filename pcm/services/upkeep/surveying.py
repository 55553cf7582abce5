"""Listing one platform after a restore, for all that was created there since the backup."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import timedelta

from pcm.domain import names
from pcm.domain.duties import Duty
from pcm.domain.events import format_time
from pcm.domain.jobs.records import AttemptRecord, JobRecord
from pcm.domain.jobs.recovery import RecoveredJob, Survey, SurveyState
from pcm.domain.placement import fit
from pcm.domain.platforms.remote import RemoteJob, RemoteName, Sighting
from pcm.domain.quantities import format_duration
from pcm.domain.states import AttemptState
from pcm.platforms import PlatformError, Unavailable
from pcm.services.remote import strays
from pcm.services.worker import platform_health, task_leases
from pcm.services.worker.platform_handle import PlatformHandle
from pcm.store import attempts, duties, jobs, platforms, recovery
from pcm.store.database import Lock, Transaction

_RETRY = timedelta(seconds=15)
# With no list of ended jobs, names are tried until this many, plus the retries, are unused.
_UNUSED_NAMES = 16


@dataclass(frozen=True)
class _Backup:
    """The jobs that were active, and their attempts."""

    jobs: Mapping[str, JobRecord]
    attempts: Mapping[str, Sequence[AttemptRecord]]


def survey_due(handle: PlatformHandle) -> Counter[str]:
    work, db = handle.wake_up(Duty.SURVEY), handle.context.db
    with task_leases.acquire(handle.context, work, every=_RETRY) as lease:
        if lease is None:
            return Counter()
        with db.write() as tx:
            survey = _ripe(tx, handle)
        if survey is None:
            return Counter()
        with db.read() as tx:
            active = {job.id: job for job in recovery.active_jobs(tx, survey.began_at)}
            backup = _Backup(active, attempts.of_jobs(tx, list(active)))
        listing = handle.call(lambda: _list(handle, survey, backup))
        platform_health.report(handle, [listing])
        with db.write() as tx:
            tx.lock(Lock.PLACEMENT)
            if recovery.every(tx).get(handle.name) != survey:
                return Counter()
            if isinstance(listing, PlatformError):
                recovery.save(tx, replace(survey, problem=str(listing)))
                return Counter(unanswered=1)
            doubt = _may_have_forgotten(tx, handle, backup, listing)
            _record(tx, handle, backup, listing)
            state = SurveyState.WAITING if doubt else SurveyState.LISTED
            recovery.save(tx, replace(survey, state=state, problem=doubt))
            duties.schedule(tx, work, None)
        return Counter(listed=len(listing))


def _ripe(tx: Transaction, handle: PlatformHandle) -> Survey | None:
    """The survey, once a create that left just before the restore would be listed."""
    tx.lock(Lock.PLACEMENT)
    survey, work = recovery.every(tx).get(handle.name), handle.wake_up(Duty.SURVEY)
    if survey is None or survey.state is not SurveyState.WAITING:
        duties.schedule(tx, work, None)
        return None
    ripe_at = survey.began_at + handle.settings.request_timeout + handle.settings.lookup_grace
    if tx.now < ripe_at:
        problem = f"it is listed at {format_time(ripe_at)}, when the last creates will show"
        recovery.save(tx, replace(survey, problem=problem))
        duties.schedule(tx, work, ripe_at)
        return None
    return survey


def _list(handle: PlatformHandle, survey: Survey, backup: _Backup) -> list[Sighting]:
    adapter = handle.adapter
    # The list of active jobs comes first, so that one which ends meanwhile is in the other.
    found = {each.id: each for each in adapter.active()}
    history = adapter.history(survey.since)
    found |= {each.id: each for each in (_by_name(handle, backup) if history is None else history)}
    ours = (each for each in found.values() if each.name.startswith(handle.prefix))
    return [_in_detail(handle, each, backup) for each in ours]


def _by_name(handle: PlatformHandle, backup: _Backup) -> list[Sighting]:
    found: list[Sighting] = []
    for job in backup.jobs.values():
        for replica in range(job.replicas) if job.kind in handle.adapter.abilities.kinds else ():
            made = [each.number for each in backup.attempts[job.id] if each.replica == replica]
            number = last = max(made, default=0)
            while number <= min(last + job.retries + _UNUSED_NAMES, names.MAX_ATTEMPTS - 1):
                name = names.remote_name(handle.context.installation, job.id, replica, number)
                if named := handle.adapter.find(_address(handle, job, name)):
                    found += named
                    last = number
                number += 1
    return found


def _in_detail(handle: PlatformHandle, sighting: Sighting, backup: _Backup) -> Sighting:
    """Some lists leave out how long a job ran and why it ended, and it is charged only once."""
    job = backup.jobs.get(_job_id(sighting))
    if job is None or not sighting.over:
        return sighting
    remote = RemoteJob(id=sighting.id, **vars(_address(handle, job, sighting.name)))
    detail = handle.call(lambda: handle.adapter.status(remote))
    if isinstance(detail, Unavailable):
        raise detail
    if isinstance(detail, PlatformError):
        return sighting
    return replace(detail, id=sighting.id, name=sighting.name)


def _record(
    tx: Transaction, handle: PlatformHandle, backup: _Backup, listing: Sequence[Sighting]
) -> None:
    known = {job.id for job in jobs.get(tx, list({_job_id(each) for each in listing}))}
    scope, found = handle.adapter.scope(), []
    for sighting in listing:
        job_id = _job_id(sighting)
        if job_id in backup.jobs:
            found.append(
                RecoveredJob(job_id=job_id, platform=handle.name, sighting=sighting, scope=scope)
            )
        elif job_id not in known:
            strays.record_stray(tx, handle.name, sighting, None)
        elif not sighting.over:
            # It was stopped or abandoned during the hold, when its attempts were not known.
            strays.record_stray(tx, handle.name, sighting, job_id)
    recovery.keep(tx, handle.name, found)


def _may_have_forgotten(
    tx: Transaction, handle: PlatformHandle, backup: _Backup, listing: Sequence[Sighting]
) -> str | None:
    """Why the listing does not prove that the jobs it lacks never ran here, if it does not."""
    memory = handle.adapter.abilities.forgets_after
    if memory is None:
        return None
    standing = [x for x in listing if not x.over or x.state is AttemptState.SUCCEEDED]
    seen = Counter(map(_job_id, standing))
    old = (job for job in backup.jobs.values() if job.created_at + memory < tx.now)
    unseen = [job.id for job in old if job.halt is None and seen[job.id] < job.replicas]
    platform, documents = platforms.get(tx, handle.name), jobs.documents(tx, unseen)
    unsure = sorted(k for k, document in documents.items() if fit.is_candidate(document, platform))
    if not unsure:
        return None
    return (
        f"it may forget ended jobs after {format_duration(memory)}, so {len(unsure)} that it does"
        f" not show may have run there ({', '.join(unsure[:10])}); stop any that did,"
        f" then run `pcm db skip {handle.name}`"
    )


def _address(handle: PlatformHandle, job: JobRecord, name: str) -> RemoteName:
    scope = handle.adapter.scope()
    return RemoteName(
        name=name, kind=job.kind, sent_at=job.created_at, nodes=job.nodes, scope=scope
    )


def _job_id(sighting: Sighting) -> str:
    parts = names.parse(sighting.name)
    return parts.job if parts else ""
