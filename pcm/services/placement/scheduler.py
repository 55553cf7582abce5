"""One round of deciding on the queue. It only reads, so `plan` and `why` can run it too."""

import sys
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from itertools import chain

from pcm.config import Config
from pcm.domain.jobs.job_state import derive_state
from pcm.domain.jobs.records import UNREADABLE, JobRecord
from pcm.domain.placement import fairness
from pcm.domain.placement.decisions import Candidates, Decision, QueuedJob
from pcm.domain.placement.fairness import FairQueue, Payer, Ticket
from pcm.domain.placement.fit import Request
from pcm.domain.reasons import Code, Reason
from pcm.domain.states import AttemptState
from pcm.services.placement import snapshot
from pcm.services.shared import metering
from pcm.store import attempts, jobs, queue, sweeps, usage
from pcm.store.database import StatementFailed, Transaction
from pcm.store.queue import Waiting

BATCH = 500
_PAGE = 100


@dataclass(frozen=True)
class _Line:
    """The waiting jobs of one shape. The oldest speaks for all."""

    head: JobRecord
    candidates: Candidates | None
    rest: Iterator[Waiting]

    def ticket(self, job: Waiting) -> Ticket:
        return Ticket(-self.head.priority, *job, Payer(self.head.org, self.head.user))


@dataclass(frozen=True)
class DryRunJob:
    """A job that is not stored, and takes the turn that it would have if it were."""

    job: JobRecord
    request: Request


class Round:
    def __init__(
        self, tx: Transaction, config: Config, dry_run_job: DryRunJob | None = None
    ) -> None:
        self._tx = tx
        self._newcomer = dry_run_job
        active_usage = usage.active_usage(tx)
        self.placement = snapshot.with_usage(tx, config, active_usage)
        self.admitted: dict[str, Decision] = {}
        self.unschedulable: dict[str, Reason] = {}
        self.blocked: dict[str, tuple[Candidates, Decision]] = {}
        """By shape: what stopped the first of its jobs that must wait."""
        self.faults: dict[str, Exception] = {}
        """The jobs whose judging failed. Their lines sit this round out."""

        heads = queue.heads(tx)
        self._lines = self._read_lines(heads)
        if dry_run_job:
            heads += self._join(dry_run_job)
        sweep_ids = list({x.head.sweep_id for x in self._lines.values() if x.head.sweep_id})
        self._sweeps = sweeps.get(tx, sweep_ids)
        self.placement.sweep_jobs = usage.by_sweep(tx, sweep_ids)
        tickets = [self._lines[x.shape].ticket(x) for x in heads if x.shape in self._lines]
        rivals = len({ticket.payer for ticket in tickets}) > 1
        self._decide(FairQueue(tickets, metering.recent_use(tx, active_usage) if rivals else {}))

    @property
    def job_ids(self) -> list[str]:
        """The jobs to change."""
        return [*self.admitted, *self.unschedulable]

    @property
    def full(self) -> bool:
        return len(self.admitted) + len(self.unschedulable) >= BATCH

    def foresee(self, dry_run_job: DryRunJob) -> tuple[Candidates, Decision]:
        """What becomes of the newcomer, once any backlog of creates has cleared."""
        job, candidates = dry_run_job.job, self.placement.candidates(dry_run_job.request)
        _, ahead = self.blocked.get(job.shape, (None, Decision()))
        if job.id in self.admitted:
            return candidates, self.admitted[job.id]
        if ahead.waiting and ahead.waiting.code is not Code.IN_LINE:
            return candidates, replace(ahead, placed={})
        applicant = QueuedJob(job.id, range(job.replicas))
        return candidates, self.placement.admit(candidates, applicant, paced=False)

    def _join(self, dry_run_job: DryRunJob) -> list[Waiting]:
        """Put it last in its line. Returns it if that line is new, since it is then a head."""
        job = dry_run_job.job
        last = Waiting(sys.maxsize, job.id, job.shape)
        if line := self._lines.get(job.shape):
            self._lines[job.shape] = replace(line, rest=chain(line.rest, [last]))
            return []
        self._lines[job.shape] = _Line(
            job, self.placement.candidates(dry_run_job.request), iter(())
        )
        return [last]

    def _is_newcomer(self, job_id: str) -> bool:
        return self._newcomer is not None and self._newcomer.job.id == job_id

    def _decide(self, turns: FairQueue) -> None:
        for ticket in turns:
            with self._judging(ticket.job_id):
                self._take_turn(self._lines[ticket.shape], ticket, turns)
            if self.full:
                return

    def _take_turn(self, line: _Line, ticket: Ticket, turns: FairQueue) -> None:
        if line.candidates is None:
            self.unschedulable[ticket.job_id] = Reason(Code.UNPLACEABLE, UNREADABLE)
            return
        if unschedulable_reason := line.candidates.unschedulable_reason():
            self.unschedulable[ticket.job_id] = unschedulable_reason
        elif not self._admit(line.candidates, self._applicant(line, ticket), ticket, turns):
            return
        if not self.full and (following := next(line.rest, None)):
            turns.push(line.ticket(following))

    @contextmanager
    def _judging(self, job_id: str) -> Iterator[None]:
        try:
            yield
        except StatementFailed:
            raise
        except Exception as error:
            if self._is_newcomer(job_id):
                raise
            self.faults[job_id] = error

    def _admit(
        self, candidates: Candidates, job: QueuedJob, ticket: Ticket, turns: FairQueue
    ) -> bool:
        """Whether the job is wholly placed, so that the next in its line may try."""
        decision = self.placement.admit(candidates, job, paced=not self._is_newcomer(job.job_id))
        if decision.placed:
            self.admitted[job.job_id] = decision
        nodes = candidates.request.document.resources.nodes
        for option in decision.placed.values():
            turns.charge(ticket.payer, fairness.weight(option.demand.cards, nodes))
        if decision.waiting:
            self.blocked[ticket.shape] = (candidates, decision)
        return decision.waiting is None

    def _applicant(self, line: _Line, ticket: Ticket) -> QueuedJob:
        job_id, sweep = ticket.job_id, self._sweeps.get(line.head.sweep_id or "")
        if line.head.replicas == 1 or self._is_newcomer(job_id):
            return QueuedJob(job_id, range(line.head.replicas), sweep=sweep)
        (job,) = jobs.get(self._tx, [job_id])
        made = attempts.of_jobs(self._tx, [job_id])[job_id]
        standing = [x for x in made if x.active or x.state is AttemptState.SUCCEEDED]
        started = any(attempt.active for attempt in made)
        elsewhere = Counter(attempt.platform for attempt in standing)
        return QueuedJob(
            job_id, derive_state(job, made).unplaced, elsewhere, None if started else sweep
        )

    def _read_lines(self, heads: list[Waiting]) -> dict[str, _Line]:
        tx, waiting = self._tx, {head.job_id: head for head in heads}
        # One that has just been rejected or moved no longer speaks for its line.
        records = [x for x in jobs.get(tx, list(waiting)) if x.shape == waiting[x.id].shape]
        documents = jobs.documents(tx, list(waiting))
        readable = [(job, documents[job.id]) for job in records if job.id in documents]
        requests = dict(
            zip((job.id for job, _ in readable), snapshot.requests(tx, readable), strict=True)
        )
        lines = {}
        for job in records:
            with self._judging(job.id):
                head, request = waiting[job.id], requests.get(job.id)
                candidates = self.placement.candidates(request) if request else None
                lines[head.shape] = _Line(job, candidates, _line_behind(tx, head))
        return lines


def _line_behind(tx: Transaction, job: Waiting) -> Iterator[Waiting]:
    while page := queue.behind(tx, job, _PAGE):
        yield from page
        if len(page) < _PAGE:
            return
        job = page[-1]
