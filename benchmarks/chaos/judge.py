"""Holds what PCM did and says against what the platforms recorded. It imports nothing of PCM's."""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from enum import StrEnum
from itertools import accumulate, pairwise
from typing import TypeVar

from benchmarks.chaos.evidence import Charge, Claim, Evidence, Receipt, Remote, Send
from benchmarks.chaos.load import Order, Quota
from benchmarks.chaos.recovery import Recovery, recoveries
from benchmarks.chaos.schedule import LOOKUP_GRACE, Kind

Item = TypeVar("Item")
Key = TypeVar("Key", bound=Hashable)

RESUME_SECONDS = 30
# Some platforms give a job's start and end in whole seconds.
_ROUNDING_SECONDS = 1.5
_UNIQUE_NAMES = ("modelarts", "octopus", "openi")


class Rule(StrEnum):
    FINAL = "every accepted job is there once, and final"
    AGREES = "every job agrees with its platform"
    NONE_RUNNING = "no remote job is left running"
    ONCE = "no attempt made two remote jobs, or one that PCM disowns"
    QUOTA = "no quota was exceeded"
    CHARGED_ONCE = "each attempt is charged once"
    RESUMES = f"work resumes within {RESUME_SECONDS} s"
    SURVIVES = "no process ends by itself"


@dataclass(frozen=True)
class Violation:
    rule: Rule
    detail: str


@dataclass(frozen=True)
class DerivedState:
    violations: list[Violation]
    unavoidable: list[Remote]
    """Surplus jobs from workers that were frozen between their last lease check and their send."""
    peaks: dict[Quota, int]
    recoveries: list[Recovery]


def judge(evidence: Evidence) -> DerivedState:
    owned = {(x.platform, x.remote_id) for claim in evidence.claims for x in claim.attempts}
    kept = [each for each in evidence.remotes if (each.platform, each.id) in owned]
    surplus = [each for each in evidence.remotes if (each.platform, each.id) not in owned]
    unavoidable = _unavoidable(evidence, surplus)
    counted = [*kept, *(each for each in surplus if each not in unavoidable)]
    peaks = {quota: _peak(quota, evidence.orders, counted) for quota in evidence.quotas}
    resumed = recoveries(evidence, kept, unavoidable)
    found = {
        Rule.FINAL: _unfinished(evidence),
        Rule.AGREES: _disagreements(evidence, kept),
        Rule.NONE_RUNNING: (_name(x) for x in evidence.remotes if x.ended_at == math.inf),
        Rule.ONCE: _repeats(evidence, surplus, unavoidable),
        Rule.QUOTA: (
            f"{quota.subject} held {peak} of {quota.amount}"
            for quota, peak in peaks.items()
            if peak > quota.amount
        ),
        Rule.CHARGED_ONCE: _mischarges(evidence, kept, surplus),
        Rule.RESUMES: (each.describe() for each in resumed if each.seconds > RESUME_SECONDS),
        Rule.SURVIVES: evidence.crashes,
    }
    violations = [Violation(rule, detail) for rule, details in found.items() for detail in details]
    return DerivedState(violations, unavoidable, peaks, resumed)


def _unfinished(evidence: Evidence) -> Iterator[str]:
    claims = _grouped(evidence.claims, lambda claim: claim.order)
    for order in evidence.orders:
        receipt, ids = evidence.receipts.get(order.number), [x.job_id for x in claims[order.number]]
        if receipt is None:
            yield f"order {order.number} was never accepted"
        elif ids != [receipt.job_id]:
            yield f"order {order.number} was accepted as {receipt.job_id}, but PCM has {ids}"
    for claim in evidence.claims:
        if claim.state not in ("succeeded", "failed", "stopped"):
            yield f"{claim.job_id} is still {claim.state}"


def _disagreements(evidence: Evidence, kept: Sequence[Remote]) -> Iterator[str]:
    by_id = {(each.platform, each.id): each for each in kept}
    by_order = _grouped(sorted(kept, key=lambda x: x.created_at), lambda remote: remote.order)
    for claim in evidence.claims:
        for attempt in claim.attempts:
            remote = by_id.get((attempt.platform, attempt.remote_id or ""))
            truth = remote.phase if remote and remote.name == attempt.name else "refused"
            if attempt.state != truth:
                yield f"{attempt.name} on {attempt.platform} is {attempt.state}, not {truth}"
        if claim.ended_at < math.inf and (receipt := evidence.receipts.get(claim.order)):
            faults = _misdeeds(evidence.orders[claim.order], receipt, claim, by_order[claim.order])
            yield from (f"{claim.job_id} {fault}" for fault in faults)


def _misdeeds(order: Order, receipt: Receipt, claim: Claim, runs: list[Remote]) -> Iterator[str]:
    replicas = _grouped(runs, lambda remote: remote.replica).values()
    failures = max((sum(x.phase == "failed" for x in each) for each in replicas), default=0)
    allowed = {"failed"} if failures > order.retries else set()
    if receipt.stop_sent_at <= claim.ended_at:
        allowed.add("stopped")
    if sum(each[-1].phase == "succeeded" for each in replicas) == order.replicas:
        allowed = {"succeeded"}
    if claim.state not in allowed:
        yield f"is {claim.state} after the runs {[each.phase for each in runs]}"
    if failures > order.retries + 1:
        yield f"failed {failures} times with {order.retries} retries"
    for earlier, later in (pair for each in replicas for pair in pairwise(each)):
        if earlier.phase != "failed" or later.created_at < earlier.ended_at:
            yield f"ran again as {later.name}, though {earlier.name} had not failed"
    if any(each.ended_at > claim.ended_at for each in runs):
        yield f"was called {claim.state} while it ran"
    if any(order.platform not in (None, each.platform) for each in runs):
        yield f"ran elsewhere than on {order.platform}"
    if order.release_after is not None and runs and runs[0].created_at < receipt.release_sent_at:
        yield "ran before its release"


def _unavoidable(evidence: Evidence, surplus: Sequence[Remote]) -> list[Remote]:
    """One for each create that was past its lease check at a freeze and arrived after the thaw."""
    freezes = [blow for blow in evidence.blows if blow.fault.kind is Kind.FREEZE_WORKER]
    sends = _grouped(evidence.sends, lambda send: send.name)
    namesakes = _grouped(evidence.remotes, lambda remote: remote.name)
    excused: list[Remote] = []
    for name, extra in _grouped(surplus, lambda remote: remote.name).items():
        if len(namesakes[name]) > 1 and extra[0].platform in _UNIQUE_NAMES:
            continue
        overtaken = {
            send
            for send in sends[name]
            for freeze in freezes
            if send.pid == freeze.pid
            and send.checked_at < freeze.ended_at < send.answered_at
            and any(
                freeze.ended_at < each.created_at <= _arrives_by(send) for each in namesakes[name]
            )
        }
        excused += extra[: len(overtaken)]
    return excused


def _arrives_by(send: Send) -> float:
    return send.answered_at + (LOOKUP_GRACE if send.in_doubt else 0)


def _repeats(
    evidence: Evidence, surplus: Sequence[Remote], unavoidable: Sequence[Remote]
) -> Iterator[str]:
    copies = Counter(each.name for each in evidence.remotes)
    for each in surplus:
        if each not in unavoidable:
            twin = copies[each.name] > 1
            yield f"{_name(each)} {'is a twin' if twin else 'belongs to no attempt'}"
        elif each.phase != "stopped" and each.run_seconds > RESUME_SECONDS:
            yield f"{_name(each)} was surplus, and was not stopped"


def _peak(quota: Quota, orders: Sequence[Order], remotes: Sequence[Remote]) -> int:
    steps = []
    for remote in remotes:
        if (order := orders[remote.order]).user in quota.users:
            size = order.cards if quota.of_cards else 1
            steps += [(remote.created_at, size), (remote.ended_at, -size)]
    return max(accumulate(size for _, size in sorted(steps)), default=0)


def _mischarges(
    evidence: Evidence, kept: Sequence[Remote], surplus: Sequence[Remote]
) -> Iterator[str]:
    charges = _grouped(evidence.charges, lambda charge: (charge.platform, charge.remote_id))
    payers = {each: evidence.orders[each.order].user for each in kept}
    for remote in (*kept, *surplus):
        lines = charges.pop((remote.platform, remote.id), [])
        if problem := _mischarge(remote, payers.get(remote), lines):
            yield f"{_name(remote)} {problem}"
    for platform, remote_id in charges:
        yield f"{remote_id} is charged for, but {platform} never had it"


def _mischarge(remote: Remote, payer: str | None, lines: Sequence[Charge]) -> str | None:
    if len({line.month for line in lines}) < len(lines):
        return f"is charged {len(lines)} times"
    if any(line.payer != payer for line in lines):
        return f"is not charged to {payer or 'the operator'}"
    # No user owes anything for a surplus job, and PCM may never have seen it.
    owed = remote.ended_at < math.inf and (payer or lines)
    seconds = sum(line.seconds for line in lines)
    if owed and abs(seconds - remote.run_seconds) > _ROUNDING_SECONDS:
        return f"ran for {remote.run_seconds:.1f} s and is charged for {seconds:.1f} s"
    return None


def _name(remote: Remote) -> str:
    return f"{remote.name} ({remote.id}) on {remote.platform}"


def _grouped(items: Iterable[Item], key: Callable[[Item], Key]) -> defaultdict[Key, list[Item]]:
    groups = defaultdict(list)
    for item in items:
        groups[key(item)].append(item)
    return groups
