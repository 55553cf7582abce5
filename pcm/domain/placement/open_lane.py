"""A lane while a placing pass works through it."""

from datetime import datetime

from pcm.domain.placement import fairness
from pcm.domain.placement.consumption import Bottleneck
from pcm.domain.placement.decisions import Decision
from pcm.domain.placement.lanes import Lane, Need
from pcm.domain.placement.queue_source import LaneJobs, WaitingJob
from pcm.domain.reasons import Reason


class OpenLane:
    """Keeps track of which of a lane's jobs have had a turn, have left, or must wait."""

    def __init__(self, jobs: LaneJobs, before: Lane | None) -> None:
        self._jobs = jobs
        self.first = next(jobs.oldest_first)
        self.head: WaitingJob | None = self.first
        """The oldest job that has not left."""
        self.since = max(self.first.queued_at, before.since if before else self.first.queued_at)
        self.weight = before.weight if before else 1
        self.needs: dict[Bottleneck, float] = {}
        self.decisions: dict[str, Decision] = {}
        """The decisions on the jobs that must wait, by job id."""
        self.is_unfinished = False
        """Whether the next pass must examine the lane again."""
        self._turns: dict[str, WaitingJob] = {}
        self._left: dict[str, WaitingJob] = {}
        self._shorter: WaitingJob | None = None

    @property
    def has_turns(self) -> bool:
        """Whether a job has been given a turn that it has not taken."""
        return bool(self._turns)

    @property
    def reason(self) -> Reason | None:
        """Why the oldest job waits."""
        decision = self.decisions.get(self.head.id) if self.head else None
        return decision.waiting if decision else None

    def add_turn(self, job: WaitingJob) -> None:
        if job.id not in self.decisions:
            self._turns[job.id] = job

    def take_turn(self, job_id: str) -> WaitingJob | None:
        """Return the job whose turn it is, or None if it had two turns and has taken the other."""
        job = self._turns.pop(job_id, None)
        return self.head if job and self.head and self.head.id == job_id else job

    def next_shorter(self) -> WaitingJob | None:
        """Return the shortest job, if it is shorter than the oldest and has not had a turn yet."""
        head, shortest = self.head, self._jobs.shortest
        if not (head and head.max_runtime and shortest and shortest < head.max_runtime):
            return None
        if self._shorter is None or self._shorter.id in self._left:
            remaining = (job for job in self._jobs.shortest_first if job.id not in self._left)
            self._shorter = job = next(remaining, None)
            if job and self.may_overtake(job):
                return job
        return None

    def may_overtake(self, job: WaitingJob) -> bool:
        """Return whether a job is shorter than the oldest, and so may go first."""
        limit = self.head.max_runtime if self.head else None
        return bool(limit and job.max_runtime and job.max_runtime < limit)

    def block(self, job: WaitingJob, decision: Decision) -> None:
        """Record that a job must wait, and for what."""
        self.decisions[job.id] = decision
        for bottleneck, obstacle in decision.waits_for.items():
            self.needs[bottleneck] = min(obstacle.need, self.needs.get(bottleneck, obstacle.need))

    def remove(self, job: WaitingJob, now: datetime) -> None:
        """Record that a job leaves the queue."""
        self._left[job.id] = job
        if job is self.head:
            self.head = next((x for x in self._jobs.oldest_first if x.id not in self._left), None)
            self.since = fairness.since_after_start(self.since, now)
            if self.head:
                self.since = max(self.since, self.head.queued_at)

    def record(self, due_at: datetime | None, pass_number: int) -> Lane:
        """Return what is to be remembered of the lane."""
        first, head = self.first, self.head
        gone = sum(x.max_runtime.total_seconds() for x in self._left.values() if x.max_runtime)
        shorter = self._shorter if self._shorter and self._shorter.id not in self._left else None
        return Lane(
            id=first.lane,
            user=first.user,
            org=first.org,
            priority=first.priority,
            prioritized=first.prioritized,
            jobs=max(self._jobs.size - len(self._left), 1) if head else 0,
            first_seq=(head or first).seq,
            since=self.since,
            weight=self.weight,
            shortest=shorter.max_runtime if shorter else self._jobs.shortest,
            total_runtime=max(self._jobs.total_runtime - gone, 0),
            needs=tuple(Need(*each) for each in self.needs.items()) if head else (),
            due_at=due_at if head else None,
            examined_in=pass_number,
        )
