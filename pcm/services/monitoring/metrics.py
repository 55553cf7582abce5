"""The installation as Prometheus metrics. All come from the database, so any process can tell."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import SupportsFloat

from prometheus_client import Metric, generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, HistogramMetricFamily

from pcm.domain.duties import CONTROL, queue_name
from pcm.domain.monitoring.counters import CALL_TIME, CALLS, ENDED, QUEUE_WAIT, Key
from pcm.domain.monitoring.snapshot import QuotaUse, Snapshot
from pcm.domain.platforms.state import Health
from pcm.domain.states import JobState
from pcm.services.monitoring import snapshots
from pcm.services.shared.context import Context

Sample = tuple[Sequence[str], SupportsFloat]


def scrape(context: Context) -> str:
    """In Prometheus's text format."""
    now, totals = snapshots.snapshot(context, failures=0), snapshots.totals(context)
    names = [each.platform.name for each in now.platforms]
    gauges = [_database_up(True), *_jobs(now), *_platforms(now), *_money(now)]
    return _text([*gauges, *_ends(totals, names), *_calls(totals)])


def without_database() -> str:
    """All that can be said while the database cannot be read."""
    return _text([_database_up(False)])


def _database_up(up: bool) -> Metric:
    return _gauge("database_up", "Whether the database could be read.", [], [((), up)])


def _jobs(now: Snapshot) -> Iterator[Metric]:
    active = (([state], count) for state, count in now.jobs.items() if not state.final)
    yield _gauge("jobs", "Active jobs.", ["state"], active)
    waiting: Counter[str] = Counter()
    for wait in now.waits:
        waiting[wait.reason.code if wait.reason else "unexamined"] += wait.jobs
    reasons = (([code], count) for code, count in waiting.items())
    yield _gauge("waiting_jobs", "Jobs that wait for a platform.", ["reason"], reasons)
    oldest = [((), _seconds(now.oldest_queued))]
    yield _gauge("oldest_queued_job_age_seconds", "Since it was accepted.", [], oldest)
    worked = {CONTROL: now.ticked_at} | {
        x.platform.name: x.platform.worked_at for x in now.platforms
    }
    yield _gauge(
        "queue_last_work_timestamp_seconds",
        "When a queue last did work, or 0.",
        ["queue"],
        (([queue_name(name)], _timestamp(at)) for name, at in worked.items()),
    )


def _platforms(now: Snapshot) -> Iterator[Metric]:
    def each(name: str, about: str, values: Iterable[SupportsFloat | None]) -> Metric:
        pairs = zip(platforms, values, strict=True)
        return _gauge(name, about, ["platform"], (([p.name], x) for p, x in pairs if x is not None))

    platforms = [x.platform for x in now.platforms]
    healths = (([x.name, health], x.health is health) for x in platforms for health in Health)
    yield _gauge("platform_health", "1 for its present health.", ["platform", "health"], healths)
    yield each("platform_served", "Whether it has a worker.", (x.served for x in platforms))
    yield each("platform_cordoned", "Whether it is cordoned.", (bool(x.cordon) for x in platforms))
    yield each("platform_max_active", "Its limit on attempts.", (x.max_active for x in platforms))
    yield each("platform_balance", "What is left in its account.", (x.balance for x in platforms))
    failed = (bool(x.last_sync and x.last_sync.error) for x in platforms)
    yield each("platform_sync_failed", "Whether its last spec sync failed.", failed)
    ages = (_seconds(x.status_age) for x in now.platforms)
    yield each("status_age_seconds", "The age of its stalest job status.", ages)
    strays = (len(x.strays) for x in platforms)
    yield each("strays", "Remote jobs that no live attempt accounts for.", strays)
    live = (([x.platform.name, k], n) for x in now.platforms for k, n in x.attempts.items())
    yield _gauge("attempts", "Live attempts.", ["platform", "state"], live)


def _money(now: Snapshot) -> Iterator[Metric]:
    labels = ["scope", "subject", "measure", "kinds", "platforms", "accelerators"]
    used = ((_quota_labels(each), each.used) for each in now.quotas)
    yield _gauge("quota_used", "Jobs, cards, or money spent or reserved.", labels, used)
    limits = ((_quota_labels(each), each.limit.amount) for each in now.quotas)
    yield _gauge("quota_limit", "The limit in force.", labels, limits)
    spend = (([each.platform, each.org or ""], each.amount) for each in now.spend)
    yield _gauge("month_spend", "This month, running jobs included.", ["platform", "org"], spend)


def _ends(totals: Mapping[Key, float], names: Sequence[str]) -> Iterator[Metric]:
    # A series that began at 1 would hide its first job from `increase`, so each begins at 0.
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


def _calls(totals: Mapping[Key, float]) -> Iterator[Metric]:
    labels = ["platform", "operation"]
    calls = CounterMetricFamily("pcm_calls", "Calls to platforms.", labels=[*labels, "outcome"])
    times = HistogramMetricFamily(
        "pcm_call_duration_seconds", "Without waits for the rate limit.", labels=labels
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


def _gauge(name: str, about: str, labels: Sequence[str], samples: Iterable[Sample]) -> Metric:
    family = GaugeMetricFamily(f"pcm_{name}", about, labels=labels)
    for values, value in samples:
        family.add_metric([str(each) for each in values], float(value))
    return family


def _seconds(age: timedelta | None) -> float:
    return age.total_seconds() if age else 0


def _timestamp(moment: datetime | None) -> float:
    return moment.timestamp() if moment else 0


@dataclass(frozen=True)
class _Collected:
    families: Sequence[Metric]

    def collect(self) -> Iterable[Metric]:
        return self.families


def _text(families: Sequence[Metric]) -> str:
    return generate_latest(_Collected(families)).decode()
