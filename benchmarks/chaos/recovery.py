"""How long work took to resume: for each fault, the slowest of all that was owed at its end."""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import combinations

from benchmarks.chaos.evidence import Blow, Claim, Evidence, Remote
from benchmarks.chaos.schedule import CONTROL, ON_WORKERS, Kind

# No work is possible during these. A lost beat is not among them, nor a lost worker whose queue
# has another.
_STANDSTILLS = (
    Kind.RESTART_REDIS,
    Kind.FREEZE_REDIS,
    Kind.RESTART_POSTGRES,
    Kind.OUTAGE,
    Kind.HANG,
    Kind.THROTTLE,
)


@dataclass(frozen=True)
class Debt:
    """A stretch of time in which the next move on a job was PCM's."""

    what: str
    platform: str
    since: float
    until: float


@dataclass(frozen=True)
class Recovery:
    blow: Blow
    slowest: Debt
    seconds: float
    """Less the time for which other faults made work impossible."""
    elapsed: float
    """Until the last of all that was owed, with nothing taken off."""

    def describe(self) -> str:
        fault = self.blow.fault
        return (
            f"after {fault.kind} ({fault.queue}, planned at {fault.at:.0f} s) it took"
            f" {self.seconds:.1f} s to {self.slowest.what} on {self.slowest.platform}"
        )


def recoveries(
    evidence: Evidence, kept: Sequence[Remote], surplus: Sequence[Remote]
) -> list[Recovery]:
    """One for each fault at whose end anything was owed."""
    runs = defaultdict(list)
    for remote in sorted(kept, key=lambda each: each.created_at):
        runs[remote.order].append(remote)
    debts = [
        debt
        for claim in evidence.claims
        if claim.order in evidence.receipts
        for debt in _debts(evidence, claim, runs[claim.order])
    ]
    debts += [Debt(f"stop {x.name}", x.platform, x.created_at, x.ended_at) for x in surplus]
    found = []
    for blow in evidence.blows:
        owed = [x for x in debts if x.since <= blow.ended_at < x.until and _hits(blow, x.platform)]
        last = {debt.platform: debt for debt in sorted(owed, key=lambda debt: debt.until)}
        if measured := [_measure(evidence, blow, debt) for debt in last.values()]:
            worst = max(measured, key=lambda each: each.seconds)
            found.append(replace(worst, elapsed=max(each.elapsed for each in measured)))
    return found


def _debts(evidence: Evidence, claim: Claim, runs: Sequence[Remote]) -> Iterator[Debt]:
    order, receipt = evidence.orders[claim.order], evidence.receipts[claim.order]
    ready_at = receipt.sent_at if order.release_after is None else receipt.release_sent_at
    job, last_end = claim.job_id, max((each.ended_at for each in runs), default=math.inf)
    # Waiting for a quota is no debt.
    if not any(order.user in quota.users for quota in evidence.quotas):
        for replica in range(order.replicas):
            since = ready_at
            for run in (each for each in runs if each.replica == replica):
                yield Debt(f"start {job}", run.platform, since, run.created_at)
                since = run.ended_at
        if not runs:
            yield Debt(f"start {job}", order.platform or CONTROL, ready_at, claim.ended_at)
    for run in runs:
        yield Debt(f"stop {job}", run.platform, receipt.stop_sent_at, run.ended_at)
        if run.ended_at == last_end and run.phase == claim.state:
            yield Debt(f"see {job} end", run.platform, last_end, claim.ended_at)


def _measure(evidence: Evidence, blow: Blow, debt: Debt) -> Recovery:
    start, end = blow.ended_at, min(debt.until, evidence.closed_at)
    standstills = (
        (each.began_at, min(each.ended_at, end))
        for each in evidence.blows
        if each.fault.kind in _STANDSTILLS and _hits(each, debt.platform)
    )
    unstaffed = ((a, min(b, end)) for a, b in _unstaffed(evidence.blows, debt.platform))
    excused = _covered([*standstills, *unstaffed], start)
    return Recovery(blow, debt, end - start - excused, end - start)


def _unstaffed(blows: Sequence[Blow], platform: str) -> Iterator[tuple[float, float]]:
    """When both workers of the platform's queue, or of the control queue, were away at once."""
    struck = [x for x in blows if x.fault.kind in ON_WORKERS and _hits(x, platform)]
    for one, other in combinations(struck, 2):
        if one.fault.queue == other.fault.queue and one.fault.worker != other.fault.worker:
            yield max(one.began_at, other.began_at), min(one.ended_at, other.ended_at)


def _hits(blow: Blow, platform: str) -> bool:
    return blow.fault.queue in (CONTROL, platform)


def _covered(spans: Iterable[tuple[float, float]], start: float) -> float:
    """The length of the spans' union from `start` on."""
    total = 0.0
    for begin, end in sorted(spans):
        if end > (begin := max(begin, start)):
            total, start = total + end - begin, end
    return total
