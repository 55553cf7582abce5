import sqlite3
import time
from contextlib import closing
from datetime import timedelta

import pytest

from pcm import NotFound, Refused
from pcm.domain import names
from pcm.domain.duties import Duty
from pcm.platforms import Adapter
from pcm.platforms.octopus.adapter import OctopusAdapter
from pcm.services.dispatch.duty_table import DUTIES
from tests.support.metering import ONE_CARD
from tests.support.rig import JOB, both_ways
from tests.support.waiting import eventually


@pytest.fixture
def rig(build, east, west):
    return build(east=east, west=west)


def back_up(rig):
    """Back up the SQLite database. Return a function that restores it as an operator would."""
    file = rig.db.url.database

    def copy(source, target):
        with closing(sqlite3.connect(source)) as a, closing(sqlite3.connect(target)) as b:
            a.backup(b)

    def restore():
        copy(f"{file}.backup", file)
        mark_restored_and_restart(rig)

    copy(file, f"{file}.backup")
    return restore


def mark_restored_and_restart(rig):
    rig.mailbox.clear()
    rig.client.mark_restored(by="root")
    rig.restart()


def recover(rig):
    rig.run_until(lambda: not rig.client.recovery(), pace=16, steps=10)
    rig.run_for(30, pace=10)


def remote_jobs(*emulators):
    return sorted((job.name, job.phase) for each in emulators for job in each.jobs())


def live_id(rig, job_id):
    return rig.reach(job_id, "running").attempts[-1].remote_id


def fail(rig, emulator, job_id):
    made = len(rig.reach(job_id, "running").attempts)
    emulator.finish(live_id(rig, job_id), "failed")
    rig.run_until(lambda: rig.attempts(job_id)[made - 1].state == "failed")


@both_ways
def test_no_job_runs_twice_after_an_older_dump_is_restored(
    build, postgres, postgres_url, east, west
):
    rig = build(postgres_url, east=east, west=west)
    on_east = {"platforms": ["east"]}
    steady, _ = rig.running(**on_east)
    retried, _ = rig.running(retries=3, strategy="ordered", platforms=["east", "west"])
    unsent = rig.submit(**on_east)
    rig.run(Duty.PLACE)
    queued, done = rig.submit(max_wait="20s", **on_east), rig.submit(**on_east)
    saved, never = rig.submit(hold=True, **on_east), rig.submit(hold=True, **on_east)
    dependant = rig.submit(after=[done], **on_east)
    dump = postgres.run("pg_dump", "--format=custom", postgres_url)

    rig.client.release(saved)
    fail(rig, east, retried)
    live_id(rig, retried)
    rig.client.cordon("east")
    fail(rig, east, retried)
    live_id(rig, retried)
    rig.client.uncordon("east")
    ran = east.job(live_id(rig, done))
    eventually(lambda: time.time() > ran.started_at + 1)
    east.finish(ran.id)
    live_id(rig, dependant)
    newer, _ = rig.running(**on_east)
    before, cursor = remote_jobs(east, west), rig.client.events()[-1].id
    assert len(before) == 10

    postgres.run("pg_restore", "--clean", "--single-transaction", "-d", postgres_url, input=dump)
    rig.context.db.close()
    mark_restored_and_restart(rig)
    assert [rig.state(each) for each in (unsent, queued, saved)] == [
        "submitting",
        "queued",
        "saved",
    ]
    recover(rig)

    assert remote_jobs(east, west) == before
    assert {rig.state(x) for x in (steady, retried, unsent, queued, saved, dependant)} == {
        "running"
    }
    assert (rig.state(done), rig.state(never)) == ("succeeded", "saved")
    tries = [(each.platform, each.state) for each in rig.attempts(retried)]
    assert tries == [("east", "failed"), ("east", "failed"), ("west", "running")]
    assert f"'charge', '{rig.now:%Y-%m}', '{done}'" in rig.dump()
    assert [newer in each.remote_name for each in rig.platform("east").strays] == [True]
    new_event_types = [event.type for event in rig.client.events(after=cursor)]
    assert (new_event_types[0], new_event_types.count("recovered")) == ("restored", 1)
    rig.running()


def test_nothing_is_placed_or_sent_while_one_platform_is_unlisted(rig, east, west):
    unsent = rig.submit(platforms=["east"])
    rig.run(Duty.PLACE)
    queued = rig.submit(platforms=["east"])
    west.faults.outage = True
    mark_restored_and_restart(rig)

    rig.run_for(120, pace=20)
    for duty in (Duty.PLACE, *DUTIES.platform):
        rig.run(duty, "east")

    assert east.jobs() == []
    assert [each.state for each in rig.client.recovery()] == ["listed", "waiting"]
    assert "cannot be reached" in rig.client.recovery()[1].problem
    assert rig.client.get(queued).reason.code == rig.client.why(unsent).reason.code == "restoring"

    west.faults.outage = False
    recover(rig)
    assert rig.state(queued) == rig.state(unsent) == "running"


@both_ways
def test_skipping_a_platform_that_is_gone_leaves_its_unsent_attempts_outcome_unknown(
    rig, east, west
):
    for_west = rig.submit(strategy="ordered", platforms=["west", "east"])
    rig.run(Duty.PLACE)
    other = rig.submit(platforms=["east"])
    restore = back_up(rig)
    live_id(rig, for_west)
    west.faults.outage = True
    restore()

    with pytest.raises(NotFound, match="did you mean west"):
        rig.client.skip_survey("wset")
    rig.client.skip_survey("west")
    recover(rig)

    assert (rig.state(for_west), rig.state(other), len(east.jobs())) == ("submitting", "running", 1)
    west.faults.outage = False
    rig.reach(for_west, "running", pace=5)
    assert len(west.jobs()) == 1
    with pytest.raises(Refused, match="no recovery is under way"):
        rig.client.skip_survey("west")


@pytest.mark.parametrize(("number", "lists_history"), [(5000, True), (9, False)])
def test_an_ended_attempt_is_found_after_many_refusals(
    rig, west, monkeypatch, number, lists_history
):
    if not lists_history:
        monkeypatch.setattr(OctopusAdapter, "history", Adapter.history)
    job_id = rig.submit()
    west.add_job(names.remote_name(rig.context.installation, job_id, 0, number), "succeeded")
    mark_restored_and_restart(rig)
    recover(rig)

    assert [(x.platform, x.number) for x in rig.attempts(job_id)] == [("west", number)]
    assert rig.state(job_id) == "succeeded"


def test_retries_spent_since_the_backup_stay_spent(rig, east):
    job_id = rig.submit(platforms=["east"], retries=1, replicas=1)
    restore = back_up(rig)
    fail(rig, east, job_id)
    fail(rig, east, job_id)
    restore()
    recover(rig)

    assert (rig.state(job_id), len(east.jobs())) == ("failed", 2)


def test_a_job_that_was_moved_is_not_taken_for_stopped(rig, east, west):
    east.pending_for = None
    job_id = rig.submit(strategy="ordered", platforms=["east", "west"], move_after="5s")
    rig.reach(job_id, "pending")
    restore = back_up(rig)
    live_id(rig, job_id)
    restore()
    recover(rig)

    job = rig.client.get(job_id)
    assert (job.state, job.attempts[0].reason.code, len(west.jobs())) == ("running", "moved", 1)


def test_a_job_whose_release_was_lost_is_not_retried_without_its_data(rig, east):
    job_id = rig.submit(platforms=["east"], hold=True, retries=1)
    restore = back_up(rig)
    rig.client.release(job_id)
    live_id(rig, job_id)
    restore()
    recover(rig)

    fail(rig, east, job_id)
    assert rig.state(job_id) == "saved"
    rig.client.release(job_id)
    live_id(rig, job_id)
    rig.client.release(job_id)
    assert len(east.jobs()) == 2


@pytest.mark.parametrize("listed_first", [False, True])
def test_a_stop_while_suspended_reaches_attempts_that_the_backup_lacks(
    rig, east, west, listed_first
):
    known, _ = rig.running(platforms=["east"])
    unknown = rig.submit(platforms=["east"])
    restore = back_up(rig)
    live_id(rig, unknown)
    west.faults.outage = True
    restore()
    rig.run_for(60 * listed_first, pace=20)

    rig.client.stop_many([known, unknown])
    rig.reach(known, "stopped")
    rig.client.skip_survey("west")
    recover(rig)

    assert [job.phase for job in east.jobs()] == ["stopped", "stopped"]


def test_a_job_accepted_after_the_backup_is_reported_even_if_it_has_ended(rig, east):
    restore = back_up(rig)
    job_id, remote_id = rig.running(platforms=["east"])
    east.finish(remote_id)
    restore()
    recover(rig)

    (event,) = rig.events("stray")
    assert job_id in event.message
    assert "has ended as succeeded" in event.message


def test_a_platform_that_forgets_must_be_skipped_by_an_operator(rig, east):
    job_id = rig.submit(platforms=["east"])
    mark_restored_and_restart(rig)
    adapter, memory = rig.adapter("east"), {"forgets_after": timedelta(seconds=10)}
    adapter.abilities = adapter.abilities.model_copy(update=memory)
    rig.run_for(100, pace=20)

    assert east.jobs() == []
    assert job_id in rig.client.recovery()[0].problem

    rig.client.skip_survey("east")
    rig.reach(job_id, "running")


def test_a_platform_added_after_the_backup_is_listed_too(build, east, west):
    rig = build(east=east)
    job_id = rig.submit()
    west.add_job(names.remote_name(rig.context.installation, job_id, 0, 0))
    rig.client.mark_restored()
    rig.restart(platforms={"east": east.settings(), "west": west.settings()})
    recover(rig)

    assert (rig.state(job_id), east.jobs()) == ("running", [])


def test_a_job_whose_release_was_lost_keeps_its_place_in_a_platforms_queue(rig, east):
    east.pending_for = None
    job_id = rig.submit(hold=True, move_after="1m", strategy="ordered", platforms=["east", "west"])
    restore = back_up(rig)
    rig.client.release(job_id)
    rig.reach(job_id, "pending")
    restore()
    recover(rig)

    rig.run_for(120, pace=30)

    assert (rig.state(job_id), east.calls["stop"]) == ("pending", 0)


def test_what_an_adopted_attempt_has_run_so_far_counts_against_budgets(rig, clock):
    clock.attach(rig)
    job_id = rig.submit(platforms=["east"], resources=ONE_CARD)
    restore = back_up(rig)
    live_id(rig, job_id)
    clock.pass_hours(3)
    restore()
    recover(rig)

    # The job ran for three hours at 2 an hour, plus the minutes that the recovery took.
    assert 6 <= rig.client.account(user="alice").spent < 6.5


def test_a_plan_says_that_work_is_suspended(rig):
    mark_restored_and_restart(rig)

    plan = rig.client.plan(JOB)

    assert (plan.platform, plan.refused, plan.reason.code) == (None, False, "restoring")
