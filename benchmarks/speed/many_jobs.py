"""The `crowd` benchmark: polling, memory and queries with very many running and queued jobs."""

import random
import time
from collections.abc import Callable, Iterator
from datetime import UTC, datetime

from benchmarks.speed import baseline
from benchmarks.speed.emulator_process import emulated_platform
from benchmarks.speed.figures import Cost, Figure
from benchmarks.speed.testbed import JOB, Testbed, open_testbed, p95
from pcm import Client

RUNNING = 10_000
QUEUED = 100_000
# A stray check runs once in six polling passes, so this many passes include two of them.
_PASSES = 12
_COUNT_RUNNING = "SELECT count(*) FROM jobs WHERE state = 'running'"
_POLLED_AT = "SELECT polled_at FROM platforms"


def measure_many_jobs() -> Iterator[Figure]:
    with emulated_platform(None) as emulator, open_testbed() as testbed:
        client = testbed.start_pcm({"east": emulator.settings() | {"max_active": RUNNING}})
        running = _submit(client, RUNNING)
        testbed.wait_until(lambda: testbed.sql(_COUNT_RUNNING) == RUNNING, 1)
        _await_passes(testbed, 1)
        with Cost.measure(RUNNING * _PASSES, testbed, emulator) as pcm_cost:
            _await_passes(testbed, _PASSES)
        queued = _submit(client, QUEUED)
        yield from _measure_under_load(testbed, client, running, queued)

    baseline_cost = baseline.measure_status_reads(RUNNING)
    ratio = baseline_cost.cpu_ms / pcm_cost.cpu_ms
    result = (
        f"{pcm_cost.cpu_ms:.3f} ms; baseline {baseline_cost.cpu_ms:.2f} ms; {ratio:.0f} times less"
    )
    yield Figure(f"CPU per status, {RUNNING:,} running", result, "25 times less", ratio >= 25)
    requests = pcm_cost.requests / _PASSES
    ratio = baseline_cost.requests / requests
    result = f"{requests:.0f}; baseline {baseline_cost.requests:,}; {ratio:.0f} times fewer"
    yield Figure(
        "Requests per refresh, stray checks included", result, "50 times fewer", ratio >= 50
    )


def _measure_under_load(
    testbed: Testbed, client: Client, running: list[str], queued: list[str]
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
    memory = max(testbed.workers_mb(peak=True))
    yield Figure("The largest worker's peak memory", f"{memory:.0f} MB", "200 MB", memory < 200)
    for name, times in (("why", why), ("list", listing)):
        yield Figure(f"`{name}` then, at p95", f"{p95(times):.0f} ms", "200 ms", p95(times) < 200)


def _submit(client: Client, count: int) -> list[str]:
    return [job.id for _ in range(count // 1000) for job in client.submit_many([JOB] * 1000)]


def _await_passes(testbed: Testbed, count: int) -> None:
    poll_times = {testbed.sql(_POLLED_AT)}

    def enough_passes() -> bool:
        poll_times.add(testbed.sql(_POLLED_AT))
        return len(poll_times) > count

    testbed.wait_until(enough_passes, pause=0.5)


def _milliseconds(call: Callable[[], object]) -> float:
    began = time.perf_counter()
    call()
    return (time.perf_counter() - began) * 1000
