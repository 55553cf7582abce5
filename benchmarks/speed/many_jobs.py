"""The `crowd` benchmark: polling very many running jobs, with one worker and then with two."""

import random
import time
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from datetime import UTC, datetime

from benchmarks.speed import baseline, processes
from benchmarks.speed.emulator_process import EmulatedPlatform, emulated_platform
from benchmarks.speed.figures import Cost, Figure
from benchmarks.speed.options import Options
from benchmarks.speed.testbed import JOB, Testbed, open_testbed, p95
from pcm import Client
from pcm.domain import names

RUNNING = 100_000
# Each measurement lasts for this many stray checks, and the polling passes between them.
STRAY_CHECKS = 2
_PASSES_PER_STRAY_CHECK = 6
_POLL_SECONDS = 10
# The baseline reads each status by itself, so what one costs does not depend on their number.
_MAX_BASELINE_JOBS = 5000
# How many jobs each part of the platform's polling has, by the part and the time of its last pass.
_LAST_PASSES = """
    SELECT json_object_agg(concat(s.part, coalesce(p.polled_at, whole.polled_at)), s.size)
    FROM sizes s LEFT JOIN poll_parts p USING (part), platforms whole
"""


@dataclass(frozen=True)
class _Polling:
    """What some passes cost, and what users saw meanwhile. `cost.count` is the statuses read."""

    cost: Cost
    ages: list[float]
    list_ms: list[float]
    cpu_of_workers: list[float]
    peak_mb: float


def measure_many_jobs(options: Options) -> Iterator[Figure]:
    running = options.scaled(RUNNING, least=20)
    passes = _PASSES_PER_STRAY_CHECK * options.scaled(STRAY_CHECKS)
    with emulated_platform(None) as emulator, open_testbed() as testbed:
        client = testbed.start_pcm({"east": emulator.settings()})
        ids = _add_running_jobs(testbed, client, emulator, running)
        options.announce(f"polling {running:,} running jobs", testbed)
        alone = _watch_polling(testbed, client, emulator, ids, passes)
        testbed.start_celery("-A", "workers", "worker", "-Q", "pcm.platform.east", "-n", "peer@%h")
        testbed.wait_until(lambda: testbed.sql("SELECT count(*) FROM workers") == 3)
        shared = _watch_polling(testbed, client, emulator, ids, passes)
    plain = baseline.measure_status_reads(min(running // 20, _MAX_BASELINE_JOBS))
    yield from _figures(f"{running:,} running, one worker", alone, plain)
    yield from _figures(f"{running:,} running, two workers", shared, plain)
    first, second = shared.cpu_of_workers[1], shared.cpu_of_workers[-1]
    split = f"{first / (first + second):.0%} and {second / (first + second):.0%}"
    yield Figure("The two workers' shares of their CPU", split)
    yield Figure("`list` of running jobs then, at p95", f"{p95(shared.list_ms):.0f} ms")


def _figures(load: str, polling: _Polling, plain: Cost) -> Iterator[Figure]:
    cost, age, memory = polling.cost, p95(polling.ages), polling.peak_mb
    yield Figure(f"Status age at p95, {load}", f"{age:.1f} s", "20 s", age <= 20)
    ratio = plain.cpu_ms / cost.cpu_ms
    result = f"{cost.cpu_ms:.4f} ms; baseline {plain.cpu_ms:.2f} ms; {ratio:.0f} times less"
    yield Figure(f"CPU per status, {load}", result, "100 times less", ratio >= 100)
    result = f"{cost.count / cost.requests:.0f}; baseline {plain.count / plain.requests:.0f}"
    yield Figure(f"Statuses per request, stray checks included, {load}", result)
    yield Figure(
        f"Largest worker's peak memory, {load}", f"{memory:.0f} MB", "400 MB", memory < 400
    )


def _watch_polling(
    testbed: Testbed, client: Client, emulator: EmulatedPlatform, ids: list[str], passes: int
) -> _Polling:
    """Measure this many polling intervals. Only the statuses of finished passes are counted."""
    pick = random.Random(1).choice
    ages, list_ms = [], []
    before = testbed.sql(_LAST_PASSES)
    polled = dict(before)
    cpu_before = _cpu_of_workers(testbed)
    with Cost.measure(0, testbed, emulator) as cost:
        ends_at = time.monotonic() + passes * _POLL_SECONDS
        while time.monotonic() < ends_at:
            time.sleep(0.5)
            polled |= testbed.sql(_LAST_PASSES)
            seen_at = client.get(pick(ids)).attempts[0].seen_at
            ages.append((datetime.now(UTC) - seen_at).total_seconds() if seen_at else float("inf"))
    cost.count = sum(polled.values()) - sum(before.values())
    cpu = [now - then for now, then in zip(_cpu_of_workers(testbed), cpu_before, strict=True)]
    for _ in range(20):
        began = time.perf_counter()
        client.list(state="running")
        list_ms.append((time.perf_counter() - began) * 1000)
    if emulator.calls("get") or testbed.sql("SELECT count(*) FROM strays"):
        raise RuntimeError("the lists did not show exactly the jobs in the database")
    return _Polling(cost, ages, list_ms, cpu, max(testbed.workers_mb(peak=True)))


def _add_running_jobs(
    testbed: Testbed, client: Client, emulator: EmulatedPlatform, count: int
) -> list[str]:
    """Run one real job, copy it on the platform and in the database, and return the job ids."""
    real = client.submit(JOB).id
    testbed.wait_until(lambda: client.get(real).state == "running")
    # Until both sides have the copies, a poll would miss them and a stray check would report them.
    testbed.sql("UPDATE duties SET due_at = NULL WHERE duty IN ('pcm.poll', 'pcm.sweep_strays')")
    testbed.wait_until(lambda: not testbed.sql("SELECT count(lease) FROM duties"))
    installation, bits = testbed.sql("SELECT id FROM installation"), random.Random(1).getrandbits
    ids = [names.job_id(bits(64)) for _ in range(count - 1)]
    remote_names = [names.remote_name(installation, job_id, 0, 0) for job_id in ids]
    remote_ids = emulator.copy_first_job(remote_names)
    lists = ", ".join(f"'{{{','.join(each)}}}'::text[]" for each in (ids, remote_names, remote_ids))
    testbed.sql(f"CREATE TEMP TABLE new AS SELECT * FROM unnest({lists}) AS t(job, name, remote)")
    _copy_row(testbed, "jobs", {"id": "new.job"})
    differing = {"job_id": "new.job", "remote_name": "new.name", "remote_id": "new.remote"}
    _copy_row(testbed, "attempts", differing | {"poll_part": "left(new.job, 1)"})
    testbed.sql(
        "CREATE TEMP TABLE sizes AS SELECT poll_part AS part, count(*) AS size"
        " FROM attempts GROUP BY poll_part"
    )
    testbed.sql("VACUUM ANALYZE")
    testbed.sql("CHECKPOINT")
    began = datetime.now(UTC)
    testbed.sql("UPDATE duties SET due_at = now() WHERE duty = 'pcm.poll'")
    testbed.wait_until(lambda: testbed.sql("SELECT polled_at FROM platforms") > began)
    testbed.sql("UPDATE duties SET due_at = now() + '5s' WHERE duty = 'pcm.sweep_strays'")
    return [real, *ids]


def _copy_row(testbed: Testbed, table: str, differing: Mapping[str, str]) -> None:
    """Copy the table's one row for each row of `new`, with these expressions for some columns."""
    same = testbed.sql(
        "SELECT array_agg(column_name::text) FROM information_schema.columns"
        f" WHERE table_name = '{table}' AND column_name <> 'seq'"
    )
    values = {name: f'{table}."{name}"' for name in same} | dict(differing)
    columns = ", ".join(f'"{name}"' for name in values)
    source = f"SELECT {', '.join(values.values())} FROM {table}, new"
    testbed.sql(f"INSERT INTO {table} ({columns}) {source}")


def _cpu_of_workers(testbed: Testbed) -> list[float]:
    """Return the CPU seconds of the control worker, the platform's worker, beat and any peer."""
    return [processes.cpu_seconds([worker.pid]) for worker in testbed.workers]
