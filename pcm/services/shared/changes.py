"""The one way in which jobs change: lock them, apply the rules, and store them with their events.

with changing(context) as changes:
    for lifecycle in changes.open(job_ids).values():
        lifecycle.request_end(reason)
"""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from datetime import datetime

from pcm.domain.duties import Duty, WakeUp
from pcm.domain.events import Event, EventType
from pcm.domain.jobs.lifecycle import Lifecycle
from pcm.domain.jobs.records import AttemptRecord, JobRecord
from pcm.domain.placement.consumption import Owner, owners_of
from pcm.domain.states import JobState
from pcm.domain.transfers.outputs import Folder
from pcm.domain.transfers.staging import KEPT_AFTER_END
from pcm.services.shared import job_metrics, metering
from pcm.services.shared.context import Context
from pcm.store import (
    attempts,
    collections,
    events,
    gates,
    jobs,
    queue,
    queue_changes,
    stagings,
    sweeps,
)
from pcm.store.database import Transaction


@contextmanager
def changing(context: Context) -> Iterator["Changes"]:
    """Open a transaction for changing jobs. When the block ends without an error, this:

    1. enforces the time limits of the opened jobs, so that a late tick cannot let one of them
       start or run on past its limit;
    2. derives each job's state, and stores the changes with their events and charges;
    3. commits, and wakes the duties that now have work.
    """
    with context.db.write() as tx:
        changes = Changes(tx)
        try:
            yield changes
            changes.enforce_time_limits()
            changes.save()
        except Exception as error:
            if len(changes.job_ids) == 1:
                error.add_note(f"while changing the job {changes.job_ids[0]}")
            raise
    context.wake(changes.wake_ups)
    changes.report(context)


class Changes:
    """The jobs that one transaction has locked, and what they were before it changed them."""

    def __init__(self, tx: Transaction) -> None:
        self.tx = tx
        self.wake_ups: set[WakeUp] = set()
        self.job_ids: list[str] = []
        self.lifecycles: dict[str, Lifecycle] = {}
        self.lanes_are_up_to_date = False
        """Set by a placing pass, which need not be told of the jobs that it has placed."""
        self._freed: set[Owner] = set()
        self._old_jobs: dict[str, JobRecord] = {}
        self._old_attempts: dict[str, AttemptRecord] = {}

    def open(self, job_ids: Iterable[str]) -> dict[str, Lifecycle]:
        """Lock jobs and their attempts, and return them by id. Unknown ids are left out.

        Call this only once, since a second call could take locks out of order and deadlock.
        """
        ids = self.job_ids = list(set(job_ids))
        locked = jobs.lock(self.tx, ids) if ids else []
        attempts_of = attempts.of_jobs(self.tx, ids, lock=True) if locked else {}
        for job in locked:
            self.lifecycles[job.id] = Lifecycle(job, attempts_of[job.id], self.tx.now)
            self._old_jobs[job.id] = job
            self._old_attempts.update(self.lifecycles[job.id].attempts)
        return self.lifecycles

    def enforce_time_limits(self) -> None:
        """Ask each opened job to end if it is past its `max_runtime` or `max_wait`."""
        for lifecycle in self.lifecycles.values():
            lifecycle.enforce_time_limits()

    def free(self, job: JobRecord, platform: str | None = None) -> None:
        """Tell the scheduler that the limits on this job, and on this platform, have more room."""
        self._freed.update(owners_of(job.user, job.org, platform))
        if job.sweep_id:
            self._freed.add(Owner("sweep", job.sweep_id))

    def save(self) -> None:
        """Derive each opened job's state, and write what has changed."""
        lifecycles = self.lifecycles.values()
        new_events = [event for lifecycle in lifecycles for event in lifecycle.update_job_state()]
        new_attempts = {
            name: each for lifecycle in lifecycles for name, each in lifecycle.attempts.items()
        }
        records = {lifecycle.job.id: lifecycle.job for lifecycle in lifecycles}
        jobs.save(self.tx, [(self._old_jobs[job.id], job) for job in records.values()])
        attempts.save(self.tx, self._old_attempts, new_attempts, records)
        ended_before = {name for name, old in self._old_attempts.items() if not old.active}
        ended = [x for name, x in new_attempts.items() if not x.active and name not in ended_before]
        # This may lock gates. Submitting locks them before it gets here, so to avoid deadlocks
        # every writer must lock gates before sweeps, the ledger and the counters.
        self._collect_wake_ups(new_attempts.values())
        self._tell_scheduler(new_attempts.values(), ended)
        self._schedule_transfers(ended)
        new_events += self._count_in_sweeps()
        metering.charge(self.tx, ended, records)
        events.add(self.tx, new_events)
        job_metrics.count_ends(self.tx, self._with_new_state())

    def report(self, context: Context) -> None:
        """Update the metrics and the log. Call it after the commit, when the changes are real."""
        job_metrics.measure_waits(
            context.measurements, self.lifecycles.values(), self._old_attempts
        )
        job_metrics.log_states(self._with_new_state())

    def _tell_scheduler(
        self, new_attempts: Iterable[AttemptRecord], ended: Iterable[AttemptRecord]
    ) -> None:
        """Record the lanes that have changed, and the limits that have more room.

        This is done even if the queue looks empty, because a job may be about to join it.
        """
        lanes = []
        for job_id, lifecycle in self.lifecycles.items():
            old, new = self._old_jobs[job_id], lifecycle.job
            if (old.lane, old.unplaced) != (new.lane, new.unplaced):
                lanes += [old.lane] if old.unplaced and not self.lanes_are_up_to_date else []
                lanes += [new.lane] if _has_joined(old, new) else []
            if new.sweep_id and new.state is JobState.FAILED:
                # The failure may pause the sweep, which changes why its other jobs wait.
                self._freed.add(Owner("sweep", new.sweep_id))
        for attempt in ended:
            self.free(self.lifecycles[attempt.job_id].job, attempt.platform)
        for attempt in new_attempts:
            before = self._old_attempts.get(attempt.remote_name)
            if before and before.unanswered and not attempt.unanswered:
                self._freed.add(Owner("platform", attempt.platform))
        if lanes:
            self.wake_ups.add(WakeUp(Duty.PLACE))
        queue_changes.note(self.tx, lanes=lanes, freed=self._freed)

    def _schedule_transfers(self, ended: Iterable[AttemptRecord]) -> None:
        """Have the outputs of ended attempts collected, and the files of ended jobs discarded."""
        to_collect = [attempt for attempt in ended if attempt.collect and attempt.has_run]
        collections.add(self.tx, to_collect, Folder.OUTPUT)
        self.wake_ups.update(WakeUp(Duty.COLLECT, attempt.platform) for attempt in to_collect)
        with_files = [
            lifecycle.job.id
            for lifecycle in self._with_new_state()
            if lifecycle.job.state.final and any(x.stage for x in lifecycle.attempts.values())
        ]
        stagings.schedule_discard(self.tx, with_files, self.tx.now + KEPT_AFTER_END)

    def _with_new_state(self) -> list[Lifecycle]:
        return [x for k, x in self.lifecycles.items() if x.job.state is not self._old_jobs[k].state]

    def _count_in_sweeps(self) -> list[Event]:
        """Count newly ended jobs in their sweeps, and return an event for each sweep paused."""
        ended = [
            lifecycle
            for job_id, lifecycle in self.lifecycles.items()
            if lifecycle.job.sweep_id
            and lifecycle.job.state.final
            and not self._old_jobs[job_id].state.final
        ]
        before = sweeps.get(self.tx, list({x.job.sweep_id or "" for x in ended}), lock=True)
        after, pauses = dict(before), []
        for job in (lifecycle.job for lifecycle in sorted(ended, key=_latest_end)):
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

    def _collect_wake_ups(self, new_attempts: Iterable[AttemptRecord]) -> None:
        """Note the duties that now have work. A remote job that has ended reopens its gate."""
        any_ended, freed = False, set()
        for attempt in new_attempts:
            old = self._old_attempts.get(attempt.remote_name)
            if attempt.due_at and attempt.due_at <= self.tx.now:
                self.wake_ups.add(WakeUp(_next_duty(attempt), attempt.platform))
            if old and old.state is not attempt.state:
                any_ended |= not attempt.active
                if attempt.remote_id and not attempt.active:
                    freed.add((attempt.platform, attempt.kind))
        if any_ended and not queue.is_empty(self.tx):
            gates.reopen(self.tx, list(freed))
            self.wake_ups.add(WakeUp(Duty.PLACE))


def _next_duty(attempt: AttemptRecord) -> Duty:
    if attempt.remote_id:
        return Duty.CHECK
    return Duty.STAGE if attempt.awaits_files else Duty.SUBMIT


def _has_joined(old: JobRecord, new: JobRecord) -> bool:
    """Return whether the job has more replicas waiting in its lane than it had."""
    return new.unplaced > (old.unplaced if new.lane == old.lane else 0)


def _latest_end(lifecycle: Lifecycle) -> datetime:
    """Return when the job's last attempt ended, to order the jobs that one poll saw end."""
    return max(
        (each.ended_at or lifecycle.now for each in lifecycle.attempts.values()),
        default=lifecycle.now,
    )
