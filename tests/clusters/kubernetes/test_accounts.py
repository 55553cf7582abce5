import shutil
from contextlib import closing

import pytest

from pcm.platforms import AttemptState, BadCredentials, PlatformError, Unreachable
from pcm.platforms.kubernetes.settings import KubernetesSettings
from tests.clusters.kubernetes.stage import ACCOUNT, NAMESPACE, shipped_manifests
from tests.support.servers import HOST

pytestmark = pytest.mark.cluster


def test_without_the_cluster_role_sizes_come_from_the_configuration(connect, stage):
    for manifest in shipped_manifests():
        if manifest["kind"] in ("ServiceAccount", "RoleBinding"):
            manifest["metadata"]["name"] = "no-nodes"
            for subject in manifest.get("subjects", ()):
                subject["name"] = "no-nodes"
            stage.plane.create(manifest)
    token = stage.plane.token_of(NAMESPACE, "no-nodes")
    with pytest.raises(PlatformError, match=r"may not list nodes.*`specs`"):
        connect(token=token).adapter.specs()

    size = {"resource": "nvidia.com/gpu", "card": "T4", "cards": 2, "cpu": 8, "memory": "32Gi"}
    size["node_selector"] = {"nvidia.com/gpu.product": "Tesla-T4"}
    rig = connect(token=token, specs={"two-t4": size})
    job = rig.running()
    assert stage.kubelet.placed(job.name)["spec"]["nodeName"] == "t4"


def test_a_namespace_without_rights_holds_the_platform_and_strands_no_earlier_job(connect):
    job = connect().running()
    moved = connect(namespace="default")
    for call in (moved.adapter.probe, moved.adapter.active, moved.create):
        with pytest.raises(BadCredentials, match=r'cannot \w+ resource "jobs"'):
            call()
    assert [each.state for each in moved.adapter.statuses([job])] == [AttemptState.RUNNING]


def test_a_server_with_an_untrusted_certificate_is_sent_nothing(connect):
    with pytest.raises(Unreachable, match="certificate is not trusted"):
        connect(ca_file=None).adapter.probe()


def test_the_in_cluster_account_follows_its_token_file(rig, stage, tmp_path, monkeypatch):
    monkeypatch.setenv("KUBERNETES_SERVICE_HOST", HOST)
    monkeypatch.setenv("KUBERNETES_SERVICE_PORT", str(stage.plane.port))
    shutil.copy(stage.plane.certificate, tmp_path / "ca.crt")
    (tmp_path / "token").write_text("an-expired-token")
    entry = {"type": "kubernetes", "namespace": NAMESPACE, "account_dir": str(tmp_path)}
    job = rig.create()

    with closing(KubernetesSettings.model_validate(entry).connect(rig.site)) as adapter:
        with pytest.raises(BadCredentials, match="rejected the token"):
            adapter.probe()
        (tmp_path / "token").write_text(stage.plane.token_of(NAMESPACE, ACCOUNT))
        assert [each.id for each in adapter.active()] == [job.id]
