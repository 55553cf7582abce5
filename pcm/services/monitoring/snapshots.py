"""Builds a snapshot of the installation for monitoring.

Its cost depends on the amount of live work, and not on how many jobs have ended.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from datetime import datetime, timedelta
from decimal import Decimal

from pcm.domain.billing.accounts import Usage
from pcm.domain.billing.quota import UsageKey
from pcm.domain.billing.quota_check import QuotaChecker
from pcm.domain.duties import CONTROL
from pcm.domain.identity.policy import Action
from pcm.domain.jobs.views import Platform
from pcm.domain.monitoring.counters import ENDED, Key
from pcm.domain.monitoring.snapshot import Activity, QuotaUse, Snapshot, Spend, Wait
from pcm.domain.reasons import Reason
from pcm.domain.states import AttemptState, JobState
from pcm.services.shared import lookups, metering, permissions, queries
from pcm.services.shared.context import Context
from pcm.store import counters, duties, lanes, quotas, stats, usage
from pcm.store.database import Transaction

_RECENT = timedelta(days=1)


def snapshot(context: Context, *, failures: int) -> Snapshot:
    """Return the current snapshot, with at most `failures` jobs that failed in the last day."""
    context.require(Action.MONITOR)
    platforms = queries.list_platforms(context)
    with context.db.read() as tx:
        live, queued_at = stats.live_attempts(tx), stats.first_queued_at(tx)
        used = metering.measure(tx, usage.active_usage(tx), money=True)
        failed = lookups.require_jobs(tx, stats.failed_since(tx, tx.now - _RECENT, failures))
        failed_jobs = queries.view(context.config, tx, failed) if failed else []
        return Snapshot(
            at=tx.now,
            ticked_at=duties.last_done(tx).get(CONTROL),
            jobs=stats.active_jobs(tx) | _ended_job_counts(counters.every(tx)),
            oldest_queued=_age(queued_at, tx.now),
            platforms=tuple(_platform_activity(each, live, tx.now) for each in platforms),
            waits=_wait_reasons(tx),
            quotas=tuple(sorted(_quota_usage(tx, used), key=lambda each: -each.share)),
            spend=_spending(used),
            failures=tuple(permissions.conceal_jobs(context, tx, failed_jobs)),
        )


def totals(context: Context) -> dict[Key, float]:
    """Return the running totals behind the metrics."""
    with context.db.read() as tx:
        return counters.every(tx)


def _ended_job_counts(totals: Mapping[Key, float]) -> dict[JobState, int]:
    ended = [(key.part, int(count)) for key, count in totals.items() if key.metric == ENDED]
    return {x: sum(count for state, count in ended if state == x) for x in JobState if x.final}


def _platform_activity(
    platform: Platform, live: Sequence[stats.LiveAttempts], now: datetime
) -> Activity:
    """Count a platform's live attempts by state, and find the age of the oldest status."""
    counts, seen = {state: 0 for state in AttemptState if not state.final}, []
    for group in (each for each in live if each.platform == platform.name):
        counts[group.state] += group.number
        if group.seen_at:
            listed_at = platform.polled_at if group.listed else None
            seen.append(max(group.seen_at, listed_at or group.seen_at))
    return Activity(
        platform=platform, attempts=counts, status_age=_age(min(seen, default=None), now)
    )


def _wait_reasons(tx: Transaction) -> tuple[Wait, ...]:
    """Count the queued jobs by their reason for waiting, the most common reason first."""
    sizes = stats.unplaced_by_lane(tx)
    reasons = lanes.reasons(tx, list(sizes))
    counts: Counter[Reason | None] = Counter()
    for lane, count in sorted(sizes.items()):
        counts[reasons.get(lane)] += count
    return tuple(Wait(reason, count) for reason, count in counts.most_common())


def _quota_usage(tx: Transaction, used: Mapping[UsageKey, Usage]) -> Iterator[QuotaUse]:
    quota_checker = QuotaChecker(quotas.every(tx), used, tx.now)
    for subject in sorted((scope, name) for scope, name in quota_checker.subjects() if name):
        for limit in quota_checker.limits(*subject):
            yield QuotaUse(limit, quota_checker.usage_against(limit).amount_of(limit.measure))


def _spending(used: Mapping[UsageKey, Usage]) -> tuple[Spend, ...]:
    """Return this month's spending for each pair of platform and organisation."""
    sums: defaultdict[tuple[str, str], Decimal] = defaultdict(Decimal)
    for use, amounts in used.items():
        sums[use.platform, use.org or ""] += amounts.spent
    return tuple(
        Spend(platform_name, org or None, sums[platform_name, org])
        for platform_name, org in sorted(sums)
    )


def _age(moment: datetime | None, now: datetime) -> timedelta | None:
    return None if moment is None else max(now - moment, timedelta(0))
