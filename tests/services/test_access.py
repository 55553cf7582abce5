from decimal import Decimal

import pytest

from pcm import InvalidInput, NotFound, Refused
from tests.support.rig import JOB, both_ways


def spec_ids(rig):
    return {spec.source_id: spec.id for spec in rig.client.specs()}


def usable_source_ids(rig, user, **filters):
    return [spec.source_id for spec in rig.client.specs(user=user, **filters)]


def test_a_member_of_two_of_a_scenes_orgs_sees_its_spec_once_and_all_public_ones(sql_rig):
    client = sql_rig.client
    client.add_org("vision", ["alice"])
    client.add_org("语言", ["alice"])
    client.add_scene(
        "big", kind="train", specs=[spec_ids(sql_rig)["a100-2"]], orgs=["vision", "语言"]
    )

    public = ["cpu-4", "a100-1", "a100-80g-1", "bi-v100-1", "ascend910-1"]
    assert usable_source_ids(sql_rig, "bob") == public
    assert usable_source_ids(sql_rig, "alice") == [*public[:3], "a100-2", *public[3:]]
    assert usable_source_ids(sql_rig, "alice", kind="inference") == public
    assert client.specs(user="alice", cards=2)[0].kinds == {"train"}


@both_ways
def test_a_source_spec_on_several_queues_is_shown_once_as_the_cheapest_usable(build, east, west):
    east.pools += ["second", "third"]
    rig = build(east=(east, {"pool": None}), west=west)
    first, second, third = rig.client.specs(platform="east", source_id="a100-1")

    def shown():
        found = rig.client.specs(user="bob", source_id="a100-1")
        assert sorted(spec.platform for spec in found) == ["east", "west"]
        (spec,) = (each for each in found if each.platform == "east")
        job = JOB | {"user": "bob", "platforms": ["east"], "resources": {"card": "A100"}}
        assert rig.client.plan(job).spec.id == spec.id
        return spec.id, spec.unit_price

    assert shown() == (first.id, 2)
    rig.client.price_spec(third.id, "1.5")
    assert shown() == (third.id, Decimal("1.5"))
    rig.client.add_org("vision")
    rig.client.add_scene("own", kind="train", specs=[third.id], orgs="vision")
    rig.client.unshelve(first.id)
    assert shown() == (second.id, 2)


def test_the_list_contains_exactly_the_specs_that_a_job_may_name(rig):
    client, known = rig.client, spec_ids(rig)
    client.add_org("vision", ["alice"])
    client.add_scene("own", kind="train", specs=[known["a100-1"], known["a100-2"]], orgs=["vision"])
    client.add_scene("open", kind="inference", specs=[known["a100-2"], known["cpu-4"]])
    client.unshelve(known["bi-v100-1"])

    for user, kind, count in [("alice", "train", 4), ("bob", "train", 2), ("bob", "inference", 4)]:
        job = JOB | {"user": user, "kind": kind}
        placed = {x for x in known.values() if client.plan(job | {"resources": {"spec": x}}).spec}
        assert placed == {spec.id for spec in client.specs(user=user, kind=kind)}
        assert len(placed) == count
    with pytest.raises(Refused, match="no scene offers"):
        rig.submit(user="bob", resources={"spec": known["a100-1"]})


def test_a_queued_job_waits_while_its_user_is_out_of_the_scene(rig):
    spec_id = spec_ids(rig)["a100-2"]
    job_id = rig.submit(resources={"spec": spec_id})
    rig.client.add_org("vision")
    rig.client.add_scene("own", kind="train", specs=[spec_id], orgs=["vision"])
    rig.run_for(2)
    assert rig.client.get(job_id).reason.code == "not_allowed"

    rig.client.change_members("vision", add=["alice"])

    rig.reach(job_id, "running")


@both_ways
def test_every_change_of_an_org_or_a_scene_is_audited_once(sql_rig):
    client = sql_rig.client
    client.add_org("vision", ["alice"], by="ada")
    for _ in range(2):
        client.change_members("vision", add=["bob"], by="ben")
    client.add_scene("own", kind="debug", specs=[1], orgs=["vision"], by="ada")
    client.edit_scene("own", specs=[2, 3], orgs=[], by="ben")
    client.remove_scene("own", by="ada")
    client.remove_org("vision", by="ada")

    one, two = ({"name": "vision", "members": users} for users in (["alice"], ["alice", "bob"]))
    assert [(x.actor, x.action, x.old, x.new) for x in client.audit("org", "vision")] == [
        ("ada", "add", None, one),
        ("ben", "members", one, two),
        ("ada", "remove", two, None),
    ]
    own = {"name": "own", "kind": "notebook", "specs": [1], "public": False, "orgs": ["vision"]}
    public = own | {"specs": [2, 3], "public": True, "orgs": []}
    scenes = [(x.old, x.new) for x in client.audit("scene")]
    assert scenes == [(None, own), (own, public), (public, None)]
    assert (client.orgs(), client.scenes()) == ([], [])


def test_a_refused_edit_changes_nothing(sql_rig):
    client = sql_rig.client
    client.add_org("vision", ["bob"])
    client.add_org("busy", ["alice"])
    client.add_scene("own", kind="train", specs=[2], orgs=["vision"])
    job_id = sql_rig.submit()
    before = sql_rig.dump()

    for request, error, words in [
        (lambda: client.add_org("Vision"), Refused, "exists already"),
        (lambda: client.add_org(" "), InvalidInput, "must not be empty"),
        (lambda: client.remove_org("vision"), Refused, "scene 'own'"),
        (lambda: client.remove_org("busy"), Refused, job_id),
        (lambda: client.change_members("vison", add="x"), NotFound, "did you mean vision"),
        (lambda: client.change_members("vision", add="x", remove="y"), NotFound, "not a member"),
        (lambda: client.add_scene("own", kind="train", specs=[1]), Refused, "exists already"),
        (lambda: client.add_scene("new", kind="train", specs=[]), InvalidInput, "at least one"),
        (lambda: client.edit_scene("own", specs=[1, 99]), NotFound, "no spec 99"),
        (lambda: client.edit_scene("own", orgs=["nobody"]), NotFound, "no organisation"),
        (lambda: client.remove_scene("new"), NotFound, "no scene"),
    ]:
        with pytest.raises(error, match=words):
            request()

    assert sql_rig.dump() == before
