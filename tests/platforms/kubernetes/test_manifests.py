from dataclasses import replace
from datetime import timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pcm.platforms import Kind, Launch, Offer, Rejected, Work
from pcm.platforms.kubernetes.manifests import ABILITIES, job_manifest
from pcm.platforms.kubernetes.mounts import Mounts
from pcm.platforms.kubernetes.offers import NodeTarget
from pcm.platforms.kubernetes.scripts import job_command
from tests.support.kubelet_rules import started_with

WORK = Work(image="torch:2", command="true")
OFFER = Offer(source_id="cpu", kinds=frozenset({Kind.TRAIN}), cpu=64, memory_bytes=2**38)


def job_spec(settings, offer=OFFER, **work):
    launch = Launch(name="pcm1", job_id="k1", replica=0, work=replace(WORK, **work), offer=offer)
    return job_manifest(launch, settings, "pcm")["spec"]


def pod(settings, offer=OFFER, **work):
    return job_spec(settings, offer, **work)["template"]["spec"]


def test_the_kubelets_expansion_gives_back_the_users_text(settings):
    @given(st.lists(st.sampled_from(["$", "$$", "$(PCM_JOB_ID)", "$(", ")", "a"])).map("".join))
    def check(text):
        (container,) = pod(settings(), command=f"echo{text}", env=(("V", text),))["containers"]
        command, variables = started_with(container)
        assert command == job_command(replace(WORK, command=f"echo{text}"))
        assert command[-1].endswith(f"echo{text}")
        assert variables["V"] == text

    check()


def test_a_job_runs_once_is_kept_and_gets_no_token(settings):
    spec = job_spec(settings())
    assert (spec["backoffLimit"], spec["template"]["spec"]["restartPolicy"]) == (0, "Never")
    assert spec["template"]["spec"]["automountServiceAccountToken"] is False
    assert "ttlSecondsAfterFinished" not in spec
    assert job_spec(settings(keep_ended="2d"))["ttlSecondsAfterFinished"] == 172_800


def test_the_time_limit_is_the_pods_so_that_waiting_for_a_node_does_not_count(settings):
    spec = job_spec(settings(), max_runtime=timedelta(hours=2))
    assert "activeDeadlineSeconds" not in spec
    assert spec["template"]["spec"]["activeDeadlineSeconds"] == 3 * 3600


def test_a_job_asks_for_what_it_needs_and_not_for_the_whole_node(settings):
    def requests(**work):
        return pod(settings(), **work)["containers"][0]["resources"]["requests"]

    assert requests() == {"cpu": "1000m", "memory": "1073741824"}
    assert requests(cpu=2.5, memory_bytes=10**9) == {"cpu": "2500m", "memory": "1000000000"}


def test_an_unlabelled_card_is_kept_off_the_nodes_that_name_another(settings):
    detail = NodeTarget("huawei.com/Ascend910", without=["chip"]).detail()
    spec = pod(settings(node_selector={"pool": "a"}), replace(OFFER, cards=4, detail=detail))
    assert spec["containers"][0]["resources"]["limits"] == {"huawei.com/Ascend910": "4"}
    assert spec["nodeSelector"] == {"pool": "a"}
    (required,) = spec["affinity"]["nodeAffinity"].values()
    absent = {"key": "chip", "operator": "DoesNotExist"}
    assert required["nodeSelectorTerms"] == [{"matchExpressions": [absent]}]


def test_cards_that_cannot_be_asked_for_are_never_dropped(settings):
    with pytest.raises(Rejected, match="names no resource"):
        pod(settings(), replace(OFFER, cards=1))


def test_each_claim_is_one_volume_and_inputs_are_read_only(settings):
    spec = pod(settings(), code="home/src", datasets=("sets/a", "sets/b/c"), output="home")
    claims = {v["name"]: v["persistentVolumeClaim"]["claimName"] for v in spec["volumes"][1:]}
    (container,) = spec["containers"]
    assert sorted(claims.values()) == ["home", "sets"]
    assert [
        (claims[each["name"]], each["subPath"], each["mountPath"], each["readOnly"])
        for each in container["volumeMounts"][1:]
    ] == [
        ("home", "src", "/code", False),
        ("sets", "a", "/dataset/0", True),
        ("sets", "b/c", "/dataset/1", True),
        ("home", "", "/output", False),
    ]
    variables = started_with(container)[1]
    assert (container["workingDir"], variables["PCM_OUTPUT"]) == ("/code", "/output")
    assert (variables["PCM_DATASET"], variables.get("PCM_MODEL")) == ("/dataset", None)


@pytest.mark.parametrize("reference", ["/data", "Data", "a/..", "a/../b", "a//b", "s3://a/b"])
def test_a_reference_that_is_not_within_a_claim_rules_the_platform_out(reference):
    assert "claim" in ABILITIES.objection(replace(WORK, datasets=(reference,)))


@pytest.mark.parametrize(
    "work",
    [
        {"command": "x" * 2**17},
        {"env": (("V", "损" * 2**16),)},
        {"env": tuple((f"V{index}", "$" * 2**16) for index in range(4))},
    ],
)
def test_a_job_too_large_to_store_or_start_is_rejected(settings, work):
    with pytest.raises(Rejected, match="KiB"):
        pod(settings(), **work)


def test_a_job_cannot_see_cards_that_it_was_not_given(settings):
    (container,) = pod(settings())["containers"]
    assert started_with(container)[1]["NVIDIA_VISIBLE_DEVICES"] == "void"
    with pytest.raises(Rejected, match="other jobs' cards"):
        pod(settings(), env=(("NVIDIA_VISIBLE_DEVICES", "all"),))


def test_limits_equal_the_requests_only_with_the_setting(settings):
    def resources(**keys):
        return pod(settings(**keys), cpu=2)["containers"][0]["resources"]

    assert resources()["limits"] == {}
    assert resources(limits="true")["limits"] == resources()["requests"]


def test_a_job_of_one_node_gets_the_node_variables_too(settings):
    variables = started_with(pod(settings())["containers"][0])[1]
    names = ("PCM_NUM_NODES", "PCM_NODE_RANK", "PCM_MASTER_ADDR")
    assert [variables[name] for name in names] == ["1", "0", "127.0.0.1"]
    assert 1024 < int(variables["PCM_MASTER_PORT"]) < 30000


@pytest.mark.parametrize(
    ("fields", "checked"),
    [
        ({"models": ("vol/out/checkpoints",), "output": "vol/out"}, False),
        ({"models": ("vol/checkpoints",), "output": "vol"}, True),
        ({"datasets": ("vol/out/dtaa",), "output": "vol/out"}, True),
    ],
)
def test_a_model_inside_the_output_need_not_exist_in_the_first_run(fields, checked):
    assert bool(Mounts(Work(**fields)).complaints()) is checked
