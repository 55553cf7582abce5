import logging
from dataclasses import replace
from datetime import timedelta

import pytest

from pcm.domain.duties import Duty
from pcm.emulators.faults import HttpError, Throttle
from pcm.platforms import PlatformError, Throttled, Unreachable
from pcm.services.worker import platform_health
from pcm.store import gates
from tests.support.leaks import log_text
from tests.support.rig import JOB


def test_an_outage_of_two_hours_ends_no_job_and_raises_one_alert(sql_rig, east):
    rig = sql_rig
    (stopped, stopped_remote), (kept, kept_remote) = rig.running(), rig.running()
    east.faults.outage = True

    rig.run_for(3600, pace=900)
    rig.client.stop(stopped)
    rig.run_for(3600, pace=900)

    assert (rig.state(stopped), rig.state(kept)) == ("stopping", "running")
    assert rig.client.get(kept).reason.code == "platform_unreachable"
    east.faults.outage = False
    rig.run_for(15, pace=15)
    assert (rig.state(stopped), rig.state(kept)) == ("stopped", "running")
    assert (east.job(stopped_remote).phase, east.job(kept_remote).phase) == ("stopped", "running")
    assert len(rig.events("platform_held")) == len(rig.events("platform_resumed")) == 1


def test_new_jobs_go_round_a_platform_that_is_down(build, east, west):
    rig = build(east=east, west=(west, {"price_factor": 2}))
    east.faults.outage = True

    job = rig.reach(rig.submit(), "running")

    assert (job.attempts[-1].platform, east.jobs()) == ("west", [])


def test_nothing_is_sent_until_retry_after_has_passed(sql_rig, east):
    east.faults.inject(Throttle(120))
    job_id = sql_rig.submit()
    sql_rig.step()
    east.calls.clear()

    sql_rig.run_for(90, pace=30)
    assert not east.calls
    assert sql_rig.client.get(job_id).reason.code == "platform_throttled"

    sql_rig.reach(job_id, "running", pace=15)


@pytest.mark.parametrize(
    "errors",
    [
        (Throttled("slow down", 120), Unreachable("no answer")),
        (Throttled("slow down", 1), Throttled("slow down", 120)),
        (Throttled("slow down", 120), Throttled("slow down", 1)),
    ],
)
def test_calls_in_flight_together_are_owed_the_longest_pause(rig, east, errors):
    for error in errors:
        platform_health.hold(rig.workers[0].handles["east"], error)
    east.calls.clear()

    rig.run_for(90, pace=30)

    assert not east.calls
    assert len(rig.events("platform_held")) == 1
    rig.run_until(lambda: rig.platform("east").health == "ok", pace=15)


def test_one_failed_call_holds_no_platform(rig, east):
    job_id, _ = rig.running()
    east.faults.inject(HttpError(502), on="list")

    rig.run_for(3)

    assert (rig.state(job_id), rig.events("platform_held")) == ("running", [])


def test_each_expiry_costs_one_login_with_many_calls_in_flight(rig, east):
    ids = [job.id for job in rig.client.submit_many([JOB] * 50)]
    rig.run_until(lambda: {job.state for job in rig.client.get_many(ids)} == {"running"})
    east.faults.listing_delay = 3600
    east.calls.clear()

    for _ in range(10):
        rig.advance(1)
        rig.run(Duty.POLL)
        east.expire_tokens()
        assert rig.run(Duty.CHECK) == "running 50"

    assert east.calls["login"] == 10


def test_a_changed_password_holds_the_platform_until_the_new_one_is_there(
    build, east, tmp_path, caplog
):
    caplog.set_level(logging.DEBUG)
    old, new, file = east.secret, "another-pw", tmp_path / "password"
    file.write_text(old)
    rig = build(east=(east, {"password": None, "password_file": str(file)}))
    running, _ = rig.running()
    east.change_secret(new)
    east.expire_tokens()
    east.calls.clear()
    waiting = rig.submit()

    rig.run_for(300, pace=30)

    assert (rig.state(running), rig.state(waiting)) == ("running", "queued")
    assert rig.client.get(waiting).reason.code == "credentials_rejected"
    assert east.calls["login"] == len(rig.events("platform_held")) == 1
    file.write_text(new)
    rig.reach(waiting, "running", steps=5)
    assert not any(secret in rig.dump() + log_text(caplog) for secret in (old, new))


@pytest.mark.parametrize("error", [PlatformError, Unreachable, RuntimeError])
def test_a_secret_in_an_adapters_error_reaches_no_row_or_log(rig, east, monkeypatch, caplog, error):
    job_id, _ = rig.running()

    def leak(*_):
        raise error(f"GET /?password={east.secret} failed")

    for method in ("create", "find", "status", "statuses", "stop", "logs", "specs", "active"):
        monkeypatch.setattr(rig.adapter("east"), method, leak)
    rig.submit()
    rig.client.stop(job_id)
    rig.run_for(6, pace=2)
    assert rig.answer(rig.client.logs, job_id).problem
    assert rig.answer(rig.client.sync_specs)[0].error

    assert rig.events("call_failed")
    assert east.secret not in rig.dump() + log_text(caplog)


def test_the_rate_limit_is_shared_by_all_workers(build, east, database_url):
    rig = build(database_url, east=(east, {"rate_limit": "40/s"}))
    workers = [rig.workers[0], rig.add_worker()]
    rig.client.submit_many([JOB] * 21)
    rig.run(Duty.PLACE)
    began = rig.now

    for future in [rig.spawn(rig.run, Duty.SUBMIT, worker=each) for each in workers]:
        future.result()

    assert len(east.jobs()) == 21
    assert east.jobs()[-1].created_at - began.timestamp() >= 20 / 40


def test_after_an_outage_one_unanswered_create_does_not_hold_up_the_queue(rig, east):
    east.faults.outage = True
    ids = [rig.submit() for _ in range(5)]
    rig.run_until(lambda: rig.platform("east").health == "unreachable")
    east.faults.outage = False
    rig.advance(20)
    rig.run(Duty.PROBE)
    # No worker sends the first, as when the one that claimed it has died.
    rig.run(Duty.PLACE)
    assert [rig.state(each) for each in ids] == ["submitting"] * 5


def test_a_gate_that_an_outage_closed_opens_as_soon_as_the_platform_answers(rig, east):
    east.faults.outage = True
    job_id = rig.submit()
    rig.run_until(lambda: rig.platform("east").health == "unreachable")
    with rig.db.write() as tx:
        (gate,) = gates.on_platform(tx, "east")
        gates.save(tx, replace(gate, closed_until=tx.now + timedelta(hours=1)))

    east.faults.outage = False

    rig.reach(job_id, "running", steps=20)
