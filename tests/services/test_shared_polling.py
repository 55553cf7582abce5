"""Several workers divide the polling of one busy platform between them."""

import pytest

from pcm.domain.duties import Duty, WakeUp
from pcm.emulators.faults import Stall
from pcm.platforms.octopus.adapter import OctopusAdapter
from pcm.services.remote import polling
from tests.support.rig import JOB

JOBS = 40


@pytest.fixture
def rig(sql_rig, monkeypatch):
    """A rig whose platform counts as busy, and whose workers poll one part at a time."""
    monkeypatch.setattr(polling, "MIN_ATTEMPTS_TO_DIVIDE", JOBS // 2)
    monkeypatch.setattr(polling, "_PARTS_AT_ONCE", 1)
    return sql_rig


@pytest.fixture
def jobs(rig):
    """The remote ids of running jobs, by job id, in the order in which their parts are polled."""
    ids = sorted(job.id for job in rig.client.submit_many([JOB] * JOBS))
    rig.run_until(lambda: {job.state for job in rig.client.get_many(ids)} == {"running"})
    rig.run_for(1)
    return {job.id: job.attempts[0].remote_id for job in rig.client.get_many(ids)}


def in_first_part(jobs):
    return {job_id for job_id in jobs if job_id[0] == min(jobs)[0]}


def seen_since(rig, jobs, moment):
    return {job.id for job in rig.client.get_many(list(jobs)) if job.attempts[0].seen_at >= moment}


def begin_round(rig, east):
    """Make the parts due, and return the time just before that."""
    rig.advance(2)
    began = rig.now
    east.calls.clear()
    rig.run(Duty.POLL)
    return began


def stall_first_part(rig, east):
    """Have the first worker lease a part, and hang once the platform has prepared its list."""
    stall = east.faults.inject(Stall(after=True), on="list")
    run = rig.spawn(rig.run, Duty.POLL_PARTS)
    assert stall.reached.wait(60)
    return stall, run


def test_two_workers_divide_the_parts_and_list_each_once(rig, east, jobs):
    other, first = rig.add_worker(), in_first_part(jobs)
    began = begin_round(rig, east)
    rig.mailbox.clear()
    stall, run = stall_first_part(rig, east)

    assert list(rig.mailbox) == [WakeUp(Duty.POLL_PARTS, "east")]
    assert rig.run(Duty.POLL_PARTS, worker=other) == f"polled {JOBS - len(first)}"
    stall.release()

    assert run.result() == f"polled {len(first)}"
    assert east.calls["list"] == len({job_id[0] for job_id in jobs})
    assert seen_since(rig, jobs, began) == set(jobs)
    assert rig.platform("east").polled_at >= began


def test_a_part_that_is_late_makes_only_its_own_jobs_and_the_platform_look_old(rig, east, jobs):
    other = rig.add_worker()
    began = begin_round(rig, east)
    stall, _ = stall_first_part(rig, east)

    rig.run(Duty.POLL_PARTS, worker=other)

    assert seen_since(rig, jobs, began) == set(jobs) - in_first_part(jobs)
    assert rig.platform("east").polled_at < began
    stall.release()


def test_a_frozen_workers_part_is_taken_over_and_its_old_list_is_ignored(rig, east, jobs):
    other, job_id = rig.add_worker(), min(jobs)
    east.requeue(jobs[job_id])
    begin_round(rig, east)
    stall, frozen = stall_first_part(rig, east)
    east.start_job(jobs[job_id])
    rig.run_for(3, worker=other)
    frozen_at = rig.now
    assert job_id not in seen_since(rig, jobs, frozen_at)

    rig.run_until(lambda: job_id in seen_since(rig, jobs, frozen_at), pace=30, worker=other)
    stall.release()

    assert frozen.result() == "nothing due"
    assert rig.state(job_id) == "running"
    assert seen_since(rig, jobs, frozen_at) == set(jobs)


def test_a_job_that_its_parts_list_leaves_out_keeps_the_time_it_was_last_seen(rig, east, jobs):
    job_id = max(jobs)
    last_seen = rig.attempts(job_id)[0].seen_at
    east.forget(jobs[job_id])
    began = begin_round(rig, east)

    assert rig.run(Duty.POLL_PARTS) == f"polled {JOBS}, to ask by id 1"

    assert rig.attempts(job_id)[0].seen_at == last_seen
    assert seen_since(rig, jobs, began) == set(jobs) - {job_id}


def test_an_adapter_that_can_only_list_everything_lists_once_a_round(rig, east, jobs, monkeypatch):
    # An adapter that was written before there were parts has only the contract's default.
    monkeypatch.delattr(OctopusAdapter, "lists_by_name")
    other = rig.add_worker()
    began = begin_round(rig, east)

    for duty in (Duty.POLL, Duty.POLL_PARTS):
        assert rig.run(duty, worker=other) == "nothing due"

    assert east.calls == {"list": 1}
    assert seen_since(rig, jobs, began) == set(jobs)


def test_a_platform_is_polled_whole_again_once_few_jobs_are_left(rig, east, jobs):
    left = list(jobs)[::10]
    for job_id in jobs.keys() - left:
        east.finish(jobs[job_id])
    rig.run_for(2)
    assert len(rig.client.list(state="succeeded", limit=JOBS)) == JOBS - len(left)

    began = begin_round(rig, east)

    assert east.calls == {"list": 1}
    assert seen_since(rig, jobs, began) == set(left)


def test_no_whole_pass_begins_while_a_part_is_being_polled(rig, east, jobs, monkeypatch):
    other = rig.add_worker()
    begin_round(rig, east)
    stall, _ = stall_first_part(rig, east)
    monkeypatch.setattr(polling, "MIN_ATTEMPTS_TO_DIVIDE", JOBS + 1)
    rig.advance(2)

    assert rig.run(Duty.POLL, worker=other) == "nothing due"
    stall.release()


def test_an_outage_holds_the_platform_at_the_first_part_and_no_job_counts_as_seen(rig, east, jobs):
    began = begin_round(rig, east)
    east.faults.outage = True

    assert rig.run(Duty.POLL_PARTS) == "nothing due"
    assert rig.platform("east").health == "unreachable"
    assert not seen_since(rig, jobs, began)

    east.faults.outage = False
    rig.run_until(lambda: seen_since(rig, jobs, began) == set(jobs))


def test_workers_that_race_for_the_parts_poll_each_job_once(rig, east, jobs, monkeypatch):
    monkeypatch.setattr(polling, "_PARTS_AT_ONCE", 3)
    workers = [rig.workers[0], rig.add_worker(), rig.add_worker()]
    for remote_id in jobs.values():
        east.finish(remote_id)
    begin_round(rig, east)

    for run in [rig.spawn(rig.run, Duty.POLL_PARTS, worker=each) for each in workers]:
        run.result()

    assert east.calls["list"] == len({job_id[0] for job_id in jobs})
    assert {job.state for job in rig.client.get_many(list(jobs))} == {"succeeded"}
