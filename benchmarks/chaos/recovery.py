"""Measures how long work took to resume after each fault.

A fault's recovery time is that of the slowest work that was pending when the fault ended.
"""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import combinations

from benchmarks.chaos.evidence import Evidence, InjectedFault, RemoteJob, ReportedJob
from benchmarks.chaos.schedule import CONTROL, ON_WORKERS, FaultKind

# No work is possible during these faults. Losing beat is not one of them, and neither is losing one
# of a queue's two workers.
_BLOCKING_FAULTS = (
    FaultKind.RESTART_REDIS,
    FaultKind.FREEZE_REDIS,
    FaultKind.RESTART_POSTGRES,
    FaultKind.OUTAGE,
    FaultKind.HANG,
    FaultKind.THROTTLE,
)


@dataclass(frozen=True)
class PendingWork:
    """A period in which a job waited for PCM to start it, stop it or notice its end."""

    what: str
    platform: str
    since: float
    until: float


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
    evidence: Evidence, known: Sequence[RemoteJob], surplus: Sequence[RemoteJob]
) -> list[Recovery]:
    """Return a `Recovery` for each fault that ended while some work was pending."""
    runs = defaultdict(list)
    for remote in sorted(known, key=lambda each: each.created_at):
        runs[remote.job_number].append(remote)
    all_work = [
        work
        for reported in evidence.reported_jobs
        if reported.job_number in evidence.receipts
        for work in _pending_work(evidence, reported, runs[reported.job_number])
    ]
    all_work += [
        PendingWork(f"stop {x.name}", x.platform, x.created_at, x.ended_at) for x in surplus
    ]
    found = []
    for injected in evidence.injected_faults:
        pending = [
            x
            for x in all_work
            if x.since <= injected.ended_at < x.until and _affects(injected, x.platform)
        ]
        last = {work.platform: work for work in sorted(pending, key=lambda work: work.until)}
        if measured := [_measure(evidence, injected, work) for work in last.values()]:
            worst = max(measured, key=lambda each: each.seconds)
            found.append(replace(worst, elapsed=max(each.elapsed for each in measured)))
    return found


def _pending_work(
    evidence: Evidence, reported: ReportedJob, runs: Sequence[RemoteJob]
) -> Iterator[PendingWork]:
    planned = evidence.planned_jobs[reported.job_number]
    receipt = evidence.receipts[reported.job_number]
    ready_at = receipt.sent_at if planned.release_after is None else receipt.release_sent_at
    job, last_end = reported.job_id, max((each.ended_at for each in runs), default=math.inf)
    # A job under a quota may rightly wait, so its start is not timed.
    if not any(planned.user in quota.users for quota in evidence.quotas):
        for replica in range(planned.replicas):
            since = ready_at
            for run in (each for each in runs if each.replica == replica):
                yield PendingWork(f"start {job}", run.platform, since, run.created_at)
                since = run.ended_at
        if not runs:
            yield PendingWork(
                f"start {job}", planned.platform or CONTROL, ready_at, reported.ended_at
            )
    for run in runs:
        yield PendingWork(f"stop {job}", run.platform, receipt.stop_sent_at, run.ended_at)
        if run.ended_at == last_end and run.phase == reported.state:
            yield PendingWork(f"see {job} end", run.platform, last_end, reported.ended_at)


def _measure(evidence: Evidence, injected: InjectedFault, work: PendingWork) -> Recovery:
    start, end = injected.ended_at, min(work.until, evidence.closed_at)
    blocked = (
        (each.began_at, min(each.ended_at, end))
        for each in evidence.injected_faults
        if each.fault.kind in _BLOCKING_FAULTS and _affects(each, work.platform)
    )
    no_workers = (
        (down_at, min(up_at, end))
        for down_at, up_at in _both_workers_down(evidence.injected_faults, work.platform)
    )
    excused = _union_length([*blocked, *no_workers], start)
    return Recovery(injected, work, end - start - excused, end - start)


def _both_workers_down(
    injected_faults: Sequence[InjectedFault], platform: str
) -> Iterator[tuple[float, float]]:
    """Yield the periods when both workers of the platform's or the control queue were down."""
    worker_faults = [
        x for x in injected_faults if x.fault.kind in ON_WORKERS and _affects(x, platform)
    ]
    for one, other in combinations(worker_faults, 2):
        if one.fault.queue == other.fault.queue and one.fault.worker != other.fault.worker:
            yield max(one.began_at, other.began_at), min(one.ended_at, other.ended_at)


def _affects(injected: InjectedFault, platform: str) -> bool:
    return injected.fault.queue in (CONTROL, platform)


def _union_length(spans: Iterable[tuple[float, float]], start: float) -> float:
    """Return how much time after `start` is covered by at least one of the spans."""
    total = 0.0
    for begin, end in sorted(spans):
        if end > (begin := max(begin, start)):
            total, start = total + end - begin, end
    return total
