"""Lets an operator put waiting jobs ahead of everyone's, and take that back."""

from collections.abc import Sequence

from pcm.domain.audit import AuditEntry
from pcm.domain.duties import Duty, WakeUp
from pcm.domain.errors import Refused
from pcm.domain.identity.policy import Action
from pcm.domain.jobs.lifecycle import Lifecycle
from pcm.domain.states import JobState
from pcm.services.shared import lookups
from pcm.services.shared.changes import changing
from pcm.services.shared.context import Context
from pcm.store import audit


def prioritize(
    context: Context, ids: Sequence[str], by: str, reason: str | None, *, undo: bool
) -> list[str]:
    """Change these jobs and the waiting jobs of these sweeps, all or none. Return the jobs' ids.

    A job that is named by its own id must still be waiting, unless this is to undo.
    """
    context.require(Action.ADMINISTER)
    with changing(context) as changes:
        job_ids = lookups.expand(changes.tx, ids)
        lifecycles = changes.open(job_ids)
        for job in (lifecycles[each].job for each in ids if each in lifecycles):
            if job.state.final or not (undo or _waits(lifecycles[job.id])):
                raise Refused(f"the job {job.id} is {job.state}, and only a waiting job has a turn")
        chosen = [
            each
            for each in map(lifecycles.__getitem__, job_ids)
            if _waits(each) or (undo and not each.job.state.final)
        ]
        if not chosen:
            raise Refused(f"no job of {', '.join(ids)} is waiting")
        changed = [each for each in chosen if each.job.prioritized == undo]
        for lifecycle in changed:
            lifecycle.prioritize(not undo)
        action = "unprioritize" if undo else "prioritize"
        audit.add(
            changes.tx,
            [
                AuditEntry(
                    at=x.now, actor=by, topic="job", subject=x.job.id, action=action, reason=reason
                )
                for x in changed
            ],
        )
        changes.wake_ups.add(WakeUp(Duty.PLACE))
    return [each.job.id for each in chosen]


def _waits(lifecycle: Lifecycle) -> bool:
    """Return whether the job is in the queue, or will be after a release or its dependencies."""
    return lifecycle.job.state in (JobState.SAVED, JobState.QUEUED) or bool(lifecycle.unplaced())
