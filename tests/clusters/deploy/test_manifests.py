import pytest
import yaml

from pcm.config import load_config
from pcm.server.serving import SHUTDOWN_SECONDS
from tests.clusters.deploy import tools
from tests.clusters.kubernetes.stage import staged

pytestmark = pytest.mark.cluster


@pytest.fixture(scope="module")
def manifests():
    done = tools.run("kubectl", "kustomize", tools.DEPLOY / "kubernetes")
    assert (done.returncode, done.stderr) == (0, "")
    return list(yaml.safe_load_all(done.stdout))


@pytest.fixture
def pods(manifests):
    deployments = [each for each in manifests if each["kind"] == "Deployment"]
    return {each["metadata"]["name"]: each["spec"]["template"]["spec"] for each in deployments}


def test_the_api_server_accepts_every_object_and_admits_every_pod(
    manifests, pods, tmp_path, request
):
    with staged(tmp_path, request) as stage:
        for manifest in manifests:
            stage.plane.create(manifest, dry_run=manifest["kind"] != "Namespace")
        # The namespace's security level is enforced on pods, and not on their Deployments.
        for name, spec in pods.items():
            metadata = {"name": name, "namespace": "pcm"}
            pod = {"apiVersion": "v1", "kind": "Pod", "metadata": metadata, "spec": spec}
            stage.plane.create(pod, dry_run=True)


def test_pods_run_the_commands_and_probes_that_the_compose_file_does(manifests, pods):
    services = yaml.safe_load((tools.DEPLOY / "compose/compose.yaml").read_text())["services"]
    assert len(pods) == 6
    for name, pod in pods.items():
        (container,), service = pod["containers"], services[name.removeprefix("pcm-")]
        assert container["args"] == service["command"]
        # That would replace the image's init.
        assert "command" not in container
        if (probe := service.get("healthcheck")) and name != "pcm-server":
            assert container["readinessProbe"]["exec"]["command"] == probe["test"][1:]
            assert container["livenessProbe"]["exec"]["command"] == ["pcm", "health", "--live"]
    assert pods["pcm-control"]["initContainers"][0]["args"] == services["migrate"]["command"]
    assert "Secret" not in {each["kind"] for each in manifests}


def test_two_probed_servers_get_no_platforms_secret(manifests, pods):
    named = {x["kind"]: x["spec"] for x in manifests if x["metadata"]["name"] == "pcm-server"}
    pod = pods["pcm-server"]
    (container,) = pod["containers"]
    (port,) = container["ports"]

    assert named["Deployment"]["replicas"] == 2
    assert named["Service"]["selector"] == named["Deployment"]["template"]["metadata"]["labels"]
    assert named["Service"]["ports"][0]["targetPort"] == port["name"]
    assert f"--port={port['containerPort']}" in container["args"]
    assert container["readinessProbe"]["httpGet"] == {"path": "/readyz", "port": port["name"]}
    assert container["livenessProbe"]["httpGet"] == {"path": "/healthz", "port": port["name"]}
    assert pod["automountServiceAccountToken"] is False
    references = [x["valueFrom"]["secretKeyRef"] for x in container["env"] if "valueFrom" in x]
    references += [x["secretRef"] for x in container.get("envFrom", ())]
    assert {each["name"] for each in references} == {"pcm"}
    _, pause = container["lifecycle"]["preStop"]["exec"]["command"]
    assert pod["terminationGracePeriodSeconds"] > int(pause) + SHUTDOWN_SECONDS


def test_each_configured_platform_has_a_worker(pods):
    platforms = load_config(tools.DEPLOY / "kubernetes/pcm.yaml").platforms
    workers = {name for name in pods if name.startswith("pcm-worker-")}
    assert workers == {f"pcm-worker-{name}" for name in platforms}


def test_pods_start_without_the_keys_for_storage_and_secrets(pods):
    variables = [each for pod in pods.values() for each in pod["containers"][0]["env"]]
    sources = [each["valueFrom"]["secretKeyRef"] for each in variables if "valueFrom" in each]
    required = {each["key"] for each in sources if not each.get("optional")}

    assert required == {"PCM_DATABASE_URL", "PCM_BROKER_URL", "EAST_PASSWORD", "FLOWER_BASIC_AUTH"}
    assert load_config(tools.DEPLOY / "kubernetes/pcm.yaml").storage is None


def test_every_pod_gets_the_keys_that_the_storage_needs(pods, monkeypatch, tmp_path):
    shipped = (tools.DEPLOY / "kubernetes/pcm.yaml").read_text()
    (tmp_path / "pcm.yaml").write_text(shipped.replace("# storage_", "storage_"))
    for pod in pods.values():
        with monkeypatch.context() as patch:
            for each in pod["containers"][0]["env"]:
                if each["name"].startswith("STORAGE_"):
                    patch.setenv(each["name"], "a key")
            assert load_config(tmp_path / "pcm.yaml").storage.keys()
