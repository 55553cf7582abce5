"""Checks what PCM did and reported against what the platforms recorded.

It imports nothing from PCM. A *known* remote job is one that an attempt refers to, and any other is
*surplus*.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from enum import StrEnum
from itertools import accumulate
from typing import TypeVar

from benchmarks.chaos import server_checks, transfer_checks
from benchmarks.chaos.evidence import (
    ROUNDING_SECONDS,
    Charge,
    Evidence,
    RemoteJob,
    ScheduledRuns,
    Send,
)
from benchmarks.chaos.idle_waits import longest_idle_waits
from benchmarks.chaos.limits import Budget, Limit
from benchmarks.chaos.load import THROUGH_SERVERS, PlannedJob
from benchmarks.chaos.outcomes import EndedJob
from benchmarks.chaos.recovery import Recovery, recoveries
from benchmarks.chaos.schedule import LOOKUP_GRACE, FaultKind
from benchmarks.chaos.spending import Spending

Item = TypeVar("Item")
Key = TypeVar("Key", bound=Hashable)

RESUME_SECONDS = 30
_PLATFORMS_WITH_UNIQUE_NAMES = ("modelarts", "octopus", "openi")


class Rule(StrEnum):
    FINAL = "every accepted job is there once, and final"
    AGREES = "every job agrees with its platform"
    NONE_RUNNING = "no remote job is left running"
    ONCE = "no attempt made two remote jobs, and each remote job has an attempt"
    LIMITS = "no quota, max_parallel, max_active or max_cards was exceeded"
    BUDGETS = "no job ran beyond what its budget allows"
    NOT_FORGOTTEN = f"no job stayed queued for {RESUME_SECONDS} s without a cause"
    CHARGED_ONCE = "each attempt is charged once"
    RESUMES = f"work resumes within {RESUME_SECONDS} s"
    SURVIVES = "no process ends by itself, and a server ends cleanly on SIGTERM"
    STORED_ONCE = "every request that a server acknowledged is stored, and none is stored twice"
    NO_SERVER_ERROR = "no caller got a 500"
    FOLLOWED = "the follower got every event once, and in order"
    RIGHT_FILES = "every run found its own project and inputs, and nothing else"
    CHECKPOINTS = "every retry found the checkpoint of the run before it"
    COLLECTED = "every collection finished, without anybody asking for it"
    RIGHT_OUTPUTS = "every download is what the job's last run wrote"
    NO_LEFTOVERS = "storage keeps nothing that PCM should have deleted"
    SCHEDULED = "the schedule submitted one run in each minute"


@dataclass(frozen=True)
class Violation:
    rule: Rule
    detail: str


@dataclass(frozen=True)
class CheckResult:
    violations: list[Violation]
    unavoidable: list[RemoteJob]
    """Surplus jobs from workers that were frozen between their last lease check and their send."""
    peaks: dict[Limit, int]
    spending: dict[Budget, float]
    """The most that was spent or reserved under each budget."""
    longest_idle_wait: float
    recoveries: list[Recovery]


def check_run(evidence: Evidence) -> CheckResult:
    owned = {
        (x.platform, x.remote_id) for reported in evidence.reported_jobs for x in reported.attempts
    }
    known = [each for each in evidence.remotes if (each.platform, each.id) in owned]
    surplus = [each for each in evidence.remotes if (each.platform, each.id) not in owned]
    unavoidable = _unavoidable_surplus(evidence, surplus)
    counted = [*known, *(each for each in surplus if each not in unavoidable)]
    peaks = {limit: _peak_usage(limit, evidence.planned_jobs, counted) for limit in evidence.limits}
    spending = [Spending(budget, evidence, known) for budget in evidence.budgets]
    stopping = [each for each in spending if each.budget.stop_running]
    resumed = recoveries(evidence, known, unavoidable, stopping)
    idle_waits = longest_idle_waits(evidence)
    round_trips = transfer_checks.RoundTrips(evidence, known)
    found = {
        Rule.FINAL: _unfinished(evidence),
        Rule.AGREES: _disagreements(evidence, known, stopping),
        Rule.NONE_RUNNING: (_describe(x) for x in evidence.remotes if x.ended_at == math.inf),
        Rule.ONCE: _surplus_violations(evidence, surplus, unavoidable),
        Rule.LIMITS: (
            f"{limit.describe()} is {limit.amount}, but {peak} were in use"
            for limit, peak in peaks.items()
            if peak > limit.amount
        ),
        Rule.BUDGETS: (detail for each in spending for detail in each.violations()),
        Rule.NOT_FORGOTTEN: (
            f"{job_id} waited for {seconds:.1f} s"
            for job_id, seconds in idle_waits.items()
            if seconds > RESUME_SECONDS
        ),
        Rule.CHARGED_ONCE: _charge_violations(evidence, known, surplus),
        Rule.RESUMES: (each.describe() for each in resumed if each.seconds > RESUME_SECONDS),
        Rule.SURVIVES: evidence.crashes,
        Rule.STORED_ONCE: server_checks.storage_violations(evidence),
        Rule.NO_SERVER_ERROR: server_checks.server_errors(evidence),
        Rule.FOLLOWED: server_checks.feed_violations(evidence),
        Rule.RIGHT_FILES: round_trips.wrong_files(),
        Rule.CHECKPOINTS: round_trips.wrong_checkpoints(),
        Rule.COLLECTED: round_trips.uncollected(),
        Rule.RIGHT_OUTPUTS: round_trips.wrong_downloads(),
        Rule.NO_LEFTOVERS: transfer_checks.leftovers(evidence),
        Rule.SCHEDULED: _schedule_violations(evidence.scheduled),
    }
    violations = [Violation(rule, detail) for rule, details in found.items() for detail in details]
    spent = {each.budget: each.peak() for each in spending}
    longest_wait = max(idle_waits.values(), default=0)
    return CheckResult(violations, unavoidable, peaks, spent, longest_wait, resumed)


def _unfinished(evidence: Evidence) -> Iterator[str]:
    reported_jobs = _grouped(evidence.reported_jobs, lambda reported: reported.job_number)
    for planned in evidence.planned_jobs:
        receipt = evidence.receipts.get(planned.number)
        ids = [x.job_id for x in reported_jobs[planned.number]]
        if receipt is None:
            yield f"job {planned.number} was never accepted"
        # `Rule.STORED_ONCE` makes this check for the jobs that went through a server.
        elif ids != [receipt.job_id] and planned.channel not in THROUGH_SERVERS:
            yield f"job {planned.number} was accepted as {receipt.job_id}, but PCM has {ids}"
    for reported in evidence.reported_jobs:
        if reported.state not in ("succeeded", "failed", "stopped"):
            yield f"{reported.job_id} is still {reported.state}"


def _disagreements(
    evidence: Evidence, known: Sequence[RemoteJob], stopping: Sequence[Spending]
) -> Iterator[str]:
    by_number = {each.job_number: each for each in evidence.reported_jobs}
    exhausted_at = {
        user: x.exhausted_at(earliest=True) for x in stopping for user in x.budget.users
    }
    by_id = {(each.platform, each.id): each for each in known}
    by_job = _grouped(sorted(known, key=lambda x: x.created_at), lambda remote: remote.job_number)
    for reported in evidence.reported_jobs:
        for attempt in reported.attempts:
            remote = by_id.get((attempt.platform, attempt.remote_id or ""))
            expected = remote.phase if remote and remote.name == attempt.name else "refused"
            if attempt.state != expected:
                yield f"{attempt.name} on {attempt.platform} is {attempt.state}, not {expected}"
        if reported.ended_at < math.inf and (receipt := evidence.receipts.get(reported.job_number)):
            planned = evidence.planned_jobs[reported.job_number]
            ended = EndedJob(
                planned=planned,
                receipt=receipt,
                reported=reported,
                runs=by_job[planned.number],
                dependency=None if planned.after is None else by_number.get(planned.after),
                budget_exhausted_at=exhausted_at.get(planned.user, math.inf),
            )
            yield from (f"{reported.job_id} {problem}" for problem in ended.violations())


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
    limit: Limit, planned_jobs: Sequence[PlannedJob], remotes: Sequence[RemoteJob]
) -> int:
    steps = []
    for remote in remotes:
        if limit.covers(planned := planned_jobs[remote.job_number], remote.platform):
            size = planned.cards if limit.of_cards else 1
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
    if must_match and abs(seconds - remote.run_seconds) > ROUNDING_SECONDS:
        return f"ran for {remote.run_seconds:.1f} s and is charged for {seconds:.1f} s"
    return None


def _schedule_violations(scheduled: ScheduledRuns) -> Iterator[str]:
    """A minute in which the schedule was added or removed may have no run."""
    runs = Counter(int(at // 60) for at in scheduled.submitted_at)
    whole_minutes = range(int(scheduled.added_at // 60) + 1, int(scheduled.removed_at // 60))
    for minute in sorted({*runs, *whole_minutes}):
        if runs[minute] != 1:
            yield f"it submitted {runs[minute]} runs in the minute from {minute * 60}"


def _describe(remote: RemoteJob) -> str:
    return f"{remote.name} ({remote.id}) on {remote.platform}"


def _grouped(items: Iterable[Item], key: Callable[[Item], Key]) -> defaultdict[Key, list[Item]]:
    groups = defaultdict(list)
    for item in items:
        groups[key(item)].append(item)
    return groups
