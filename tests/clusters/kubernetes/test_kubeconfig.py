"""Connecting to a real API server with a kubeconfig file."""

import base64
import shutil
import subprocess
from contextlib import ExitStack, closing

import pytest
import yaml

from pcm.platforms import BadCredentials, Site, Unreachable
from pcm.platforms.kubernetes.settings import KubernetesSettings
from tests.clusters.kubernetes.control_plane import ControlPlane
from tests.clusters.kubernetes.stage import ACCOUNT, JOBS, NAMESPACE, shipped_manifests
from tests.support import rig as rigs
from tests.support.servers import reserve_port

pytestmark = pytest.mark.cluster
build = rigs.build

RUNNER = f"system:serviceaccount:{NAMESPACE}:{ACCOUNT}"
NEW_KEY = "-newkey ec -pkeyopt ec_paramgen_curve:prime256v1"


class ApiServer(ControlPlane):
    """It accepts the client certificates that its own key signed, and runs no controllers."""

    def _daemon(self, stack, name):
        daemon = super()._daemon(stack, name)
        if name == "kube-apiserver":
            daemon._line.append(f"--client-ca-file={self.certificate}")
        return daemon

    def _start_controllers(self, stack):
        pass


@pytest.fixture(scope="module")
def plane():
    with ApiServer() as plane:
        for manifest in shipped_manifests():
            plane.create(manifest)
        yield plane


@pytest.fixture
def issue(plane, tmp_path):
    """Gives a function that writes `NAME.crt` and `NAME.key`, and returns a user who has them."""

    def issue(name, user=RUNNER, signed=True, encryption="-nodes"):
        signer = f"-CA {plane.certificate} -CAkey {plane.key}" if signed else ""
        line = f"openssl req -x509 {NEW_KEY} {encryption} {signer} -subj /CN={user}"
        files = ["-out", f"{name}.crt", "-keyout", f"{name}.key"]
        subprocess.run([*line.split(), *files], cwd=tmp_path, check=True, capture_output=True)
        return {"client-certificate": f"{name}.crt", "client-key": f"{name}.key"}

    return issue


@pytest.fixture
def write(plane, tmp_path):
    """Gives a function that writes the kubeconfig, and returns the platform's settings."""
    shutil.copy(plane.certificate, tmp_path / "ca.crt")

    def write(user, cluster=()):
        cluster = {"server": plane.url, "certificate-authority": "ca.crt", **dict(cluster)}
        context = {"cluster": "lab", "user": "me", "namespace": NAMESPACE}
        document = {
            "clusters": [{"name": "lab", "cluster": cluster}],
            "users": [{"name": "me", "user": user}],
            "contexts": [{"name": "lab", "context": context}],
            "current-context": "lab",
        }
        (tmp_path / "config").write_text(yaml.safe_dump(document))
        return {"type": "kubernetes", "kubeconfig": str(tmp_path / "config")}

    return write


@pytest.fixture
def adapter_for(write, tmp_path):
    with ExitStack() as stack:

        def adapter_for(user, cluster=()):
            settings = KubernetesSettings.model_validate(write(user, cluster))
            site = Site(name="k8s", prefix="pcm-test", home=tmp_path)
            return stack.enter_context(closing(settings.connect(site)))

        yield adapter_for


def inline(folder, files):
    return {
        f"{key}-data": base64.b64encode((folder / name).read_bytes()).decode()
        for key, name in files.items()
    }


def test_a_token_is_read_again_for_each_request(plane, adapter_for, write, tmp_path):
    adapter = adapter_for({"token": "expired"})
    with pytest.raises(BadCredentials, match="rejected the token"):
        adapter.probe()
    write({"token": plane.token_of(NAMESPACE, ACCOUNT)})
    assert adapter.active() == []

    write({"tokenFile": "token"})
    (tmp_path / "token").write_text("expired")
    with pytest.raises(BadCredentials, match="rejected the token"):
        adapter.probe()
    (tmp_path / "token").write_text(plane.token_of(NAMESPACE, ACCOUNT))
    assert adapter.active() == []


def test_a_replaced_client_certificate_is_presented_at_once(adapter_for, issue):
    adapter = adapter_for(issue("me", signed=False))
    with pytest.raises(BadCredentials, match="rejected the client certificate"):
        adapter.probe()
    issue("me")
    assert adapter.active() == []
    issue("me", user="nobody")
    with pytest.raises(BadCredentials, match='User "nobody" cannot list'):
        adapter.probe()


def test_an_unusable_key_is_explained(adapter_for, issue):
    mismatched = issue("me") | {"client-key": issue("other")["client-key"]}
    with pytest.raises(BadCredentials, match="key does not belong to the certificate"):
        adapter_for(mismatched).probe()
    with pytest.raises(BadCredentials, match="key is encrypted"):
        adapter_for(issue("me", encryption="-passout pass:phrase")).probe()


def test_the_server_must_have_its_addresss_name_or_tls_server_name(plane, adapter_for, issue):
    by_name = {"server": f"https://localhost:{plane.port}"}
    with pytest.raises(Unreachable, match=r"not trusted.*tls-server-name"):
        adapter_for(issue("me"), by_name).probe()
    assert adapter_for(issue("me"), by_name | {"tls-server-name": "127.0.0.1"}).active() == []
    with pytest.raises(Unreachable, match="not trusted"):
        adapter_for(issue("me"), {"tls-server-name": "other.test"}).probe()


def test_proxy_url_is_not_bypassed(adapter_for, issue):
    with reserve_port() as unused:
        proxy = {"proxy-url": "http://{}:{}".format(*unused.getsockname())}
        with pytest.raises(Unreachable, match="Connection refused"):
            adapter_for(issue("me"), proxy).probe()


def test_the_usual_authorities_count_only_if_the_file_names_none(
    plane, adapter_for, issue, monkeypatch
):
    monkeypatch.setenv("REQUESTS_CA_BUNDLE", str(plane.certificate))
    assert adapter_for(issue("me"), {"certificate-authority": None}).active() == []
    stranger = issue("stranger", signed=False)["client-certificate"]
    with pytest.raises(Unreachable, match="not trusted"):
        adapter_for(issue("me"), {"certificate-authority": stranger}).probe()


def test_a_worker_runs_a_job_once_an_inline_certificate_arrives_and_stores_none_of_it(
    plane, issue, write, tmp_path, caplog, build
):
    caplog.set_level("DEBUG", logger="pcm")
    user = inline(tmp_path, issue("me"))
    authority = inline(tmp_path, {"certificate-authority": "ca.crt"})
    sizes = {"specs": {"small": {"cpu": 2, "memory": "4Gi"}}, "auto_shelve": True}
    entry = write({"exec": {"command": "login"}}) | sizes
    rig = build(k8s=entry)
    job_id = rig.client.submit({"user": "alice", "image": "torch:2", "command": "true"}).id
    rig.run_until(lambda: rig.platform("k8s").health == "credentials_rejected")
    write(user, authority | {"certificate-authority": None})
    rig.workers[0].heartbeat()
    rig.reach(job_id, "pending")

    (created,) = plane.call("GET", JOBS)["items"]
    plane.call("DELETE", JOBS, propagationPolicy="Background")
    assert created["metadata"]["name"] == rig.attempts(job_id)[0].remote_name
    recorded = f"{rig.dump()}{caplog.text}"
    key_line = (tmp_path / "me.key").read_text().splitlines()[2]
    assert user["client-key-data"] not in recorded
    assert key_line not in recorded
