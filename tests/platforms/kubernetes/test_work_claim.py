"""What a job and a helper pod may see of the work claim."""

from contextlib import closing
from dataclasses import replace
from datetime import UTC, datetime

import pytest

from pcm.platforms import Folder, Kind, Launch, Offer, Rejected, RemoteJob, Site, Work
from pcm.platforms.kubernetes.helper_manifests import Target, helper_job
from pcm.platforms.kubernetes.manifests import ABILITIES, abilities_with, job_manifest
from pcm.platforms.kubernetes.objects import HAS_OUTPUTS, Pod
from pcm.platforms.kubernetes.outcomes import pod_outcome

WORK = Work(image="torch:2", command="true")
OFFER = Offer(source_id="cpu", kinds=frozenset({Kind.TRAIN}), cpu=64, memory_bytes=2**38)
LAUNCH = Launch(name="pcm1", job_id="k1", replica=2, work=WORK, offer=OFFER, run_name="pcm1f")


def pod(settings, **work):
    launch = replace(LAUNCH, work=replace(WORK, **work), scope={"work_claim": "work"})
    return job_manifest(launch, settings(), "pcm")["spec"]["template"]["spec"]


@pytest.mark.parametrize("field", [{"workdir": True}, {"inputs": ("a",)}, {"resume": True}])
def test_without_a_work_claim_the_objection_names_the_setting(field):
    assert ABILITIES.objection(replace(WORK, **field)).endswith("(set its work_claim)")
    assert abilities_with("work").objection(replace(WORK, **field)) is None


@pytest.mark.parametrize("field", ["code", "output", "datasets", "models"])
def test_no_job_may_name_the_work_claim(field):
    def objection(reference):
        value = ("other", reference) if field.endswith("s") else reference
        return abilities_with("pcm.work").objection(replace(WORK, **{field: value}))

    for reference in ("pcm.work", "pcm.work/", "pcm.work/pcm/k1-0"):
        assert "other than PCM's own claim pcm.work" in objection(reference)
    for reference in ("pcm.work2", "pcm-work", "data/pcm.work"):
        assert objection(reference) is None


def test_an_output_in_a_claim_that_has_since_become_the_work_claim_is_not_collected(
    settings, tmp_path
):
    job = RemoteJob(id="u", name="pcm1", kind=Kind.TRAIN, sent_at=datetime.now(UTC))
    launch = replace(LAUNCH, work=replace(WORK, output="work/"))
    site = Site(name="k8s", prefix="pcm", home=tmp_path)
    with (
        closing(settings(work_claim="work").connect(site)) as adapter,
        pytest.raises(Rejected, match="in the work claim"),
    ):
        list(adapter.collect(job, launch, Folder.OUTPUT))


def test_the_jobs_image_gets_only_the_jobs_own_folders_of_the_work_claim(settings):
    spec = pod(settings, workdir=True, inputs=("weights",), datasets=("data/set",))
    claims = {
        x["name"]: x.get("persistentVolumeClaim", {}).get("claimName") for x in spec["volumes"]
    }
    mounted = {
        mount["mountPath"]: (mount.get("subPath"), mount["readOnly"])
        for container in spec["initContainers"] + spec["containers"]
        for mount in container["volumeMounts"]
        if claims[mount["name"]] == "work"
    }
    assert mounted == {
        "/checkpoint": ("pcm/k1-2/checkpoint", False),
        "/output": ("pcm/k1-2/output-pcm1f", False),
        "/code": ("pcm/k1-2/pcm1f/work", False),
        "/inputs/weights": ("pcm/k1-2/pcm1f/inputs/weights", True),
    }


def test_a_helper_has_the_user_and_labels_of_pod_patch_but_none_of_its_extras(settings):
    main = {
        "name": "main",
        "env": [{"name": "KEY", "value": "x"}],
        "volumeMounts": [{"name": "host", "mountPath": "/host"}],
        "resources": {"limits": {"rdma/hca": "1", "memory": "64Gi", "ephemeral-storage": "1Gi"}},
    }
    patch = {
        "metadata": {"labels": {"team": "vision"}},
        "spec": {
            "securityContext": {"runAsUser": 5021},
            "automountServiceAccountToken": True,
            "containers": [{"name": "proxy", "image": "proxy"}, main],
            "volumes": [{"name": "host", "hostPath": {"path": "/"}}],
        },
    }
    target = Target(helper="pcm1-output", namespace="jobs", claim="work", folder="a")
    template = helper_job(target, settings(pod_patch=patch), "pcm")["spec"]["template"]

    spec = template["spec"]
    (container,) = spec["containers"]
    assert template["metadata"]["labels"]["team"] == "vision"
    assert spec["securityContext"] == {"runAsUser": 5021}
    assert not spec["automountServiceAccountToken"]
    assert "env" not in container
    for listed in (spec["volumes"], container["volumeMounts"]):
        assert [each["name"] for each in listed] == ["files", "scratch"]
    assert container["resources"]["limits"].keys() == {"cpu", "memory", "ephemeral-storage"}
    assert container["resources"]["limits"]["memory"] == str(256 * 2**20)


def test_a_secret_is_subject_to_the_same_rules_as_a_variable(settings):
    for secrets in ({"NVIDIA_VISIBLE_DEVICES": "all"}, {"KEY": "x" * 2**17}):
        with pytest.raises(Rejected):
            job_manifest(replace(LAUNCH, secrets=secrets), settings(), "pcm")


def test_the_sign_of_outputs_is_no_part_of_why_a_job_failed():
    end = {"exitCode": 137, "reason": "OOMKilled", "message": HAS_OUTPUTS}
    containers = [{"name": "main", "state": {"terminated": end}}]
    status = {"phase": "Failed", "containerStatuses": containers}
    ended = Pod.model_validate({"metadata": {"name": "a", "uid": "p"}, "status": status})
    assert (pod_outcome(ended).message, pod_outcome(ended).has_outputs) == ("OOMKilled", True)
