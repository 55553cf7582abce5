"""Measures what PCM is compared with: the plain Celery app, and the HTTP calls alone."""

import json
import time
import uuid

from celery import Celery
from sqlalchemy import create_engine

from benchmarks.speed import baseline_app
from benchmarks.speed.emulator_process import EmulatedPlatform, emulated_platform
from benchmarks.speed.figures import Cost
from benchmarks.speed.testbed import JOB, Testbed, open_testbed


def measure_whole_jobs(count: int) -> Cost:
    """Return what it costs the baseline app to run `count` jobs from start to end.

    The emulator ends each job at once, so the app needs only one poll for each.
    """
    with (
        emulated_platform(0) as emulator,
        open_testbed() as testbed,
        _start_worker(testbed, emulator) as sender,
    ):
        with Cost.measure(count, testbed, emulator) as cost:
            _schedule_and_wait(testbed, sender, count, "succeeded")
        return cost


def measure_status_reads(count: int) -> Cost:
    """Return what it costs the baseline app to poll `count` running jobs once each."""
    with (
        emulated_platform(None) as emulator,
        open_testbed() as testbed,
        _start_worker(testbed, emulator) as sender,
    ):
        _schedule_and_wait(testbed, sender, count, "running")
        ids = testbed.sql("SELECT array_agg(id) FROM baseline_jobs")
        with Cost.measure(count, testbed, emulator) as cost:
            before = emulator.calls("get")
            for job_id in ids:
                sender.send_task("poll", [job_id])
            testbed.wait_until(lambda: emulator.calls("get") - before >= count)
        return cost


def bare_calls_ms(count: int) -> float:
    """Return the CPU milliseconds of one create and one status read, made with requests alone."""
    with emulated_platform(0) as emulator:
        octopus, began = baseline_app.Octopus(emulator.settings()), time.process_time()
        for _ in range(count):
            octopus.status(octopus.create(uuid.uuid4().hex, str(JOB["image"]), "a100-1"))
        return (time.process_time() - began) * 1000 / count


def _start_worker(testbed: Testbed, emulator: EmulatedPlatform) -> Celery:
    """Create the baseline's tables, start its worker, and return an app that sends it tasks."""
    url = testbed.postgres.url.replace("postgresql:", "postgresql+psycopg:")
    engine = create_engine(url)
    baseline_app.Base.metadata.create_all(engine)
    engine.dispose()
    testbed.sql("INSERT INTO baseline_specs VALUES ('a100-1', 'A100', 2)")
    settings = {
        "database_url": url,
        "broker_url": testbed.redis.url,
        "platform": emulator.settings(),
    }
    testbed.env["BASELINE_SETTINGS"] = json.dumps(settings)
    pool = ("--pool=threads", f"--concurrency={baseline_app.THREADS}")
    testbed.start_celery("-A", baseline_app.__name__, "worker", *pool)
    testbed.wait_until_idle()
    return Celery(broker=testbed.redis.url, set_as_current=False)


def _schedule_and_wait(testbed: Testbed, sender: Celery, count: int, state: str) -> None:
    for _ in range(count):
        sender.send_task("schedule", [JOB])
    query = f"SELECT count(*) FROM baseline_jobs WHERE state = '{state}'"
    testbed.wait_until(lambda: testbed.sql(query) == count, pause=0.5)
