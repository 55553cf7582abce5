"""Decides which queued jobs start now, and where.

Jobs that are alike in all that placing reads have the same *shape*, and each shape has a queue of
its own. The scheduler takes the first job of each queue in fair-share order. After admitting one,
it considers the next job of that shape. A job that must wait blocks only its own shape.

It reads the database and never writes. `placing` stores its decisions, and `plan` and `why` run
the same code and only show them.
"""

import sys
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import chain

from pcm.config import Config
from pcm.domain.jobs.job_state import derive_state
from pcm.domain.jobs.records import UNREADABLE_DOCUMENT, JobRecord
from pcm.domain.jobs.sweeps import SweepRecord
from pcm.domain.placement import fairness
from pcm.domain.placement.decisions import Candidates, Decision, Placement, QueuedJob
from pcm.domain.placement.fairness import FairQueue, Payer, Ticket
from pcm.domain.placement.fit import Request
from pcm.domain.reasons import Code, Reason
from pcm.domain.states import AttemptState
from pcm.services.placement import snapshot
from pcm.services.shared import metering
from pcm.store import attempts, jobs, queue, sweeps, usage
from pcm.store.database import StatementFailed, Transaction
from pcm.store.queue import Waiting

MAX_JOBS_PER_PASS = 500
_PAGE_SIZE = 100


@dataclass
class Schedule:
    """What the scheduler decided in one pass."""

    admitted: dict[str, Decision] = field(default_factory=dict)
    """The jobs, by id, of which at least one replica can start now."""
    unschedulable: dict[str, Reason] = field(default_factory=dict)
    """The jobs, by id, that no platform can ever run."""
    blocked: dict[str, tuple[Candidates, Decision]] = field(default_factory=dict)
    """For each shape that has a job which must wait, why the first such job waits."""
    errors: dict[str, Exception] = field(default_factory=dict)
    """The jobs that raised while being evaluated. Their shapes are skipped until the next pass."""

    @property
    def job_ids(self) -> list[str]:
        """The jobs that have to be changed to carry out the decisions."""
        return [*self.admitted, *self.unschedulable]

    @property
    def full(self) -> bool:
        """Whether the pass stopped at its limit, so that another is needed."""
        return len(self.admitted) + len(self.unschedulable) >= MAX_JOBS_PER_PASS


@dataclass(frozen=True)
class DryRunJob:
    """The job of a `plan`. It is not stored, but gets the turn that it would have if it were."""

    job: JobRecord
    request: Request


def schedule(tx: Transaction, config: Config) -> Schedule:
    """Run one pass over the queue, and return its decisions."""
    active_usage = usage.active_usage(tx)
    return _Scheduler(tx, snapshot.with_usage(tx, config, active_usage)).run(active_usage)


def predict(tx: Transaction, config: Config, dry_run: DryRunJob) -> tuple[Candidates, Decision]:
    """Return what would happen to a job that was submitted now.

    A wait for earlier creates to be answered is ignored, since it lasts only moments.
    """
    active_usage = usage.active_usage(tx)
    placement = snapshot.with_usage(tx, config, active_usage)
    decided = _Scheduler(tx, placement, dry_run).run(active_usage)
    job, candidates = dry_run.job, placement.candidates(dry_run.request)
    if job.id in decided.admitted:
        return candidates, decided.admitted[job.id]
    _, job_ahead = decided.blocked.get(job.shape, (None, Decision()))
    if job_ahead.waiting and job_ahead.waiting.code is not Code.IN_LINE:
        return candidates, replace(job_ahead, placed={})
    queued = QueuedJob(job.id, range(job.replicas))
    return candidates, placement.admit(candidates, queued, paced=False)


@dataclass(frozen=True)
class _ShapeQueue:
    """The waiting jobs of one shape. What is worked out for the oldest applies to all of them."""

    head: JobRecord
    candidates: Candidates | None
    """None if the oldest job's document cannot be read."""
    rest: Iterator[Waiting]

    def ticket(self, job: Waiting) -> Ticket:
        """Return the job's entry for the fair queue."""
        return Ticket(-self.head.priority, *job, Payer(self.head.org, self.head.user))


class _Scheduler:
    """The working state of one pass. Each admission uses up capacity in `placement`."""

    def __init__(
        self, tx: Transaction, placement: Placement, dry_run: DryRunJob | None = None
    ) -> None:
        self._tx = tx
        self._placement = placement
        self._dry_run = dry_run
        self._queues: dict[str, _ShapeQueue] = {}
        self._sweeps: dict[str, SweepRecord] = {}
        self._schedule = Schedule()

    def run(self, active_usage: list[usage.ActiveUsage]) -> Schedule:
        heads = queue.heads(self._tx)
        self._load_queues(heads)
        if self._dry_run:
            heads += self._enqueue_dry_run(self._dry_run)
        self._load_sweeps()
        fair_queue = self._order_fairly(heads, active_usage)
        for ticket in fair_queue:
            try:
                self._decide(ticket, fair_queue)
            except Exception as error:
                if self._fails_the_pass(error, ticket.job_id):
                    raise
                self._schedule.errors[ticket.job_id] = error
            if self._schedule.full:
                break
        return self._schedule

    def _load_queues(self, heads: list[Waiting]) -> None:
        tx, by_id = self._tx, {head.job_id: head for head in heads}
        # A rejection or a move changes a job's shape. If one has committed since `heads` was read,
        # that job no longer represents its old queue.
        records = [job for job in jobs.get(tx, list(by_id)) if job.shape == by_id[job.id].shape]
        documents = jobs.documents(tx, list(by_id))
        readable = [(job, documents[job.id]) for job in records if job.id in documents]
        requests = dict(
            zip((job.id for job, _ in readable), snapshot.requests(tx, readable), strict=True)
        )
        for job in records:
            request = requests.get(job.id)
            try:
                candidates = self._placement.candidates(request) if request else None
            except Exception as error:
                if self._fails_the_pass(error, job.id):
                    raise
                self._schedule.errors[job.id] = error
            else:
                rest = _jobs_behind(tx, by_id[job.id])
                self._queues[job.shape] = _ShapeQueue(job, candidates, rest)

    def _enqueue_dry_run(self, dry_run: DryRunJob) -> list[Waiting]:
        """Put the job last in its shape's queue. Return it if it is the head of a new queue."""
        job = dry_run.job
        last = Waiting(sys.maxsize, job.id, job.shape)
        if existing := self._queues.get(job.shape):
            self._queues[job.shape] = replace(existing, rest=chain(existing.rest, [last]))
            return []
        candidates = self._placement.candidates(dry_run.request)
        self._queues[job.shape] = _ShapeQueue(job, candidates, iter(()))
        return [last]

    def _load_sweeps(self) -> None:
        ids = list({each.head.sweep_id for each in self._queues.values() if each.head.sweep_id})
        self._sweeps = sweeps.get(self._tx, ids)
        self._placement.sweep_jobs = usage.by_sweep(self._tx, ids)

    def _order_fairly(
        self, heads: list[Waiting], active_usage: list[usage.ActiveUsage]
    ) -> FairQueue:
        tickets = [
            self._queues[head.shape].ticket(head) for head in heads if head.shape in self._queues
        ]
        # Recent use costs a query, and matters only when several payers compete.
        competing = len({ticket.payer for ticket in tickets}) > 1
        return FairQueue(tickets, metering.recent_use(self._tx, active_usage) if competing else {})

    def _decide(self, ticket: Ticket, fair_queue: FairQueue) -> None:
        """Decide on one job. Unless it must wait, give the next job of its shape a turn."""
        shape_queue = self._queues[ticket.shape]
        if shape_queue.candidates is None:
            self._schedule.unschedulable[ticket.job_id] = Reason(
                Code.UNPLACEABLE, UNREADABLE_DOCUMENT
            )
            return
        if reason := shape_queue.candidates.unschedulable_reason():
            self._schedule.unschedulable[ticket.job_id] = reason
        elif not self._admit(shape_queue.candidates, ticket, fair_queue):
            return
        if not self._schedule.full and (following := next(shape_queue.rest, None)):
            fair_queue.push(shape_queue.ticket(following))

    def _admit(self, candidates: Candidates, ticket: Ticket, fair_queue: FairQueue) -> bool:
        """Admit as many of the job's replicas as can start. Return whether that is all of them."""
        job = self._queued_job(ticket)
        decision = self._placement.admit(candidates, job, paced=not self._is_dry_run(job.job_id))
        if decision.placed:
            self._schedule.admitted[job.job_id] = decision
        nodes = candidates.request.document.resources.nodes
        for option in decision.placed.values():
            fair_queue.charge(ticket.payer, fairness.weight(option.demand.cards, nodes))
        if decision.waiting:
            self._schedule.blocked[ticket.shape] = (candidates, decision)
        return decision.waiting is None

    def _queued_job(self, ticket: Ticket) -> QueuedJob:
        """Return which of the job's replicas need a platform, and where the others are."""
        job_id, head = ticket.job_id, self._queues[ticket.shape].head
        sweep = self._sweeps.get(head.sweep_id or "")
        if head.replicas == 1 or self._is_dry_run(job_id):
            return QueuedJob(job_id, range(head.replicas), sweep=sweep)
        (job,) = jobs.get(self._tx, [job_id])
        its_attempts = attempts.of_jobs(self._tx, [job_id])[job_id]
        started = any(attempt.active for attempt in its_attempts)
        elsewhere = Counter(
            attempt.platform
            for attempt in its_attempts
            if attempt.active or attempt.state is AttemptState.SUCCEEDED
        )
        unplaced = derive_state(job, its_attempts).unplaced
        return QueuedJob(job_id, unplaced, elsewhere, None if started else sweep)

    def _is_dry_run(self, job_id: str) -> bool:
        return self._dry_run is not None and self._dry_run.job.id == job_id

    def _fails_the_pass(self, error: Exception, job_id: str) -> bool:
        """A failed statement ends the transaction, and a plan's error belongs to its caller."""
        return isinstance(error, StatementFailed) or self._is_dry_run(job_id)


def _jobs_behind(tx: Transaction, job: Waiting) -> Iterator[Waiting]:
    """Yield the later jobs of the same shape. They are read a page at a time, when needed."""
    while page := queue.next_of_shape(tx, job, _PAGE_SIZE):
        yield from page
        if len(page) < _PAGE_SIZE:
            return
        job = page[-1]
