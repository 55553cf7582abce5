"""Time limits, stops and wake-ups go ahead while a slow control duty is in mid-transaction."""

import threading
from contextlib import contextmanager

import pytest

from pcm.domain.duties import Duty
from pcm.services.shared.changes import Changes
from pcm.store.database import Lock
from tests.support.metering import ONE_CARD


@pytest.fixture
def rig(postgres_url, east, build):
    return build(postgres_url, east=east)


@contextmanager
def stalled(rig, duty):
    """Run the duty up to its first save, where it keeps all of its locks until the block ends."""
    reached, resume, save = threading.Event(), threading.Event(), Changes.save

    def save_later(changes):
        if not reached.is_set():
            reached.set()
            assert resume.wait(60)
        save(changes)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Changes, "save", save_later)
        running = rig.spawn(rig.run, duty)
        try:
            assert reached.wait(60)
            yield
        finally:
            resume.set()
        running.result(60)


def step(rig):
    """One tick and all that it wakes, which fails rather than hangs if anything waits."""
    rig.mailbox.clear()
    rig.spawn(rig.step).result(15)


def test_a_time_limit_and_a_stop_go_ahead_while_placing_holds_its_lock(rig, east):
    (_, limited), (stopped_id, stopped) = rig.running(max_runtime="1m"), rig.running()
    # This job reaches a time limit too, but the pass has locked it.
    being_placed = rig.submit(max_wait="30s")

    with stalled(rig, Duty.PLACE):
        with rig.db.read() as tx:
            try_lock = f"SELECT pg_try_advisory_xact_lock({Lock.PLACEMENT.value})"
            assert not tx.connection.exec_driver_sql(try_lock).scalar()
        rig.client.stop(stopped_id)
        rig.advance(61)
        step(rig)

        assert (east.job(limited).phase, east.job(stopped).phase) == ("stopped", "stopped")
    rig.run(Duty.TICK)
    assert rig.client.get(being_placed).reason.code == "max_wait"


def test_a_budget_stops_a_job_while_placing_holds_its_lock(rig, east, clock):
    clock.attach(rig)
    rig.client.set_quota(user="alice", budget=3, stop_running=True)
    job_id, remote_id = rig.running(resources=ONE_CARD)
    rig.submit(user="bob")

    with stalled(rig, Duty.PLACE):
        clock.pass_hours(2)
        step(rig)

        assert east.job(remote_id).phase == "stopped"
    assert rig.reach(job_id, "failed").reason.code == "budget_exhausted"


def test_a_time_limit_a_stop_and_a_new_job_go_ahead_during_a_cascade(rig, east):
    (_, limited), (stopped_id, stopped) = rig.running(max_runtime="1m"), rig.running()
    head = rig.submit(hold=True)
    last = rig.submit(after=[rig.submit(after=[head], max_wait="30s")])
    rig.client.stop(head)

    with stalled(rig, Duty.DEPENDENCIES):
        rig.client.stop(stopped_id)
        new = rig.submit()
        rig.advance(61)
        step(rig)

        assert (east.job(limited).phase, east.job(stopped).phase) == ("stopped", "stopped")
        assert rig.attempts(new)[0].remote_id
        assert rig.state(last) == "queued"
    assert rig.state(last) == "failed"


def test_a_time_limit_goes_ahead_while_unsent_attempts_are_withdrawn(rig, east):
    _, limited = rig.running(max_runtime="1m")
    unsent = rig.submit()
    rig.run(Duty.PLACE)
    rig.client.cordon("east")

    with stalled(rig, Duty.MOVE):
        rig.advance(61)
        step(rig)

        assert east.job(limited).phase == "stopped"
    assert rig.state(unsent) == "queued"
