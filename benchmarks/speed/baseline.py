"""Runs the textbook app and the bare calls."""

import json
import time
import uuid

from celery import Celery
from sqlalchemy import create_engine

from benchmarks.speed import textbook
from benchmarks.speed.figures import Cost
from benchmarks.speed.site import Site, emulated
from benchmarks.speed.stage import JOB, Stage, staged


def whole_jobs(count: int) -> Cost:
    """The emulator ends each job at once, so the baseline needs only one poll for it."""
    with emulated(0) as site, staged() as stage, _start(stage, site) as sender:
        with Cost.of(count, stage, site) as cost:
            _schedule(stage, sender, count, "succeeded")
        return cost


def statuses(count: int) -> Cost:
    with emulated(None) as site, staged() as stage, _start(stage, site) as sender:
        _schedule(stage, sender, count, "running")
        ids = stage.sql("SELECT array_agg(id) FROM textbook_jobs")
        with Cost.of(count, stage, site) as cost:
            before = site.calls("get")
            for job_id in ids:
                sender.send_task("poll", [job_id])
            stage.until(lambda: site.calls("get") - before >= count)
        return cost


def bare_calls_ms(count: int) -> float:
    """CPU for one create and one status read with requests, and nothing else."""
    with emulated(0) as site:
        octopus, began = textbook.Octopus(site.settings()), time.process_time()
        for _ in range(count):
            octopus.status(octopus.create(uuid.uuid4().hex, str(JOB["image"]), "a100-1"))
        return (time.process_time() - began) * 1000 / count


def _start(stage: Stage, site: Site) -> Celery:
    url = stage.postgres.url.replace("postgresql:", "postgresql+psycopg:")
    engine = create_engine(url)
    textbook.Base.metadata.create_all(engine)
    engine.dispose()
    stage.sql("INSERT INTO textbook_specs VALUES ('a100-1', 'A100', 2)")
    settings = {"database_url": url, "broker_url": stage.redis.url, "platform": site.settings()}
    stage.env["TEXTBOOK"] = json.dumps(settings)
    pool = ("--pool=threads", f"--concurrency={textbook.THREADS}")
    stage.celery("-A", textbook.__name__, "worker", *pool)
    stage.settle()
    return Celery(broker=stage.redis.url, set_as_current=False)


def _schedule(stage: Stage, sender: Celery, count: int, state: str) -> None:
    for _ in range(count):
        sender.send_task("schedule", [JOB])
    query = f"SELECT count(*) FROM textbook_jobs WHERE state = '{state}'"
    stage.until(lambda: stage.sql(query) == count, pause=0.5)
