"""Restarts an ended job by submitting a new copy of it.

The platforms' own restart calls are not used. They reuse a job's name and id, which would merge two
runs into one record.
"""

from collections.abc import Sequence
from typing import Any

from pcm.domain.duties import Duty, WakeUp
from pcm.domain.errors import KeyConflict, Refused
from pcm.domain.events import Event, EventType
from pcm.domain.identity.policy import Action
from pcm.domain.jobs.document import JobSpec
from pcm.domain.jobs.pipelines import StepOf
from pcm.domain.jobs.records import UNREADABLE_DOCUMENT, JobRecord
from pcm.domain.parsing.field_errors import quoted
from pcm.domain.reasons import Code
from pcm.domain.states import JobState
from pcm.services.jobs import intake
from pcm.services.shared import lookups, permissions
from pcm.services.shared.context import Context
from pcm.store import attempts, events, groups, jobs, restarts, sweeps
from pcm.store.database import Transaction
from pcm.store.jobs import UserKey


def restart(
    context: Context, job_id: str, key: str | None, by: str, *, resume: bool = False
) -> str:
    """Submit a copy of an ended job, and return the copy's id.

    With `resume`, the copy starts from the job's checkpoint.

    A repeated request returns the existing copy: the one that has `key`, or without a key, the one
    that is still active.
    """
    permissions.require_jobs(context, Action.RERUN_JOBS, [job_id])
    with context.db.write() as tx:
        (job,) = lookups.require_jobs(tx, [job_id])
        if not job.state.final:
            raise Refused(f"the job {job_id} has not ended: it is {job.state}")
        if job.reason and job.reason.code is Code.IMPORTED:
            raise Refused(f"the job {job_id} was imported, so PCM does not know what it ran")
        origin = restarts.origin(tx, job_id)
        # This lock serialises simultaneous restarts, and also a restart and a retry of the job's
        # sweep or pipeline.
        if group_id := job.sweep_id or job.pipeline_id:
            groups.lock(tx, [group_id])
        else:
            jobs.lock(tx, [origin])
        existing = _copy_with_key(tx, job, origin, key) if key else _active_copy(tx, job, origin)
        if existing:
            return existing
        # A group tracks only the latest job of each point or step. If one of those had two active
        # jobs, stopping the group would miss one.
        if group_id and (active := _active_copy(tx, job, origin)):
            place = "point of the sweep" if job.sweep_id else "step of the pipeline"
            raise Refused(f"the job {active} is already active for the same {place} {group_id}")
        copy_id = add_copy(context, tx, job, by, key=key, resume=resume)
    context.wake([WakeUp(Duty.PLACE)])
    return copy_id


def add_copy(
    context: Context,
    tx: Transaction,
    job: JobRecord,
    by: str,
    *,
    key: str | None = None,
    resume: bool = False,
) -> str:
    """Store a copy of a job, and return its id. The caller has the lock that `restart` takes."""
    document = documents_again(context, tx, [job], key, resume=resume).get(job.id)
    if document is None:
        raise Refused(f"the job {job.id} cannot be restarted: {UNREADABLE_DOCUMENT}")
    points = [] if job.point is None else [job.point]
    step = StepOf(job.pipeline_id, job.step) if job.pipeline_id and job.step else None
    (copy,) = intake.enqueue(tx, context.config, [document], job.sweep_id, points, step=step)
    restarts.add(tx, {copy.id: job.id})
    permissions.audit_jobs(context, tx, "restart", [job])
    message = f"{by} restarted {job.id} as {copy.id}"
    events.add(
        tx,
        [
            Event(at=tx.now, type=EventType.RESTARTED, job_id=each, state=state, message=message)
            for each, state in ((job.id, job.state), (copy.id, copy.state))
        ],
    )
    return copy.id


def documents_again(
    context: Context,
    tx: Transaction,
    ended: Sequence[JobRecord],
    key: str | None = None,
    *,
    resume: bool = False,
) -> dict[str, JobSpec]:
    """Return the document for a copy of each ended job, by the ended job's id.

    A job whose document cannot be read is left out. A release rewrites the stored document, so the
    copy of a released job has the release's data and is not saved again.
    """
    orgs, documents = {job.id: job.org for job in ended}, {}
    # The points of a sweep have the same dependencies, which are looked up only once.
    resolved: dict[object, dict[str, Any]] = {}
    for job_id, document in jobs.documents(tx, list(orgs)).items():
        written = (document.after, *(document.inputs or {}).items())
        if written not in resolved:
            resolved[written] = _dependencies_for_copy(context, tx, job_id, document)
        # The same organisation pays, even if the user's memberships would now give a different
        # default.
        overrides = {"key": key, "org": orgs[job_id], **resolved[written]}
        overrides["resume"] = _checkpoint_for_copy(tx, job_id, document, resume=resume)
        changes = {
            name: value for name, value in overrides.items() if getattr(document, name) != value
        }
        documents[job_id] = permissions.as_rerun(context, document.model_copy(update=changes))
    return documents


def _copy_with_key(tx: Transaction, job: JobRecord, origin: str, key: str) -> str | None:
    """Return the copy that has this key, or None if the key is unused.

    Raise `KeyConflict` if the key belongs to a job that is not a copy of this one.
    """
    key_owner = jobs.ids_by_key(tx, [UserKey(job.user, key)]).get(UserKey(job.user, key))
    if key_owner and key_owner not in restarts.copies(tx, origin):
        cause = f"the job {key_owner}, which is not a copy of {job.id}"
        raise KeyConflict(f"the key {quoted(key)} already names {cause}")
    return key_owner


def _active_copy(tx: Transaction, job: JobRecord, origin: str) -> str | None:
    """Return an active copy of the job, or the active job of its sweep point, or else None."""
    copies = restarts.copies(tx, origin)
    if job.sweep_id:
        copies += [x.job_id for x in sweeps.points(tx, job.sweep_id) if x.point == job.point]
    return next(
        (each.id for each in lookups.require_jobs(tx, copies) if not each.state.final), None
    )


def _checkpoint_for_copy(
    tx: Transaction, job_id: str, document: JobSpec, *, resume: bool
) -> str | None:
    """Return the `resume` field for a copy."""
    if resume:
        # A job that never ran has got no further than the checkpoint that it was to start from.
        has_run = any(each.has_run for each in attempts.of_jobs(tx, [job_id])[job_id])
        return job_id if has_run else document.resume
    if document.resume is None:
        return None
    # A fresh copy starts where the user's own document did, whatever earlier restarts resumed.
    origin = restarts.origin(tx, job_id)
    return jobs.documents(tx, [origin]).get(origin, document).resume


def _dependencies_for_copy(
    context: Context, tx: Transaction, job_id: str, document: JobSpec
) -> dict[str, Any]:
    """Return `after` and `inputs` for a copy. Raise `Refused` if they would fail it at once."""
    current = {each: _current_dependency(tx, each) for each in document.dependencies}
    inputs = document.inputs and {name: current[each] for name, each in document.inputs.items()}
    if inputs:
        permissions.require_inputs(context, tx, job_id, set(inputs.values()))
    for each in jobs.get(tx, lookups.expand(tx, list(current.values()))):
        if each.state.final and each.state is not JobState.SUCCEEDED:
            dependency = permissions.conceal_text(context, tx, each.id)
            cause = f"its dependency {dependency} ended as {each.state}"
            raise Refused(f"the job {job_id} would fail at once: {cause}; restart that first")
    return {"after": tuple(dict.fromkeys(current[x] for x in document.after)), "inputs": inputs}


def _current_dependency(tx: Transaction, dependency: str) -> str:
    """Return the dependency's latest copy, or the dependency if it succeeded or has no copy.

    A group's id is returned unchanged, because a group tracks the copies of its own jobs.
    """
    if any(each.state is JobState.SUCCEEDED for each in jobs.get(tx, [dependency])):
        return dependency
    return [dependency, *restarts.copies(tx, restarts.origin(tx, dependency))][-1]
