"""Very many running and queued jobs."""

import random
import time
from collections.abc import Callable, Iterator
from datetime import UTC, datetime

from benchmarks.speed import baseline
from benchmarks.speed.figures import Cost, Figure
from benchmarks.speed.site import emulated
from benchmarks.speed.stage import JOB, Stage, p95, staged
from pcm import Client

RUNNING = 10_000
QUEUED = 100_000
# Every sixth pass has a sweep for strays beside it.
_PASSES = 12
_RUNNING_NOW = "SELECT count(*) FROM jobs WHERE state = 'running'"
_POLLED_AT = "SELECT polled_at FROM platforms"


def crowd() -> Iterator[Figure]:
    with emulated(None) as site, staged() as stage:
        client = stage.start_pcm({"east": site.settings() | {"max_active": RUNNING}})
        running = _submit(client, RUNNING)
        stage.until(lambda: stage.sql(_RUNNING_NOW) == RUNNING, 1)
        _await_passes(stage, 1)
        with Cost.of(RUNNING * _PASSES, stage, site) as ours:
            _await_passes(stage, _PASSES)
        queued = _submit(client, QUEUED)
        yield from _under_load(stage, client, running, queued)

    theirs = baseline.statuses(RUNNING)
    ratio = theirs.cpu_ms / ours.cpu_ms
    result = f"{ours.cpu_ms:.3f} ms; baseline {theirs.cpu_ms:.2f} ms; {ratio:.0f} times less"
    yield Figure(f"CPU per status, {RUNNING:,} running", result, "25 times less", ratio >= 25)
    requests = ours.requests / _PASSES
    ratio = theirs.requests / requests
    result = f"{requests:.0f}; baseline {theirs.requests:,}; {ratio:.0f} times fewer"
    yield Figure("Requests per refresh, sweeps included", result, "50 times fewer", ratio >= 50)


def _under_load(
    stage: Stage, client: Client, running: list[str], queued: list[str]
) -> Iterator[Figure]:
    pick = random.Random(1).choice
    ages, why, listing = [], [], []
    for _ in range(200):
        seen_at = client.get(pick(running)).attempts[0].seen_at
        ages.append((datetime.now(UTC) - seen_at).total_seconds() if seen_at else float("inf"))
        why.append(_milliseconds(lambda: client.why(pick(queued))))
        listing.append(_milliseconds(lambda: client.list(state="running")))
        time.sleep(0.25)
    load = f"{RUNNING:,} running and {QUEUED:,} queued"
    yield Figure(f"Status age at p95, {load}", f"{p95(ages):.1f} s", "15 s", p95(ages) <= 15)
    memory = max(stage.workers_mb(peak=True))
    yield Figure("The largest worker's peak memory", f"{memory:.0f} MB", "200 MB", memory < 200)
    for name, times in (("why", why), ("list", listing)):
        yield Figure(f"`{name}` then, at p95", f"{p95(times):.0f} ms", "200 ms", p95(times) < 200)


def _submit(client: Client, count: int) -> list[str]:
    return [job.id for _ in range(count // 1000) for job in client.submit_many([JOB] * 1000)]


def _await_passes(stage: Stage, count: int) -> None:
    stamps = {stage.sql(_POLLED_AT)}

    def enough() -> bool:
        stamps.add(stage.sql(_POLLED_AT))
        return len(stamps) > count

    stage.until(enough, pause=0.5)


def _milliseconds(call: Callable[[], object]) -> float:
    began = time.perf_counter()
    call()
    return (time.perf_counter() - began) * 1000
