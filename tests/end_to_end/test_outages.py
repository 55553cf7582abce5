"""Redis, PostgreSQL or a platform fails under one worker and one beat, which must last."""

import json
import time

import pytest

from pcm import Client, DatabaseUnavailable
from pcm.emulators.faults import Stall
from tests.end_to_end import manual
from tests.end_to_end.site import document, open_site
from tests.support.servers import Postgres
from tests.support.waiting import eventually


@pytest.fixture(scope="module")
def shared_site(tmp_path_factory):
    folder = tmp_path_factory.mktemp("site")
    with Postgres() as postgres, open_site(folder, postgres, request_timeout="5m") as site:
        site.postgres = postgres
        site.beat = site.cluster.celery("beat")
        site.worker = site.cluster.worker("pcm.control,pcm.platform.east,pcm.platform.west")
        site.cluster.wait_until_synced()
        yield site


def submit_promptly(site):
    """From a client that was connected already, and from a new one."""
    ids = []
    with Client(config=site.cluster.config) as new_client:
        for client in (site.client, site.client, new_client):
            began = time.monotonic()
            ids.append(client.submit(document()).id)
            assert time.monotonic() - began < 2
    return ids


def east(site):
    return next(each for each in site.client.platforms() if each.name == "east")


def test_fifty_queued_jobs_run_once_after_redis_loses_their_messages(site):
    site.assert_ran_once(site.client.submit(document()).id)
    with site.frozen(site.worker):
        jobs = site.client.submit_many(document() for _ in range(50))
        eventually(lambda: site.redis.llen("pcm.control"))
        site.broker.flush()
        site.broker.restart()
        assert len(site.client.list(state="queued")) == 50
        assert east(site).worked_at < jobs[0].created_at
    site.assert_ran_once(*(job.id for job in jobs))
    assert site.east.calls["create"] == 51
    assert east(site).worked_at > jobs[0].created_at


def test_with_redis_down_submit_is_prompt_and_the_jobs_run_when_it_is_back(site):
    site.broker.stop()
    try:
        ids = submit_promptly(site)
        assert not any(site.remote_jobs(each) for each in ids)
    finally:
        site.broker.start()
    # The worker's new connection is screened as the first was.
    site.raw.push(b"not JSON")
    site.assert_ran_once(*ids)


def test_with_redis_frozen_submit_is_prompt_and_the_worker_and_beat_recover(site):
    def complaints():
        return site.cluster.log(site.beat).count("cannot reach the broker")

    site.assert_ran_once(site.client.submit(document()).id)
    before = complaints()
    site.broker.freeze()
    try:
        ids = submit_promptly(site)
        # By then the sockets' time-outs have passed.
        eventually(lambda: complaints() > before)
    finally:
        site.broker.thaw()
    # Only a tick starts a poll, so an ending that is seen shows that beat is back too.
    site.assert_ran_once(*ids)
    assert site.raw.ask("pcm.status", ids[0])["state"] == "succeeded"


def test_jobs_in_every_phase_outlast_a_restart_of_postgres(site):
    site.east.run_for = None
    running = site.client.submit(document())
    site.reaches(running.id, "running")
    site.east.run_for = 0.2
    stall = site.east.faults.inject(Stall(after=True), on="create")
    in_flight = site.client.submit(document())
    assert stall.reached.wait(60)
    fresh = site.client.submit_many(document() for _ in range(5))
    late = document()

    site.postgres.stop()
    try:
        stall.release()
        site.east.finish(site.remote_jobs(running.id)[0].id, "succeeded")
        with pytest.raises(DatabaseUnavailable):
            site.client.submit(late)
        assert site.raw.ask("pcm.schedule", late)["error"]["code"] == "database_unavailable"
    finally:
        site.postgres.start()
    late_id = site.raw.ask("pcm.schedule", late)["id"]
    site.assert_ran_once(running.id, in_flight.id, late_id, *(job.id for job in fresh))


def test_a_hanging_platform_does_not_hold_up_another_in_its_process(site):
    site.west.faults.hang = True
    stuck = site.client.submit_many(document(platforms=["west"]) for _ in range(5))
    site.reaches(stuck[0].id, "submitting")
    # Several times as many as the worker has threads.
    for task in ("pcm.submit", "pcm.poll", "pcm.sync_specs") * 30:
        site.redis.lpush("pcm.platform.west", json.dumps(manual.message([["west"], {}, {}], task)))
    eventually(lambda: not site.redis.llen("pcm.platform.west"))
    site.assert_ran_once(site.raw.ask("pcm.schedule", document())["id"])
    assert not any(site.remote_jobs(job.id) for job in stuck)
    site.west.faults.hang = False
    site.assert_ran_once(*(job.id for job in stuck))
