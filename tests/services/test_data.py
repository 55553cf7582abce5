import pytest

from pcm import InvalidInput, NotFound, Unplaceable
from tests.support.rig import both_ways


def test_a_job_waits_until_one_platform_has_every_input(pair, east, west):
    west.datasets["ds-west"] = ["V1"]
    pair.client.add_data("dataset", "imagenet", {"east": "ds-19c2:V3"})
    pair.client.add_data("image", "torch", {"west": "img1"})
    job_id = pair.submit(dataset="@imagenet", image="@torch")
    pair.step()
    reason = pair.client.get(job_id).reason
    assert reason.code == "missing_data"
    assert "pcm data add dataset imagenet --on west=" in reason.message

    pair.client.add_data("dataset", "imagenet", {"west": "ds-west:V1"})
    pair.reach(job_id, "running")

    assert east.jobs() == []
    assert [(x.request["dataSetId"], x.request["imageId"]) for x in west.jobs()] == [
        ("ds-west", "img1")
    ]


def test_a_job_that_no_copy_could_help_is_refused(rig):
    rig.client.set_quota(user="alice", cards=1)

    with pytest.raises(Unplaceable, match="alone exceeds"):
        rig.submit(dataset="@imagenet", resources={"card": "A100", "cards": 2})


def test_a_forgotten_copy_is_not_used(pair):
    pair.client.add_data("image", "torch", {"east": "img1", "west": "img1"})

    pair.client.remove_data("image", "torch", "east")

    assert [copy.platform for copy in pair.client.data("image", "@torch")] == ["west"]
    assert pair.reach(pair.submit(image="@torch"), "running").attempts[0].platform == "west"


@both_ways
def test_a_bad_copy_stores_nothing(rig):
    with pytest.raises(NotFound, match="did you mean east"):
        rig.client.add_data("image", "torch", {"east": "img1", "eats": "img1"})
    with pytest.raises(InvalidInput, match="not another @name"):
        rig.client.add_data("image", "torch", {"east": "@other"})
    with pytest.raises(NotFound, match="no copy"):
        rig.client.remove_data("image", "torch")

    assert rig.client.data() == []
