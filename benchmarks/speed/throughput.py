"""The `jobs`, `growth`, `history` and `hanging` benchmarks, which run jobs to their end."""

import time
from collections.abc import Iterator
from statistics import median

from benchmarks.speed import baseline
from benchmarks.speed.emulator_process import EmulatedPlatform, Fleet, emulated_platform
from benchmarks.speed.figures import Cost, Figure
from benchmarks.speed.mixed import Document, MixedLoad
from benchmarks.speed.mixed_installation import mixed_installation
from benchmarks.speed.options import Options
from benchmarks.speed.testbed import JOB, Testbed, open_testbed, submit_in_batches
from pcm import Client

JOBS = 5000
BASELINE_JOBS = 2000
GROWTH_JOBS = 2500
FINISHED_JOBS = 1_000_000

# For each table, the columns that must differ between the copies of one finished job.
_UNIQUE_COLUMNS = {
    "jobs": {"id": "'old' || n"},
    "attempts": {"job_id": "'old' || n", "remote_name": "'old' || n"},
    "ledger": {"job_id": "'old' || n", "attempt": "'old' || n"},
    "events": {"job_id": "'old' || n"},
}


def measure_cost_per_job(options: Options) -> Iterator[Figure]:
    """Compare the CPU time and rate of PCM's jobs with the baseline's.

    The mixed jobs run both before and after the baseline, because a shared machine's speed drifts.
    """
    count, baseline_count = options.scaled(JOBS), options.scaled(BASELINE_JOBS)
    before = _cost_of_mixed_jobs(count, options)
    baseline_cost = baseline.measure_whole_jobs(baseline_count)
    identical = _cost_of_identical_jobs(count, options)
    mixed = before + _cost_of_mixed_jobs(count, options)

    def against_baseline(pcm_ms: float, baseline_ms: float) -> str:
        ratio = baseline_ms / pcm_ms
        return f"{pcm_ms:.2f} ms; baseline {baseline_ms:.2f} ms; {ratio:.1f} times less"

    yield Figure(
        "The mixed load", f"{MixedLoad(options)}; the baseline ran {baseline_count:,} jobs"
    )
    yield Figure(
        f"CPU per job, {count:,} mixed jobs",
        against_baseline(mixed.cpu_ms, baseline_cost.cpu_ms),
        "8 times less",
        baseline_cost.cpu_ms >= 8 * mixed.cpu_ms,
    )
    yield Figure("Where that CPU goes", mixed.breakdown())
    result = against_baseline(mixed.with_sender_ms, baseline_cost.with_sender_ms)
    yield Figure("The same with the sender's CPU", result)
    result = against_baseline(identical.cpu_ms, baseline_cost.cpu_ms)
    yield Figure(f"CPU per job, {count:,} identical jobs on one platform", result)
    yield Figure("Where that CPU goes", identical.breakdown())
    costs, rates = (
        (mixed, identical, baseline_cost),
        "{:.0f} mixed; {:.0f} identical; baseline {:.0f}",
    )
    yield Figure("Jobs a second, to the last end", rates.format(*(cost.rate for cost in costs)))
    result = rates.format(*(cost.count / cost.creating_seconds for cost in costs))
    yield Figure("Jobs a second, to the last create", result)
    bare = baseline.bare_calls_ms(baseline_count)
    result = f"{mixed.cpu_ms / bare:.1f} times their {bare:.2f} ms"
    yield Figure("A mixed job against the two bare HTTP calls", result)


def measure_growth(options: Options) -> Iterator[Figure]:
    """Check that a mixed job costs no more in a batch that is ten times as large."""
    count = options.scaled(GROWTH_JOBS)
    few, many = _cost_of_mixed_jobs(count, options), _cost_of_mixed_jobs(10 * count, options)
    few += _cost_of_mixed_jobs(count, options)
    yield _growth_figure(f"at {many.count:,} mixed jobs", many, f"at {count:,}", few)
    yield Figure("Where that CPU goes", many.breakdown())


def measure_history(options: Options) -> Iterator[Figure]:
    """Check that a job costs no more after many jobs have finished."""
    count, finished = options.scaled(JOBS), options.scaled(FINISHED_JOBS)
    empty = _cost_of_identical_jobs(count, options)
    with emulated_platform(1) as emulator, open_testbed() as testbed:
        client = testbed.start_pcm({"east": emulator.settings()})
        _run_jobs(testbed, client, emulator, [JOB])
        _copy_finished_job(testbed, finished)
        options.announce(f"{count:,} jobs after {finished:,} finished ones", testbed)
        old = _run_jobs(testbed, client, emulator, [JOB] * count)
    empty += _cost_of_identical_jobs(count, options)
    measure = f"of {count:,}, after {finished:,} finished jobs"
    yield _growth_figure(measure, old, "on an empty database", empty)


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


def _growth_figure(case: str, cost: Cost, usual_case: str, usual: Cost) -> Figure:
    ratio = cost.cpu_ms / usual.cpu_ms
    result = f"{cost.cpu_ms:.2f} ms; {ratio:.2f} times the {usual.cpu_ms:.2f} ms {usual_case}"
    return Figure(f"CPU per job {case}", result, "within 1.3 times", ratio <= 1.3)


def _cost_of_mixed_jobs(count: int, options: Options) -> Cost:
    """Return the cost of `count` jobs. Each runs for a second, so that it is charged."""
    load = MixedLoad(options)
    with mixed_installation(load, 1) as pcm:
        options.announce(f"{count:,} mixed jobs", pcm.testbed)
        return _run_jobs(pcm.testbed, pcm.client, pcm.fleet, load.jobs(count, load.users))


def _cost_of_identical_jobs(count: int, options: Options) -> Cost:
    with emulated_platform(1) as emulator, open_testbed() as testbed:
        client = testbed.start_pcm({"east": emulator.settings()})
        options.announce(f"{count:,} identical jobs", testbed)
        return _run_jobs(testbed, client, emulator, [JOB] * count)


def _run_jobs(
    testbed: Testbed, client: Client, emulator: EmulatedPlatform | Fleet, documents: list[Document]
) -> Cost:
    count, charged = len(documents), testbed.sql("SELECT count(*) FROM ledger")
    with Cost.measure(count, testbed, emulator) as cost:
        submit_in_batches(client, documents)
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


def _copy_finished_job(testbed: Testbed, copies: int) -> None:
    """Make many copies of the one finished job, with its attempt, its charge and its events."""
    for table, unique in _UNIQUE_COLUMNS.items():
        names = testbed.sql(
            "SELECT array_agg(column_name::text) FROM information_schema.columns"
            f" WHERE table_name = '{table}' AND column_default IS NULL"
        )
        columns = ", ".join(f'"{name}"' for name in names)
        values = ", ".join(unique.get(name, f'"{name}"') for name in names)
        source = f"{table}, generate_series(1, {copies}) n"
        testbed.sql(f"INSERT INTO {table} ({columns}) SELECT {values} FROM {source}")
    testbed.sql("VACUUM ANALYZE")
    testbed.sql("CHECKPOINT")
    testbed.wait_until_idle()
