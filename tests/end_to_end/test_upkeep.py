"""Pruning, backfilling and surveying, each through beat, Redis and real Celery workers."""

import json
import re

import pytest
import yaml

from tests.end_to_end.site import document, open_site
from tests.support.waiting import eventually


@pytest.fixture
def site(tmp_path, postgres):
    """No process is started yet, because these tests change settings or restore the database."""
    # A survey waits out any create that may be in flight, so the time-out is short.
    with open_site(tmp_path, postgres, request_timeout="5s") as site, site.borrowed():
        yield site


def start(site):
    """Start beat and one worker for every queue, and return both."""
    beat = site.cluster.celery("beat")
    worker = site.cluster.worker("pcm.control,pcm.platform.east,pcm.platform.west")
    site.cluster.wait_until_ready(worker)
    return beat, worker


def ran(site, worker, task):
    """Wait until the worker logs a run of this task that did some work, and return its summary."""
    pattern = rf"Task {re.escape(task)}\[\S+ succeeded in \S+ '(.*)'"
    return eventually(lambda: re.search(pattern, site.cluster.log(worker)))[1]


def test_a_worker_prunes_the_events_of_an_ended_job_and_keeps_a_saved_jobs(site):
    settings = yaml.safe_load(site.cluster.config_file.read_text())
    site.cluster.config_file.write_text(yaml.safe_dump(settings | {"retention": {"events": "2s"}}))
    saved = site.client.submit(document(hold=True)).id
    stopped = site.client.stop(site.client.submit(document(hold=True)).id).id
    assert site.client.events(stopped)

    _, worker = start(site)

    eventually(lambda: not site.client.events(stopped))
    assert [event.type for event in site.client.events(saved)] == ["accepted"]
    assert ran(site, worker, "pcm.prune").startswith("events pruned ")


def test_a_worker_asks_the_platform_for_the_spec_of_an_imported_job(site, tmp_path):
    remote = site.east.add_job("from-the-old-system", "succeeded", spec_id="a100-2")
    row = {"user": "alice", "platform": "east", "state": "succeeded", "created_at": "2024-03-05"}
    (tmp_path / "jobs.jsonl").write_text(json.dumps(row | {"remote_id": remote.id}))
    _, worker = start(site)
    site.cluster.wait_until_synced()
    site.client.import_jobs(tmp_path / "jobs.jsonl")

    report = site.client.backfill(timeout=90)

    (job,) = site.client.list()
    assert (report.matched, job.attempts[0].spec.source_id) == (1, "a100-2")
    assert ran(site, worker, "pcm.backfill_specs") == "matched 1"


def test_after_a_restore_a_worker_surveys_the_platform_and_adopts_what_it_finds(site, postgres):
    site.east.run_for = None
    job_id = site.client.submit(document()).id
    backup = postgres.run("pg_dump", "--format=custom", site.database_url)
    before_the_crash = start(site)
    site.reaches(job_id, "running")
    for process in before_the_crash:
        process.kill()
        process.wait()
    site.client.close()
    postgres.run(
        "pg_restore", "--clean", "--single-transaction", "-d", site.database_url, input=backup
    )
    assert site.client.get(job_id).state == "queued"
    site.client.mark_restored(by="root")

    _, worker = start(site)

    site.reaches(job_id, "running")
    (remote,) = site.remote_jobs(job_id)
    site.east.finish(remote.id)
    site.assert_ran_once(job_id)
    assert site.east.calls["create"] == 1
    assert ran(site, worker, "pcm.survey")
