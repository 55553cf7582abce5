"""Reads the queue from the database for the scheduler, in a few statements for many lanes."""

import heapq
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from datetime import datetime, timedelta
from functools import cached_property
from itertools import chain, islice
from typing import NamedTuple

from pcm.domain.billing.ledger import month_start
from pcm.domain.jobs.job_state import derive_state
from pcm.domain.jobs.records import JobRecord
from pcm.domain.jobs.sweeps import SweepRecord
from pcm.domain.placement.consumption import Owner, owners_of
from pcm.domain.placement.decisions import QueuedJob
from pcm.domain.placement.fairness import Claimant, Payer, Use
from pcm.domain.placement.fit import Request
from pcm.domain.placement.queue_source import JobChanged, LaneJobs, WaitingJob
from pcm.domain.states import AttemptState
from pcm.services.placement.snapshot import Snapshot
from pcm.store import attempts, jobs, ledger, queue, sweeps, usage
from pcm.store.database import StatementFailed, Transaction
from pcm.store.queue import LaneTotals

# So many of each lane's jobs are read at first. A lane with fewer needs no further statement.
_FRONT_DEPTH = 8
_DOCUMENTS_AT_ONCE = 64


class DryRunJob(NamedTuple):
    """The job of a `plan`. It is not stored, but gets the turn that it would have if it were."""

    job: WaitingJob
    request: Request


class StoredQueue:
    """The workers' `QueueSource`."""

    def __init__(
        self, tx: Transaction, snapshot: Snapshot, use: Use, dry_run: DryRunJob | None = None
    ) -> None:
        self._tx, self._snapshot, self._use, self._dry_run = tx, snapshot, use, dry_run
        self._requests: dict[str, Request | None] = {}
        self._changed: set[str] = set()
        self._upcoming: dict[str, WaitingJob] = {}
        """Jobs whose documents may be needed next, by shape."""
        self._sweeps: dict[str, SweepRecord] = {}
        if dry_run:
            self._requests[dry_run.job.id] = dry_run.request

    def read_lanes(self, lane_ids: Sequence[str]) -> dict[str, LaneJobs]:
        real = [each for each in lane_ids if each != queue.NO_LANE]
        fronts = queue.fronts(self._tx, real, _FRONT_DEPTH)
        totals = queue.totals(self._tx, [k for k, v in fronts.items() if len(v) == _FRONT_DEPTH])
        heads = [front[0] for front in fronts.values()]
        found = {key: self._lane(front, totals.get(key)) for key, front in fronts.items()}
        if self._dry_run and (job := self._dry_run.job).lane in lane_ids:
            found[job.lane] = _with_last(found.get(job.lane), job)
            heads.append(job)
        self.measure({owner for job in heads for owner in owners_of(job.user, job.org)})
        self._load_sweeps({job.sweep_id for job in heads if job.sweep_id})
        self._load_requests(heads)
        if self._dry_run:
            self._snapshot.measure_loads([self._dry_run.request.document])
        return found

    def measure(self, owners: Collection[Owner]) -> None:
        self._snapshot.measure(owners)

    def find(self, job_id: str) -> WaitingJob | None:
        return queue.get(self._tx, job_id)

    def request(self, job: WaitingJob) -> Request | None:
        if job.id not in self._requests:
            self._upcoming.pop(job.shape, None)
            self._load_requests([job, *islice(self._upcoming.values(), _DOCUMENTS_AT_ONCE)])
        if job.id in self._changed:
            raise JobChanged
        return self._requests[job.id]

    def queued_job(self, job: WaitingJob, claimant: Claimant) -> QueuedJob:
        sweep = self._sweeps.get(job.sweep_id or "")
        if job.replicas == 1 or self._is_dry_run(job.id):
            return QueuedJob(claimant, range(job.replicas), sweep=sweep)
        (record,) = jobs.get(self._tx, [job.id])
        its_attempts = attempts.of_jobs(self._tx, [job.id])[job.id]
        started = any(attempt.active for attempt in its_attempts)
        elsewhere = Counter(
            attempt.platform
            for attempt in its_attempts
            if attempt.active or attempt.state is AttemptState.SUCCEEDED
        )
        unplaced = derive_state(record, its_attempts).unplaced
        return QueuedJob(claimant, unplaced, elsewhere, None if started else sweep)

    def recent_use(self, who: Payer | str) -> float:
        return self._use(who)

    def next_month(self) -> datetime:
        return self._next_month

    def is_fatal(self, error: Exception, job_id: str) -> bool:
        """A failed statement ends the transaction, and a plan's error belongs to its caller."""
        return isinstance(error, StatementFailed) or self._is_dry_run(job_id)

    @cached_property
    def _next_month(self) -> datetime:
        zone = ledger.zone(self._tx)
        return month_start(month_start(self._tx.now, zone) + timedelta(days=35), zone)

    def _is_dry_run(self, job_id: str) -> bool:
        return self._dry_run is not None and self._dry_run.job.id == job_id

    def _lane(self, front: list[WaitingJob], totals: LaneTotals | None) -> LaneJobs:
        """Return a lane's jobs. Without `totals`, `front` has all of them."""
        if totals:
            oldest = self._announced(chain([front], queue.pages_after(self._tx, front[-1])))
            shortest = self._announced(queue.pages_by_runtime(self._tx, front[0].lane))
            return LaneJobs(oldest, shortest, *totals)
        by_runtime = sorted((job for job in front if job.max_runtime), key=_runtime)
        total = sum(map(_runtime, by_runtime), timedelta(0)).total_seconds()
        lowest = by_runtime[0].max_runtime if by_runtime else None
        return LaneJobs(self._announced([front]), iter(by_runtime), len(front), lowest, total)

    def _announced(self, pages: Iterable[list[WaitingJob]]) -> Iterator[WaitingJob]:
        """Yield the jobs, and note those that follow, so that documents are read in batches."""
        for page in pages:
            yield page[0]
            self._upcoming |= {job.shape: job for job in page[1:]}
            yield from page[1:]

    def _load_requests(self, wanted: Sequence[WaitingJob]) -> None:
        by_id = {job.id: job for job in wanted if job.id not in self._requests}
        if not by_id:
            return
        readable = []
        for record, document in jobs.with_documents(self._tx, list(by_id)):
            self._requests[record.id] = None
            self._upcoming.pop(record.shape, None)
            if _has_changed(record, by_id[record.id]):
                self._changed.add(record.id)
            elif document:
                readable.append((record, document))
        self._snapshot.measure_loads(document for _, document in readable)
        for (record, _), request in zip(readable, self._snapshot.requests(readable), strict=True):
            self._requests[record.id] = request

    def _load_sweeps(self, ids: set[str]) -> None:
        new = list(ids - self._sweeps.keys())
        self._sweeps |= sweeps.get(self._tx, new)
        self._snapshot.placement.sweep_jobs += usage.by_sweep(self._tx, new)


def _has_changed(record: JobRecord, job: WaitingJob) -> bool:
    """Return whether a rejection, a move or a release has committed since the lane was read."""
    return (record.shape, record.lane) != (job.shape, job.lane)


def _with_last(lane: LaneJobs | None, job: WaitingJob) -> LaneJobs:
    """Return the lane with one more job at its end."""
    lane = lane or LaneJobs(iter(()), iter(()), 0, None, 0)
    return LaneJobs(
        chain(lane.oldest_first, [job]),
        heapq.merge(lane.shortest_first, [job], key=_runtime),
        lane.size + 1,
        min(filter(None, (lane.shortest, job.max_runtime)), default=None),
        lane.total_runtime + _runtime(job).total_seconds(),
    )


def _runtime(job: WaitingJob) -> timedelta:
    return job.max_runtime or timedelta(0)
