"""Surveys one platform after a restore: lists the jobs created there since the backup."""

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
from pcm.platforms.contract import MAX_CLOCK_SKEW
from pcm.services.remote import strays
from pcm.services.worker import job_secrets, platform_health, task_leases
from pcm.services.worker.platform_handle import PlatformHandle
from pcm.store import attempts, duties, jobs, platforms, recovery
from pcm.store.database import Lock, Transaction

_RETRY_INTERVAL = timedelta(seconds=15)
# If a platform cannot list ended jobs, attempt names are looked up one by one. The search ends
# after this many unused names in a row, plus one for each retry that the job allows.
_UNUSED_NAMES = 16


@dataclass(frozen=True)
class _RestoredJobs:
    """The jobs that are active in the restored database, and their attempts."""

    jobs: Mapping[str, JobRecord]
    attempts: Mapping[str, Sequence[AttemptRecord]]


def survey_due(handle: PlatformHandle) -> Counter[str]:
    """List the platform if its survey is due, store the findings, and return the counts."""
    wake_up, db = handle.wake_up(Duty.SURVEY), handle.context.db
    with task_leases.acquire(handle.context, wake_up, every=_RETRY_INTERVAL) as lease:
        if lease is None:
            return Counter()
        with db.write() as tx:
            survey = _ready_survey_or_reschedule(tx, handle)
        if survey is None:
            return Counter()
        with db.read() as tx:
            active = {job.id: job for job in recovery.active_jobs(tx, survey.began_at)}
            restored = _RestoredJobs(active, attempts.of_jobs(tx, list(active)))
        listing = handle.call(lambda: _list_remote_jobs(handle, survey, restored))
        platform_health.report(handle, [listing])
        with db.write() as tx:
            tx.lock(Lock.PLACEMENT)
            # The survey may have been skipped or restarted while the platform was being listed.
            if recovery.every(tx).get(handle.name) != survey:
                return Counter()
            if isinstance(listing, PlatformError):
                recovery.save(tx, replace(survey, problem=str(listing)))
                return Counter(unanswered=1)
            problem = _why_inconclusive(tx, handle, restored, listing)
            _record_findings(tx, handle, restored, listing)
            state = SurveyState.WAITING if problem else SurveyState.LISTED
            recovery.save(tx, replace(survey, state=state, problem=problem))
            duties.schedule(tx, wake_up, None)
        return Counter(listed=len(listing))


def _ready_survey_or_reschedule(tx: Transaction, handle: PlatformHandle) -> Survey | None:
    """Return the platform's survey if it can run now. Otherwise reschedule it and return None.

    A survey can run once a create that was sent just before the restore would appear in the
    platform's list. If no survey is waiting, the duty is unscheduled. This takes the placement
    lock.
    """
    tx.lock(Lock.PLACEMENT)
    survey, wake_up = recovery.every(tx).get(handle.name), handle.wake_up(Duty.SURVEY)
    if survey is None or survey.state is not SurveyState.WAITING:
        duties.schedule(tx, wake_up, None)
        return None
    ready_at = survey.began_at + handle.settings.request_timeout + handle.settings.lookup_grace
    if tx.now < ready_at:
        problem = f"it will be listed at {format_time(ready_at)}, once its newest jobs are visible"
        recovery.save(tx, replace(survey, problem=problem))
        duties.schedule(tx, wake_up, ready_at)
        return None
    return survey


def _list_remote_jobs(
    handle: PlatformHandle, survey: Survey, restored: _RestoredJobs
) -> list[Sighting]:
    """Return a status report for each of this installation's active or recent remote jobs."""
    adapter = handle.adapter
    # Active jobs are listed first, so that a job which ends between the two calls is in the second
    # list.
    found = {each.id: each for each in adapter.active()}
    # Adapters compare the time with the platform's own, whose clock may be behind.
    recent = adapter.history(survey.since - MAX_CLOCK_SKEW)
    found |= {
        each.id: each for each in (_find_by_name(handle, restored) if recent is None else recent)
    }
    ours = (each for each in found.values() if each.name.startswith(handle.prefix))
    return [_with_details(handle, each, restored) for each in ours]


def _find_by_name(handle: PlatformHandle, restored: _RestoredJobs) -> list[Sighting]:
    """Look up the names that each restored job's attempts could have had since the backup."""
    found: list[Sighting] = []
    for job in restored.jobs.values():
        for replica in range(job.replicas) if job.kind in handle.adapter.abilities.kinds else ():
            numbers = [each.number for each in restored.attempts[job.id] if each.replica == replica]
            number = last = max(numbers, default=0)
            while number <= min(last + job.retries + _UNUSED_NAMES, names.MAX_ATTEMPTS - 1):
                name = names.remote_name(handle.context.installation, job.id, replica, number)
                if named := handle.adapter.find(_remote_name(handle, job, name)):
                    found += named
                    last = number
                number += 1
    return found


def _with_details(handle: PlatformHandle, report: Sighting, restored: _RestoredJobs) -> Sighting:
    """Return the full status report of a restored job's remote job, if that has ended.

    Some lists leave out how long a job ran and why it ended. An attempt is charged only once, so
    these must be known before it is adopted.
    """
    job = restored.jobs.get(_job_id(report))
    if job is None or not report.over:
        return report
    remote = RemoteJob(id=report.id, **vars(_remote_name(handle, job, report.name)))
    detail = handle.call(lambda: handle.adapter.status(remote))
    if isinstance(detail, Unavailable):
        raise detail
    if isinstance(detail, PlatformError):
        return report
    return replace(detail, id=report.id, name=report.name)


def _record_findings(
    tx: Transaction, handle: PlatformHandle, restored: _RestoredJobs, listing: Sequence[Sighting]
) -> None:
    """Store the remote jobs of restored jobs for adoption, and record strays among the rest."""
    known = {job.id for job in jobs.get(tx, list({_job_id(each) for each in listing}))}
    scope, found = handle.adapter.scope(), []
    for report in listing:
        job_id = _job_id(report)
        if job_id in restored.jobs:
            hidden = job_secrets.hide_in_report(handle.context, tx, restored.jobs[job_id], report)
            found.append(
                RecoveredJob(job_id=job_id, platform=handle.name, sighting=hidden, scope=scope)
            )
        elif job_id not in known:
            strays.record_stray(tx, handle.name, report, None)
        elif not report.over:
            # The job was stopped or abandoned while work was suspended, before this attempt was
            # known.
            strays.record_stray(tx, handle.name, report, job_id)
    recovery.replace_findings(tx, handle.name, found)


def _why_inconclusive(
    tx: Transaction, handle: PlatformHandle, restored: _RestoredJobs, listing: Sequence[Sighting]
) -> str | None:
    """Return why jobs that the listing lacks may still have run here, or None if none can have."""
    forgets_after = handle.adapter.abilities.forgets_after
    if forgets_after is None:
        return None
    live_or_succeeded = [x for x in listing if not x.over or x.state is AttemptState.SUCCEEDED]
    seen = Counter(map(_job_id, live_or_succeeded))
    old = (job for job in restored.jobs.values() if job.created_at + forgets_after < tx.now)
    unseen = [job.id for job in old if job.halt is None and seen[job.id] < job.replicas]
    platform, documents = platforms.get(tx, handle.name), jobs.documents(tx, unseen)
    may_have_run = sorted(
        job_id for job_id, document in documents.items() if fit.is_candidate(document, platform)
    )
    if not may_have_run:
        return None
    shown = ", ".join(may_have_run[:10])
    return (
        f"it may forget ended jobs after {format_duration(forgets_after)}, so jobs that it does not"
        f" list may have run there ({len(may_have_run)} in all, including {shown});"
        f" stop any that did, then run `pcm db skip {handle.name}`"
    )


def _remote_name(handle: PlatformHandle, job: JobRecord, name: str) -> RemoteName:
    scope = handle.adapter.scope()
    return RemoteName(
        name=name, kind=job.kind, sent_at=job.created_at, nodes=job.nodes, scope=scope
    )


def _job_id(report: Sighting) -> str:
    """Return the job id in a remote job's name, or "" if PCM did not make the name."""
    parts = names.parse(report.name)
    return parts.job if parts else ""
