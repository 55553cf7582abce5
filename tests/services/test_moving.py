"""Failover, `move_after`, cordons and drains."""

import time

import pytest

from pcm.domain.duties import Duty
from pcm.emulators.faults import DropReply, ErrorReply, HttpError, Stall
from pcm.services.placement import moving
from tests.support.rig import JOB
from tests.support.waiting import eventually


@pytest.fixture
def waiting(pair, east):
    """A job in east's own queue, and east's record of it."""
    east.pending_for = None
    job_id = pair.reach(pair.submit(move_after="1m"), "pending").id
    return job_id, east.jobs()[0]


def route(rig, job_id):
    return [(each.platform, each.state) for each in rig.client.get(job_id).attempts]


def begin_the_move(rig, job_id):
    rig.advance(61)
    moving.move(rig.context, [job_id])


def test_a_job_fails_over_from_a_platform_that_was_down_before_the_send(pair, east):
    east.faults.outage = True

    job_id = pair.reach(pair.submit(), "running").id

    assert route(pair, job_id) == [("east", "refused"), ("west", "running")]


def test_a_job_does_not_fail_over_while_a_create_may_have_got_through(pair, east, west):
    east.faults.inject(DropReply(), on="create")

    pair.reach(pair.submit(), "running")

    assert (len(east.jobs()), west.jobs()) == (1, [])


def test_a_job_is_placed_elsewhere_only_once_its_stop_is_confirmed(pair, east, west, waiting):
    job_id, remote = waiting
    pair.run_for(50, pace=25)
    assert east.calls["stop"] == 0
    east.faults.inject(ErrorReply(10001), on="stop", times=None)
    pair.run_for(45, pace=15)
    assert (east.calls["stop"] > 0, remote.active, west.jobs()) == (True, True, [])

    east.faults.clear()
    job = pair.reach(job_id, "running", pace=5)

    assert route(pair, job_id) == [("east", "stopped"), ("west", "running")]
    assert (job.attempts[0].reason.code, remote.active) == ("moved", False)


def test_a_job_keeps_its_place_when_nowhere_else_has_room(pair, east, waiting):
    pair.client.cordon("west")

    pair.run_for(120, pace=30)

    assert (pair.state(waiting[0]), east.calls["stop"]) == ("pending", 0)


def test_a_job_that_started_unseen_is_not_moved(pair, east, west, waiting):
    job_id, remote = waiting
    begin_the_move(pair, job_id)
    east.start_job(remote.id)

    pair.run(Duty.CHECK, "east")
    pair.run_for(30, pace=10)

    assert (route(pair, job_id), east.calls["stop"]) == ([("east", "running")], 0)


def test_a_job_that_ran_unseen_until_its_platform_stopped_it_is_not_run_again(
    pair, east, west, waiting
):
    job_id, remote = waiting
    begin_the_move(pair, job_id)
    east.start_job(remote.id)
    eventually(lambda: time.time() > remote.started_at + 1)
    east.finish(remote.id, "stopped")

    job = pair.reach(job_id, "stopped", steps=10)

    assert (job.reason.code, east.calls["stop"], west.jobs()) == ("stopped_by_platform", 0, [])


def test_a_moves_stop_is_remembered_though_the_next_call_fails(pair, east, waiting, monkeypatch):
    job_id, remote = waiting
    begin_the_move(pair, job_id)
    adapter = pair.adapter("east")
    stop = adapter.stop

    def stop_and_vanish(job):
        stop(job)
        east.forget(remote.id)
        east.faults.inject(HttpError(502), on="get")

    monkeypatch.setattr(adapter, "stop", stop_and_vanish)
    pair.run(Duty.CHECK, "east")
    monkeypatch.setattr(adapter, "stop", stop)

    pair.reach(job_id, "running", pace=5, steps=20)
    assert route(pair, job_id) == [("east", "stopped"), ("west", "running")]


def test_a_job_that_vanished_before_its_move_is_lost_and_not_run_again(pair, east, west, waiting):
    job_id, remote = waiting
    begin_the_move(pair, job_id)
    east.forget(remote.id)

    job = pair.reach(job_id, "failed", pace=5, steps=20)

    assert (job.reason.code, west.jobs()) == ("lost", [])


def test_a_job_with_an_unknown_status_is_not_stopped_on_a_guess(pair, east, waiting):
    job_id, remote = waiting
    east.set_status(remote.id, "migrating")
    pair.run_for(90, pace=30)
    assert east.calls["stop"] == 0

    east.set_status(remote.id, None)

    assert pair.reach(job_id, "running", pace=5).attempts[-1].platform == "west"


def test_a_move_that_begins_during_a_status_call_is_carried_out(pair, east, waiting):
    job_id, _ = waiting
    pair.client.refresh(job_id, timeout=0)
    stall = Stall()
    east.faults.inject(stall, on="get")
    call = pair.spawn(pair.run, Duty.CHECK, "east")
    assert stall.reached.wait(60)
    pair.client.cordon("east", drain=True)
    moving.move(pair.context, [job_id])

    stall.release()
    call.result()

    assert pair.reach(job_id, "running", steps=20).attempts[-1].platform == "west"


def test_a_stop_during_a_move_ends_the_job(pair, west, waiting):
    job_id, remote = waiting
    begin_the_move(pair, job_id)

    pair.client.stop(job_id)
    pair.reach(job_id, "stopped")

    assert (remote.active, west.jobs()) == (False, [])


def test_a_cordon_holds_new_jobs_with_its_reason_until_it_expires(rig, east):
    running, _ = rig.running()
    rig.client.cordon("east", reason="new disks", duration="1m", by="op")
    job_id = rig.submit()

    rig.run_for(50, pace=25)
    reason = rig.client.get(job_id).reason
    assert (reason.code, rig.state(running), len(east.jobs())) == ("cordoned", "running", 1)
    assert reason.message.startswith("east is cordoned by op until ")
    assert reason.message.endswith(": new disks")

    rig.advance(11)
    rig.reach(job_id, "running", steps=5)
    assert rig.platform("east").cordon is None


def test_a_drain_takes_back_waiting_jobs_and_lets_running_ones_finish(pair, east):
    running, _ = pair.running()
    east.pending_for = None
    free, tied = pair.submit(), pair.submit(platforms=["east"])
    pair.reach(tied, "pending")

    pair.client.cordon("east", drain=True)
    pair.run_until(lambda: (pair.state(free), pair.state(tied)) == ("running", "queued"))

    assert route(pair, free) == [("east", "stopped"), ("west", "running")]
    assert route(pair, running) == [("east", "running")]
    pair.client.uncordon("east")
    pair.reach(tied, "pending")


def test_a_job_keeps_its_place_while_its_sweep_is_paused(pair, east):
    east.pending_for = None
    settings = {"grid": {"n": [1, 2]}, "pause_after_failures": 1}
    sweep = pair.client.submit_sweep(JOB | {"move_after": "1m", "sweep": settings})
    failing, other = (pair.reach(job_id, "pending") for job_id in sweep.jobs)
    east.finish(failing.attempts[0].remote_id, "failed")
    pair.reach(failing.id, "failed")

    pair.run_for(120, pace=30)
    assert (pair.state(other.id), east.calls["stop"]) == ("pending", 0)

    pair.client.resume_sweep(sweep.id)
    pair.reach(other.id, "running", pace=5)
    assert route(pair, other.id) == [("east", "stopped"), ("west", "running")]
