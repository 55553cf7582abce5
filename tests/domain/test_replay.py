"""The scheduler on a simulated pool, with seeded random traces."""

import random
from collections import Counter
from datetime import UTC, datetime, timedelta

import pytest

from pcm.domain.simulation.installation import SimulatedInstallation
from pcm.domain.simulation.jobs import TraceJob
from pcm.domain.simulation.replay import replay

CARDS = 16
HOUR = 3600


def any_trace(seed, *, unlimited=0.0, count=300):
    rng, submitted, jobs = random.Random(seed), 0, []
    for number in range(count):
        submitted += rng.choice([0, 0, 600, 7200])
        limit = rng.choice([0.25, 1, 2, 4, 12]) * HOUR
        jobs.append(
            TraceJob(
                number,
                rng.choice("aabbcdef"),
                submitted,
                rng.choice([1, 1, 1, 2, 4, 8, 16]),
                None if rng.random() < unlimited else limit,
                limit * rng.choice([0.125, 0.5, 1]),
            )
        )
    return jobs


def starts_of(jobs):
    return {start.job.number: start.at for start in replay(jobs, CARDS)}


@pytest.mark.parametrize("unlimited", [0, 0.5, 1])
@pytest.mark.parametrize("seed", range(3))
def test_every_job_starts_once_and_the_pool_is_never_overfull(seed, unlimited):
    jobs = any_trace(seed, unlimited=unlimited)

    starts = list(replay(jobs, CARDS))

    assert sorted(start.job for start in starts) == jobs
    assert all(start.at >= start.job.submitted for start in starts)
    changes, in_use = Counter(), [0]
    for job, at in starts:
        changes[at] += job.cards
        changes[at + job.run_time] -= job.cards
    for moment in sorted(changes):
        in_use.append(in_use[-1] + changes[moment])
    assert max(in_use) == CARDS


@pytest.mark.parametrize("seed", range(5))
def test_every_reserved_job_starts_by_its_first_reserved_start(seed, monkeypatch):
    jobs, promises, place = any_trace(seed), {}, SimulatedInstallation.place

    def place_and_note_promises(installation, now):
        yield from place(installation, now)
        for each in installation.reservations:
            promises.setdefault(int(each.job_id), each.starts_at)

    monkeypatch.setattr(SimulatedInstallation, "place", place_and_note_promises)
    starts = starts_of(jobs)

    origin = datetime(2000, 1, 1, tzinfo=UTC) - timedelta(seconds=jobs[0].submitted)
    assert len(promises) > 30
    assert all(origin + timedelta(seconds=starts[k]) <= at for k, at in promises.items())


@pytest.mark.parametrize("seed", range(3))
def test_the_scheduler_cannot_know_how_long_a_job_will_really_run(seed):
    jobs = any_trace(seed, unlimited=0.3, count=150)
    before = starts_of(jobs)
    halfway = sorted(before.values())[len(jobs) // 2]

    # Every job that ends after the halfway point is made to end just after it, or at once.
    changed = [
        job._replace(run_time=max(halfway + 1 - before[job.number], 1))
        if before[job.number] + job.run_time > halfway
        else job
        for job in jobs
    ]
    after = starts_of(changed)

    assert after != before
    assert {k: v for k, v in after.items() if v <= halfway} == {
        k: v for k, v in before.items() if v <= halfway
    }


def test_jobs_with_no_limit_that_always_overlap_cannot_starve_a_large_job():
    stream = [TraceJob(n, f"user{n}", n * HOUR, 1, None, 10 * HOUR) for n in range(200)]
    large = TraceJob(999, "heavy", 20.5 * HOUR, CARDS, HOUR, HOUR)

    assert starts_of([*stream, large])[999] - large.submitted <= 5 * 10 * HOUR
