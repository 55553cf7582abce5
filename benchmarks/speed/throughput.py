"""The `jobs`, `growth` and `hanging` benchmarks, which run jobs from accepted to final."""

import time
from collections.abc import Iterator
from statistics import median

from benchmarks.speed import baseline
from benchmarks.speed.emulator_process import EmulatedPlatform, emulated_platform
from benchmarks.speed.figures import Cost, Figure
from benchmarks.speed.testbed import JOB, Testbed, open_testbed
from pcm import Client

JOBS = 5000
FINISHED_JOBS = 1_000_000

# For each table, the columns that must differ between the copies of one finished job.
_UNIQUE_COLUMNS = {
    "jobs": {"id": "'old' || n"},
    "attempts": {"job_id": "'old' || n", "remote_name": "'old' || n"},
    "ledger": {"job_id": "'old' || n", "attempt": "'old' || n"},
    "events": {"job_id": "'old' || n"},
}


def measure_cost_per_job() -> Iterator[Figure]:
    """Compare the CPU time and rate of PCM's jobs with the baseline's.

    PCM runs both before and after the baseline, because a shared machine's speed drifts.
    """
    before, baseline_cost, after = (
        _cost_on_empty_database(JOBS),
        baseline.measure_whole_jobs(JOBS),
        _cost_on_empty_database(JOBS),
    )
    pcm_cost, bare = before + after, baseline.bare_calls_ms(JOBS)
    ratio = baseline_cost.cpu_ms / pcm_cost.cpu_ms
    yield Figure(
        f"CPU per job, {JOBS:,} jobs",
        f"{pcm_cost.cpu_ms:.2f} ms; baseline {baseline_cost.cpu_ms:.2f} ms; {ratio:.1f} times less",
        "5 times less",
        ratio >= 5,
    )
    result = f"{pcm_cost.with_sender_ms:.2f} ms; baseline {baseline_cost.with_sender_ms:.2f} ms"
    ratio = baseline_cost.with_sender_ms / pcm_cost.with_sender_ms
    yield Figure("The same with the sender's CPU", f"{result}; {ratio:.1f} times less")
    yield Figure(
        "Jobs a second, to the last end", f"{pcm_cost.rate:.0f}; baseline {baseline_cost.rate:.0f}"
    )
    rates = [cost.count / cost.creating_seconds for cost in (pcm_cost, baseline_cost)]
    yield Figure("Jobs a second, to the last create", "{:.0f}; baseline {:.0f}".format(*rates))
    times = pcm_cost.cpu_ms / bare
    yield Figure("Against the two bare HTTP calls", f"{times:.1f} times their {bare:.2f} ms")


def measure_growth() -> Iterator[Figure]:
    """Check that a job costs no more in a larger batch, or after many jobs have finished."""
    first, many = _cost_on_empty_database(JOBS), _cost_on_empty_database(10 * JOBS)
    with emulated_platform(1) as emulator, open_testbed() as testbed:
        client = testbed.start_pcm({"east": emulator.settings()})
        _run_jobs(testbed, client, emulator, 1)
        _copy_finished_job(testbed)
        old = _run_jobs(testbed, client, emulator, JOBS)
    first += _cost_on_empty_database(JOBS)
    for measure, cost in (
        (f"at {many.count:,} jobs", many),
        (f"after {FINISHED_JOBS:,} jobs", old),
    ):
        ratio = cost.cpu_ms / first.cpu_ms
        result = f"{cost.cpu_ms:.2f} ms; {ratio:.2f} times the {first.cpu_ms:.2f} ms at {JOBS:,}"
        yield Figure(f"CPU per job {measure}", result, "within 1.3 times", ratio <= 1.3)


def measure_hanging_platform() -> Iterator[Figure]:
    """Check that a platform which hangs does not slow another one in the same worker.

    The rate measured is that of creates. The time until the jobs end would also depend on the
    polling interval.
    """
    with emulated_platform(1) as east, emulated_platform(None) as west, open_testbed() as testbed:
        client = testbed.start_pcm({"east": east.settings(), "west": west.settings()}, shared=True)

        def rate(count: int = 2000) -> float:
            before, began = east.calls("create"), time.monotonic()
            client.submit_many([JOB | {"platforms": ["east"]}] * count)
            testbed.wait_until(lambda: east.calls("create") - before >= count, pause=0.02)
            seconds = time.monotonic() - began
            testbed.wait_until(
                lambda: not testbed.sql(_any_active_query("platform = 'east'", "attempts"))
            )
            return count / seconds

        client.submit_many([JOB | {"platforms": ["west"]}] * 500)
        rate()
        alone = median(rate() for _ in range(5))
        west.hang()
        client.submit_many([JOB | {"platforms": ["west"]}] * 2000)
        beside = median(rate() for _ in range(5))
        if not testbed.sql(
            _any_active_query("platform = 'west' AND doubt_until IS NOT NULL", "attempts")
        ):
            raise RuntimeError("no create timed out on the hanging platform")
    result = f"{beside:.0f} creates a second against {alone:.0f}; {beside / alone:.0%}"
    yield Figure("One platform's rate while another hangs", result, "90%", beside >= 0.9 * alone)


def _cost_on_empty_database(count: int) -> Cost:
    """Return the cost of `count` jobs. Each runs for a second, so that it is charged."""
    with emulated_platform(1) as emulator, open_testbed() as testbed:
        return _run_jobs(testbed, testbed.start_pcm({"east": emulator.settings()}), emulator, count)


def _run_jobs(testbed: Testbed, client: Client, emulator: EmulatedPlatform, count: int) -> Cost:
    charged = testbed.sql("SELECT count(*) FROM ledger")
    with Cost.measure(count, testbed, emulator) as cost:
        for start in range(0, count, 1000):
            client.submit_many([JOB] * min(1000, count - start))
        testbed.wait_until(
            lambda: not testbed.sql(_any_active_query("unplaced > 0", "jobs")), pause=0.5
        )
        testbed.wait_until(
            lambda: not testbed.sql(_any_active_query("true", "attempts")), pause=0.5
        )
    if testbed.sql("SELECT count(*) FROM ledger") - charged < count:
        raise RuntimeError("not every job ran and was charged")
    return cost


def _any_active_query(condition: str, table: str) -> str:
    return f"SELECT 1 FROM {table} WHERE ended_at IS NULL AND {condition} LIMIT 1"


def _copy_finished_job(testbed: Testbed) -> None:
    """Make many copies of the one finished job, with its attempt, its charge and its events."""
    for table, unique in _UNIQUE_COLUMNS.items():
        names = testbed.sql(
            "SELECT array_agg(column_name::text) FROM information_schema.columns"
            f" WHERE table_name = '{table}' AND column_default IS NULL"
        )
        columns = ", ".join(f'"{name}"' for name in names)
        values = ", ".join(unique.get(name, f'"{name}"') for name in names)
        source = f"{table}, generate_series(1, {FINISHED_JOBS}) n"
        testbed.sql(f"INSERT INTO {table} ({columns}) SELECT {values} FROM {source}")
    testbed.sql("VACUUM ANALYZE")
    testbed.sql("CHECKPOINT")
    testbed.wait_until_idle()
