"""The one way in which jobs change: lock them, apply the rules, store them with their events."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from datetime import datetime

from pcm.domain.duties import Duty, WakeUp
from pcm.domain.events import Event, EventType
from pcm.domain.jobs.lifecycle import Lifecycle
from pcm.domain.jobs.records import AttemptRecord, JobRecord
from pcm.services.shared import job_metrics, metering
from pcm.services.shared.context import Context
from pcm.store import attempts, events, jobs, platforms, queue, sweeps
from pcm.store.database import Transaction


@contextmanager
def changing(context: Context) -> Iterator["Changes"]:
    """A transaction. Once it has committed, the queues that it gave work to are woken."""
    with context.db.write() as tx:
        changes = Changes(tx)
        try:
            yield changes
            for lifecycle in changes.lifecycles.values():
                lifecycle.enforce_time_limits()
            changes.save()
        except Exception as error:
            if len(changes.job_ids) == 1:
                error.add_note(f"while changing the job {changes.job_ids[0]}")
            raise
    context.wake(changes.wake_ups)
    changes.announce(context)


class Changes:
    def __init__(self, tx: Transaction) -> None:
        self.tx = tx
        self.wake_ups: set[WakeUp] = set()
        self.job_ids: list[str] = []
        self.lifecycles: dict[str, Lifecycle] = {}
        self._old_jobs: dict[str, JobRecord] = {}
        self._old_attempts: dict[str, AttemptRecord] = {}

    def open(self, job_ids: Iterable[str]) -> dict[str, Lifecycle]:
        """Lock jobs for changing. Call it once: only a single call keeps to the lock order."""
        ids = self.job_ids = list(set(job_ids))
        locked = jobs.lock(self.tx, ids) if ids else []
        made = attempts.of_jobs(self.tx, ids, lock=True) if locked else {}
        for job in locked:
            self.lifecycles[job.id] = Lifecycle(job, made[job.id], self.tx.now)
            self._old_jobs[job.id] = job
            self._old_attempts.update(self.lifecycles[job.id].attempts)
        return self.lifecycles

    def save(self) -> None:
        lifecycles = self.lifecycles.values()
        new_events = [event for lifecycle in lifecycles for event in lifecycle.settle()]
        new_attempts = {
            name: each for lifecycle in lifecycles for name, each in lifecycle.attempts.items()
        }
        records = {lifecycle.job.id: lifecycle.job for lifecycle in lifecycles}
        jobs.save(
            self.tx, [(self._old_jobs[lifecycle.job.id], lifecycle.job) for lifecycle in lifecycles]
        )
        attempts.save(self.tx, self._old_attempts, new_attempts, records)
        was_over = {name for name, old in self._old_attempts.items() if not old.active}
        ended = [x for name, x in new_attempts.items() if not x.active and name not in was_over]
        # Submitting has locked its gates by now, so every writer takes them before what follows.
        self._notice_work(new_attempts.values())
        new_events += self._count_in_sweeps()
        metering.charge(self.tx, ended, records)
        events.add(self.tx, new_events)
        job_metrics.count_ends(self.tx, self._in_new_states())

    def announce(self, context: Context) -> None:
        """After the commit, so that nothing is told that did not happen."""
        job_metrics.measure_waits(
            context.measurements, self.lifecycles.values(), self._old_attempts
        )
        job_metrics.log_states(self._in_new_states())

    def _in_new_states(self) -> list[Lifecycle]:
        return [x for k, x in self.lifecycles.items() if x.job.state is not self._old_jobs[k].state]

    def _count_in_sweeps(self) -> list[Event]:
        """Tell sweeps of their jobs that have just ended, which may pause them."""
        ended = [
            lifecycle
            for job_id, lifecycle in self.lifecycles.items()
            if lifecycle.job.sweep_id
            and lifecycle.job.state.final
            and not self._old_jobs[job_id].state.final
        ]
        before = sweeps.get(self.tx, list({x.job.sweep_id or "" for x in ended}), lock=True)
        after, pauses = dict(before), []
        for job in (lifecycle.job for lifecycle in sorted(ended, key=_last_end)):
            old = after[job.sweep_id or ""]
            new = after[old.id] = old.after(job.state)
            if not old.paused and new.paused and (reason := new.obstacle({})):
                pauses.append((job, reason.message))
        sweeps.save(self.tx, zip(before.values(), after.values(), strict=True))
        paused = EventType.SWEEP_PAUSED
        return [
            Event(at=self.tx.now, type=paused, job_id=job.id, state=job.state, message=message)
            for job, message in pauses
        ]

    def _notice_work(self, new_attempts: Iterable[AttemptRecord]) -> None:
        made_room, freed = False, set()
        for attempt in new_attempts:
            old = self._old_attempts.get(attempt.remote_name)
            if attempt.due_at and attempt.due_at <= self.tx.now:
                duty = Duty.CHECK if attempt.remote_id else Duty.SUBMIT
                self.wake_ups.add(WakeUp(duty, attempt.platform))
            if old and old.state is not attempt.state:
                made_room |= not attempt.active
                if attempt.remote_id and not attempt.active:
                    freed.add((attempt.platform, attempt.kind))
        if made_room and not queue.is_empty(self.tx):
            platforms.reopen_gates(self.tx, list(freed))
            self.wake_ups.add(WakeUp(Duty.PLACE))


def _last_end(lifecycle: Lifecycle) -> datetime:
    """One polling pass reports many ends, and only their own times give their order."""
    return max(
        (each.ended_at or lifecycle.now for each in lifecycle.attempts.values()),
        default=lifecycle.now,
    )
