"""Checks what PCM did and reported against what the platforms recorded.

It imports nothing from PCM. A *known* remote job is one that an attempt refers to, and any other is
*surplus*.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from enum import StrEnum
from itertools import accumulate, pairwise
from typing import TypeVar

from benchmarks.chaos.evidence import Charge, Evidence, Receipt, RemoteJob, ReportedJob, Send
from benchmarks.chaos.load import PlannedJob, Quota
from benchmarks.chaos.recovery import Recovery, recoveries
from benchmarks.chaos.schedule import LOOKUP_GRACE, FaultKind

Item = TypeVar("Item")
Key = TypeVar("Key", bound=Hashable)

RESUME_SECONDS = 30
# Some platforms give a job's start and end in whole seconds.
_ROUNDING_SECONDS = 1.5
_PLATFORMS_WITH_UNIQUE_NAMES = ("modelarts", "octopus", "openi")


class Rule(StrEnum):
    FINAL = "every accepted job is there once, and final"
    AGREES = "every job agrees with its platform"
    NONE_RUNNING = "no remote job is left running"
    ONCE = "no attempt made two remote jobs, and each remote job has an attempt"
    QUOTA = "no quota was exceeded"
    CHARGED_ONCE = "each attempt is charged once"
    RESUMES = f"work resumes within {RESUME_SECONDS} s"
    SURVIVES = "no process ends by itself"


@dataclass(frozen=True)
class Violation:
    rule: Rule
    detail: str


@dataclass(frozen=True)
class CheckResult:
    violations: list[Violation]
    unavoidable: list[RemoteJob]
    """Surplus jobs from workers that were frozen between their last lease check and their send."""
    peaks: dict[Quota, int]
    recoveries: list[Recovery]


def check_run(evidence: Evidence) -> CheckResult:
    owned = {
        (x.platform, x.remote_id) for reported in evidence.reported_jobs for x in reported.attempts
    }
    known = [each for each in evidence.remotes if (each.platform, each.id) in owned]
    surplus = [each for each in evidence.remotes if (each.platform, each.id) not in owned]
    unavoidable = _unavoidable_surplus(evidence, surplus)
    counted = [*known, *(each for each in surplus if each not in unavoidable)]
    peaks = {quota: _peak_usage(quota, evidence.planned_jobs, counted) for quota in evidence.quotas}
    resumed = recoveries(evidence, known, unavoidable)
    found = {
        Rule.FINAL: _unfinished(evidence),
        Rule.AGREES: _disagreements(evidence, known),
        Rule.NONE_RUNNING: (_describe(x) for x in evidence.remotes if x.ended_at == math.inf),
        Rule.ONCE: _surplus_violations(evidence, surplus, unavoidable),
        Rule.QUOTA: (
            f"{quota.subject} used {peak} of {quota.amount}"
            for quota, peak in peaks.items()
            if peak > quota.amount
        ),
        Rule.CHARGED_ONCE: _charge_violations(evidence, known, surplus),
        Rule.RESUMES: (each.describe() for each in resumed if each.seconds > RESUME_SECONDS),
        Rule.SURVIVES: evidence.crashes,
    }
    violations = [Violation(rule, detail) for rule, details in found.items() for detail in details]
    return CheckResult(violations, unavoidable, peaks, resumed)


def _unfinished(evidence: Evidence) -> Iterator[str]:
    reported_jobs = _grouped(evidence.reported_jobs, lambda reported: reported.job_number)
    for planned in evidence.planned_jobs:
        receipt = evidence.receipts.get(planned.number)
        ids = [x.job_id for x in reported_jobs[planned.number]]
        if receipt is None:
            yield f"job {planned.number} was never accepted"
        elif ids != [receipt.job_id]:
            yield f"job {planned.number} was accepted as {receipt.job_id}, but PCM has {ids}"
    for reported in evidence.reported_jobs:
        if reported.state not in ("succeeded", "failed", "stopped"):
            yield f"{reported.job_id} is still {reported.state}"


def _disagreements(evidence: Evidence, known: Sequence[RemoteJob]) -> Iterator[str]:
    by_id = {(each.platform, each.id): each for each in known}
    by_job = _grouped(sorted(known, key=lambda x: x.created_at), lambda remote: remote.job_number)
    for reported in evidence.reported_jobs:
        for attempt in reported.attempts:
            remote = by_id.get((attempt.platform, attempt.remote_id or ""))
            expected = remote.phase if remote and remote.name == attempt.name else "refused"
            if attempt.state != expected:
                yield f"{attempt.name} on {attempt.platform} is {attempt.state}, not {expected}"
        if reported.ended_at < math.inf and (receipt := evidence.receipts.get(reported.job_number)):
            problems = _job_violations(
                evidence.planned_jobs[reported.job_number],
                receipt,
                reported,
                by_job[reported.job_number],
            )
            yield from (f"{reported.job_id} {problem}" for problem in problems)


def _job_violations(
    planned: PlannedJob, receipt: Receipt, reported: ReportedJob, runs: list[RemoteJob]
) -> Iterator[str]:
    """Yield each way in which an ended job contradicts its plan or its remote jobs, `runs`."""
    replicas = _grouped(runs, lambda remote: remote.replica).values()
    failures = max((sum(x.phase == "failed" for x in each) for each in replicas), default=0)
    allowed = {"failed"} if failures > planned.retries else set()
    if receipt.stop_sent_at <= reported.ended_at:
        allowed.add("stopped")
    if sum(each[-1].phase == "succeeded" for each in replicas) == planned.replicas:
        allowed = {"succeeded"}
    if reported.state not in allowed:
        yield f"is {reported.state} after the runs {[each.phase for each in runs]}"
    if failures > planned.retries + 1:
        yield f"failed {failures} times with {planned.retries} retries"
    for earlier, later in (pair for each in replicas for pair in pairwise(each)):
        if earlier.phase != "failed" or later.created_at < earlier.ended_at:
            yield f"ran again as {later.name}, though {earlier.name} had not failed"
    if any(each.ended_at > reported.ended_at for each in runs):
        yield f"was reported as {reported.state} while it still ran"
    if any(planned.platform not in (None, each.platform) for each in runs):
        yield f"ran on a platform other than {planned.platform}"
    if planned.release_after is not None and runs and runs[0].created_at < receipt.release_sent_at:
        yield "ran before its release"


def _unavoidable_surplus(evidence: Evidence, surplus: Sequence[RemoteJob]) -> list[RemoteJob]:
    """Return the surplus jobs that PCM could not have prevented.

    One is excused for each create that had passed its lease check when its worker was frozen, and
    that reached the platform after the worker resumed.
    """
    freezes = [
        injected
        for injected in evidence.injected_faults
        if injected.fault.kind is FaultKind.FREEZE_WORKER
    ]
    sends = _grouped(evidence.sends, lambda send: send.name)
    by_name = _grouped(evidence.remotes, lambda remote: remote.name)
    excused: list[RemoteJob] = []
    for name, extra in _grouped(surplus, lambda remote: remote.name).items():
        if len(by_name[name]) > 1 and extra[0].platform in _PLATFORMS_WITH_UNIQUE_NAMES:
            continue
        delayed_sends = {
            send
            for send in sends[name]
            for freeze in freezes
            if send.pid == freeze.pid
            and send.checked_at < freeze.ended_at < send.answered_at
            and any(
                freeze.ended_at < each.created_at <= _latest_arrival(send) for each in by_name[name]
            )
        }
        excused += extra[: len(delayed_sends)]
    return excused


def _latest_arrival(send: Send) -> float:
    """Return the latest time at which the platform may have acted on this create."""
    return send.answered_at + (LOOKUP_GRACE if send.outcome_unknown else 0)


def _surplus_violations(
    evidence: Evidence, surplus: Sequence[RemoteJob], unavoidable: Sequence[RemoteJob]
) -> Iterator[str]:
    copies = Counter(each.name for each in evidence.remotes)
    for each in surplus:
        if each not in unavoidable:
            problem = "is a duplicate" if copies[each.name] > 1 else "belongs to no attempt"
            yield f"{_describe(each)} {problem}"
        elif each.phase != "stopped" and each.run_seconds > RESUME_SECONDS:
            yield f"{_describe(each)} was surplus, and was not stopped"


def _peak_usage(
    quota: Quota, planned_jobs: Sequence[PlannedJob], remotes: Sequence[RemoteJob]
) -> int:
    steps = []
    for remote in remotes:
        if (planned := planned_jobs[remote.job_number]).user in quota.users:
            size = planned.cards if quota.of_cards else 1
            steps += [(remote.created_at, size), (remote.ended_at, -size)]
    return max(accumulate(size for _, size in sorted(steps)), default=0)


def _charge_violations(
    evidence: Evidence, known: Sequence[RemoteJob], surplus: Sequence[RemoteJob]
) -> Iterator[str]:
    charges = _grouped(evidence.charges, lambda charge: (charge.platform, charge.remote_id))
    payers = {each: evidence.planned_jobs[each.job_number].user for each in known}
    for remote in (*known, *surplus):
        lines = charges.pop((remote.platform, remote.id), [])
        if problem := _charge_violation(remote, payers.get(remote), lines):
            yield f"{_describe(remote)} {problem}"
    for platform, remote_id in charges:
        yield f"{remote_id} is charged for, but {platform} never had it"


def _charge_violation(remote: RemoteJob, payer: str | None, lines: Sequence[Charge]) -> str | None:
    """Return what is wrong with the ledger lines of a remote job, or None if they are right."""
    if len({line.month for line in lines}) < len(lines):
        return f"is charged {len(lines)} times"
    if any(line.payer != payer for line in lines):
        return f"is not charged to {payer or 'the operator'}"
    # A surplus job needs no charge: no user pays for it, and PCM may never have seen it.
    must_match = remote.ended_at < math.inf and (payer or lines)
    seconds = sum(line.seconds for line in lines)
    if must_match and abs(seconds - remote.run_seconds) > _ROUNDING_SECONDS:
        return f"ran for {remote.run_seconds:.1f} s and is charged for {seconds:.1f} s"
    return None


def _describe(remote: RemoteJob) -> str:
    return f"{remote.name} ({remote.id}) on {remote.platform}"


def _grouped(items: Iterable[Item], key: Callable[[Item], Key]) -> defaultdict[Key, list[Item]]:
    groups = defaultdict(list)
    for item in items:
        groups[key(item)].append(item)
    return groups
