"""Adds a long queue to the installation that has a year of jobs behind it."""

import random

import yaml

from benchmarks.speed.options import Options
from benchmarks.speed.stored_jobs import StoredJobs, full_job
from benchmarks.speed.testbed import submit_in_batches

QUEUED_JOBS = 100_000
# A few start after all, on platforms that had none.
_SPARE_JOBS = 100
# A lower limit would be below the size of some jobs, which would then be refused.
_LEAST_CARDS = 64
_LONGEST_SETTLING_SECONDS = 180


def add_long_queue(stored: StoredJobs, options: Options) -> None:
    """Limit each platform to the jobs and cards that it has now, and submit jobs that must wait."""
    pcm, load, testbed = stored.pcm, stored.load, stored.pcm.testbed
    settings = yaml.safe_load(testbed.config.read_text())
    for platform in pcm.client.platforms():
        settings["platforms"][platform.name] |= {
            "max_cards": max(sum(platform.cards.values()), _LEAST_CARDS),
            "max_active": max(platform.active, 1),
        }
    testbed.stop_workers()
    testbed.config.write_text(yaml.safe_dump(settings))
    pcm.start_workers()

    chance, count = random.Random(4), options.scaled(QUEUED_JOBS, least=500) + _SPARE_JOBS
    users = (load.users[int(len(load.users) * chance.random() ** 3)] for _ in range(count))
    documents = [
        full_job(load, user, chance) | {"name": f"queued-{number}"}
        for number, user in enumerate(users)
    ]
    submit_in_batches(pcm.client, documents)
    testbed.wait_until_idle(0.3, options.scaled(_LONGEST_SETTLING_SECONDS, least=10))
    testbed.sql("VACUUM ANALYZE")
