"""Finds strays: remote jobs with this installation's prefix that no live attempt accounts for.

A stray that belongs to a known attempt, such as a duplicate, is stopped. One whose attempt is not
in the database is reported and left running.
"""

import logging
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from datetime import timedelta

from pcm.domain.duties import Duty, WakeUp
from pcm.domain.events import Event, EventType
from pcm.domain.jobs.records import AttemptRecord, Stray
from pcm.domain.platforms.remote import RemoteJob, Sighting
from pcm.platforms import BadCredentials, NoSuchJob, PlatformError, Throttled
from pcm.services.shared import metering
from pcm.services.worker import platform_health, task_leases
from pcm.services.worker.platform_handle import PlatformHandle
from pcm.store import attempts, duties, events, jobs, platforms, recovery, strays
from pcm.store.database import Transaction

log = logging.getLogger(__name__)

_POLLS_BETWEEN_CHECKS = 6
_MIN_INTERVAL = timedelta(seconds=5)


def check_for_strays(handle: PlatformHandle) -> Counter[str]:
    every = max(handle.settings.poll_interval * _POLLS_BETWEEN_CHECKS, _MIN_INTERVAL)
    with task_leases.acquire(handle.context, handle.wake_up(Duty.STRAYS), every=every) as lease:
        with handle.context.db.read() as tx:
            if lease is None or platforms.is_held(tx, handle.name) or recovery.underway(tx):
                return Counter()
            # This is read before the listing, so that a job which ends in between is no stray.
            live = attempts.live_remote_ids(tx, handle.name)
        listing = handle.call(handle.adapter.active)
        if isinstance(listing, PlatformError):
            platform_health.report(handle, [listing])
            # Strays that were recorded earlier can still be stopped by id.
            on_hold = isinstance(listing, BadCredentials | Throttled)
            return Counter() if on_hold else _stop_strays(handle, None)
        ours = [each for each in listing if each.name.startswith(handle.prefix) and not each.over]
        _record_strays(handle, lease, [each for each in ours if live.get(each.name) != each.id])
        return _stop_strays(handle, {each.id: each for each in ours})


def record_stray(tx: Transaction, platform: str, sighting: Sighting, job_id: str | None) -> None:
    """Store and report a stray, unless it is known. With a `job_id`, it will also be stopped."""
    stray = Stray(
        platform=platform,
        remote_id=sighting.id,
        remote_name=sighting.name,
        kind=sighting.kind,
        job_id=job_id,
        found_at=tx.now,
        gone_at=tx.now if sighting.over else None,
    )
    if not strays.add(tx, stray):
        return
    what = "has no live attempt and is being stopped" if job_id else "is unknown and left running"
    if sighting.over:
        what = f"is unknown and has ended as {sighting.state}"
    message = f"{sighting.name} ({sighting.id}) on {platform} {what}"
    log.warning("%s", message, extra={"platform": platform, "job_id": job_id})
    event = Event(
        at=tx.now, type=EventType.STRAY, job_id=job_id, platform=platform, message=message
    )
    events.add(tx, [event])
    if job_id:
        duties.schedule_by(tx, WakeUp(Duty.STRAYS, platform), tx.now)


def _record_strays(
    handle: PlatformHandle, lease: task_leases.TaskLease, suspects: Sequence[Sighting]
) -> None:
    if not suspects:
        return
    with handle.context.db.write() as tx:
        known = attempts.named(tx, [each.name for each in suspects])
        for sighting in suspects:
            attempt = known.get(sighting.name)
            if attempt is None or _is_stray(sighting, attempt, handle, lease):
                record_stray(tx, handle.name, sighting, attempt.job_id if attempt else None)


def _is_stray(
    sighting: Sighting, attempt: AttemptRecord, handle: PlatformHandle, lease: task_leases.TaskLease
) -> bool:
    if attempt.platform != handle.name:
        # Two configured platforms may share one account. The other's worker checks this job.
        return False
    if attempt.active:
        return attempt.remote_id not in (None, sighting.id)
    # The attempt has ended. If its own job was seen to end after this check began, the listing
    # is merely out of date.
    seen_during_check = attempt.seen_at is not None and attempt.seen_at >= lease.began_at
    return attempt.remote_id != sighting.id or not seen_during_check


def _stop_strays(handle: PlatformHandle, listed: Mapping[str, Sighting] | None) -> Counter[str]:
    """Stop the recorded strays that have a job, and charge the operator for those that ended.

    `listed` has the platform's active jobs by id, or is None if the listing failed.
    """
    with handle.context.db.read() as tx:
        remaining = strays.not_gone(tx, handle.name)
        known = attempts.named(tx, [stray.remote_name for stray in remaining if stray.job_id])
    gone, to_charge, counts = [], [], Counter[str]()
    for stray in remaining:
        if stray.job_id is None:
            if listed is not None and stray.remote_id not in listed:
                gone.append(stray.remote_id)
            continue
        attempt = known.get(stray.remote_name)
        result = _stop_stray(handle, _remote_job(stray, attempt))
        platform_health.report(handle, [result])
        if isinstance(result, PlatformError) or (result and not result.over):
            continue
        counts["strays stopped"] += 1
        gone.append(stray.remote_id)
        if attempt and (last := result or (listed or {}).get(stray.remote_id)):
            to_charge.append((attempt, last, stray.found_at))
    if gone:
        with handle.context.db.write() as tx:
            owners = {job.id: job for job in jobs.lock(tx, [x.job_id for x, _, _ in to_charge])}
            for attempt, last, found_at in to_charge:
                metering.charge_twin(tx, owners[attempt.job_id], attempt, last, found_at)
            strays.mark_gone(tx, handle.name, gone)
    return counts


def _remote_job(stray: Stray, attempt: AttemptRecord | None) -> RemoteJob:
    if attempt:
        return attempt.by_id(stray.remote_id)
    name, kind = stray.remote_name, stray.kind
    return RemoteJob(id=stray.remote_id, name=name, kind=kind, sent_at=stray.found_at)


def _stop_stray(handle: PlatformHandle, job: RemoteJob) -> Sighting | PlatformError | None:
    """Stop a stray and return its status, or None if the platform has no such job.

    One such answer is enough here: if it is wrong, the next listing finds the stray again.
    """

    def stop_and_read_status() -> Sighting | None:
        try:
            handle.adapter.stop(job)
            return replace(handle.adapter.status(job), id=job.id)
        except NoSuchJob:
            return None

    return handle.call(stop_and_read_status)
