"""A platform's clock that is hours off changes no charge, no limit and no time that PCM shows."""

from dataclasses import replace
from datetime import timedelta
from decimal import Decimal

import pytest

from pcm.platforms.octopus.jobs import JobRecord
from tests.services.test_restoring import back_up, recover
from tests.support.metering import ONE_CARD, YEAR

SECOND, MINUTE, HOUR = timedelta(seconds=1), timedelta(minutes=1), timedelta(hours=1)


@pytest.fixture(params=[-8, 8], ids=["behind", "ahead"])
def skew(request):
    return request.param * HOUR


@pytest.fixture(params=[True, False], ids=["with a count of seconds", "with times only"])
def rig(request, build, east, clock, skew, monkeypatch):
    """A rig whose platform reports every time wrongly, and starts jobs only when told to."""
    sighting = JobRecord.sighting

    def skewed(*args, **kwargs):
        report = sighting(*args, **kwargs)
        return replace(
            report,
            started_at=report.started_at and report.started_at + skew,
            ended_at=report.ended_at and report.ended_at + skew,
            run_seconds=report.run_seconds if request.param else None,
        )

    monkeypatch.setattr(JobRecord, "sighting", skewed)
    east.pending_for = None
    return clock.attach(build(east=east))


def pending(rig, **fields):
    job = rig.reach(rig.submit(resources=ONE_CARD, **fields), "pending")
    return job.id, job.attempts[0].remote_id


def started_after_a_long_wait(rig, east, clock, **fields):
    """The wait is longer than the skew, so the wrong start falls within the job's life."""
    job_id, remote_id = pending(rig, **fields)
    clock.pass_hours(10)
    rig.step()
    east.start_job(remote_id)
    rig.reach(job_id, "running")
    return job_id, remote_id


def charged_time(rig, job_id, line_type="charge"):
    lines = (line for line in rig.client.ledger(job_id) if line.type == line_type)
    return sum((line.run_time for line in lines), timedelta(0))


@pytest.mark.parametrize("ending", ["lost", "abandoned"])
def test_a_job_whose_end_nobody_saw_is_charged_for_the_seconds_that_it_ran(
    rig, east, clock, ending
):
    job_id, remote_id = started_after_a_long_wait(rig, east, clock)
    clock.pass_hours(8 / 3600)
    rig.step()
    assert rig.client.account(user="alice").spent < Decimal("0.1")
    assert 0 < rig.client.usage()[0].accrued < Decimal("0.1")

    if ending == "lost":
        east.forget(remote_id)
    else:
        rig.client.abandon(job_id)

    assert rig.reach(job_id, "failed").cost < Decimal("0.1")
    assert 7 * SECOND < charged_time(rig, job_id) < 2 * MINUTE


def test_max_runtime_and_a_budget_count_from_the_true_start(rig, east, clock):
    rig.client.set_quota(user="alice", budget=5, stop_running=True)
    job_id, _ = started_after_a_long_wait(rig, east, clock, max_runtime="2h")

    clock.pass_hours(1.9)
    rig.run_for(2)
    assert rig.state(job_id) == "running"
    clock.pass_hours(0.1)

    assert rig.reach(job_id, "failed", steps=30).reason.code == "max_runtime"
    assert charged_time(rig, job_id) == 2 * HOUR


def test_a_job_that_ran_while_no_worker_did_is_charged_in_full(rig, east, clock):
    job_id, remote_id = pending(rig)
    east.start_job(remote_id)
    clock.pass_hours(3)
    east.finish(remote_id)
    clock.pass_hours(1)

    job = rig.reach(job_id, "succeeded")

    (attempt,), (line,) = job.attempts, rig.client.ledger(job_id)
    assert (job.cost, line.estimated, attempt.ended_at - attempt.started_at) == (6, False, 3 * HOUR)
    assert job.created_at < attempt.started_at < attempt.ended_at <= job.ended_at


@pytest.mark.parametrize("began", ["01-31T20:00", "02-01T02:00"])
def test_a_job_near_the_months_end_is_billed_in_the_month_in_which_it_ran(rig, east, clock, began):
    clock.set(f"{YEAR}-{began}Z")
    job_id, remote_id = pending(rig)
    east.start_job(remote_id)
    rig.reach(job_id, "running")
    clock.pass_hours(1)
    east.finish(remote_id)

    rig.reach(job_id, "succeeded")

    assert [(x.month, x.amount) for x in rig.client.ledger(job_id)] == [(f"{YEAR}-{began[:2]}", 2)]


def test_a_duplicate_that_vanishes_when_stopped_is_charged_for_no_more_than_it_ran(
    rig, east, clock, monkeypatch
):
    job_id, remote_id = pending(rig)
    duplicate = east.add_job(east.job(remote_id).name)
    monkeypatch.setattr(rig.adapter("east"), "stop", lambda job: east.forget(job.id))
    clock.pass_hours(0.5)

    rig.run_until(lambda: duplicate.deleted, pace=6)

    assert charged_time(rig, job_id, "twin") <= HOUR / 2


def test_a_job_that_is_found_after_a_restore_counts_from_when_it_ran(rig, east, clock):
    job_id = rig.submit(resources=ONE_CARD, max_runtime="2h")
    restore = back_up(rig)
    clock.pass_hours(1)
    east.start_job(rig.reach(job_id, "pending").attempts[0].remote_id)

    restore()
    recover(rig)

    job = rig.client.get(job_id)
    assert (job.state, len(east.jobs())) == ("running", 1)
    assert 0 < job.cost < Decimal("0.5")


def test_a_restore_finds_an_ended_job_that_the_platform_dates_before_the_backup(build, east):
    rig = build(east=east)
    job_id = rig.submit()
    restore = back_up(rig)
    remote = east.job(rig.reach(job_id, "running").attempts[0].remote_id)
    remote.finish("succeeded")
    remote.created_at -= 8 * 3600

    restore()
    recover(rig)

    assert (rig.state(job_id), east.calls["create"]) == ("succeeded", 1)
