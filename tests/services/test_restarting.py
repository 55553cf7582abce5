import pytest

from pcm import KeyConflict, Refused
from tests.support.imported_jobs import imported
from tests.support.rig import JOB, both_ways


def stopped(rig, **fields):
    return rig.client.stop(rig.submit(**fields)).id


def test_a_copy_is_a_new_job_with_the_same_work_and_no_key(east, rig):
    first, remote = rig.running(key="order-1", name="fit", params={"lr": "1e-4"}, env={"A": "b"})
    with pytest.raises(Refused, match="has not ended: it is running"):
        rig.client.restart(first)
    east.finish(remote, "failed")
    rig.reach(first, "failed")

    copy = rig.reach(rig.client.restart(first, by="bob").id, "running")

    old, new = east.jobs()
    assert (new.command, new.env["A"]) == (old.command, "b")
    assert new.name != old.name
    assert east.calls["restart"] == 0
    assert (copy.name, copy.user, copy.key, rig.state(first)) == ("fit", "alice", None, "failed")
    for job_id in (first, copy.id):
        (event,) = rig.events("restarted", job_id)
        assert event.message == f"bob restarted {first} as {copy.id}"


def test_clicks_at_the_same_moment_make_one_copy(sql_rig):
    first = stopped(sql_rig)

    clicks = [sql_rig.spawn(sql_rig.client.restart, first) for _ in range(8)]

    assert len({click.result().id for click in clicks}) == 1
    assert len(sql_rig.client.list()) == 2


def test_a_job_has_one_active_copy_whichever_job_in_its_chain_is_restarted(rig):
    first = stopped(rig)
    second = rig.client.stop(rig.client.restart(first).id).id

    third = rig.client.restart(second).id

    assert third not in (first, second)
    assert rig.client.restart(first).id == third


def test_a_key_gives_the_same_copy_even_after_it_has_ended(rig):
    first = stopped(rig, key="order-1")
    copy = rig.client.stop(rig.client.restart(first, key="again").id)

    assert rig.client.restart(first, key="again").id == copy.id
    with pytest.raises(KeyConflict, match=f"names the job {first}, which is not a copy"):
        rig.client.restart(first, key="order-1")
    assert len(rig.client.list()) == 2


def test_a_job_that_was_never_released_is_saved_again(rig):
    assert rig.client.restart(stopped(rig, hold=True)).state == "saved"


def test_a_released_job_runs_again_with_its_data(east, rig):
    first = rig.submit(hold=True)
    clusters = [{"clusterID": "east", "jsonData": '{"id": "ds-19c2:V3"}'}]
    report = {"dataType": "dataset", "results": [{"status": True, "clusters": clusters}]}
    rig.client.release(first, {"scheduledDatas": [report]})
    rig.client.stop(first)

    rig.reach(rig.client.restart(first).id, "running")

    assert east.jobs()[0].request["dataSetId"] == "ds-19c2"


def test_a_copy_follows_the_copy_of_a_dependency_that_failed(east, rig):
    prepare = rig.submit()
    train = rig.submit(after=[prepare])
    rig.client.stop(prepare)
    rig.reach(train, "failed")
    with pytest.raises(Refused, match=f"dependency {prepare} ended as stopped; restart that"):
        rig.client.restart(train)

    prepare_again, train_again = rig.client.restart(prepare).id, rig.client.restart(train).id

    remote = rig.reach(prepare_again, "running").attempts[0].remote_id
    assert rig.client.get(train_again).attempts == ()
    east.finish(remote)
    rig.reach(train_again, "running")


@both_ways
def test_a_copy_takes_its_jobs_place_in_the_sweep_so_a_retry_does_not_double_it(east, rig):
    sweep = rig.client.submit_sweep(JOB | {"sweep": {"grid": {"seed": [1, 2]}}})
    for job_id in sweep.jobs:
        east.finish(rig.reach(job_id, "running").attempts[0].remote_id, "failed")
        rig.reach(job_id, "failed")

    copy = rig.client.restart(sweep.jobs[0])
    latest = rig.client.retry_sweep(sweep.id).jobs

    assert (copy.sweep_id, copy.params, latest[0]) == (sweep.id, {"seed": "1"}, copy.id)
    assert rig.client.restart(sweep.jobs[1]).id == latest[1]
    assert len(rig.client.list()) == 4


def test_a_key_cannot_give_a_point_a_second_active_job_which_a_stop_would_miss(rig):
    sweep = rig.client.submit_sweep(JOB | {"sweep": {"grid": {"n": [1]}}})
    first = rig.client.stop(sweep.jobs[0]).id
    copy = rig.client.restart(first, key="a").id

    with pytest.raises(Refused, match=f"{copy} is already active for the same point"):
        rig.client.restart(first, key="b")

    assert rig.client.restart(first, key="a").id == copy
    rig.client.stop_many([sweep.id])
    assert [job.state for job in rig.client.list()] == ["stopped", "stopped"]


def test_a_retry_replaces_a_failed_copy_that_has_a_key(east, rig):
    sweep = rig.client.submit_sweep(JOB | {"sweep": {"grid": {"n": [1]}}})
    copy = rig.client.restart(rig.client.stop(sweep.jobs[0]).id, key="again").id
    east.finish(rig.reach(copy, "running").attempts[0].remote_id, "failed")
    rig.reach(copy, "failed")

    (latest,) = rig.client.retry_sweep(sweep.id).jobs

    assert latest != copy
    assert rig.reach(latest, "running").key is None


def test_a_retry_keeps_the_payer_and_follows_the_copy_of_a_dependency(east, rig):
    rig.client.add_org("vision", ["alice"])
    prepare = stopped(rig)
    sweep = rig.client.submit_sweep(JOB | {"after": [prepare], "sweep": {"grid": {"n": [1]}}})
    rig.reach(sweep.jobs[0], "failed")
    rig.client.add_org("speech", ["alice"])
    with pytest.raises(Refused, match="restart that first"):
        rig.client.retry_sweep(sweep.id)

    prepare_again = rig.client.restart(prepare).id
    (latest,) = rig.client.retry_sweep(sweep.id).jobs

    east.finish(rig.reach(prepare_again, "running").attempts[0].remote_id)
    assert rig.reach(latest, "running").org == "vision"


def test_an_imported_job_cannot_be_restarted(rig):
    (job_id,) = imported(rig, {})

    with pytest.raises(Refused, match="was imported, so PCM does not know what it ran"):
        rig.client.restart(job_id)


def test_a_copy_follows_a_dependency_through_the_retries_of_its_sweep(east, sql_rig):
    sweep = sql_rig.client.submit_sweep(JOB | {"sweep": {"grid": {"n": [1, 2]}}})
    dependants = [sql_rig.submit(after=[job_id]) for job_id in sweep.jobs]
    for ending in ("failed", "failed", "succeeded"):
        for job_id in sql_rig.client.retry_sweep(sweep.id).jobs:
            east.finish(sql_rig.reach(job_id, "running").attempts[0].remote_id, ending)
            sql_rig.reach(job_id, ending)

    for job_id in dependants:
        sql_rig.reach(job_id, "failed")
        sql_rig.reach(sql_rig.client.restart(job_id).id, "running")
