"""Submits, reads, resumes and retries parameter sweeps."""

import secrets
from collections import Counter
from dataclasses import replace

from pcm.domain import names
from pcm.domain.duties import Duty, WakeUp
from pcm.domain.errors import NotFound
from pcm.domain.identity.policy import Action
from pcm.domain.jobs.document import owner
from pcm.domain.jobs.sweeps import SweepRecord, SweepSpec
from pcm.domain.jobs.views import Sweep
from pcm.domain.parsing.field_errors import quoted
from pcm.domain.placement.consumption import Owner
from pcm.domain.states import JobState
from pcm.services.jobs import intake, restarting
from pcm.services.shared import permissions
from pcm.services.shared.context import Context
from pcm.store import jobs, queue_changes, restarts, sweeps
from pcm.store.database import Transaction


def submit(context: Context, document: SweepSpec) -> Sweep:
    """Store a sweep with all of its jobs, or store nothing, and return the sweep.

    If the document's key has been used before, the sweep that has that key is returned instead.
    """
    (document,) = permissions.as_submitted(context, [document])
    user, points = owner(document), document.points()
    with context.db.write() as tx:
        sweep_id = names.sweep_id(secrets.randbits(64))
        record = SweepRecord(
            id=sweep_id,
            user=user,
            key=document.key,
            name=document.name,
            created_at=tx.now,
            max_parallel=document.sweep.max_parallel,
            pause_after_failures=document.sweep.pause_after_failures,
        )
        if added := sweeps.add(tx, record, document):
            accepted = intake.enqueue(tx, context.config, points, sweep_id, range(len(points)))
            permissions.audit_jobs(context, tx, "submit", accepted)
            warnings = tuple(dict.fromkeys(each for job in accepted for each in job.warnings))
        else:
            sweep_id, original = sweeps.with_key(tx, user, document.key)
            if problem := intake.conflict(document, original, f"sweep {sweep_id}"):
                raise problem
            warnings = intake.warnings_of(tx, context.config, points, sweep_id)
    context.wake([WakeUp(Duty.PLACE)])
    return replace(get(context, sweep_id), warnings=warnings, repeated=not added)


def get(context: Context, sweep_id: str) -> Sweep:
    permissions.require_jobs(context, Action.READ_JOBS, [sweep_id])
    with context.db.read() as tx:
        record, points = require(tx, sweep_id), sweeps.points(tx, sweep_id)
    counts = Counter(point.state for point in points)
    return Sweep(
        id=record.id,
        name=record.name,
        key=record.key,
        user=record.user,
        created_at=record.created_at,
        max_parallel=record.max_parallel,
        paused=record.paused and not all(state.final for state in counts),
        jobs=tuple(point.job_id for point in points),
        counts={state.value: counts[state] for state in JobState if counts[state]},
    )


def resume(context: Context, sweep_id: str, *, retry: bool = False) -> Sweep:
    """Unpause a sweep. With `retry`, also submit a new job for each point whose job failed."""
    permissions.require_jobs(context, Action.RERUN_JOBS, [sweep_id])
    with context.db.write() as tx:
        # The lock stops two simultaneous retries from both queueing the same point.
        record = require(tx, sweep_id, lock=True)
        sweeps.save(tx, [(record, replace(record, paused=False, failures_in_a_row=0))])
        permissions.audit_jobs(context, tx, "resume", [record] if record.paused else [])
        queue_changes.note(tx, freed=[Owner("sweep", sweep_id)])
        failed = [x for x in sweeps.points(tx, sweep_id) if retry and x.state is JobState.FAILED]
        ended = jobs.get(tx, [each.job_id for each in failed])
        documents = restarting.documents_again(context, tx, ended)
        if retried := [each for each in failed if each.job_id in documents]:
            new_documents = [documents[each.job_id] for each in retried]
            copies = intake.enqueue(
                tx, context.config, new_documents, sweep_id, [x.point for x in retried]
            )
            permissions.audit_jobs(context, tx, "submit", copies)
            restarts.add(tx, {new.id: old.job_id for new, old in zip(copies, retried, strict=True)})
    context.wake([WakeUp(Duty.PLACE)])
    return get(context, sweep_id)


def require(tx: Transaction, sweep_id: str, *, lock: bool = False) -> SweepRecord:
    record = sweeps.get(tx, [sweep_id], lock=lock).get(sweep_id)
    if record is None:
        raise NotFound(f"there is no sweep {quoted(sweep_id)}")
    return record
