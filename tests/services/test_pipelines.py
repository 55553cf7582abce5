"""Submitting, following and retrying pipelines."""

import pytest

from pcm import InvalidInput, KeyConflict, NotFound, Refused, Unplaceable
from pcm.domain.duties import Duty
from tests.support.api import api, serve  # noqa: F401
from tests.support.rig import JOB, both_ways

CHAIN = {"prepare": {}, "train": {"after": "prepare"}, "evaluate": {"after": "train"}}


def submit(rig, steps=CHAIN, **fields):
    return rig.client.submit_pipeline(JOB | fields | {"steps": steps})


def states(rig, pipeline):
    return [step.state for step in rig.client.get_pipeline(pipeline.id).steps]


def finish(rig, east, job_id, state="succeeded"):
    east.finish(rig.reach(job_id, "running").attempts[-1].remote_id, state)
    rig.reach(job_id, state)


@both_ways
def test_steps_run_in_order_on_their_own_platforms(east, west, pair):
    rig = pair
    steps = {"evaluate": {"after": "train", "platforms": "west"}, "train": {}}
    pipeline = submit(rig, steps, name="exp")
    train, evaluate = pipeline.jobs
    follower = rig.submit(after=pipeline.id)

    rig.reach(train, "running")
    assert rig.client.get_pipeline(pipeline.id).state == "running"
    assert states(rig, pipeline) == ["running", "queued"]
    finish(rig, east, train)
    assert rig.state(follower) == "queued"
    finish(rig, west, evaluate)

    ended = rig.client.get_pipeline(pipeline.id)
    jobs = rig.client.wait_many([pipeline.id], timeout=0)
    assert (ended.state, ended.ended_at) == ("succeeded", jobs[1].ended_at)
    assert [(step.name, step.after) for step in ended.steps] == [
        ("train", ()),
        ("evaluate", ("train",)),
    ]
    assert [(x.name, x.pipeline_id, x.step) for x in jobs] == [
        ("exp-train", pipeline.id, "train"),
        ("exp-evaluate", pipeline.id, "evaluate"),
    ]
    assert {each.job_id for each in rig.client.events(pipeline.id)} == {train, evaluate}
    rig.reach(follower, "running", steps=3)


def test_a_step_that_is_refused_leaves_nothing_stored(sql_rig):
    huge = {"after": "train", "resources": {"card": "A100", "cards": 64}}

    with pytest.raises(Unplaceable, match=r"^step evaluate: ") as caught:
        submit(sql_rig, {"train": {}, "evaluate": huge}, key="k")
    with pytest.raises(Refused, match="step b: after: there is no job 'abcdefabcdef'"):
        submit(sql_rig, {"a": {}, "b": {"after": "abcdefabcdef"}})

    assert caught.value.objections
    assert (sql_rig.client.list(), sql_rig.client.pipelines()) == ([], [])
    assert not submit(sql_rig, key="k").repeated


@both_ways
def test_a_key_gives_one_pipeline_however_many_send_it_at_once(sql_rig):
    rig, careless = sql_rig, {"command": "python train.py &", "key": "k"}

    answers = [x.result() for x in [rig.spawn(submit, rig, **careless) for _ in range(4)]]

    assert sorted(each.repeated for each in answers) == [False, True, True, True]
    assert all(each.to_json() == answers[0].to_json() for each in answers)
    assert answers[0].warnings[0].message.startswith("steps prepare, train, evaluate: ")
    assert len(rig.client.list()) == 3
    with pytest.raises(KeyConflict, match=r"which differs in steps\.train\.retries$"):
        submit(rig, CHAIN | {"train": {"after": "prepare", "retries": 1}}, **careless)


@both_ways
def test_a_plan_covers_each_step_and_stores_nothing(rig):
    document = JOB | {"max_runtime": "1h", "resources": {"card": "A100"}, "steps": CHAIN}
    huge = {"steps": CHAIN | {"huge": {"resources": {"cards": 64}}}}

    plan, refused = rig.client.plan_pipeline(document), rig.client.plan_pipeline(document | huge)

    assert [each.platform for each in plan.steps.values()] == ["east"] * 3
    assert plan.worst_case_cost == 3 * plan.steps["train"].worst_case_cost > 0
    assert (plan.refused, refused.refused, refused.worst_case_cost) == (False, True, None)
    assert rig.client.list() == []


@both_ways
def test_a_retry_starts_from_the_failed_step(east, sql_rig):
    rig = sql_rig
    pipeline = submit(rig)
    prepare, train, evaluate = pipeline.jobs
    finish(rig, east, prepare)
    finish(rig, east, train, "failed")
    rig.reach(evaluate, "failed")
    assert rig.client.get_pipeline(pipeline.id).state == "failed"

    clicks = [rig.spawn(rig.client.retry_pipeline, pipeline.id) for _ in range(4)]

    (jobs,) = {click.result().jobs for click in clicks}
    retried = rig.client.get_pipeline(pipeline.id)
    assert [step.earlier_jobs for step in retried.steps] == [(), (train,), (evaluate,)]
    assert (retried.state, retried.ended_at, jobs[0]) == ("queued", None, prepare)
    finish(rig, east, jobs[1])
    finish(rig, east, jobs[2])
    assert rig.client.get_pipeline(pipeline.id).state == "succeeded"
    assert len(east.jobs()) == 4


def test_a_retry_includes_the_steps_that_a_failure_has_yet_to_reach(sql_rig):
    rig = sql_rig
    pipeline = submit(rig, CHAIN | {"lint": {}})
    rig.client.stop(pipeline.jobs[0])
    assert states(rig, pipeline) == ["stopped", "queued", "queued", "queued"]

    retried = rig.client.retry_pipeline(pipeline.id)
    rig.run(Duty.DEPENDENCIES)

    assert [bool(step.earlier_jobs) for step in retried.steps] == [True, True, True, False]
    assert [rig.state(each) for each in pipeline.jobs] == ["stopped", "failed", "failed", "queued"]
    assert states(rig, pipeline) == ["queued"] * 4


def test_a_stop_ends_every_step_and_a_retry_waits_for_that(rig):
    pipeline = submit(rig)
    rig.reach(pipeline.jobs[0], "running")

    rig.client.stop_many([pipeline.id])

    with pytest.raises(Refused, match="the step prepare is still stopping"):
        rig.client.retry_pipeline(pipeline.id)
    rig.run_until(lambda: rig.client.get_pipeline(pipeline.id).state == "stopped")
    assert set(rig.client.retry_pipeline(pipeline.id).jobs).isdisjoint(pipeline.jobs)


def test_a_retry_that_one_step_refuses_restarts_none(rig):
    outside = rig.submit(hold=True)
    pipeline = submit(rig, {"a": {}, "b": {"after": outside}})
    rig.client.stop_many([outside, pipeline.id])

    with pytest.raises(Refused, match=r"step b: .* would fail at once"):
        rig.client.retry_pipeline(pipeline.id)

    assert rig.client.get_pipeline(pipeline.id).jobs == pipeline.jobs


def test_a_restarted_job_becomes_its_steps_only_active_job(rig):
    pipeline = submit(rig, {"a": {}})
    (first,) = rig.client.stop_many([pipeline.id])

    copy = rig.client.restart(first.id)

    assert rig.client.get_pipeline(pipeline.id).jobs == (copy.id,)
    assert rig.client.retry_pipeline(pipeline.id).jobs == (copy.id,)
    with pytest.raises(Refused, match="already active for the same step"):
        rig.client.restart(first.id, key="another")


def test_pipelines_are_found_only_by_those_who_may_read_them(api, rig):  # noqa: F811
    alice, session = api.client("alice"), api.session("alice")
    first, second = (submit(rig, name=name).id for name in ("first", "second"))
    bobs = submit(rig, user="bob").id
    waiting = rig.submit(after=bobs)

    assert [each.id for each in alice.pipelines()] == [second, first]
    assert [each.id for each in rig.client.pipelines(user="bob")] == [bobs]
    assert [each.id for each in alice.pipelines(name="first")] == [first]
    page = session.get("/v1/pipelines", params={"limit": 1, "cursor": second}).json()
    assert ([each["id"] for each in page["items"]], page["next"]) == ([first], None)
    assert session.get("/v1/pipelines", params={"cursor": bobs}).status_code == 422
    assert alice.resolve(["second", first[:-2]]) == [second, first]
    assert alice.resolve([first[-12:-2]], only="pipeline") == [first]
    assert bobs[-12:] not in str([alice.get(waiting).to_json(), alice.why(waiting).to_json()])
    for call in (alice.get_pipeline, alice.retry_pipeline, lambda x: alice.stop_many([x])):
        with pytest.raises(NotFound, match=f"there is no pipeline '{bobs}'"):
            call(bobs)


def test_the_stream_of_a_pipelines_events_ends_with_it(api, rig):  # noqa: F811
    pipeline = submit(rig)
    headers = {"Accept": "text/event-stream", "Last-Event-ID": "0"}

    url = f"/v1/jobs/{pipeline.id}/events"
    with api.session("alice").get(url, headers=headers, stream=True) as reply:
        rig.client.stop_many([pipeline.id])
        text = reply.text

    assert text.count('"state":"stopped"') >= 3
    assert "event: end" in text


@both_ways
def test_the_calls_for_one_job_say_that_this_is_a_pipeline(rig):
    pipeline = submit(rig)

    with pytest.raises(InvalidInput, match="submit_pipeline"):
        rig.client.submit(JOB | {"steps": CHAIN})
    with pytest.raises(NotFound, match="is the id of a pipeline"):
        rig.client.get(pipeline.id)
    with pytest.raises(NotFound, match="there is no pipeline"):
        rig.client.get_pipeline(pipeline.jobs[0])
