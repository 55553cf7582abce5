"""Submitting a fresh copy of an ended job.

Platforms' own restart calls reuse a job's name and id, which would merge two runs into one record.
"""

from collections.abc import Sequence

from pcm.domain.catalogue.imported_jobs import IMPORTED
from pcm.domain.duties import Duty, WakeUp
from pcm.domain.errors import KeyConflict, Refused
from pcm.domain.events import Event, EventType
from pcm.domain.jobs.document import JobSpec
from pcm.domain.jobs.records import UNREADABLE, JobRecord
from pcm.domain.parsing.field_errors import quoted
from pcm.domain.states import JobState
from pcm.services.jobs import intake
from pcm.services.shared import lookups
from pcm.services.shared.context import Context
from pcm.store import events, jobs, restarts, sweeps
from pcm.store.database import Transaction
from pcm.store.jobs import UserKey


def restart(context: Context, job_id: str, key: str | None, by: str) -> str:
    """The id of the new copy, or of the one that an earlier such request made."""
    with context.db.write() as tx:
        (job,) = lookups.require_jobs(tx, [job_id])
        if not job.state.final:
            raise Refused(f"the job {job_id} has not ended: it is {job.state}")
        if job.reason == IMPORTED:
            raise Refused(f"the job {job_id} was imported, so PCM does not know what it ran")
        origin = restarts.origin(tx, job_id)
        # Two requests at once take turns here, as do a restart and a retry of the job's sweep.
        if job.sweep_id:
            sweeps.get(tx, [job.sweep_id], lock=True)
        else:
            jobs.lock(tx, [origin])
        if earlier := _under_key(tx, job, origin, key) if key else _live_copy(tx, job, origin):
            return earlier
        # A sweep knows only the latest job of each point, so its stop would miss any other.
        if job.sweep_id and (active := _live_copy(tx, job, origin)):
            raise Refused(f"the job {active} is active in its place in {job.sweep_id}")
        if (document := documents_again(tx, [job], key).get(job_id)) is None:
            raise Refused(f"the job {job_id} cannot be restarted: {UNREADABLE}")
        points = [] if job.point is None else [job.point]
        (copy,) = intake.enqueue(tx, context.config, [document], job.sweep_id, points)
        restarts.add(tx, {copy.id: job_id})
        message = f"{by} restarted {job.id} as {copy.id}"
        events.add(
            tx,
            [
                Event(at=tx.now, type=EventType.RESTARTED, job_id=each, state=now, message=message)
                for each, now in ((job.id, job.state), (copy.id, copy.state))
            ],
        )
    context.wake([WakeUp(Duty.PLACE)])
    return copy.id


def documents_again(
    tx: Transaction, ended: Sequence[JobRecord], key: str | None = None
) -> dict[str, JobSpec]:
    """What each job's copy is to run, unless its document cannot be read.

    A release has rewritten the stored document, so it has its data and is no longer held.
    """
    payers, documents = {job.id: job.org for job in ended}, {}
    followed: dict[tuple[str, ...], tuple[str, ...]] = {}
    for job_id, document in jobs.documents(tx, list(payers)).items():
        if document.after not in followed:
            followed[document.after] = _followed(tx, job_id, document.after)
        # The payer is the same, even if the user's memberships would now give another default.
        own = {"key": key, "org": payers[job_id], "after": followed[document.after]}
        changes = {name: value for name, value in own.items() if getattr(document, name) != value}
        documents[job_id] = document.model_copy(update=changes)
    return documents


def _under_key(tx: Transaction, job: JobRecord, origin: str, key: str) -> str | None:
    holder = jobs.ids_by_key(tx, [UserKey(job.user, key)]).get(UserKey(job.user, key))
    if holder and holder not in restarts.copies(tx, origin):
        cause = f"the job {holder}, which is not a copy of {job.id}"
        raise KeyConflict(f"the key {quoted(key)} already names {cause}")
    return holder


def _live_copy(tx: Transaction, job: JobRecord, origin: str) -> str | None:
    copies = restarts.copies(tx, origin)
    if job.sweep_id:
        copies += [x.job_id for x in sweeps.points(tx, job.sweep_id) if x.point == job.point]
    return next(
        (each.id for each in lookups.require_jobs(tx, copies) if not each.state.final), None
    )


def _followed(tx: Transaction, job_id: str, dependencies: Sequence[str]) -> tuple[str, ...]:
    after = tuple(dict.fromkeys(_stand_in(tx, each) for each in dependencies))
    for each in jobs.get(tx, lookups.expand(tx, after)):
        if each.state.final and each.state is not JobState.SUCCEEDED:
            cause = f"its dependency {each.id} ended as {each.state}"
            raise Refused(f"the job {job_id} would fail at once: {cause}; restart that first")
    return after


def _stand_in(tx: Transaction, dependency: str) -> str:
    """A dependency's latest copy, unless it succeeded itself. A sweep tracks its own copies."""
    if any(each.state is JobState.SUCCEEDED for each in jobs.get(tx, [dependency])):
        return dependency
    return [dependency, *restarts.copies(tx, restarts.origin(tx, dependency))][-1]
