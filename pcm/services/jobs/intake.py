"""Accepting jobs."""

from collections.abc import Sequence

from pcm.config import Config
from pcm.domain.duties import Duty, WakeUp
from pcm.domain.errors import KeyConflict, PcmError
from pcm.domain.events import Event, EventType
from pcm.domain.jobs.document import JobSpec
from pcm.domain.jobs.records import JobRecord
from pcm.domain.jobs.views import Job, view_job
from pcm.domain.parsing.field_errors import quoted
from pcm.services.jobs.admission import Admission, Draft
from pcm.services.placement import snapshot
from pcm.services.shared import queries
from pcm.services.shared.context import Context
from pcm.store import dependencies, events, jobs
from pcm.store.database import Transaction
from pcm.store.jobs import UserKey


def accept(context: Context, documents: Sequence[JobSpec]) -> list[Job]:
    """Store every job or none. A key that was seen before gives the job that it named."""
    with context.db.write() as tx:
        accepted = enqueue(tx, context.config, documents)
    context.wake([WakeUp(Duty.PLACE)] if accepted else [])
    return accepted


def enqueue(
    tx: Transaction,
    config: Config,
    documents: Sequence[JobSpec],
    sweep_id: str | None = None,
    points: Sequence[int] = (),
) -> list[Job]:
    """`points` gives each document's place in the grid of its sweep."""
    placement = snapshot.without_usage(tx, config)
    admission = Admission(tx, placement, documents)
    drafts = [
        admission.draft(document, sweep_id, points[index] if sweep_id else None)
        for index, document in enumerate(documents)
    ]
    # The insert decides between two senders of one key. It comes before any refusal, so that a
    # repeat is answered with the first job even if the same request would be refused today.
    added = jobs.add(tx, [(draft.job, draft.document) for draft in drafts])
    earlier = _earlier_jobs(tx, config, [x.job for x in drafts if x.job.id not in added])
    platforms = {name: capacity.platform for name, capacity in placement.capacities.items()}
    accepted = []
    for number, draft in enumerate(drafts, 1):
        job, problem = draft.job, draft.problem
        if job.id in added:
            view = view_job(job, draft.document, (), waiting=None, platforms=platforms, now=tx.now)
        else:
            view, first = earlier[_key(job)]
            problem = conflict(draft.document, first, f"job {view.id}")
        if problem:
            raise numbered(problem, number, 1 if sweep_id else len(drafts))
        accepted.append(view)

    fresh = [draft for draft in drafts if draft.job.id in added]
    dependencies.add(tx, [(x.job.id, each) for x in fresh for each in x.document.after])
    events.add(tx, map(_accepted, fresh))
    return accepted


def numbered(error: PcmError, number: int, count: int) -> PcmError:
    """The same error, saying which of several jobs it is about."""
    return type(error)(f"job {number} of {count}: {error}") if count > 1 else error


def conflict(document: JobSpec, first: JobSpec | None, holder: str) -> KeyConflict | None:
    """What is wrong with sending this document under the key that `holder` was sent with."""
    differences = document.differences(first) if first else ["document"]
    message = f"the key {quoted(document.key or '')} already names the {holder}, which differs in"
    return KeyConflict(f"{message} {', '.join(differences)}") if differences else None


def _key(record: JobRecord) -> UserKey:
    return UserKey(record.user, record.key or "")


def _earlier_jobs(
    tx: Transaction, config: Config, repeats: Sequence[JobRecord]
) -> dict[UserKey, tuple[Job, JobSpec | None]]:
    if not repeats:
        return {}
    ids = jobs.ids_by_key(tx, map(_key, repeats))
    found = {job.id: job for job in queries.view(config, tx, jobs.get(tx, list(ids.values())))}
    documents = jobs.documents(tx, list(found), as_submitted=True)
    return {key: (found[job_id], documents.get(job_id)) for key, job_id in ids.items()}


def _accepted(draft: Draft) -> Event:
    return Event(
        at=draft.job.created_at,
        type=EventType.ACCEPTED,
        job_id=draft.job.id,
        state=draft.job.state,
        message=f"accepted for {draft.job.user}",
    )
