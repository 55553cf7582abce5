"""`pcm run` at a strict site: Pod Security, a quota on limits, and a proxy in every pod."""

import subprocess
from pathlib import Path

import pytest
import yaml

from tests.clusters.kubelet import images
from tests.support.shell import PCM

pytestmark = pytest.mark.cluster

SITE = """
security: restricted
limits: true
auto_shelve: true
poll_interval: 1s
specs: {small: {cpu: 1, memory: 1Gi}}
pod_patch:
  metadata: {labels: {team: 7}}
  spec: {terminationGracePeriodSeconds: 5, securityContext: {runAsUser: 5021}}
"""
PROXY = {
    "name": "proxy",
    "resources": {"limits": {"cpu": "50m", "memory": "32Mi"}},
    "securityContext": {"allowPrivilegeEscalation": False, "capabilities": {"drop": ["ALL"]}},
}
JOB = {
    "image": images.BASH,
    "shell": "bash",
    "command": '[[ $UID = 5021 ]] && echo "rank $PCM_NODE_RANK got" "$@" && sleep 1',
    "params": {"lr": "0.1"},
    "resources": {"cpu": 0.2, "memory": "64Mi", "nodes": 2},
}


def test_a_job_on_two_nodes_runs_to_its_end_and_leaves_no_pod(stage):
    stage.inject(PROXY)
    stage.label_namespace({"pod-security.kubernetes.io/enforce": "restricted"})
    namespace = f"/api/v1/namespaces/{stage.namespace}"
    quota = {"metadata": {"name": "site"}, "spec": {"hard": {"limits.cpu": "4"}}}
    stage.node.call("POST", f"{namespace}/resourcequotas", quota)
    platform = stage.settings() | yaml.safe_load(SITE)
    Path("pcm.yaml").write_text(yaml.safe_dump({"platforms": {"k8s": platform}}))
    Path("job.yaml").write_text(yaml.safe_dump(JOB))

    run = subprocess.run([*PCM, "run", "job.yaml"], capture_output=True, text=True, timeout=120)

    assert run.returncode == 0, run.stderr
    for rank in (0, 1):
        assert f"==> node {rank} <==\nrank {rank} got --lr=0.1\n" in run.stdout
    assert stage.node.call("GET", f"{namespace}/pods")["items"] == []
