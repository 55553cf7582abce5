import threading
import time

import pytest


def test_a_timed_job_is_dated_by_its_script_and_not_by_when_it_is_read(emu, api, eventually):
    emu.pending_for, emu.run_for = 0.02, 0.03
    job = emu.job(api.create())
    eventually(lambda: not job.active)
    assert (job.phase, job.exit_code) == ("succeeded", 0)
    assert job.started_at - job.created_at == pytest.approx(0.02, abs=1e-5)
    assert job.ended_at - job.started_at == pytest.approx(0.03, abs=1e-5)
    assert job.log == b"starting pcm-1\nworking\nsucceeded\n"


def test_durations_apply_to_later_jobs_only(emu, api):
    api.create("first")
    emu.run_for = 0
    api.create("second")
    emu.pending_for = None
    api.create("third")
    assert [job.phase for job in emu.jobs()] == ["running", "succeeded", "pending"]


def test_a_new_outcome_does_not_rewrite_jobs_whose_time_was_up(emu, api):
    emu.run_for = 0
    api.create("before")
    emu.outcome = lambda job: "failed" if job.phase == "running" else "stopped"
    api.create("after")
    assert [job.phase for job in emu.jobs()] == ["succeeded", "failed"]


def test_an_untimed_job_moves_only_when_told_and_writes_no_log(emu, api):
    emu.pending_for = None
    job = emu.job(api.create())
    assert (job.started_at, job.ended_at) == (None, None)
    emu.start_job(job.id)
    emu.requeue(job.id)
    emu.start_job(job.id)
    emu.finish(job.id, "failed", exit_code=3, message="out of memory")
    assert [change.phase for change in job.history] == [*["pending", "running"] * 2, "failed"]
    assert (job.exit_code, job.message, job.log) == (3, "out of memory", b"")


@pytest.mark.parametrize("control", ["start_job", "requeue", "finish"])
def test_an_ended_job_cannot_change(emu, control):
    job = emu.add_job("old", "failed")
    with pytest.raises(ValueError, match="already ended as failed"):
        getattr(emu, control)(job.id)


def test_misspelt_phases_are_errors(emu):
    with pytest.raises(ValueError, match="'done'"):
        emu.add_job("x", "done")
    assert emu.jobs() == []
    with pytest.raises(ValueError, match="'running'"):
        emu.finish(emu.add_job("x").id, "running")


def test_a_slow_stop_leaves_the_job_active_meanwhile(emu, eventually):
    untimed, timed = emu.add_job("untimed"), emu.add_job("timed")
    untimed.stop(takes=None)
    timed.stop(takes=0.01)
    eventually(lambda: timed.phase == "stopped")
    assert (untimed.phase, untimed.stopping, timed.stopping) == ("running", True, False)


def test_a_forgotten_job_stays_on_record(emu, api):
    id = api.create()
    emu.forget(id)
    assert api.refusal("GET", f"{api.JOBS}/{id}") == (10054, 6)
    assert api.names() == []
    assert [(job.id, job.active) for job in emu.jobs()] == [(id, False)]


def test_ten_thousand_jobs_need_no_threads_and_page_in_order(emu, api):
    threads = threading.active_count()
    start = time.time() - 20_000
    for number in range(10_000):
        emu.add_job(f"pcm{number}", created_at=start + number)
    assert threading.active_count() <= threads
    assert api.page(searchKey="pcm")["totalSize"] == 10_000
    assert api.names(pageIndex=100) == [f"pcm{number}" for number in range(99, -1, -1)]
