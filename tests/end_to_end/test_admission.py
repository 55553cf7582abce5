"""Limits hold exactly with several worker processes, some of which are killed."""

import json
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from pcm.emulators.faults import Stall
from tests.end_to_end import manual
from tests.end_to_end.site import document, open_site
from tests.support.metering import ONE_CARD, assert_books_balance
from tests.support.waiting import eventually

QUEUES = "pcm.control,pcm.platform.east,pcm.platform.west"


@pytest.fixture(scope="module")
def shared_site(tmp_path_factory, postgres):
    with open_site(tmp_path_factory.mktemp("site"), postgres, "3s", "5s") as site:
        site.cluster.celery("beat")
        site.cluster.wait_until_ready(*(site.cluster.worker(QUEUES) for _ in range(3)))
        site.cluster.wait_until_synced()
        yield site


def test_of_twenty_submits_racing_for_the_last_card_one_is_admitted(site):
    client, east = site.client, site.east
    east.run_for = None
    client.set_quota(user="alice", cards=2)
    holder = client.submit(document(resources=ONE_CARD)).id
    site.reaches(holder, "running")
    start = threading.Barrier(20)

    def race(_):
        start.wait(60)
        job_id = client.submit(document(resources=ONE_CARD)).id
        # Wake-ups collapse, and would leave one worker placing alone.
        site.redis.lpush("pcm.control", json.dumps(manual.message([[], {}, {}], "pcm.place")))
        return job_id

    def settled():
        jobs = client.get_many(racers)
        assert client.account(user="alice").cards <= 2
        return all(x.state == "running" or (x.reason and x.reason.code == "quota") for x in jobs)

    with ThreadPoolExecutor(20) as threads:
        racers = list(threads.map(race, range(20)))
    eventually(settled)

    (winner,) = (job for job in client.get_many(racers) if job.attempts)
    assert len(east.jobs()) == 2
    assert_books_balance(client, ["alice"])

    # The card passes to one other, though the worker that sends it dies with the create in flight.
    stall = east.faults.inject(Stall(), on="create")
    east.finish(winner.attempts[0].remote_id)
    assert stall.reached.wait(60)
    for worker in site.cluster.processes[1:]:
        worker.kill()
        worker.wait()
    stall.release()
    assert client.account(user="alice").cards == 2
    assert_books_balance(client, ["alice"])
    site.cluster.worker(QUEUES)
    racers.remove(winner.id)
    eventually(settled)

    assert [remote.phase for remote in east.jobs()] == ["running", "succeeded", "running"]
    client.stop_many([holder, *racers])
    client.wait_many([holder, *racers], timeout=90)
    assert client.account(user="alice").cards == 0
    assert_books_balance(client, ["alice"])
