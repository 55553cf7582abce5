"""Builds the Prometheus metrics. All come from the database, so any process can report them."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import SupportsFloat

from prometheus_client import Metric, generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, HistogramMetricFamily

from pcm.domain.duties import CONTROL, queue_name
from pcm.domain.identity.policy import Action
from pcm.domain.monitoring.counters import CALL_TIME, CALLS, ENDED, QUEUE_WAIT, Key
from pcm.domain.monitoring.snapshot import QuotaUse, Snapshot
from pcm.domain.platforms.state import Health
from pcm.domain.states import JobState
from pcm.services.monitoring import snapshots
from pcm.services.shared.context import Context

Sample = tuple[Sequence[str], SupportsFloat]


def scrape(context: Context) -> str:
    """Return every metric in Prometheus's text format."""
    context.require(Action.MONITOR)
    return generate_latest(_FixedCollector(collect(context))).decode()


def collect(context: Context) -> list[Metric]:
    """Read every metric from the database."""
    snapshot, totals = snapshots.snapshot(context, failures=0), snapshots.totals(context)
    names = [each.platform.name for each in snapshot.platforms]
    gauges = [*_job_gauges(snapshot), *_platform_gauges(snapshot), *_billing_gauges(snapshot)]
    return [_database_up(True), *gauges, *_job_totals(totals, names), *_call_totals(totals)]


def without_database() -> list[Metric]:
    """Return the one metric that is reported while the database cannot be read."""
    return [_database_up(False)]


def _database_up(up: bool) -> Metric:
    return _gauge("database_up", "Whether the database could be read.", [], [((), up)])


def _job_gauges(snapshot: Snapshot) -> Iterator[Metric]:
    active = (([state], count) for state, count in snapshot.jobs.items() if not state.final)
    yield _gauge("jobs", "Active jobs.", ["state"], active)
    waiting: Counter[str] = Counter()
    for wait in snapshot.waits:
        waiting[wait.reason.code if wait.reason else "unexamined"] += wait.jobs
    reasons = (([code], count) for code, count in waiting.items())
    yield _gauge("waiting_jobs", "Jobs that wait for a platform.", ["reason"], reasons)
    oldest = [((), _seconds(snapshot.oldest_queued))]
    yield _gauge("oldest_queued_job_age_seconds", "Time since the job was accepted.", [], oldest)
    worked = {CONTROL: snapshot.ticked_at} | {
        each.platform.name: each.platform.worked_at for each in snapshot.platforms
    }
    yield _gauge(
        "queue_last_work_timestamp_seconds",
        "When the queue last did work, or 0 if it never has.",
        ["queue"],
        (([queue_name(name)], _timestamp(at)) for name, at in worked.items()),
    )


def _platform_gauges(snapshot: Snapshot) -> Iterator[Metric]:
    platforms = [each.platform for each in snapshot.platforms]

    def per_platform(name: str, help_text: str, values: Iterable[SupportsFloat | None]) -> Metric:
        """Pair the values with the platforms. A platform whose value is None gets no sample."""
        pairs = zip(platforms, values, strict=True)
        samples = (([platform.name], value) for platform, value in pairs if value is not None)
        return _gauge(name, help_text, ["platform"], samples)

    healths = (([x.name, health], x.health is health) for x in platforms for health in Health)
    yield _gauge(
        "platform_health", "1 for the platform's current health.", ["platform", "health"], healths
    )
    served = (x.served for x in platforms)
    yield per_platform("platform_served", "Whether the platform has a worker.", served)
    cordoned = (bool(x.cordon) for x in platforms)
    yield per_platform("platform_cordoned", "Whether the platform is cordoned.", cordoned)
    limits = (x.max_active for x in platforms)
    yield per_platform("platform_max_active", "The platform's limit on live attempts.", limits)
    balances = (x.balance for x in platforms)
    yield per_platform("platform_balance", "What is left in the platform's account.", balances)
    failed = (bool(x.last_sync and x.last_sync.error) for x in platforms)
    yield per_platform("platform_sync_failed", "Whether the last spec sync failed.", failed)
    ages = (_seconds(x.status_age) for x in snapshot.platforms)
    yield per_platform("status_age_seconds", "The age of the platform's oldest job status.", ages)
    strays = (len(x.strays) for x in platforms)
    yield per_platform("strays", "Remote jobs that no live attempt accounts for.", strays)
    live = (
        ([each.platform.name, state], count)
        for each in snapshot.platforms
        for state, count in each.attempts.items()
    )
    yield _gauge("attempts", "Live attempts.", ["platform", "state"], live)


def _billing_gauges(snapshot: Snapshot) -> Iterator[Metric]:
    labels = ["scope", "subject", "measure", "kinds", "platforms", "accelerators"]
    used = ((_quota_labels(each), each.used) for each in snapshot.quotas)
    yield _gauge("quota_used", "Jobs, cards, or money spent or reserved.", labels, used)
    limits = ((_quota_labels(each), each.limit.amount) for each in snapshot.quotas)
    yield _gauge("quota_limit", "The quota limit that is in force.", labels, limits)
    spend = (([each.platform, each.org or ""], each.amount) for each in snapshot.spend)
    yield _gauge("month_spend", "Cost this month, with running jobs.", ["platform", "org"], spend)


def _job_totals(totals: Mapping[Key, float], names: Sequence[str]) -> Iterator[Metric]:
    # Every series is reported from 0. If one first appeared at 1, Prometheus's `increase` would
    # miss that job.
    counted = (key.platform for key in totals if key.metric in (ENDED, QUEUE_WAIT.metric))
    ended = CounterMetricFamily("pcm_jobs_ended", "Jobs that ended.", labels=["platform", "state"])
    waits = HistogramMetricFamily(
        "pcm_queue_wait_seconds", "From a job's acceptance to its first start.", labels=["platform"]
    )
    for name in sorted({"", *names, *counted}):
        for state in (each.value for each in JobState if each.final):
            ended.add_metric([name, state], totals.get(Key(ENDED, name, "", state), 0))
        if name:
            waits.add_metric([name], *QUEUE_WAIT.read(totals, name, ""))
    yield from (ended, waits)


def _call_totals(totals: Mapping[Key, float]) -> Iterator[Metric]:
    labels = ["platform", "operation"]
    calls = CounterMetricFamily("pcm_calls", "Calls to platforms.", labels=[*labels, "outcome"])
    times = HistogramMetricFamily(
        "pcm_call_duration_seconds", "Duration of calls, less rate-limit waits.", labels=labels
    )
    made = sorted(key for key in totals if key.metric == CALLS)
    for key in made:
        calls.add_metric([key.platform, key.operation, key.part], totals[key])
    for pair in dict.fromkeys((key.platform, key.operation) for key in made):
        times.add_metric(pair, *CALL_TIME.read(totals, *pair))
    yield from (calls, times)


def _quota_labels(use: QuotaUse) -> list[str]:
    limit, only = use.limit, use.limit.quota.narrowing
    parts = (only.kinds, only.platforms, only.accelerators)
    return [limit.scope, limit.subject or "", limit.measure, *map(",".join, parts)]


def _gauge(name: str, help_text: str, labels: Sequence[str], samples: Iterable[Sample]) -> Metric:
    family = GaugeMetricFamily(f"pcm_{name}", help_text, labels=labels)
    for values, value in samples:
        family.add_metric([str(each) for each in values], float(value))
    return family


def _seconds(age: timedelta | None) -> float:
    return age.total_seconds() if age else 0


def _timestamp(moment: datetime | None) -> float:
    return moment.timestamp() if moment else 0


@dataclass(frozen=True)
class _FixedCollector:
    """Gives metrics that have been read already the interface that `generate_latest` needs."""

    families: Sequence[Metric]

    def collect(self) -> Iterable[Metric]:
        return self.families
