from pcm.domain.duties import Duty, WakeUp
from tests.support.rig import JOB, statements


def test_a_placing_pass_makes_as_many_queries_for_a_long_queue_as_for_a_short_one(
    build, east, database_url
):
    rig = build(database_url, east=(east, {"max_active": 1}))
    rig.running()
    counts = []
    for more in (2, 300):
        rig.client.submit_many([JOB, JOB | {"resources": {"card": "A100"}}] * more)
        rig.run(Duty.PLACE)
        with statements(rig.workers[0].context.db) as seen:
            rig.run(Duty.PLACE)
        counts.append(len(seen))

    assert counts[0] == counts[1] > 0


def test_a_polling_pass_that_finds_no_change_writes_no_job_or_attempt(sql_rig):
    job_id, _ = sql_rig.running()
    sql_rig.advance(60)
    began = sql_rig.now

    with statements(sql_rig.workers[0].context.db) as seen:
        assert sql_rig.run(Duty.POLL) == "polled 1"

    written = {each.split()[1] for each in seen if each.startswith(("UPDATE", "INSERT", "DELETE"))}
    assert written == {"duties", "platforms"}
    assert sql_rig.client.get(job_id).attempts[0].seen_at >= began


def test_wake_ups_for_the_same_work_collapse_until_one_may_have_been_lost(sql_rig):
    work = WakeUp(Duty.POLL, "east")

    sql_rig.context.wake([work])
    sql_rig.advance(-60)
    sql_rig.context.wake([work])
    assert list(sql_rig.mailbox) == [work]

    sql_rig.advance(60 + 2)
    sql_rig.context.wake([work])
    assert list(sql_rig.mailbox) == [work, work]


def test_a_retry_makes_as_many_queries_for_many_points_as_for_few(sql_rig):
    counts = []
    for points in (2, 200):
        prepare = sql_rig.client.stop(sql_rig.submit()).id
        grid = {"grid": {"n": list(range(points))}}
        sweep = sql_rig.client.submit_sweep(JOB | {"after": [prepare], "sweep": grid})
        sql_rig.reach(sweep.jobs[-1], "failed")
        sql_rig.client.restart(prepare)
        with statements(sql_rig.db) as seen:
            assert sql_rig.client.retry_sweep(sweep.id).counts == {"queued": points}
        counts.append(len(seen))

    assert counts[0] == counts[1] > 0
