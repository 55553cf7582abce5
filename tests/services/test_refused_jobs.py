"""What a caller is told when a job is refused, and what is not refused."""

import pickle
from pathlib import Path

import pytest

from pcm import Client, InvalidInput, JobSpec, Refused, Unplaceable
from pcm.store import platforms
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


def test_a_change_to_a_platforms_abilities_applies_to_the_next_job(sql_rig):
    rig, abilities = sql_rig, sql_rig.platform("east").abilities
    rig.client.submit(JOB)

    with rig.db.write() as tx:
        platforms.set_abilities(tx, "east", abilities.model_copy(update={"kinds": {}}))
    assert objections(rig.client, JOB) == {"east": "unsupported"}

    rig.restart()
    assert rig.client.submit(JOB).state == "queued"


def test_one_file_suits_a_platform_that_needs_an_image_and_one_that_takes_none(build, east):
    rig = build(east=east, local={"type": "local"})
    manual = (Path(__file__).parents[2] / "docs/job-document.md").read_text(encoding="utf-8")
    example = manual.partition("## Values by platform")[2].split("```")[1].removeprefix("yaml")
    text = f"{example}user: alice\n".encode()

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


@pytest.fixture
def strict(sql_rig):
    """A rig whose workers have `require_org`. Its own client was made without that setting."""
    sql_rig.client.add_org("vision", ["alice"])
    sql_rig.restart(require_org=True)
    return sql_rig


def test_require_org_refuses_a_mistyped_name_and_a_user_who_has_left(strict):
    paid = strict.client.submit(JOB)
    strict.client.change_members("vision", remove=["alice"])

    for user in ("alice", "alcie"):
        for request in (strict.client.submit, strict.client.plan):
            with pytest.raises(Refused, match=f"'{user}' belongs to no organisation"):
                request(JOB | {"user": user})
    with pytest.raises(Refused, match="belongs to no organisation"):
        strict.client.submit_sweep(JOB | {"sweep": {"grid": {"n": [1]}}})
    assert [job.id for job in strict.client.list()] == [paid.id]
    assert strict.reach(paid.id, "running").org == "vision"


def test_require_org_makes_a_member_of_two_organisations_choose(strict):
    strict.client.add_org("speech", ["alice"])

    with pytest.raises(Refused, match="the one that pays: 'speech' or 'vision'"):
        strict.client.submit(JOB)
    assert strict.client.submit(JOB | {"org": "speech"}).org == "speech"


def test_require_org_covers_releases_and_restarts_but_not_a_repeated_key(rig):
    saved, ended = rig.submit(hold=True), rig.submit(key="k")
    rig.client.stop(ended)
    rig.restart(require_org=True)

    with pytest.raises(Refused, match="stays saved: no organisation pays"):
        rig.client.release(saved)
    with pytest.raises(Refused, match="belongs to no organisation"):
        rig.client.restart(ended)
    assert rig.submit(key="k") == ended


def test_require_org_binds_a_producer_that_has_only_the_database_until_it_is_turned_off(strict):
    with Client(database_url=strict.config.database_url) as producer:
        with pytest.raises(Refused, match="require_org"):
            producer.submit(JOB | {"user": "bob"})

        strict.restart(require_org=False)

        assert producer.submit(JOB | {"user": "bob"}).org is None
    changes = strict.client.audit("installation", "require_org")
    assert [each.new for each in changes] == [{"require_org": True}, {"require_org": False}]
