"""What a caller is told when a job is refused, and what is not refused."""

import pickle

import pytest

from pcm import InvalidInput, JobSpec, Unplaceable
from tests.support.rig import JOB


def objections(client, *documents):
    with pytest.raises(Unplaceable) as caught:
        client.submit_many(documents)
    error = pickle.loads(pickle.dumps(caught.value))
    answer = error.to_json()["error"]
    assert answer["code"] == "unplaceable"
    assert [each.message for each in error.objections] == [
        each["message"] for each in answer["objections"]
    ]
    return {each["platform"]: each["code"] for each in answer["objections"]}


def test_the_error_has_each_platforms_objection_with_its_code(pair):
    pair.client.set_quota(user="alice", budget=1)
    over_budget = JOB | {"max_runtime": "100h", "resources": {"card": "A100"}}
    no_such_card = JOB | {"resources": {"card": "B200"}, "image": {"east": "img1"}}

    assert objections(pair.client, over_budget) == {"east": "over_limit", "west": "over_limit"}
    assert objections(pair.client, JOB, no_such_card) == {
        "east": "no_matching_spec",
        "west": "not_a_candidate",
    }


def test_one_file_suits_a_platform_that_needs_an_image_and_one_that_takes_none(build, east):
    rig = build(east=east, local={"type": "local"})
    text = b"user: alice\ncommand: 'true'\nimage: {east: img1, local: null}\n"

    for name in ("east", "local"):
        document = JobSpec.from_bytes(text + f"platforms: {name}".encode(), source="job.yaml")
        assert rig.client.plan(document).platform == name
    job = rig.client.submit(JobSpec.from_bytes(text, source="job.yaml"))
    assert [each.platform for each in rig.client.get(job.id).candidates] == ["east", "local"]


def test_a_release_keeps_a_platform_that_needs_no_image(build, east):
    rig = build(east=east, local={"type": "local"})
    job_id = rig.submit(image={"local": None}, hold=True)
    copied = {"clusterID": "east", "jsonData": '{"id": "img1"}'}
    report = {"dataType": "image", "results": [{"status": True, "clusters": [copied]}]}

    job = rig.client.release(job_id, {"scheduledDatas": [report]})

    assert [each.platform for each in job.candidates] == ["east", "local"]


def test_null_is_not_a_program():
    with pytest.raises(InvalidInput, match="a job needs one of"):
        JobSpec(code={"local": None})
    with pytest.raises(InvalidInput, match=r"command\.local"):
        JobSpec(command={"local": None})
