"""One cluster for all of a run's tests, set up from the manifest that operators apply."""

import os
import secrets
import subprocess
from contextlib import ExitStack, contextmanager

import pytest
import yaml

from pcm.domain.kinds import BATCH_KINDS
from pcm.platforms import Work
from tests.clusters.kubernetes.control_plane import REPOSITORY, ControlPlane
from tests.clusters.kubernetes.kubelet import Kubelet
from tests.support.kubelet_rules import started_with
from tests.support.stages import Stage

NAMESPACE, ACCOUNT = "pcm-jobs", "pcm-job-runner"
JOBS = f"/apis/batch/v1/namespaces/{NAMESPACE}/jobs"
WORKS = {kind: Work(kind=kind, image="torch:2", script="train.py") for kind in BATCH_KINDS}

_CLUSTER = pytest.StashKey()


class KubernetesStage(Stage):
    """Its account has the rights of `job-runner-role.yaml` and no others."""

    def __init__(self, folder, plane, kubelet):
        super().__init__(folder)
        self.plane, self.kubelet = plane, kubelet
        self.url = plane.url
        self.namespaces = [NAMESPACE]

    def settings(self):
        return {
            "type": "kubernetes",
            "url": self.url,
            "token": self.plane.token_of(NAMESPACE, ACCOUNT),
            "namespace": NAMESPACE,
            "ca_file": str(self.plane.certificate),
        }

    def new_namespace(self, labels=None, leave_out=lambda manifest: False):
        """Make another namespace in which the account has its rights, and return its name."""
        name = f"test-{secrets.token_hex(4)}"
        self.plane.call(
            "POST", "/api/v1/namespaces", {"metadata": {"name": name, "labels": labels}}
        )
        self.namespaces.append(name)
        for manifest in shipped_manifests():
            if manifest["metadata"].get("namespace") == NAMESPACE and not leave_out(manifest):
                manifest["metadata"]["namespace"] = name
                self.plane.create(manifest)
        return name

    def start(self, job):
        self.kubelet.start(job.name)

    def finish(self, job, ending):
        self.kubelet.finish(job.name, 0 if ending == "succeeded" else 3)

    def write_log(self, job, data):
        self.kubelet.logs[job.name].write(data)

    def received(self, job):
        command, variables = started_with(self.kubelet.placed(job.name)["spec"]["containers"][0])
        environment = {"PATH": os.environ["PATH"], **variables}
        subprocess.run(command, env=environment, cwd=self.folder, check=True)
        return super().received(job)


@contextmanager
def staged(folder, request):
    """The shared cluster, which is emptied of Jobs afterwards."""
    stash = request.config.stash
    if _CLUSTER not in stash:
        with ExitStack() as stack:
            plane = stack.enter_context(ControlPlane())
            kubelet = stack.enter_context(Kubelet(plane))
            _furnish(plane, kubelet)
            request.config.add_cleanup(stack.pop_all().close)
        stash[_CLUSTER] = plane, kubelet
    plane, kubelet = stash[_CLUSTER]
    stage = KubernetesStage(folder, plane, kubelet)
    try:
        yield stage
    finally:
        for name in stage.namespaces:
            jobs = f"/apis/batch/v1/namespaces/{name}/jobs"
            plane.call("DELETE", jobs, propagationPolicy="Background")
            plane.call("DELETE", f"/api/v1/namespaces/{name}/pods", gracePeriodSeconds=0)
        kubelet.logs.clear()


def shipped_manifests():
    text = (REPOSITORY / "deploy/kubernetes/job-runner-role.yaml").read_text()
    return list(yaml.safe_load_all(text))


def _furnish(plane, kubelet):
    for manifest in shipped_manifests():
        plane.create(manifest)
    kubelet.add_node("plain", {"cpu": "63500m", "memory": "256Gi"})
    for name, product in (("a100", "NVIDIA-A100-SXM4-80GB"), ("t4", "Tesla-T4")):
        resources = {"cpu": "32", "memory": "128Gi", "nvidia.com/gpu": "2"}
        labels = {"nvidia.com/gpu.product": product}
        kubelet.add_node(name, resources, labels, taints=["nvidia.com/gpu"])
    kubelet.add_node("ascend", {"cpu": "16", "memory": "64Gi", "huawei.com/Ascend910": "1"})
