"""Accepts submitted jobs, and stores them with their dependencies and first events."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TypeVar

from pcm.config import Config
from pcm.domain.duties import Duty, WakeUp
from pcm.domain.errors import KeyConflict, with_job_number
from pcm.domain.events import Event, EventType
from pcm.domain.jobs.document import JobSpec
from pcm.domain.jobs.pipeline_document import PipelineSpec
from pcm.domain.jobs.pipelines import StepOf
from pcm.domain.jobs.records import JobRecord
from pcm.domain.jobs.shown_document import shown
from pcm.domain.jobs.views import Job, possible_candidates, view_job
from pcm.domain.jobs.warnings import JobWarning
from pcm.domain.parsing.field_errors import quoted
from pcm.services.jobs.admission import Admission, Draft
from pcm.services.shared import permissions, queries
from pcm.services.shared.context import Context
from pcm.services.transfers import snapshots
from pcm.store import dependencies, events, job_sources, jobs, queue_changes
from pcm.store.database import Transaction
from pcm.store.jobs import UserKey

_Document = TypeVar("_Document", JobSpec, PipelineSpec)


def accept(context: Context, documents: Sequence[JobSpec]) -> list[Job]:
    """Store all of the jobs or none of them, and return them in the order given.

    If a document's key has been used before, the job that has that key is returned in its place.
    """
    documents = permissions.as_submitted(context, documents)
    with context.db.write() as tx:
        accepted = enqueue(tx, context.config, documents)
        permissions.audit_jobs(context, tx, "submit", (x for x in accepted if not x.repeated))
        accepted = permissions.conceal_jobs(context, tx, accepted)
    context.wake([WakeUp(Duty.PLACE)] if accepted else [])
    return accepted


def enqueue(
    tx: Transaction,
    config: Config,
    documents: Sequence[JobSpec],
    sweep_id: str | None = None,
    points: Sequence[int] = (),
    *,
    step: StepOf | None = None,
) -> list[Job]:
    """Do the work of `accept` in the caller's transaction. The caller then wakes placement.

    For the jobs of a sweep, `points` gives each document's position in the sweep's grid. The
    jobs of a pipeline are enqueued one at a time, each with its `step`.
    """
    admission = Admission(tx, config, documents)
    drafts = [
        admission.draft(document, sweep_id, points[index] if sweep_id else None, step)
        for index, document in enumerate(documents)
    ]
    needed = snapshots.Needed(tx, documents, lock=True)
    # When two callers send the same key, the insert decides which of them creates the job. It runs
    # before any refusal is raised, so that a repeated request gets the original job even if the
    # same request would be refused today. A refusal rolls the insert back.
    added = jobs.add(tx, [(draft.job, draft.document) for draft in drafts])
    existing = _existing_jobs(tx, config, [x.job for x in drafts if x.job.id not in added])
    platforms = {
        name: capacity.platform for name, capacity in admission.placement.capacities.items()
    }
    in_use = {name: each.cluster_id for name, each in platforms.items() if not each.retired}
    possible, accepted = possible_candidates(in_use), []
    for number, draft in enumerate(drafts, 1):
        job, problem = draft.job, draft.problem or needed.problem(draft.document)
        if job.id in added:
            spec = shown(draft.document)
            view = view_job(
                job,
                spec,
                (),
                waiting=None,
                platforms=platforms,
                possible=possible,
                now=tx.now,
                submitted=spec,
                folder=draft.document.folder,
            )
        else:
            view, original = existing[_user_key(job)]
            problem = conflict(draft.document, original, f"job {view.id}")
        if problem:
            raise with_job_number(problem, number, 1 if sweep_id else len(drafts))
        if draft.warnings or job.id not in added:
            view = replace(view, warnings=draft.warnings, repeated=job.id not in added)
        accepted.append(view)

    new_drafts = [draft for draft in drafts if draft.job.id in added]
    dependencies.add(tx, [(x.job.id, y) for x in new_drafts for y in x.document.dependencies])
    job_sources.add(tx, [(x.job.id, y) for x in new_drafts for y in x.document.sources])
    needed.keep_for((x.job.id, x.document) for x in new_drafts)
    queue_changes.note(tx, lanes=[x.job.lane for x in new_drafts if x.job.unplaced])
    events.add(tx, map(_accepted_event, new_drafts))
    return accepted


def warnings_of(
    tx: Transaction, config: Config, points: Sequence[JobSpec], sweep_id: str
) -> tuple[JobWarning, ...]:
    """Return the warnings that enqueuing a sweep's jobs would give, each once. Store nothing."""
    admission = Admission(tx, config, points)
    found = (each for point in points for each in admission.sweep_warnings(point, sweep_id))
    return tuple(dict.fromkeys(found))


def conflict(document: _Document, original: _Document | None, key_owner: str) -> KeyConflict | None:
    """Return the error for reusing a key with a different document, or None if it is the same.

    `key_owner` names the job or group that has the key. `original` is its document, or None if that
    cannot be read.
    """
    differences = document.differences(original) if original else ["document"]
    message = (
        f"the key {quoted(document.key or '')} already names the {key_owner}, which differs in"
    )
    return KeyConflict(f"{message} {', '.join(differences)}") if differences else None


def _user_key(record: JobRecord) -> UserKey:
    return UserKey(record.user, record.key or "")


def _existing_jobs(
    tx: Transaction, config: Config, repeats: Sequence[JobRecord]
) -> dict[UserKey, tuple[Job, JobSpec | None]]:
    """Return the job that already has each of these keys, with its document as submitted."""
    if not repeats:
        return {}
    ids = jobs.ids_by_key(tx, map(_user_key, repeats))
    found = {job.id: job for job in queries.view(config, tx, jobs.get(tx, list(ids.values())))}
    documents = jobs.documents(tx, list(found), as_submitted=True)
    return {key: (found[job_id], documents.get(job_id)) for key, job_id in ids.items()}


def _accepted_event(draft: Draft) -> Event:
    return Event(
        at=draft.job.created_at,
        type=EventType.ACCEPTED,
        job_id=draft.job.id,
        state=draft.job.state,
        message=f"accepted for {draft.job.user}",
    )
