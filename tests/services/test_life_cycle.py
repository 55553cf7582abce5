from datetime import timedelta
from decimal import Decimal

import pytest
import sqlalchemy as sa

from pcm.domain.duties import Duty, WakeUp
from pcm.emulators.faults import DropReply, ErrorReply, HttpError

FORBIDDEN = 16001
BALANCE_NOT_ENOUGH = 15006


def test_a_job_runs_once_and_each_change_is_an_event(sql_rig, east):
    job_id, remote_id = sql_rig.running()
    east.finish(remote_id)

    job = sql_rig.reach(job_id, "succeeded")

    assert [remote.name for remote in east.jobs()] == [job.attempts[0].remote_name]
    states = [event.state for event in sql_rig.client.events(job_id)]
    assert states == ["queued", "submitting", "pending", "running", "succeeded"]


def test_a_job_runs_though_every_wake_up_is_lost_once(rig, east):
    job_id = rig.submit()
    rig.run(Duty.PLACE)
    rig.mailbox.clear()

    rig.reach(job_id, "running")

    assert len(east.jobs()) == 1


def test_a_running_job_costs_its_price_up_to_the_last_sighting(rig):
    job_id, _ = rig.running(resources={"card": "A100"})
    rig.run_for(1800, pace=1800)
    rig.advance(7200)

    assert rig.client.get(job_id).cost == pytest.approx(Decimal(2) / 2, abs=Decimal("0.05"))


def test_a_job_is_retried_as_often_as_it_allows(sql_rig, east):
    east.run_for, east.outcome = 0, lambda job: "failed"

    job = sql_rig.reach(sql_rig.submit(retries=2), "failed")

    assert job.reason.code == "job_failed"
    assert len({remote.name for remote in east.jobs()}) == len(job.attempts) == 3


def test_refusals_and_failed_calls_spend_no_retries(rig, east):
    east.run_for, east.outcome = 0, lambda job: "failed"
    for fault in (ErrorReply(BALANCE_NOT_ENOUGH), HttpError(502), DropReply()):
        east.faults.inject(fault)

    rig.reach(rig.submit(retries=1), "failed")

    assert len(east.jobs()) == 2


def test_a_job_that_the_platform_stopped_is_not_retried(rig, east):
    job_id, remote_id = rig.running(retries=3)
    east.finish(remote_id, "stopped")

    assert rig.reach(job_id, "stopped").reason.code == "stopped_by_platform"
    assert len(east.jobs()) == 1


def test_a_job_stopped_before_it_is_sent_never_reaches_the_platform(rig, east):
    placed = rig.submit()
    rig.run(Duty.PLACE)
    queued = rig.submit()

    stopped = rig.client.stop_many([placed, queued], by="bob")
    rig.run_for(3)

    assert {(job.state, job.reason.message) for job in stopped} == {("stopped", "stopped by bob")}
    assert east.jobs() == []


def test_a_stop_is_repeated_until_the_platform_confirms_it(sql_rig, east):
    job_id, remote_id = sql_rig.running()
    east.faults.inject(HttpError(500), on="stop", times=None)

    sql_rig.client.stop(job_id)
    sql_rig.run_for(4)
    job = sql_rig.client.get(job_id)
    assert job.state == "stopping"
    assert "the stop failed" in job.reason.message

    east.faults.clear()
    sql_rig.reach(job_id, "stopped")
    assert east.job(remote_id).phase == "stopped"


def test_a_job_that_succeeded_before_the_stop_arrived_has_succeeded(rig, east):
    job_id, remote_id = rig.running()
    east.finish(remote_id)

    assert rig.client.stop(job_id).state == "stopping"

    assert rig.reach(job_id, "succeeded").reason is None


def test_a_withdrawn_spec_and_a_faulty_job_delay_no_stop(sql_rig, east):
    rig = sql_rig
    stopped, _ = rig.running(resources={"card": "A100"})
    faulty, faulty_remote = rig.running()
    healthy, healthy_remote = rig.running()
    east.specs = [spec for spec in east.specs if "a100" not in spec["id"]]
    rig.answer(rig.client.sync_specs)
    east.faults.listing_delay = 3600
    east.faults.inject(ErrorReply(FORBIDDEN), on="get", times=None, job=faulty_remote)

    rig.client.stop(stopped)
    east.finish(healthy_remote)
    rig.run_for(1)

    assert (rig.state(stopped), rig.state(healthy)) == ("stopped", "succeeded")
    job = rig.client.get(faulty)
    assert (job.state, job.reason.code) == ("running", "call_failed")
    assert rig.platform("east").health == "ok"
    east.faults.clear()
    rig.run_until(lambda: rig.client.get(faulty).reason is None)


def test_max_runtime_stops_the_job_and_fails_it_without_a_retry(sql_rig, east):
    job_id, remote_id = sql_rig.running(max_runtime="1h", retries=2)
    sql_rig.run_for(3500, pace=3500)
    assert sql_rig.state(job_id) == "running"

    sql_rig.run_for(100, pace=100)

    job = sql_rig.client.get(job_id)
    assert (job.state, job.reason.code) == ("failed", "max_runtime")
    assert [(remote.id, remote.phase) for remote in east.jobs()] == [(remote_id, "stopped")]


def test_max_runtime_does_not_count_the_time_in_the_platforms_queue(rig, east):
    east.pending_for = None
    job_id = rig.reach(rig.submit(max_runtime="1h"), "pending").id

    rig.run_for(7200, pace=3600)

    assert rig.state(job_id) == "pending"


def test_max_wait_stops_a_job_that_is_still_in_the_platforms_queue(rig, east):
    east.pending_for = None
    job_id = rig.submit(max_wait="10m")

    job = rig.reach(job_id, "failed", pace=100)

    assert job.reason.code == "max_wait"
    assert job.ended_at - job.created_at >= timedelta(minutes=10)
    assert [remote.phase for remote in east.jobs()] == ["stopped"]


def test_a_job_past_its_max_wait_is_not_started_even_if_the_tick_is_late(rig, east):
    job_id = rig.submit(max_wait="10m")
    rig.advance(601)

    rig.run(Duty.PLACE)
    rig.run(Duty.SUBMIT)

    job = rig.client.get(job_id)
    assert (job.state, job.reason.code, east.jobs()) == ("failed", "max_wait", [])


def test_max_wait_fails_a_job_that_an_outage_kept_from_being_sent(rig, east):
    east.faults.outage = True

    job = rig.reach(rig.submit(max_wait="10m"), "failed", pace=100)

    east.faults.outage = False
    rig.run_for(30, pace=15)
    assert (job.reason.code, east.jobs()) == ("max_wait", [])


def test_max_wait_spares_a_job_that_started_during_an_outage(rig, east):
    east.pending_for = None
    job = rig.reach(rig.submit(max_wait="10m"), "pending")
    east.faults.outage = True
    east.start_job(job.attempts[0].remote_id)

    rig.run_for(1200, pace=300)
    assert rig.state(job.id) == "pending"
    east.faults.outage = False

    rig.reach(job.id, "running", pace=5)
    assert east.jobs()[0].stop_requests == 0


@pytest.mark.parametrize("subcode", [FORBIDDEN, 10054])
def test_a_job_past_max_wait_that_cannot_be_seen_is_not_asked_for_in_a_loop(build, east, subcode):
    rig = build(east=(east, {"lookup_grace": "1h"}))
    east.faults.listing_delay = 3600
    east.faults.inject(ErrorReply(subcode), on="get", times=50)
    rig.reach(rig.submit(max_wait="10m"), "pending")

    rig.run_for(601, pace=601)

    assert east.calls["get"] <= 4


def test_a_job_is_lost_only_after_repeated_denials_and_is_never_retried(sql_rig, east):
    job_id, remote_id = sql_rig.running(retries=3)
    east.forget(remote_id)

    sql_rig.run_for(1)
    assert sql_rig.state(job_id) == "running"

    assert sql_rig.reach(job_id, "failed").reason.code == "lost"
    assert len(east.jobs()) == 1


def test_a_job_missing_from_every_list_is_followed_by_id(rig, east):
    east.faults.inject(HttpError(500), on="list", times=None)
    job_id, remote_id = rig.running()
    east.finish(remote_id)

    rig.reach(job_id, "succeeded")

    assert rig.events("platform_held") == []


def test_an_abandoned_job_fails_at_once_and_is_stopped_if_its_platform_returns(rig, east):
    job_id, remote_id = rig.running(retries=1)
    east.faults.outage = True
    rig.client.stop(job_id)
    rig.run_for(2)

    job = rig.client.abandon(job_id, reason="the site closed", by="olga")

    assert (job.state, job.attempts[0].state) == ("failed", "lost")
    assert [e.message for e in rig.events("abandoned")] == ["abandoned by olga: the site closed"]
    assert rig.platform("east").active == 0
    east.faults.outage = False
    rig.run_until(lambda: east.job(remote_id).phase == "stopped")
    assert rig.state(job_id) == "failed"


def test_a_row_that_cannot_be_read_delays_no_other_jobs_time_limit_or_placing(sql_rig, east):
    (broken, _), (sound, _) = (sql_rig.running(max_runtime="1m") for _ in range(2))
    with sql_rig.db.write() as tx:
        tx.run(sa.text("UPDATE jobs SET halt = 'not JSON' WHERE id = :id"), [{"id": broken}])
    later = sql_rig.submit()
    sql_rig.advance(61)
    sql_rig.mailbox.clear()

    sql_rig.run(Duty.TICK)
    assert WakeUp(Duty.PLACE) in sql_rig.mailbox
    sql_rig.run(Duty.PLACE)

    assert (sql_rig.state(sound), sql_rig.state(later)) == ("stopping", "submitting")


def test_a_platform_stays_served_when_one_of_its_two_workers_leaves(rig):
    leaving = rig.restart(broker_url="redis://127.0.0.1:1/0")
    rig.add_worker()

    rig.kill(leaving)
    leaving.close()

    assert rig.platform("east").served
