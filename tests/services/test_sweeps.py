from unittest import mock

import pytest

from pcm import KeyConflict, Unplaceable
from pcm.services.jobs import control
from tests.support.rig import JOB, both_ways, statements


def document(points, **settings):
    return JOB | {"key": "k", "sweep": {"grid": {"n": list(range(points))}, **settings}}


def counts(rig, sweep):
    return rig.client.get_sweep(sweep.id).counts


def end(rig, east, job_id, ending):
    east.finish(rig.reach(job_id, "running").attempts[-1].remote_id, ending)
    rig.reach(job_id, ending)


def test_one_key_names_one_sweep_even_when_sent_at_once(sql_rig):
    sent = [sql_rig.spawn(sql_rig.client.submit_sweep, document(5)) for _ in range(4)]

    assert len({(each.result().id, each.result().jobs) for each in sent}) == 1
    with pytest.raises(KeyConflict, match="differs in sweep"):
        sql_rig.client.submit_sweep(document(6))
    assert len(sql_rig.client.list()) == 5


def test_a_refused_sweep_leaves_nothing_behind(rig):
    with pytest.raises(Unplaceable):
        rig.client.submit_sweep(document(3) | {"resources": {"card": "H100"}})

    assert (rig.client.list(), len(rig.client.submit_sweep(document(2)).jobs)) == ([], 2)


def test_max_parallel_holds(rig, east):
    sweep = rig.client.submit_sweep(document(4, max_parallel=2))
    rig.run_for(2)
    assert counts(rig, sweep) == {"queued": 2, "running": 2}
    why = rig.client.why(sweep.jobs[3])
    assert (why.reason.code, why.position) == ("max_parallel", 2)

    end(rig, east, sweep.jobs[0], "succeeded")
    rig.run_for(2)

    assert counts(rig, sweep) == {"queued": 1, "running": 2, "succeeded": 1}


@both_ways
def test_a_sweep_pauses_after_failures_in_a_row_until_resumed(rig, east):
    sweep = rig.client.submit_sweep(document(6, max_parallel=1, pause_after_failures=2))
    for job_id, ending in zip(
        sweep.jobs, ["failed", "succeeded", "failed", "failed"], strict=False
    ):
        end(rig, east, job_id, ending)

    rig.run_for(3)
    assert (rig.client.get_sweep(sweep.id).paused, len(east.jobs())) == (True, 4)
    assert rig.client.get(sweep.jobs[4]).reason.code == "sweep_paused"
    assert [event.job_id for event in rig.events("sweep_paused", sweep.id)] == [sweep.jobs[3]]

    rig.client.resume_sweep(sweep.id)
    end(rig, east, sweep.jobs[4], "failed")
    rig.reach(sweep.jobs[5], "running")


def test_retries_at_once_run_only_the_failures_and_each_once(sql_rig, east):
    sweep = sql_rig.client.submit_sweep(document(3))
    for job_id, ending in zip(sweep.jobs, ["succeeded", "failed", "stopped"], strict=True):
        end(sql_rig, east, job_id, ending)

    sent = [sql_rig.spawn(sql_rig.client.retry_sweep, sweep.id) for _ in range(4)]
    ((first, again, third),) = {each.result().jobs for each in sent}

    assert (first, third) == sweep.jobs[::2]
    assert sql_rig.reach(again, "running").params == {"n": "1"}
    assert len(east.jobs()) == 4


def test_a_stop_covers_the_jobs_of_a_retry_that_overtakes_it(sql_rig, east):
    sweep, stop = sql_rig.client.submit_sweep(document(2)), control._record_stops
    end(sql_rig, east, sweep.jobs[0], "failed")

    def retry_first(*arguments):
        sql_rig.client.retry_sweep(sweep.id)
        return stop(*arguments)

    with mock.patch.object(control, "_record_stops", retry_first):
        sql_rig.client.stop_many([sweep.id])

    sql_rig.run_until(lambda: counts(sql_rig, sweep) == {"stopped": 2}, steps=10)
    assert [each.active for each in east.jobs()] == [False, False]


def test_a_dependant_of_a_sweep_follows_its_retry(sql_rig, east):
    sweep = sql_rig.client.submit_sweep(document(2))
    dependant = sql_rig.submit(after=[sweep.id])
    end(sql_rig, east, sweep.jobs[0], "failed")
    sql_rig.step()

    again, second = sql_rig.client.retry_sweep(sweep.id).jobs
    end(sql_rig, east, second, "succeeded")
    sql_rig.step()
    assert sql_rig.client.get(dependant).reason.code == "dependency"

    end(sql_rig, east, again, "succeeded")
    sql_rig.reach(dependant, "running")


def test_a_dependant_fails_with_a_sweep_that_ends_with_a_failure(rig, east):
    sweep = rig.client.submit_sweep(document(2))
    dependant = rig.submit(after=[sweep.id])

    end(rig, east, sweep.jobs[0], "failed")
    end(rig, east, sweep.jobs[1], "succeeded")

    assert rig.reach(dependant, "failed").reason.message.endswith(f"{sweep.id} ended as failed")


def test_a_wait_follows_a_retry(rig, east):
    sweep = rig.client.submit_sweep(document(2))
    end(rig, east, sweep.jobs[0], "failed")

    def retry_and_finish(_):
        if rig.state(sweep.jobs[1]) != "succeeded":
            for job_id in rig.client.retry_sweep(sweep.id).jobs:
                end(rig, east, job_id, "succeeded")

    jobs = rig.client.wait_many([sweep.id], timeout=60, watch=retry_and_finish)

    assert [job.state for job in jobs] == ["succeeded"] * 2


def test_an_ending_locks_gates_before_sweeps_as_submitting_does(rig, east):
    sweep = rig.client.submit_sweep(document(2, max_parallel=1))
    rig.reach(sweep.jobs[0], "running")

    with statements(rig.db) as seen:
        rig.client.abandon(sweep.jobs[0])

    tables = [each.split()[1] for each in seen if each.startswith("UPDATE")]
    assert tables.index("gates") < tables.index("sweeps")
