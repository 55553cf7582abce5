"""Finding remote jobs that no live attempt accounts for, and stopping those that are ours."""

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
from pcm.services.billing import metering
from pcm.services.worker import health, passes
from pcm.services.worker.link import Link
from pcm.store import attempts, duties, events, jobs, platforms, recovery, strays
from pcm.store.database import Transaction

log = logging.getLogger(__name__)

_POLLS_BETWEEN_SWEEPS = 6
_SOONEST = timedelta(seconds=5)


def sweep_due(link: Link) -> Counter[str]:
    every = max(link.settings.poll_interval * _POLLS_BETWEEN_SWEEPS, _SOONEST)
    with passes.leased(link.context, link.work(Duty.SWEEP), every=every) as held:
        with link.context.db.read() as tx:
            if held is None or platforms.is_held(tx, link.name) or recovery.underway(tx):
                return Counter()
            # Read before the listing, so that a job which ends meanwhile is not taken for a stray.
            live = {each.remote.name: each.remote.id for each in attempts.watched(tx, link.name)}
        listing = link.call(link.adapter.active)
        if isinstance(listing, PlatformError):
            health.report(link, [listing])
            # Those that are known already can be stopped by id.
            paused = isinstance(listing, BadCredentials | Throttled)
            return Counter() if paused else _stop_strays(link, None)
        ours = [each for each in listing if each.name.startswith(link.prefix) and not each.over]
        _record(link, held, [each for each in ours if live.get(each.name) != each.id])
        return _stop_strays(link, {each.id: each for each in ours})


def record_stray(tx: Transaction, platform: str, sighting: Sighting, job_id: str | None) -> None:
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
        duties.hasten(tx, WakeUp(Duty.SWEEP, platform), tx.now)


def _record(link: Link, held: passes.Pass, suspects: Sequence[Sighting]) -> None:
    if not suspects:
        return
    with link.context.db.write() as tx:
        known = attempts.named(tx, [each.name for each in suspects])
        for sighting in suspects:
            attempt = known.get(sighting.name)
            if attempt is None or _is_stray(sighting, attempt, link, held):
                record_stray(tx, link.name, sighting, attempt.job_id if attempt else None)


def _is_stray(sighting: Sighting, attempt: AttemptRecord, link: Link, held: passes.Pass) -> bool:
    if attempt.platform != link.name:
        # Two configured platforms may share one account. The other's worker sweeps for it.
        return False
    if attempt.active:
        return attempt.remote_id not in (None, sighting.id)
    heard_since = attempt.seen_at is not None and attempt.seen_at >= held.began_at
    return attempt.remote_id != sighting.id or not heard_since


def _stop_strays(link: Link, listed: Mapping[str, Sighting] | None) -> Counter[str]:
    with link.context.db.read() as tx:
        at_large = strays.at_large(tx, link.name)
        known = attempts.named(tx, [stray.remote_name for stray in at_large if stray.job_id])
    gone, twins, tally = [], [], Counter[str]()
    for stray in at_large:
        if stray.job_id is None:
            gone += [] if listed is None or stray.remote_id in listed else [stray.remote_id]
            continue
        attempt = known.get(stray.remote_name)
        answer = _stop(link, _address(stray, attempt))
        health.report(link, [answer])
        if isinstance(answer, PlatformError) or (answer and not answer.over):
            continue
        tally["strays stopped"] += 1
        gone.append(stray.remote_id)
        if attempt and (last := answer or (listed or {}).get(stray.remote_id)):
            twins.append((attempt, last, stray.found_at))
    if gone:
        with link.context.db.write() as tx:
            owners = {job.id: job for job in jobs.lock(tx, [x.job_id for x, _, _ in twins])}
            for attempt, last, found_at in twins:
                metering.charge_twin(tx, owners[attempt.job_id], attempt, last, found_at)
            strays.mark_gone(tx, link.name, gone)
    return tally


def _address(stray: Stray, attempt: AttemptRecord | None) -> RemoteJob:
    if attempt:
        return attempt.by_id(stray.remote_id)
    name, kind = stray.remote_name, stray.kind
    return RemoteJob(id=stray.remote_id, name=name, kind=kind, sent_at=stray.found_at)


def _stop(link: Link, job: RemoteJob) -> Sighting | PlatformError | None:
    """None if there is no such job. If that is believed too soon, the next listing finds it."""

    def stop_and_look() -> Sighting | None:
        try:
            link.adapter.stop(job)
            return replace(link.adapter.status(job), id=job.id)
        except NoSuchJob:
            return None

    return link.call(stop_and_look)
