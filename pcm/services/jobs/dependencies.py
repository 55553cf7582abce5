"""Unblocks or fails the jobs that depend on a job, a sweep or a pipeline that has ended.

A run looks at the jobs that ended in the last few seconds, so its cost does not depend on how many
jobs are waiting. That can miss an end, as when no worker was running. So now and then a run looks
at every dependency, and the more of them there are, the longer the pause before it does so again.
"""

import threading
from collections import Counter, defaultdict
from collections.abc import Sequence
from datetime import timedelta

from pcm.domain.duties import Duty, WakeUp
from pcm.domain.jobs.job_state import derive_state
from pcm.domain.jobs.lifecycle import Lifecycle
from pcm.domain.reasons import Code, Reason
from pcm.domain.states import JobState
from pcm.services.shared.changes import changing
from pcm.services.shared.context import Context
from pcm.services.shared.error_isolation import write_bisecting
from pcm.store import backlogs, dependencies, duties, recovery
from pcm.store.dependencies import Dependency

_DUTY = WakeUp(Duty.DEPENDENCIES)
# A transaction applies up to this many outcomes, and as many again that follow from them.
_BATCH_SIZE = 200
_PAUSE_PER_DEPENDENCY = timedelta(milliseconds=1)
_LONGEST_PAUSE = timedelta(minutes=1)


def resolve_due(context: Context, closing: threading.Event) -> Counter[str]:
    """Apply the outcome of each ended job or sweep to the jobs that wait for it."""
    with context.db.read() as tx:
        if recovery.underway(tx):
            return Counter()
        was_due_at, next_due_at = duties.due_at(tx, _DUTY), None
        if was_due_at is None or was_due_at <= tx.now:
            ended = dependencies.all_ended(tx)
            pause = min(_PAUSE_PER_DEPENDENCY * dependencies.count(tx), _LONGEST_PAUSE)
            next_due_at = tx.now + max(pause, backlogs.RECENTLY)
        else:
            ended = dependencies.ended_since(tx, tx.now - backlogs.RECENTLY)
    cascade = _Cascade(context, closing)
    cascade.run(ended)
    if next_due_at and not closing.is_set():
        with context.db.write() as tx:
            duties.reschedule(tx, _DUTY, was_due_at, next_due_at)
    return cascade.counts


class _Cascade:
    """Passes outcomes on. A job that fails because of one may have dependants of its own."""

    def __init__(self, context: Context, closing: threading.Event) -> None:
        self.counts: Counter[str] = Counter()
        self._context = context
        self._closing = closing
        self._outcomes: dict[str, JobState] = {}
        self._newly_ended: set[str] = set()

    def run(self, ended: dict[str, JobState]) -> None:
        while ended:
            self._outcomes, self._newly_ended = ended, set()
            with self._context.db.read() as tx:
                waiting = dependencies.on(tx, list(ended))
            for start in range(0, len(waiting), _BATCH_SIZE):
                if self._closing.is_set():
                    return
                batch = waiting[start : start + _BATCH_SIZE]
                write_bisecting(self._apply, [*batch, *self._consequences(batch)])
            with self._context.db.read() as tx:
                ended = dependencies.ended_among(tx, list(self._newly_ended))

    def _consequences(self, batch: Sequence[Dependency]) -> list[Dependency]:
        """Return dependencies further down, so that a chain takes few transactions."""
        failing = [x.job_id for x in batch if self._outcomes[x.after_id] is not JobState.SUCCEEDED]
        if not failing:
            return []
        with self._context.db.read() as tx:
            return dependencies.downstream_of(tx, failing, _BATCH_SIZE)

    def _apply(self, batch: Sequence[Dependency]) -> None:
        dependants: defaultdict[str, list[str]] = defaultdict(list)
        for after_id, job_id in batch:
            dependants[after_id].append(job_id)
        ended_here: dict[str, JobState] = {}
        counts: Counter[str] = Counter()
        with changing(self._context) as changes:
            lifecycles = changes.open(each.job_id for each in batch)
            for after_id, job_ids in dependants.items():
                if not (outcome := self._outcomes.get(after_id) or ended_here.get(after_id)):
                    continue
                for job_id in dependencies.remove_for_jobs(changes.tx, after_id, job_ids):
                    if outcome is JobState.SUCCEEDED:
                        lifecycles[job_id].unblock()
                        changes.wake_ups.add(WakeUp(Duty.PLACE))
                        counts["met"] += 1
                    elif job_id not in ended_here:
                        # Events are written in this order, so a job's end follows its cause's.
                        lifecycles[job_id] = lifecycles.pop(job_id)
                        if (state := fail_dependant(lifecycles[job_id], after_id, outcome)).final:
                            ended_here[job_id] = state
                        counts["unmet"] += 1
        self.counts += counts
        for job in (lifecycles[job_id].job for job_id in ended_here):
            self._newly_ended.update(filter(None, (job.id, job.sweep_id, job.pipeline_id)))


def fail_dependant(lifecycle: Lifecycle, after_id: str, outcome: JobState) -> JobState:
    """End a job whose dependency did not succeed, and return the state that it will have."""
    message = f"its dependency {after_id} ended as {outcome}"
    lifecycle.request_end(Reason(Code.DEPENDENCY_FAILED, message))
    if lifecycle.job.state.final:
        return lifecycle.job.state
    return derive_state(lifecycle.job, list(lifecycle.attempts.values())).state
