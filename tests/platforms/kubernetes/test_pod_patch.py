from dataclasses import replace

import pytest
import yaml
from pydantic import ValidationError

from pcm.platforms.kubernetes.offers import NodeTarget
from tests.platforms.kubernetes.test_manifests import OFFER, job_spec, pod
from tests.support.kubelet_rules import started_with


def as_typed(text):
    """A settings file gives every value as text."""
    return yaml.load(text, yaml.BaseLoader)


def test_text_from_a_file_gets_the_types_that_a_pod_has(settings):
    patch = as_typed("""
        metadata:
          labels: {priority: 007}
          annotations: {sidecar.istio.io/inject: false}
        spec:
          terminationGracePeriodSeconds: 120
          hostNetwork: true
          securityContext: {supplementalGroups: [10, 20]}
          volumes: [{name: keys, secret: {secretName: 123, defaultMode: 0440}}]
          containers: [{name: main, env: [{name: NCCL_IB_DISABLE, value: 1}]}]
    """)
    template = job_spec(settings(pod_patch=patch))["template"]
    metadata, spec = template["metadata"], template["spec"]
    assert (metadata["labels"]["priority"], metadata["labels"]["pcm/name"]) == ("007", "pcm1")
    assert metadata["annotations"] == {"sidecar.istio.io/inject": "false"}
    assert (spec["terminationGracePeriodSeconds"], spec["hostNetwork"]) == (120, True)
    assert spec["securityContext"] == {"supplementalGroups": [10, 20]}
    assert spec["volumes"][1]["secret"] == {"secretName": "123", "defaultMode": 0o440}
    (container,) = spec["containers"]
    assert started_with(container)[1]["NCCL_IB_DISABLE"] == "1"


@pytest.mark.parametrize(
    ("patch", "complaint"),
    [
        ("{metadata: {labels: {pcm/name: other}}}", "PCM sets this"),
        ("{metadata: {labels: {job-name: other}}}", "PCM sets this"),
        ("{spec: {restartPolicy: OnFailure}}", "PCM sets this"),
        ("{spec: {activeDeadlineSeconds: 5}}", "PCM sets this"),
        ("{spec: {containers: [{name: main, args: [x]}]}}", "PCM sets this"),
        ("{spec: {containers: [{name: main, restartPolicy: Always}]}}", "PCM sets this"),
        ("{spec: {containers: [{name: main, env: [{name: PCM_JOB_ID}]}]}}", "PCM sets this"),
        ("{spec: {containers: [{name: a, resources: {limits: {nvidia.com/gpu: 1}}}]}}", "PCM sets"),
        ("{spec: {initContainers: [{name: check-folders}]}}", "PCM sets this"),
        ("{metadata: {finalizers: [keep]}}", "only maps of labels and annotations"),
        ("{priorityClassName: high}", "goes under metadata or spec"),
        ("{spec: [a]}", "expected a mapping"),
        ("{spec: {containers: [{image: a}]}}", "each have a name"),
        ("{spec: {terminationGracePeriodSeconds: 2m}}", "not a whole number"),
    ],
)
def test_a_patch_that_is_malformed_or_sets_a_field_of_pcms_is_refused(settings, patch, complaint):
    with pytest.raises(ValidationError, match=complaint):
        settings(pod_patch=as_typed(patch))


def test_a_patch_changes_pcms_defaults_but_not_what_the_job_asks_for(settings):
    main = {"name": "main", "resources": None, "env": [{"name": "A", "value": "site"}]}
    shm = {"name": "shm", "emptyDir": {"medium": "Memory", "sizeLimit": "8Gi"}}
    spec = {"containers": [main], "volumes": [shm], "nodeSelector": {"card": "T4", "zone": "a"}}
    spec |= {"securityContext": {"runAsUser": 5}, "tolerations": [{"key": "spot"}]}
    detail = NodeTarget("nvidia.com/gpu", {"card": "A100"}).detail()
    chosen = settings(pod_patch={"spec": spec}, security="restricted")

    made = pod(chosen, replace(OFFER, cards=2, detail=detail), env=(("A", "job"),), code="vol/src")

    (container,), (check,) = made["containers"], made["initContainers"]
    assert container["resources"]["limits"] == {"nvidia.com/gpu": "2"}
    assert check["resources"] == {"requests": container["resources"]["requests"], "limits": {}}
    assert started_with(container)[1]["A"] == "job"
    assert made["nodeSelector"] == {"card": "A100", "zone": "a"}
    assert [each["key"] for each in made["tolerations"]] == ["spot", "nvidia.com/gpu"]
    assert (made["volumes"][0], made["securityContext"]["runAsUser"]) == (shm, 5)
    assert "initContainers" not in pod(chosen)


def test_a_patchs_node_affinity_narrows_pcms_and_does_not_widen_it(settings):
    required = "requiredDuringSchedulingIgnoredDuringExecution"
    zone = {"key": "zone", "operator": "Exists"}
    affinity = {"nodeAffinity": {required: {"nodeSelectorTerms": [{"matchExpressions": [zone]}]}}}
    offer = replace(OFFER, detail=NodeTarget(without=["chip"]).detail())
    made = pod(settings(pod_patch={"spec": {"affinity": affinity}}), offer)
    assert made["affinity"]["nodeAffinity"][required]["nodeSelectorTerms"] == [
        {"matchExpressions": [zone, {"key": "chip", "operator": "DoesNotExist"}]}
    ]
