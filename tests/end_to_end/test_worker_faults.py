"""Workers that are many, killed, frozen or told to stop. Only beat lasts through the module."""

import json
from pathlib import Path

import psycopg
import pytest

from pcm.emulators.faults import DropReply, Stall
from tests.end_to_end import manual
from tests.end_to_end.site import document, open_site
from tests.support.waiting import eventually

QUEUES = "pcm.control,pcm.platform.east,pcm.platform.west,pcm.platform.here"


@pytest.fixture(scope="module")
def shared_site(tmp_path_factory, postgres):
    with open_site(tmp_path_factory.mktemp("site"), postgres, "2s", here={"type": "local"}) as site:
        site.cluster.celery("beat")
        yield site


@pytest.fixture
def worker(site):
    """The only worker. It may be left over from an earlier test."""
    return staff(site, 1)[0]


def staff(site, count):
    living = [each for each in site.cluster.processes[1:] if each.poll() is None]
    for surplus in living[count:]:
        surplus.terminate()
    for surplus in living[count:]:
        surplus.wait(60)
    # Only at this level is a task that found nothing to do logged.
    hired = [site.cluster.worker(QUEUES, "debug") for _ in range(count - len(living))]
    workers = living[:count] + hired
    site.cluster.wait_until_ready(*workers)
    site.cluster.wait_until_synced()
    return workers


def kill(process):
    process.kill()
    process.wait()


def event_types(site, job_id):
    return [event.type for event in site.client.events(job_id)]


def test_messages_delivered_five_times_to_three_workers_make_one_remote_job(site):
    workers = staff(site, 3)
    stall = site.east.faults.inject(Stall(after=False), on="create")
    request = manual.message([[document()], {}, {}])
    wake_up = manual.message([["east"], {}, {}], "pcm.submit")

    def deliver_five_times(sent, queue):
        site.redis.lpush(queue, *[json.dumps(sent)] * 5)
        done = f"[{sent['headers']['id']}] succeeded"
        return lambda: sum(site.cluster.log(each).count(done) for each in workers)

    before = len(site.client.list(limit=None))
    scheduled = deliver_five_times(request, "pcm.control")
    assert stall.reached.wait(60)
    submitted = deliver_five_times(wake_up, "pcm.platform.east")
    eventually(lambda: scheduled() == submitted() == 5)
    stall.release()

    site.assert_ran_once(site.raw.answer(request)["id"])
    assert len(site.client.list(limit=None)) == before + 1
    assert site.east.calls["create"] == 1


def test_a_job_whose_reply_was_dropped_is_adopted_and_not_sent_elsewhere(site, worker):
    for emulator in (site.east, site.west):
        emulator.faults.inject(DropReply(), on="create")
    job = site.client.submit(document(platforms=["east", "west"]))
    site.assert_ran_once(job.id)
    assert site.east.calls["create"] + site.west.calls["create"] == 1
    assert {"in_doubt", "adopted"} <= set(event_types(site, job.id))


def test_a_job_whose_worker_was_killed_before_the_reply_is_adopted(site, worker):
    stall = site.east.faults.inject(Stall(after=True), on="create")
    job = site.client.submit(document())
    assert stall.reached.wait(60)
    kill(worker)
    stall.release()
    staff(site, 1)
    site.assert_ran_once(job.id)
    assert site.east.calls["create"] == 1
    assert "adopted" in event_types(site, job.id)


def test_a_worker_thawed_after_its_lease_does_not_send_its_job(site, worker):
    # It is frozen in the login that comes between its claim and its create.
    site.east.expire_tokens()
    stall = site.east.faults.inject(Stall(after=True), on="login")
    job = site.client.submit(document())
    assert stall.reached.wait(60)
    site.reaches(job.id, "submitting")
    with site.frozen(worker):
        stall.release()
        staff(site, 2)
        site.assert_ran_once(job.id)
        creates, events = site.east.calls["create"], site.client.events(job.id)
    worker.terminate()
    assert worker.wait(60) == 0
    assert site.east.calls["create"] == creates
    assert site.client.events(job.id) == events
    site.assert_ran_once(job.id)


def test_a_request_whose_worker_was_killed_is_given_to_another(site, worker):
    request = manual.message([[document()], {}, {}])
    # Wherever the sender says that it came from, it must return to the control queue.
    request["properties"]["delivery_info"]["routing_key"] = "celery"
    task_id = request["headers"]["id"]
    with psycopg.connect(site.database_url) as blocker:
        blocker.execute("LOCK jobs IN SHARE MODE")
        site.raw.push(request)
        waiters = "SELECT 1 FROM pg_locks WHERE relation = 'jobs'::regclass AND NOT granted"
        eventually(lambda: blocker.execute(waiters).fetchone())
        kill(worker)
    (tag,) = (tag for tag, sent in site.redis.hscan_iter("unacked") if task_id.encode() in sent)
    # In place of waiting for the documented 15 seconds.
    site.redis.zincrby("unacked_index", -15, tag)
    staff(site, 1)
    site.assert_ran_once(site.raw.answer(request)["id"])


def test_a_local_job_outlives_its_worker(site, worker):
    command = """
        echo started >> starts; turn=0
        until [ -e go ] || [ $((turn += 1)) -gt 3000 ]; do sleep 0.05; done
        echo finished; touch finished"""
    job = site.client.submit({"user": "alice", "command": command, "platforms": ["here"]})
    site.reaches(job.id, "running")
    kill(worker)
    Path("go").touch()
    eventually(Path("finished").exists)
    staff(site, 1)
    assert site.client.wait(job.id, timeout=60).state == "succeeded"
    assert Path("starts").read_text() == "started\n"
    assert site.client.logs(job.id, timeout=60).text == "finished\n"


def test_sigterm_finishes_the_calls_in_flight_and_leaves_the_rest(site, worker):
    site.east.faults.inject(Stall(after=True), on="create", times=None)
    ids = [job.id for job in site.client.submit_many(document() for _ in range(40))]
    eventually(lambda: sum(len(site.remote_jobs(each)) for each in ids) == 32)
    worker.terminate()
    eventually(lambda: "Warm shutdown" in site.cluster.log(worker))
    site.east.faults.clear()
    assert worker.wait(60) == 0

    recorded = {each.remote_id for job in site.client.get_many(ids) for each in job.attempts}
    assert recorded - {None} == {remote.id for each in ids for remote in site.remote_jobs(each)}
    eventually(lambda: not any(platform.served for platform in site.client.platforms()))
    assert site.east.calls["create"] < 40
    staff(site, 1)
    site.assert_ran_once(*ids)
    assert site.east.calls["create"] == 40
    assert not any("adopted" in event_types(site, each) for each in ids)


def test_ticks_send_nothing_to_a_platform_that_no_worker_serves(site, worker):
    site.east.run_for = None
    job = site.client.submit(document())
    site.reaches(job.id, "running")
    worker.terminate()
    worker.wait(60)
    eventually(lambda: not any(platform.served for platform in site.client.platforms()))
    control = site.cluster.worker("pcm.control", "debug")
    site.redis.delete("pcm.platform.east")
    try:
        # The job's poll is overdue at each of these.
        eventually(lambda: site.cluster.log(control).count("succeeded in") >= 5)
        assert site.redis.llen("pcm.platform.east") == 0
        assert site.client.get(job.id).reason.code == "no_worker"
    finally:
        kill(control)
        site.east.finish(site.remote_jobs(job.id)[0].id, "succeeded")
