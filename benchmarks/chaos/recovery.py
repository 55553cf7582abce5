"""Measures how long work took to resume after each fault.

A fault's recovery time is that of the slowest work that was pending when the fault ended.
"""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import combinations

from benchmarks.chaos.evidence import Evidence, InjectedFault, RemoteJob, ReportedJob
from benchmarks.chaos.limits import Budget, Limit
from benchmarks.chaos.load import PlannedJob
from benchmarks.chaos.schedule import CONTROL, ON_WORKERS, STORAGE, FaultKind
from benchmarks.chaos.spending import Spending

Span = tuple[float, float]

# No work is possible during these faults. Losing beat is not one of them, and neither is losing one
# of a queue's two workers.
_BLOCKING_FAULTS = (
    FaultKind.RESTART_REDIS,
    FaultKind.FREEZE_REDIS,
    FaultKind.RESTART_POSTGRES,
    FaultKind.OUTAGE,
    FaultKind.HANG,
    FaultKind.THROTTLE,
    FaultKind.STORAGE_OUTAGE,
)


@dataclass(frozen=True)
class PendingWork:
    """A period in which a job waited for PCM to start it, stop it, see it end or collect it."""

    what: str
    platform: str
    since: float
    until: float
    also_needs: tuple[str, ...] = ()
    """Storage, if the work moves files, and the platform that they must first be collected from."""

    @property
    def needs(self) -> tuple[str, ...]:
        return (self.platform, *self.also_needs)


@dataclass(frozen=True)
class Recovery:
    injected: InjectedFault
    slowest: PendingWork
    seconds: float
    """The recovery time, without the periods in which other faults made work impossible."""
    elapsed: float
    """The time until all the pending work was done, with nothing subtracted."""

    def describe(self) -> str:
        fault = self.injected.fault
        return (
            f"after {fault.kind} ({fault.queue}, planned at {fault.at:.0f} s) it took"
            f" {self.seconds:.1f} s to {self.slowest.what} on {self.slowest.platform}"
        )


def recoveries(
    evidence: Evidence,
    known: Sequence[RemoteJob],
    surplus: Sequence[RemoteJob],
    stopping: Sequence[Spending],
) -> list[Recovery]:
    """Return a `Recovery` for each fault that ended while some work was pending.

    `stopping` has the spending under each budget that stops running jobs.
    """
    by_number = {each.job_number: each for each in evidence.reported_jobs}
    runs = defaultdict(list)
    for remote in sorted(known, key=lambda each: each.created_at):
        runs[remote.job_number].append(remote)
    all_work = [
        work
        for reported in evidence.reported_jobs
        if reported.job_number in evidence.receipts
        for work in _pending_work(evidence, reported, runs, by_number)
    ]
    all_work += [
        PendingWork(f"collect {x.attempt}", x.platform, x.asked_at, x.ready_at, (STORAGE,))
        for x in evidence.collections
    ]
    all_work += [
        PendingWork(f"stop {x.name}", x.platform, x.created_at, x.ended_at) for x in surplus
    ]
    for spending in stopping:
        due_at = spending.exhausted_at(earliest=False)
        all_work += [
            PendingWork(
                f"stop {x.name} for its budget", x.platform, max(due_at, x.created_at), x.ended_at
            )
            for x in spending.runs
        ]
    found = []
    for injected in evidence.injected_faults:
        pending = [
            x
            for x in all_work
            if x.since <= injected.ended_at < x.until
            and any(_affects(injected, each) for each in x.needs)
        ]
        last = {work.needs: work for work in sorted(pending, key=lambda work: work.until)}
        if measured := [_measure(evidence, injected, work) for work in last.values()]:
            worst = max(measured, key=lambda each: each.seconds)
            found.append(replace(worst, elapsed=max(each.elapsed for each in measured)))
    return found


def limits_on(evidence: Evidence, planned: PlannedJob) -> frozenset[Limit | Budget]:
    """Return the limits that may rightly keep the job in the queue."""
    every: list[Limit | Budget] = [*evidence.limits, *evidence.budgets]
    platforms = planned.platforms or [None]
    return frozenset(x for x in every if any(x.covers(planned, each) for each in platforms))


def ready_at(evidence: Evidence, number: int, reported_jobs: Mapping[int, ReportedJob]) -> float:
    """Return from when a job waited for PCM: its submit, its release or its dependency's end."""
    planned, receipt = evidence.planned_jobs[number], evidence.receipts[number]
    if planned.after is not None and planned.after in reported_jobs:
        return max(receipt.sent_at, reported_jobs[planned.after].ended_at)
    return receipt.sent_at if planned.release_after is None else receipt.release_sent_at


def impossible_periods(injected_faults: Sequence[InjectedFault], platform: str) -> list[Span]:
    """Return the periods in which faults made work on this platform impossible."""
    blocked = (
        (each.began_at, each.ended_at)
        for each in injected_faults
        if each.fault.kind in _BLOCKING_FAULTS and _affects(each, platform)
    )
    return [*blocked, *_both_workers_down(injected_faults, platform)]


def _pending_work(
    evidence: Evidence,
    reported: ReportedJob,
    all_runs: Mapping[int, Sequence[RemoteJob]],
    reported_jobs: Mapping[int, ReportedJob],
) -> Iterator[PendingWork]:
    planned, runs = evidence.planned_jobs[reported.job_number], all_runs[reported.job_number]
    files = _files_come_from(planned, all_runs)
    receipt = evidence.receipts[reported.job_number]
    ready = ready_at(evidence, planned.number, reported_jobs)
    job, last_end = reported.job_id, max((each.ended_at for each in runs), default=math.inf)
    if not limits_on(evidence, planned):
        for replica in range(planned.replicas):
            since = ready
            for run in (each for each in runs if each.replica == replica):
                yield PendingWork(f"start {job}", run.platform, since, run.created_at, files)
                since = run.ended_at
        if not runs:
            platform = planned.platform or CONTROL
            yield PendingWork(f"start {job}", platform, ready, reported.ended_at, files)
    elif runs:
        # A job under a limit may rightly wait, so its start is timed from when it was placed.
        first = runs[0]
        placed_at = max((x for x in reported.placed_at if x < first.created_at), default=math.inf)
        yield PendingWork(f"start {job}", first.platform, placed_at, first.created_at, files)
    for run in runs:
        deadline = (run.started_at or run.created_at) + (planned.max_runtime or math.inf)
        stop_due_at = min(receipt.stop_sent_at, deadline)
        yield PendingWork(f"stop {job}", run.platform, stop_due_at, run.ended_at)
        if run.ended_at == last_end and run.phase == reported.state:
            yield PendingWork(f"see {job} end", run.platform, last_end, reported.ended_at)


def _files_come_from(
    planned: PlannedJob, runs: Mapping[int, Sequence[RemoteJob]]
) -> tuple[str, ...]:
    if not planned.project:
        return ()
    sources = () if planned.after is None else runs.get(planned.after, ())[-1:]
    return (STORAGE, *(each.platform for each in sources))


def _measure(evidence: Evidence, injected: InjectedFault, work: PendingWork) -> Recovery:
    start, end = injected.ended_at, min(work.until, evidence.closed_at)
    impossible = (
        x for each in work.needs for x in impossible_periods(evidence.injected_faults, each)
    )
    excused = _union_length(((begin, min(until, end)) for begin, until in impossible), start)
    return Recovery(injected, work, end - start - excused, end - start)


def _both_workers_down(injected_faults: Sequence[InjectedFault], platform: str) -> Iterator[Span]:
    """Yield the periods when both workers of the platform's or the control queue were down."""
    worker_faults = [
        x for x in injected_faults if x.fault.kind in ON_WORKERS and _affects(x, platform)
    ]
    for one, other in combinations(worker_faults, 2):
        if one.fault.queue == other.fault.queue and one.fault.worker != other.fault.worker:
            yield max(one.began_at, other.began_at), min(one.ended_at, other.ended_at)


def _affects(injected: InjectedFault, platform: str) -> bool:
    return injected.fault.queue in (CONTROL, platform)


def _union_length(spans: Iterable[Span], start: float) -> float:
    """Return how much time after `start` is covered by at least one of the spans."""
    total = 0.0
    for begin, end in sorted(spans):
        if end > (begin := max(begin, start)):
            total, start = total + end - begin, end
    return total
