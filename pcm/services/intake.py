"""Accepting jobs."""

import secrets
from collections.abc import Sequence
from dataclasses import replace

from pcm.domain import fit, names, placement
from pcm.domain.document import JobSpec
from pcm.domain.duties import Duty, WakeUp
from pcm.domain.errors import InvalidInput, KeyConflict, PcmError, Unplaceable
from pcm.domain.events import Event, EventType
from pcm.domain.mistakes import quoted, suggestion
from pcm.domain.placement import Venue
from pcm.domain.records import JobRecord
from pcm.domain.views import Job, view_job
from pcm.services import reports, venues
from pcm.services.context import Context
from pcm.store import events, jobs
from pcm.store.database import Transaction
from pcm.store.jobs import UserKey


def accept(context: Context, documents: Sequence[JobSpec]) -> list[Job]:
    """Store every job or none. A key that was seen before gives the job that it named."""
    with context.db.write() as tx:
        places = venues.catalogue(tx, context.config)
        records = [_record(tx, document) for document in documents]
        # Inserting first lets the database decide between two senders of one key.
        added = jobs.add(tx, list(zip(records, documents, strict=True)))
        earlier = _earlier_jobs(context, tx, [each for each in records if each.id not in added])
        platforms = {name: venue.platform for name, venue in places.items()}
        accepted, checked = [], set()
        for number, (record, document) in enumerate(zip(records, documents, strict=True), 1):
            try:
                if record.id not in added:
                    accepted.append(_same_job(document, *earlier[_key(record)]))
                    continue
                if record.shape not in checked:
                    _require_placeable(document, places)
                    checked.add(record.shape)
            except PcmError as error:
                raise numbered(error, number, len(documents)) from None
            view = view_job(record, document, (), waiting=None, platforms=platforms, now=tx.now)
            accepted.append(view)
        events.add(tx, [_accepted(record) for record in records if record.id in added])
    context.wake([WakeUp(Duty.PLACE)] if added else [])
    return accepted


def owner(document: JobSpec) -> str:
    if document.user is None:
        raise InvalidInput("user: is required; say whose job this is")
    return document.user


def numbered(error: PcmError, number: int, count: int) -> PcmError:
    """The same error, saying which of several jobs it is about."""
    return type(error)(f"job {number} of {count}: {error}") if count > 1 else error


def _record(tx: Transaction, document: JobSpec) -> JobRecord:
    job = JobRecord(
        id=names.job_id(secrets.randbits(64)),
        user=owner(document),
        key=document.key,
        name=document.name,
        kind=document.kind,
        shape=fit.shape_of(document),
        nodes=document.resources.nodes,
        retries=document.retries,
        max_runtime=document.max_runtime,
        max_wait=document.max_wait,
        created_at=tx.now,
    )
    if job.max_wait:
        return replace(job, wait_until=tx.now + job.max_wait, alarm_at=tx.now + job.max_wait)
    return job


def _key(record: JobRecord) -> UserKey:
    return UserKey(record.user, record.key or "")


def _earlier_jobs(
    context: Context, tx: Transaction, repeats: Sequence[JobRecord]
) -> dict[UserKey, tuple[Job, JobSpec | None]]:
    if not repeats:
        return {}
    ids = jobs.ids_by_key(tx, map(_key, repeats))
    found = {job.id: job for job in reports.view(context, tx, jobs.get(tx, list(ids.values())))}
    documents = jobs.documents(tx, list(found))
    return {key: (found[job_id], documents.get(job_id)) for key, job_id in ids.items()}


def _same_job(document: JobSpec, job: Job, first: JobSpec | None) -> Job:
    if differences := document.differences(first) if first else ["document"]:
        raise KeyConflict(
            f"the key {quoted(job.key or '')} already names the job {job.id},"
            f" which differs in {', '.join(differences)}"
        )
    return job


def _require_placeable(document: JobSpec, places: dict[str, Venue]) -> None:
    known = [name for name, venue in places.items() if not venue.platform.retired]
    # A map may name platforms that this installation lacks, so that one file serves several.
    for name in document.platforms or () if known else ():
        if name not in known:
            advice = suggestion(name, known)
            raise Unplaceable(f"platforms: there is no platform {quoted(name)}; {advice}")
    if reason := placement.plan(fit.Request(document), places.values()).hopeless():
        raise Unplaceable(reason.message)


def _accepted(job: JobRecord) -> Event:
    return Event(
        at=job.created_at,
        type=EventType.ACCEPTED,
        job_id=job.id,
        state=job.state,
        message=f"accepted for {job.user}",
    )
