"""The `trace` benchmark: how long jobs wait when two public traces are replayed.

The traces are not part of the project. `docs/simulating.md` says where they come from.
"""

import csv
import os
import random
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

from benchmarks.speed.figures import Figure
from pcm.domain.simulation.jobs import TraceJob
from pcm.domain.simulation.replay import replay
from pcm.domain.simulation.report import Report, summarise
from pcm.domain.simulation.swf import read_trace

KTH_CARDS = 100
HELIOS_TENANT, HELIOS_CARDS = "vcvGl", 160

_HOUR = 3600
_MICROSECONDS_IN_SECOND = 1_000_000


def measure_traces() -> Iterator[Figure]:
    for name, variable, measure in (
        ("KTH", "KTH_TRACE", _measure_kth),
        ("Helios", "HELIOS_TRACE", _measure_helios),
    ):
        if path := os.environ.get(variable):
            yield from measure(Path(path))
        else:
            yield Figure(f"The {name} trace", f"skipped: set {variable} to the trace's path")


def _measure_kth(path: Path) -> Iterator[Figure]:
    jobs = read_trace(path.read_bytes(), str(path), KTH_CARDS).jobs
    began, cpu_began = time.perf_counter(), time.process_time()
    report = _replay(jobs, KTH_CARDS)
    seconds, cpu_seconds = time.perf_counter() - began, time.process_time() - cpu_began
    for measure, waited, most_hours in (
        ("mean wait", report.mean_wait_seconds, 1.6),
        ("worst wait", report.worst_wait_seconds, 90),
        ("large jobs' mean wait", report.large_jobs_mean_wait_seconds, 19),
        ("median user's mean wait", report.median_user_mean_wait_seconds, 0.4),
    ):
        met = None if waited is None else waited <= most_hours * _HOUR
        yield Figure(f"KTH on {KTH_CARDS} cards: {measure}", _hours(waited), f"{most_hours} h", met)
    result = f"{seconds:.1f} s; {cpu_seconds:.1f} s of CPU"
    yield Figure(f"KTH: the replay of {len(jobs):,} jobs", result, "100 s", seconds < 100)
    yield _waits("KTH with half of the limits removed", _remove_limits(jobs, 0.5), KTH_CARDS)


def _measure_helios(path: Path) -> Iterator[Figure]:
    jobs, name = read_helios(path), f"Helios on {HELIOS_CARDS} cards"
    yield _waits(f"{name}, with the true run times as limits", jobs, HELIOS_CARDS)
    yield _waits(
        f"{name}, with half of the limits removed", _remove_limits(jobs, 0.5), HELIOS_CARDS
    )
    yield _waits(f"{name}, with no limits", _remove_limits(jobs, 1), HELIOS_CARDS)


def read_helios(path: Path) -> list[TraceJob]:
    """Return the tenant's jobs. The trace has no real limits, so each job's is its run time."""
    lines = [line for line in path.read_text("utf-8").splitlines() if not line.startswith("#")]
    jobs = [
        TraceJob(
            number=int(row["job_id"]),
            user=row["user"],
            submitted=int(row["submit_time"]) / _MICROSECONDS_IN_SECOND,
            cards=int(row["num_chips"]),
            limit=float(row["duration_s"]),
            run_time=float(row["duration_s"]),
        )
        for row in csv.DictReader(lines)
        if row["tenant"] == HELIOS_TENANT
    ]
    usable = [job for job in jobs if job.run_time > 0 and 0 < job.cards <= HELIOS_CARDS]
    return sorted(usable, key=lambda job: (job.submitted, job.number))


def _remove_limits(jobs: Sequence[TraceJob], share: float) -> list[TraceJob]:
    """Take the limit from a share of the jobs, the same ones in every run. Run times stay."""
    chosen = set(random.Random(0).sample(jobs, round(share * len(jobs))))
    return [job._replace(limit=None) if job in chosen else job for job in jobs]


def _replay(jobs: Sequence[TraceJob], cards: int) -> Report:
    return summarise(list(replay(jobs, cards)), cards, Counter())


def _waits(measure: str, jobs: Sequence[TraceJob], cards: int) -> Figure:
    report = _replay(jobs, cards)
    waits = {
        "mean wait": report.mean_wait_seconds,
        "worst": report.worst_wait_seconds,
        "large jobs' mean": report.large_jobs_mean_wait_seconds,
        "median user's mean": report.median_user_mean_wait_seconds,
    }
    return Figure(measure, "; ".join(f"{name} {_hours(each)}" for name, each in waits.items()))


def _hours(seconds: float | None) -> str:
    return "none" if seconds is None else f"{seconds / _HOUR:,.2f} h"
