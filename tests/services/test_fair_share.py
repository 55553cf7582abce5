"""Whose job goes next: fair share, priority and dependencies."""

import pytest

from pcm import NotFound, Refused
from tests.support.rig import JOB


@pytest.fixture
def narrow(build, east):
    return build(east=(east, {"max_active": 1}))


def next_to_run(rig, east):
    """End the running job, and return the one that takes its place."""
    count = len(east.jobs())
    east.finish(east.jobs()[-1].id, "succeeded")
    rig.run_until(lambda: len(east.jobs()) > count)
    return rig.reach(rig.client.list(state=["pending", "running"])[0].id, "running")


def test_a_long_queue_does_not_hold_up_another_users_job(build, east):
    rig, grid = build(east=(east, {"max_active": 2})), {"a": [*range(100)], "b": [*range(10)]}
    sweep = rig.client.submit_sweep(JOB | {"sweep": {"grid": grid}})
    rig.reach(sweep.jobs[1], "running")

    single = rig.submit(user="bob")

    assert next_to_run(rig, east).id == single


def test_priority_orders_one_users_jobs(narrow, east):
    narrow.running()
    low, usual, high = (narrow.submit(priority=each) for each in (-1, 0, 5))

    assert [next_to_run(narrow, east).id for _ in range(3)] == [high, usual, low]


def test_small_jobs_do_not_starve_a_large_one(rig, east):
    rig.client.set_quota(user="alice", cards=2)
    small = {"resources": {"card": "A100"}}
    (_, first), (_, second) = rig.running(**small), rig.running(**small)
    large, later = rig.submit(resources={"card": "A100", "cards": 2}), rig.submit(**small)

    east.finish(first, "succeeded")
    rig.run_for(3)
    assert large in rig.client.why(later).reason.message
    assert rig.client.plan(JOB | small).platform is None
    assert rig.client.plan(JOB | small | {"priority": 1}).platform == "east"

    east.finish(second, "succeeded")
    rig.reach(large, "running")
    assert rig.state(later) == "queued"


def test_the_payer_defaults_to_the_users_only_organisation(rig):
    rig.client.add_org("vision", ["alice", "bob"])
    rig.client.add_org("speech", ["bob"])

    jobs = rig.client.submit_many(JOB | {"user": user} for user in ("alice", "bob", "carol"))

    assert [job.org for job in jobs] == ["vision", None, None]
    with pytest.raises(Refused, match="not a member"):
        rig.submit(org="speech")


def test_a_job_runs_once_all_that_it_comes_after_have_succeeded(sql_rig, east):
    (first, one), (second, other) = sql_rig.running(), sql_rig.running()
    job_id = sql_rig.submit(after=[first, second])

    east.finish(one, "succeeded")
    sql_rig.run_for(3)
    assert sql_rig.client.why(job_id).reason.message == f"it comes after {second}"

    east.finish(other, "succeeded")
    sql_rig.reach(job_id, "running")


@pytest.mark.parametrize("ending", ["failed", "stopped"])
def test_dependants_and_theirs_end_when_a_dependency_does_not_succeed(rig, east, ending):
    first, remote_id = rig.running()
    second = rig.submit(after=[first], retries=2)
    third = rig.submit(after=[second], hold=True)

    east.finish(remote_id, ending)

    assert rig.reach(third, "failed").reason.code == "dependency_failed"
    assert rig.client.get(second).reason.message == f"its dependency {first} ended as {ending}"
    assert len(east.jobs()) == 1


@pytest.mark.parametrize("unknown", ["nosuchjob", "sweep-nosuch"])
def test_an_unknown_dependency_is_refused(rig, unknown):
    with pytest.raises(Refused, match=f"after: there is no .*{unknown}"):
        rig.submit(after=[unknown])


def test_each_replica_has_its_own_log(pair, east, west):
    job_id = pair.reach(pair.submit(replicas={"east": 1, "west": 1}), "running").id
    pair.run_until(lambda: all(x.state == "running" for x in pair.client.get(job_id).attempts))
    east.write_log(east.jobs()[0].id, b"first\n")
    west.write_log(west.jobs()[0].id, b"second\n")

    logs = [pair.answer(pair.client.logs, job_id, replica=n).text for n in (0, 1)]

    assert logs == ["first\n", "second\n"]
    with pytest.raises(NotFound, match="no replica 2"):
        pair.client.logs(job_id, replica=2)
