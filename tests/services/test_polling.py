from dataclasses import replace

import pytest

from pcm.domain.duties import Duty
from pcm.emulators.faults import Stall


def reword(monkeypatch, adapter, remote_id, **fields):
    """Have the list say things about one job for which Octopus has no place."""
    statuses = adapter.statuses
    monkeypatch.setattr(
        adapter,
        "statuses",
        lambda jobs: [replace(s, **fields) if s.id == remote_id else s for s in statuses(jobs)],
    )


def test_out_of_memory_with_exit_code_zero_is_a_failure(rig, east, monkeypatch):
    job_id, remote_id = rig.running()
    east.finish(remote_id, "failed")
    reword(monkeypatch, rig.adapter("east"), remote_id, exit_code=0, message="OOMKilled")

    job = rig.reach(job_id, "failed")

    assert (job.reason.message, job.attempts[0].exit_code) == ("failed on east: OOMKilled", 0)


def test_an_unknown_status_keeps_the_state_and_the_place_and_is_shown(build, east):
    rig = build(east=(east, {"max_active": 1}))
    job_id, remote_id = rig.running()
    behind = rig.submit()
    east.set_status(remote_id, "Hibernating")

    rig.run_for(5)

    job = rig.client.get(job_id)
    assert (job.state, job.attempts[0].remote_state) == ("running", "Hibernating")
    assert len(rig.events("remote_state", job_id)) == 1
    assert rig.state(behind) == "queued"


@pytest.mark.parametrize("words", ["cut \ud83d off", "cut \0 off"])
def test_a_job_ends_whatever_its_platforms_last_words_hold(sql_rig, east, monkeypatch, words):
    job_id, remote_id = sql_rig.running()
    east.finish(remote_id, "failed")
    reword(monkeypatch, sql_rig.adapter("east"), remote_id, message=words)

    job = sql_rig.reach(job_id, "failed", steps=5)

    assert job.reason.message.startswith("failed on east: cut ")
    assert job.reason.message.endswith(" off")


def test_a_sighting_that_cannot_be_stored_delays_no_other(sql_rig, east, monkeypatch):
    jobs = dict(sql_rig.running() for _ in range(3))
    bad, *others = jobs
    for remote_id in jobs.values():
        east.finish(remote_id)
    reword(monkeypatch, sql_rig.adapter("east"), jobs[bad], exit_code=2**70)

    sql_rig.run_for(1)

    assert [sql_rig.state(job_id) for job_id in others] == ["succeeded"] * 2


def test_one_list_call_covers_many_jobs(rig, east):
    ids = [rig.submit() for _ in range(40)]
    rig.run_until(lambda: {job.state for job in rig.client.get_many(ids)} == {"running"})
    rig.advance(1)
    east.calls.clear()

    rig.run(Duty.POLL)

    assert east.calls == {"list": 1}


def test_a_pass_that_lost_its_lease_writes_nothing(sql_rig, east):
    rig, other = sql_rig, sql_rig.add_worker()
    east.pending_for = None
    job = rig.reach(rig.submit(), "pending")
    stall = east.faults.inject(Stall(after=True), on="list")
    rig.advance(1)
    stale = rig.spawn(rig.run, Duty.POLL)
    assert stall.reached.wait(60)
    east.start_job(job.attempts[0].remote_id)
    assert rig.run(Duty.POLL, worker=other) == "nothing due"

    rig.run_until(lambda: rig.state(job.id) == "running", pace=30, worker=other)
    stall.release()
    stale.result()

    assert rig.state(job.id) == "running"
