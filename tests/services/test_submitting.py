from datetime import timedelta

import pytest

from pcm.domain.duties import Duty
from pcm.emulators.faults import DropReply, ErrorReply, Garbage, HttpError, Stall, Truncated
from pcm.platforms import OutcomeUnknown

ABSENT_AFTER = 20 + 10
"""The rig's `request_timeout` and `lookup_grace`."""


def allow_namesakes(adapter, **changes):
    """Have PCM treat the platform as one that would take a second job of the same name."""
    kinds = adapter.abilities.kinds.items()
    kinds = {kind: each.model_copy(update={"unique_names": False}) for kind, each in kinds}
    adapter.abilities = adapter.abilities.model_copy(update={"kinds": kinds, **changes})


def stalled_create(rig, east, *, after):
    """A job whose create hangs in a station that then gives no more signs of life."""
    job_id = rig.submit()
    rig.run(Duty.PLACE)
    stall = east.faults.inject(Stall(after=after))
    sending = rig.spawn(rig.run, Duty.SUBMIT, worker=rig.workers[0])
    assert stall.reached.wait(60)
    rig.add_worker()
    rig.kill(rig.workers[0])
    return job_id, stall, sending


@pytest.mark.parametrize("fault", [DropReply(), HttpError(504, after=True), Garbage(), Truncated()])
def test_a_create_with_no_clear_answer_is_found_by_name(build, east, west, fault):
    rig = build(east=east, west=(west, {"price_factor": 2}))
    east.faults.inject(fault)

    job_id, remote_id = rig.running()

    assert [remote.id for remote in east.jobs()] == [remote_id]
    assert (east.calls["create"], west.calls["create"]) == (1, 0)
    assert len(rig.events("adopted", job_id)) == 1


def test_where_names_are_unique_a_create_is_resent_at_once(sql_rig, east):
    east.faults.inject(HttpError(502))
    job_id = sql_rig.submit()

    sql_rig.step()

    assert len(sql_rig.attempts(job_id)) == len(east.jobs()) == 1


def test_elsewhere_a_create_is_resent_only_once_absence_is_established(sql_rig, east):
    allow_namesakes(sql_rig.adapter("east"))
    east.faults.inject(HttpError(502))
    job_id = sql_rig.submit()
    began = sql_rig.now

    sql_rig.run_until(east.jobs, pace=4)

    assert sql_rig.now - began >= timedelta(seconds=ABSENT_AFTER)
    assert (east.calls["create"], len(sql_rig.attempts(job_id))) == (2, 1)


@pytest.mark.parametrize("subcode", [15006, 15001], ids=["no capacity", "rejected"])
def test_an_error_on_a_resend_does_not_end_the_doubt(build, east, west, subcode):
    rig = build(east=east, west=(west, {"price_factor": 2}))
    east.faults.listing_delay = 3600
    east.faults.inject(DropReply())
    east.faults.inject(ErrorReply(subcode), times=None)
    job_id = rig.submit()

    rig.run_for(5)
    assert east.calls["create"] > 1
    assert rig.client.get(job_id).reason.code == "outcome_unknown"
    east.faults.listing_delay = 0

    rig.reach(job_id, "running")
    assert (len(east.jobs()), west.jobs()) == (1, [])


def test_doubt_outlasts_an_outage_without_failing_over(build, east, west):
    rig = build(east=east, west=(west, {"price_factor": 2}))
    east.faults.inject(DropReply())
    east.faults.inject(HttpError(503), on=None, times=None)
    job_id = rig.submit()

    rig.run_for(7200, pace=1200)
    assert rig.state(job_id) == "submitting"
    east.faults.clear()

    rig.reach(job_id, "running", pace=5)
    assert (east.calls["create"], west.jobs()) == (1, [])


def test_a_forgetful_platform_loses_a_job_that_stayed_in_doubt_too_long(rig, east):
    allow_namesakes(rig.adapter("east"), forgets_after=timedelta(minutes=5))
    east.faults.inject(DropReply())
    east.faults.inject(HttpError(503), on=None, times=None)
    job_id = rig.submit(retries=2)
    rig.run_for(600, pace=200)
    east.forget(east.jobs()[0].id)
    east.faults.clear()

    assert rig.reach(job_id, "failed", pace=5).reason.code == "lost"
    assert east.calls["create"] == 1


def test_a_stop_in_doubt_waits_for_the_job_to_appear(rig, east):
    east.faults.listing_delay = 3600
    east.faults.inject(DropReply())
    job_id = rig.submit()
    rig.step()
    sent = east.calls["create"]

    rig.client.stop(job_id)
    rig.run_for(6, pace=2)
    assert rig.state(job_id) == "stopping"
    east.faults.listing_delay = 0

    rig.reach(job_id, "stopped")
    assert ([remote.phase for remote in east.jobs()], east.calls["create"]) == (["stopped"], sent)


def test_a_stop_in_doubt_ends_once_absence_is_established(rig, east):
    east.faults.inject(HttpError(502), times=None)
    job_id = rig.submit()
    rig.step()
    east.faults.clear()

    rig.client.stop(job_id)
    job = rig.reach(job_id, "stopped", pace=4)

    assert job.ended_at - job.created_at >= timedelta(seconds=ABSENT_AFTER)
    assert east.jobs() == []


def test_a_stop_is_recorded_while_the_create_is_in_flight(sql_rig, east):
    job_id, stall, sending = stalled_create(sql_rig, east, after=False)

    assert sql_rig.client.stop(job_id).state == "stopping"
    stall.release()
    sending.result()

    sql_rig.reach(job_id, "stopped")
    assert [remote.phase for remote in east.jobs()] == ["stopped"]


def test_another_worker_adopts_the_job_of_one_that_lost_its_lease(sql_rig, east):
    job_id, stall, sending = stalled_create(sql_rig, east, after=True)
    sql_rig.step()
    assert sql_rig.state(job_id) == "submitting"

    sql_rig.reach(job_id, "running", pace=7)
    stall.release()

    assert sending.result() == "overtaken 1"
    assert (east.calls["create"], sql_rig.events("stray")) == (1, [])


def test_a_worker_that_lost_its_lease_does_not_send(sql_rig, east, monkeypatch):
    rig, adapter = sql_rig, sql_rig.adapter("east")
    other, create = rig.add_worker(), adapter.create
    monkeypatch.setattr("pcm.services.remote.submitting._FRESH_CLAIM", timedelta(0))
    job_id = rig.submit()
    rig.run(Duty.PLACE)

    def create_after_freezing(launch):
        # A frozen worker claims nothing, though here its other threads are running.
        rig.workers[0].closing.set()
        rig.reach(job_id, "running", pace=30, worker=other)
        return create(launch)

    monkeypatch.setattr(adapter, "create", create_after_freezing)

    assert rig.run(Duty.SUBMIT) == "overtaken 1"
    assert east.calls["create"] == 1


def test_an_id_that_comes_after_absence_was_believed_is_kept_and_polled(sql_rig, east):
    rig = sql_rig
    job_id, stall, sending = stalled_create(rig, east, after=False)
    east.faults.inject(HttpError(502), times=None)
    adapter = rig.adapter("east")
    allow_namesakes(adapter)
    find = adapter.find

    def find_and_close(wanted):
        rig.workers[0].closing.set()
        return find(wanted)

    adapter.find = find_and_close
    rig.run_until(lambda: rig.attempts(job_id)[0].unsent, pace=ABSENT_AFTER + 5)
    rig.kill(rig.workers[0])
    rig.add_worker()
    stall.release()
    sending.result()

    rig.reach(job_id, "running")
    assert east.calls["get"] == 0


def test_a_create_that_lands_after_its_job_was_stopped_is_stopped_too(rig, east):
    job_id, stall, sending = stalled_create(rig, east, after=False)
    rig.client.stop(job_id)
    rig.reach(job_id, "stopped", pace=10)
    east.faults.inject(HttpError(500), on="list", times=None)

    stall.release()
    sending.result()

    rig.run_until(lambda: [remote.phase for remote in east.jobs()] == ["stopped"], steps=10)
    assert len(rig.events("stray", job_id)) == 1


def test_of_twins_found_by_name_the_running_one_is_kept(rig, east, monkeypatch):
    def create_twice(launch):
        east.add_job(launch.name, "pending")
        east.add_job(launch.name, "running")
        raise OutcomeUnknown("no reply")

    monkeypatch.setattr(rig.adapter("east"), "create", create_twice)

    _, remote_id = rig.running()

    waiting, running = east.jobs()
    rig.run_until(lambda: waiting.phase == "stopped")
    assert (running.id, running.stop_requests) == (remote_id, 0)


def test_the_sweep_stops_a_twin_and_only_reports_a_job_with_no_row(sql_rig, east):
    rig = sql_rig
    job_id, remote_id = rig.running()
    name = east.job(remote_id).name
    twin, unknown = east.add_job(name), east.add_job(name[:8] + "z" * 17)
    foreign = east.add_job("someone-elses")

    rig.run_for(18, pace=6)

    assert twin.phase == "stopped"
    assert [job.stop_requests for job in (east.job(remote_id), unknown, foreign)] == [0, 0, 0]
    assert [stray.remote_id for stray in rig.platform("east").strays] == [unknown.id]
    assert {event.job_id for event in rig.events("stray")} == {job_id, None}
    east.finish(unknown.id)
    rig.run_until(lambda: not rig.platform("east").strays, pace=6)
    assert len(rig.events("stray")) == 2


def test_three_workers_told_five_times_create_each_job_once(sql_rig, east):
    rig = sql_rig
    workers = [rig.workers[0], rig.add_worker(), rig.add_worker()]
    ids = [rig.submit() for _ in range(20)]

    for duty in (Duty.PLACE, Duty.SUBMIT):
        for future in [rig.spawn(rig.run, duty, worker=each) for each in workers * 5]:
            future.result()

    assert east.calls["create"] == 20
    assert [len(job.attempts) for job in rig.client.get_many(ids)] == [1] * 20
