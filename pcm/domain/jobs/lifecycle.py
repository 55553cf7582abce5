"""One job with its attempts, and every change that may be made to them."""

from collections.abc import Iterable, Mapping
from datetime import datetime, timedelta
from typing import Any, NamedTuple

from pcm.domain import names
from pcm.domain.catalogue.specs import Spec
from pcm.domain.events import Event, EventType
from pcm.domain.fast_records import copy_with
from pcm.domain.jobs import status_updates
from pcm.domain.jobs.job_state import derive_state
from pcm.domain.jobs.records import AttemptRecord, JobRecord, Stage
from pcm.domain.jobs.resources import Resources
from pcm.domain.placement import shapes
from pcm.domain.platforms.abilities import Abilities
from pcm.domain.quantities import format_duration
from pcm.domain.reasons import Code, Reason
from pcm.domain.states import AttemptState, JobState

# The first job in line for a full platform is refused every few seconds, perhaps for days. So only
# its latest refused attempts are kept.
REFUSALS_KEPT = 10
_RECHECK_AFTER = timedelta(seconds=2)
_SHORTEST_PAUSE = timedelta(seconds=0.25)
_LONGEST_PAUSE = timedelta(minutes=1)
_PAUSE_PER_JOB_AHEAD = timedelta(seconds=1)
_LONGEST_PAUSE_IN_A_CROWD = timedelta(minutes=10)


class _Pause(NamedTuple):
    until: datetime
    reason: Reason


class Lifecycle:
    """Collects changes in memory. `update_job_state` then works out what they mean for the job."""

    def __init__(self, job: JobRecord, attempts: Iterable[AttemptRecord], now: datetime) -> None:
        self.job = job
        self.attempts = {attempt.remote_name: attempt for attempt in attempts}
        self.now = now
        self._pending_events: list[tuple[EventType, str, str | None]] = []
        self._last_changed: AttemptRecord | None = None
        self._pause: _Pause | None = None

    def live(self) -> list[AttemptRecord]:
        return [attempt for attempt in self.attempts.values() if attempt.active]

    def unplaced(self) -> tuple[int, ...]:
        """Return the replicas that need a new attempt."""
        return derive_state(self.job, list(self.attempts.values())).unplaced

    def place(
        self,
        replica: int,
        spec: Spec,
        installation: str,
        copies: Mapping[str, str] | None = None,
        resources: Resources | None = None,
        *,
        brings_files: bool = False,
        abilities: Abilities | None = None,
    ) -> None:
        """Give a replica a new attempt on this spec. It is due to be staged, or sent, at once.

        `abilities` are the platform's. They decide whether a retry's checkpoint must be sent there.
        """
        if replica not in self.unplaced():
            raise ValueError(f"replica {replica} of {self.job.id} needs no attempt")
        earlier = [attempt for attempt in self.attempts.values() if attempt.replica == replica]
        number = earlier[-1].number + 1 if earlier else 0
        if number == names.MAX_ATTEMPTS:
            self.request_end(Reason(Code.UNPLACEABLE, f"it was refused {number} times"))
            return
        refusals = [attempt for attempt in earlier if attempt.state is AttemptState.REFUSED]
        for refusal in refusals[:-REFUSALS_KEPT]:
            del self.attempts[refusal.remote_name]
        runs = [attempt for attempt in earlier if attempt.has_run]
        needs_checkpoint = (
            runs
            and abilities
            and abilities.takes_checkpoints(self.job.kind)
            and not (abilities.keeps_checkpoints and runs[-1].platform == spec.platform)
        )
        attempt = AttemptRecord(
            remote_name=names.remote_name(installation, self.job.id, replica, number),
            job_id=self.job.id,
            replica=replica,
            number=number,
            platform=spec.platform,
            kind=self.job.kind,
            nodes=self.job.nodes,
            spec=spec,
            created_at=self.now,
            cpu=resources.cpu if resources else None,
            memory_bytes=resources.memory if resources else None,
            copies=copies or {},
            run=len(runs),
            stage=Stage.DUE if brings_files or needs_checkpoint else None,
            collect=brings_files,
            due_at=self.now,
        )
        self.attempts[attempt.remote_name] = self._last_changed = attempt

    def update(self, attempt: AttemptRecord) -> None:
        """Replace an attempt. Raise `ValueError` if it has ended or may not enter the new state."""
        old = self.attempts[attempt.remote_name]
        if not old.active or not (
            old.state is attempt.state or old.state.may_become(attempt.state)
        ):
            raise ValueError(f"{old.remote_name} cannot go from {old.state} to {attempt.state}")
        attempt = self._apply_move_rules(old, attempt)
        needs_deadline = attempt.deadline is None or attempt.started_at != old.started_at
        if attempt.state is AttemptState.RUNNING and needs_deadline:
            attempt = copy_with(attempt, deadline=self._deadline(attempt))
        if attempt.state is AttemptState.RUNNING:
            self.job = copy_with(self.job, wait_until=None)
        elif attempt.state is AttemptState.FAILED:
            wait_until = self.now + self.job.max_wait if self.job.max_wait else None
            self.job = copy_with(self.job, wait_until=wait_until, queued_at=self.now)
        self.attempts[attempt.remote_name] = self._last_changed = attempt

    def refuse(self, attempt: AttemptRecord, reason: Reason | None) -> None:
        """End an attempt for which nothing was created."""
        self.update(status_updates.ended(attempt, AttemptState.REFUSED, reason, self.now))

    def reject(self, attempt: AttemptRecord, message: str, *, queue_only: bool = False) -> None:
        """End an attempt as `refuse` does, and never offer the job to that platform again.

        With `queue_only`, the platform's other queues may still be offered the job.
        """
        self.refuse(attempt, Reason(Code.REJECTED, f"{attempt.platform} rejected it: {message}"))
        rejecter = attempt.spec.queue_key if queue_only else attempt.platform
        self._change_shape(rejections={**self.job.rejections, rejecter: message})

    def leave_full_queue(self, attempt: AttemptRecord, reason: Reason) -> None:
        """End an attempt as `refuse` does, and have the job prefer other queues from now on."""
        self.refuse(attempt, reason)
        self._leave(attempt.spec.queue_key)

    def back_off(self, refused: AttemptRecord, reason: Reason, jobs_ahead: int) -> None:
        """Keep the job out of the queue for a while, and have it prefer other platforms after that.

        The pause doubles with each refusal of the replica. It also grows with `jobs_ahead`, the
        number of jobs that are backing off already, so that a large sweep does not flood a platform
        with creates. The tick then returns the job to its old place, as does any change to the job
        before then.
        """
        own = (each for each in self.attempts.values() if each.replica == refused.replica)
        refusals = sum(each.state is AttemptState.REFUSED for each in own)
        alone = min(_SHORTEST_PAUSE * 2**refusals, _LONGEST_PAUSE)
        in_turn = min(_PAUSE_PER_JOB_AHEAD * jobs_ahead, _LONGEST_PAUSE_IN_A_CROWD)
        self._pause = _Pause(self.now + max(alone, in_turn), reason)
        self._leave(refused.platform)

    def move(self, attempt: AttemptRecord, why: str) -> None:
        """Stop an attempt that waits in its platform's queue, and queue the job once it has."""
        self.note(EventType.MOVING, why, attempt.platform)
        self._make_due(copy_with(attempt, moving=why, stopping=True, move_at=None))

    def release(self, digest: str, shape: str, lane: str) -> None:
        """Let a saved job enter the queue. Its `max_wait` starts now."""
        runs = any(attempt.state is AttemptState.RUNNING for attempt in self.live())
        wait_until = self.now + self.job.max_wait if self.job.max_wait and not runs else None
        self.job = copy_with(
            self.job,
            saved=False,
            candidates=None,
            release=digest,
            shape=shape,
            lane=lane,
            queued_at=self.now,
            wait_until=wait_until,
        )

    def unblock(self) -> None:
        """Record that one of the job's dependencies has succeeded."""
        self.job = copy_with(self.job, blockers=self.job.blockers - 1, queued_at=self.now)

    def prioritize(self, prioritized: bool) -> None:
        """Put the job ahead of everyone's, or give it its usual turn again."""
        lane = shapes.with_precedence(self.job.lane or self.job.shape, prioritized)
        self.job = copy_with(self.job, prioritized=prioritized, lane=lane)

    def request_end(self, reason: Reason) -> None:
        """Ask for the job to end. This does nothing if it has ended or has been asked before."""
        if self.job.halt is None and not self.job.state.final:
            self.job = copy_with(self.job, halt=reason)

    def abandon(self, operator: str, why: str | None) -> None:
        """End the job now, without waiting for its platform to confirm that it has stopped."""
        message = f"abandoned by {operator}" + (f": {why}" if why else "")
        reason = Reason(Code.ABANDONED, message)
        self.request_end(reason)
        self.note(EventType.ABANDONED, message)
        for attempt in self.live():
            if not attempt.unsent:
                self.update(status_updates.ended(attempt, AttemptState.LOST, reason, self.now))

    def note(self, event: EventType, message: str, platform: str | None = None) -> None:
        """Add an event. `update_job_state` returns it, with the state that the job then has."""
        self._pending_events.append((event, message, platform))

    def enforce_time_limits(self) -> None:
        """Ask for the job to end if it is past its `max_runtime` or its `max_wait`."""
        if self.job.state.final:
            return
        job, live = self.job, self.live()
        if job.max_runtime and any(a.deadline and a.deadline <= self.now for a in live):
            limit = format_duration(job.max_runtime)
            self.request_end(
                Reason(Code.MAX_RUNTIME, f"ran longer than its max_runtime of {limit}")
            )
        if job.max_wait and job.wait_until and job.wait_until <= self.now:
            # The job may have started since it was last seen, so its platform is asked first.
            not_seen_since = [
                attempt
                for attempt in live
                if not attempt.unsent and (attempt.seen_at or job.created_at) < job.wait_until
            ]
            for attempt in not_seen_since:
                # Without a pause, a check that fails would be repeated in a tight loop.
                asked = attempt.trouble or attempt.misses
                self._make_due(attempt, _RECHECK_AFTER if asked else timedelta(0))
            if not not_seen_since:
                limit = format_duration(job.max_wait)
                self.request_end(
                    Reason(Code.MAX_WAIT, f"did not start within its max_wait of {limit}")
                )

    def update_job_state(self) -> list[Event]:
        """Derive the job's state, and return the events to store.

        If the job must end, this also marks its live attempts to be stopped.
        """
        before = self.job.state
        if not before.final:
            derived = derive_state(self.job, list(self.attempts.values()))
            if derived.halt:
                self.job = copy_with(self.job, halt=derived.halt)
                self._stop_attempts()
                derived = derive_state(self.job, list(self.attempts.values()))
            pause = self._pause if derived.unplaced else None
            self.job = copy_with(
                self.job,
                state=derived.state,
                reason=pause.reason if pause else derived.reason,
                unplaced=0 if pause else len(derived.unplaced),
                ended_at=self.now if derived.state.final else None,
                alarm_at=None if derived.halt or derived.state.final else self._next_alarm(),
            )
        if self.job.state is not before:
            platform = self._last_changed.platform if self._last_changed else None
            self.note(EventType.STATE, self._describe_state(), platform)
        pending, self._pending_events = self._pending_events, []
        job, state = self.job.id, self.job.state
        return [
            Event(at=self.now, job_id=job, platform=where, type=event, state=state, message=message)
            for event, message, where in pending
        ]

    def _change_shape(self, **changes: Any) -> None:
        """Change fields that placing reads, and so give the job another shape and lane."""
        job = self.job
        shape, lane = (
            shapes.after_change(each, changes) for each in (job.shape, job.lane or job.shape)
        )
        lane = shapes.with_precedence(lane, job.prioritized)
        self.job = copy_with(job, shape=shape, lane=lane, **changes)

    def _leave(self, place: str) -> None:
        """Record a platform or a queue as the one that the job left most recently."""
        left = (*(each for each in self.job.left if each != place), place)
        if left != tuple(self.job.left):
            self._change_shape(left=left)

    def _apply_move_rules(self, old: AttemptRecord, attempt: AttemptRecord) -> AttemptRecord:
        """Return the attempt with its move completed, cancelled or scheduled, as its state says."""
        if attempt.moving and attempt.state is AttemptState.STOPPED:
            if attempt.run_time and not attempt.stop_sent:
                # It ran between two polls and PCM did not stop it, so it must not run again.
                reason = Reason(Code.STOPPED_BY_PLATFORM, f"stopped by {attempt.platform}")
                return copy_with(attempt, moving=None, reason=reason)
            self._leave(attempt.platform)
            return copy_with(attempt, reason=Reason(Code.MOVED, attempt.moving))
        if attempt.state is AttemptState.RUNNING:
            if attempt.moving and not attempt.stop_sent and attempt.lease is None:
                # It has started before the stop was sent, so the move is no longer needed.
                attempt = copy_with(attempt, moving=None, stopping=False)
            return copy_with(attempt, move_at=None)
        if old.state is AttemptState.SUBMITTING and attempt.state is AttemptState.PENDING:
            wait = self.job.move_after
            return copy_with(attempt, move_at=self.now + wait if wait else None)
        return attempt

    def _deadline(self, attempt: AttemptRecord) -> datetime | None:
        if self.job.max_runtime is None:
            return None
        # A start that the platform reported may be a few seconds before the send, or after now.
        started_at = max(attempt.started_at or self.now, attempt.by_name().sent_at)
        return min(started_at, self.now) + self.job.max_runtime

    def _next_alarm(self) -> datetime | None:
        """Return when a tick must next enforce a time limit or end a pause, if there is any."""
        limits = [self.job.wait_until, *(attempt.deadline for attempt in self.live())]
        limits.append(self._pause.until if self._pause else None)
        soonest = min(filter(None, limits), default=None)
        return self.now + _RECHECK_AFTER if soonest and soonest <= self.now else soonest

    def _stop_attempts(self) -> None:
        for attempt in self.live():
            if attempt.unsent:
                self.refuse(attempt, self.job.halt)
            else:
                stopping = copy_with(
                    attempt, stopping=True, resend=False, move_at=None, moving=None
                )
                self._make_due(stopping)

    def _make_due(self, attempt: AttemptRecord, pause: timedelta = timedelta(0)) -> None:
        due_at = attempt.due_at or self.now + pause
        self.attempts[attempt.remote_name] = copy_with(attempt, due_at=due_at)

    def _describe_state(self) -> str:
        attempt = self._last_changed
        if self.job.reason:
            return self.job.reason.message
        if attempt is None:
            return str(self.job.state)
        if self.job.state is JobState.SUBMITTING:
            return (
                f"placed on {attempt.platform}, spec {attempt.spec.id} ({attempt.spec.describe()})"
            )
        return f"{self.job.state} on {attempt.platform}"
