"""Jobs from accepted to final: their cost, how it grows, and whether a hang slows them."""

import time
from collections.abc import Iterator
from statistics import median

from benchmarks.speed import baseline
from benchmarks.speed.figures import Cost, Figure
from benchmarks.speed.site import Site, emulated
from benchmarks.speed.stage import JOB, Stage, staged
from pcm import Client

JOBS = 5000
HISTORY = 1_000_000

# Each table's columns that must differ between copies of one finished job.
_COPIED = {
    "jobs": {"id": "'old' || n"},
    "attempts": {"job_id": "'old' || n", "remote_name": "'old' || n"},
    "ledger": {"job_id": "'old' || n", "attempt": "'old' || n"},
    "events": {"job_id": "'old' || n"},
}


def jobs() -> Iterator[Figure]:
    """PCM runs before and after the baseline, since a shared machine's speed drifts."""
    before, theirs, after = _fresh(JOBS), baseline.whole_jobs(JOBS), _fresh(JOBS)
    ours, bare = before + after, baseline.bare_calls_ms(JOBS)
    ratio = theirs.cpu_ms / ours.cpu_ms
    yield Figure(
        f"CPU per job, {JOBS:,} jobs",
        f"{ours.cpu_ms:.2f} ms; baseline {theirs.cpu_ms:.2f} ms; {ratio:.1f} times less",
        "5 times less",
        ratio >= 5,
    )
    result = f"{ours.with_sender_ms:.2f} ms; baseline {theirs.with_sender_ms:.2f} ms"
    ratio = theirs.with_sender_ms / ours.with_sender_ms
    yield Figure("The same with the sender's CPU", f"{result}; {ratio:.1f} times less")
    yield Figure("Jobs a second, to the last end", f"{ours.rate:.0f}; baseline {theirs.rate:.0f}")
    rates = [cost.count / cost.creating_seconds for cost in (ours, theirs)]
    yield Figure("Jobs a second, to the last create", "{:.0f}; baseline {:.0f}".format(*rates))
    times = ours.cpu_ms / bare
    yield Figure("Against the two bare HTTP calls", f"{times:.1f} times their {bare:.2f} ms")


def growth() -> Iterator[Figure]:
    first, many = _fresh(JOBS), _fresh(10 * JOBS)
    with emulated(1) as site, staged() as stage:
        client = stage.start_pcm({"east": site.settings()})
        _run(stage, client, site, 1)
        _copy_history(stage)
        old = _run(stage, client, site, JOBS)
    first += _fresh(JOBS)
    for measure, cost in ((f"at {many.count:,} jobs", many), (f"after {HISTORY:,} jobs", old)):
        ratio = cost.cpu_ms / first.cpu_ms
        result = f"{cost.cpu_ms:.2f} ms; {ratio:.2f} times the {first.cpu_ms:.2f} ms at {JOBS:,}"
        yield Figure(f"CPU per job {measure}", result, "within 1.3 times", ratio <= 1.3)


def hanging() -> Iterator[Figure]:
    """The rate is that of creates, since a polling interval would blur the time to the end."""
    with emulated(1) as east, emulated(None) as west, staged() as stage:
        client = stage.start_pcm({"east": east.settings(), "west": west.settings()}, shared=True)

        def rate(count: int = 2000) -> float:
            before, began = east.calls("create"), time.monotonic()
            client.submit_many([JOB | {"platforms": ["east"]}] * count)
            stage.until(lambda: east.calls("create") - before >= count, pause=0.02)
            seconds = time.monotonic() - began
            stage.until(lambda: not stage.sql(_active("platform = 'east'", "attempts")))
            return count / seconds

        client.submit_many([JOB | {"platforms": ["west"]}] * 500)
        rate()
        alone = median(rate() for _ in range(5))
        west.hang()
        client.submit_many([JOB | {"platforms": ["west"]}] * 2000)
        beside = median(rate() for _ in range(5))
        if not stage.sql(_active("platform = 'west' AND doubt_until IS NOT NULL", "attempts")):
            raise RuntimeError("no create met the hang")
    result = f"{beside:.0f} creates a second against {alone:.0f}; {beside / alone:.0%}"
    yield Figure("One platform's rate while another hangs", result, "90%", beside >= 0.9 * alone)


def _fresh(count: int) -> Cost:
    """Jobs run for a second, so that each has something to charge."""
    with emulated(1) as site, staged() as stage:
        return _run(stage, stage.start_pcm({"east": site.settings()}), site, count)


def _run(stage: Stage, client: Client, site: Site, count: int) -> Cost:
    charged = stage.sql("SELECT count(*) FROM ledger")
    with Cost.of(count, stage, site) as cost:
        for start in range(0, count, 1000):
            client.submit_many([JOB] * min(1000, count - start))
        stage.until(lambda: not stage.sql(_active("unplaced > 0", "jobs")), pause=0.5)
        stage.until(lambda: not stage.sql(_active("true", "attempts")), pause=0.5)
    if stage.sql("SELECT count(*) FROM ledger") - charged < count:
        raise RuntimeError("not every job ran and was charged")
    return cost


def _active(condition: str, table: str) -> str:
    return f"SELECT 1 FROM {table} WHERE ended_at IS NULL AND {condition} LIMIT 1"


def _copy_history(stage: Stage) -> None:
    """Copy the one finished job, with its attempt, its charge and its events."""
    for table, own in _COPIED.items():
        names = stage.sql(
            "SELECT array_agg(column_name::text) FROM information_schema.columns"
            f" WHERE table_name = '{table}' AND column_default IS NULL"
        )
        columns = ", ".join(f'"{name}"' for name in names)
        values = ", ".join(own.get(name, f'"{name}"') for name in names)
        source = f"{table}, generate_series(1, {HISTORY}) n"
        stage.sql(f"INSERT INTO {table} ({columns}) SELECT {values} FROM {source}")
    stage.sql("VACUUM ANALYZE")
    stage.sql("CHECKPOINT")
    stage.settle()
