"""A private Kubernetes control plane on loopback: the real programs, and no kubelet."""

import os
import secrets
import shutil
import signal
import subprocess
import tempfile
from contextlib import ExitStack, suppress
from pathlib import Path

import requests
import yaml

from tests.support.servers import HOST, Server, find_program, reserve_port, unavailable
from tests.support.waiting import eventually

REPOSITORY = Path(__file__).parents[3]
TOOLS = REPOSITORY / ".tools/kubernetes/bin"
PROGRAMS = ("etcd", "kube-apiserver", "kube-controller-manager", "kube-scheduler")
_NO_THROTTLE = ("--kube-api-qps=1000", "--kube-api-burst=1000")


class ControlPlane:
    """Use it with `with`. Its calls are an administrator's, and raise if they are refused."""

    def __init__(self):
        self._programs = {name: _find(name) for name in PROGRAMS}
        self._openssl = find_program("openssl", "openssl")
        self._token = secrets.token_hex(24)
        self._daemons = []

    def __enter__(self):
        with ExitStack() as stack:
            self.folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="pcm-test-")))
            self.certificate, self.key = self.folder / "tls.crt", self.folder / "tls.key"
            self._session = stack.enter_context(requests.Session())
            self._session.trust_env = False
            self._session.verify = str(self.certificate)
            self._session.headers["Authorization"] = f"Bearer {self._token}"
            self._make_credentials()
            self._start_api_server(stack, self._start_etcd(stack))
            self._start_controllers(stack)
            self._running = stack.pop_all()
        return self

    def __exit__(self, *exception):
        self._running.close()

    def request(self, method, route, body=None, **query):
        """The reply, whatever its status. A PATCH is a merge patch."""
        headers = {"Content-Type": "application/merge-patch+json"} if method == "PATCH" else {}
        url = self.url + route
        return self._session.request(method, url, query, headers=headers, json=body, timeout=60)

    def call(self, method, route, body=None, **query):
        reply = self.request(method, route, body, **query)
        assert reply.ok, f"{method} {route}: {reply.text}"
        return reply.json()

    def create(self, manifest, dry_run=False):
        """Create an object of any kind that the server knows. Unknown fields are refused."""
        version = manifest["apiVersion"]
        root = f"/apis/{version}" if "/" in version else f"/api/{version}"
        resources = self.call("GET", root)["resources"]
        resource = next(each for each in resources if each["kind"] == manifest["kind"])
        if resource["namespaced"]:
            root += f"/namespaces/{manifest['metadata'].get('namespace', 'default')}"
        query = {"fieldValidation": "Strict", "dryRun": "All" if dry_run else None}
        return self.call("POST", f"{root}/{resource['name']}", manifest, **query)

    def token_of(self, namespace, account):
        route = f"/api/v1/namespaces/{namespace}/serviceaccounts/{account}/token"
        return self.call("POST", route, {"spec": {}})["status"]["token"]

    def _make_credentials(self):
        (self.folder / "tokens.csv").write_text(f'{self._token},admin,1,"system:masters"\n')
        for arguments in (
            "ecparam -name prime256v1 -genkey -noout -out accounts.key",
            "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -days 2"
            f" -subj /CN=pcm-test -addext subjectAltName=IP:{HOST} -keyout tls.key -out tls.crt",
        ):
            command = [self._openssl, *arguments.split()]
            subprocess.run(command, cwd=self.folder, check=True, capture_output=True)

    def _daemon(self, stack, name):
        daemon = _Daemon(self._programs[name])
        stack.callback(daemon.close)
        self._daemons.append(daemon)
        return daemon

    def _start_etcd(self, stack):
        etcd = self._daemon(stack, "etcd")
        clients = f"http://{HOST}:{etcd.port}"
        peers = f"http://{HOST}:{stack.enter_context(reserve_port()).getsockname()[1]}"
        etcd.run(
            "--data-dir=data",
            "--unsafe-no-fsync",
            f"--listen-client-urls={clients}",
            f"--advertise-client-urls={clients}",
            f"--listen-peer-urls={peers}",
            f"--initial-advertise-peer-urls={peers}",
            f"--initial-cluster=default={peers}",
        )
        return clients

    def _start_api_server(self, stack, etcd_url):
        server = self._daemon(stack, "kube-apiserver")
        self.port, self.url = server.port, f"https://{HOST}:{server.port}"
        server.run(
            f"--etcd-servers={etcd_url}",
            f"--bind-address={HOST}",
            f"--advertise-address={HOST}",
            f"--secure-port={self.port}",
            "--endpoint-reconciler-type=none",
            "--kubelet-preferred-address-types=InternalIP",
            f"--tls-cert-file={self.certificate}",
            f"--tls-private-key-file={self.key}",
            f"--token-auth-file={self.folder}/tokens.csv",
            "--authorization-mode=RBAC",
            "--anonymous-auth=false",
            f"--service-account-key-file={self.folder}/accounts.key",
            f"--service-account-signing-key-file={self.folder}/accounts.key",
            f"--service-account-issuer={self.url}",
            "--service-cluster-ip-range=10.96.0.0/24",
            # Nothing here makes default accounts, or lifts the taint from a new node.
            "--disable-admission-plugins=ServiceAccount,TaintNodesByCondition",
        )
        for route in ("/readyz", "/api/v1/namespaces/default"):
            self._wait_until(lambda route=route: self.request("GET", route).ok)

    def _start_controllers(self, stack):
        cluster = {"server": self.url, "certificate-authority": str(self.certificate)}
        kubeconfig = {
            "clusters": [{"name": "test", "cluster": cluster}],
            "users": [{"name": "test", "user": {"token": self._token}}],
            "contexts": [{"name": "test", "context": {"cluster": "test", "user": "test"}}],
            "current-context": "test",
        }
        (self.folder / "kubeconfig").write_text(yaml.safe_dump(kubeconfig))
        shared = [f"--kubeconfig={self.folder}/kubeconfig", "--leader-elect=false", *_NO_THROTTLE]
        # Port 0 turns off a listener that would otherwise be on every interface.
        self._daemon(stack, "kube-scheduler").run(*shared, "--secure-port=0")
        self._daemon(stack, "kube-controller-manager").run(
            *shared,
            "--secure-port=0",
            f"--flex-volume-plugin-dir={self.folder}/flex",
            "--controllers=job,garbagecollector,ttl-after-finished,resourcequota",
        )
        # The scheduler's verdict on a Job's pod shows that both are at work.
        jobs = "/apis/batch/v1/namespaces/default/jobs"
        pod = {"restartPolicy": "Never", "containers": [{"name": "main", "image": "none"}]}
        job = {"metadata": {"name": "trial"}, "spec": {"template": {"spec": pod}}}
        self.call("POST", jobs, job)
        self._wait_until(
            lambda: "Unschedulable" in self.request("GET", "/api/v1/namespaces/default/pods").text
        )
        self.call("DELETE", f"{jobs}/trial", propagationPolicy="Background")

    def _wait_until(self, condition):
        def holds():
            for daemon in self._daemons:
                daemon.check()
            with suppress(requests.ConnectionError):
                return condition()

        eventually(holds, timeout=120)


class _Daemon(Server):
    # Readiness is asked of the API, since log lines change between versions.
    ready_line = ""
    stop_signal = signal.SIGKILL

    def __init__(self, program):
        super().__init__()
        self._line = [program]

    def run(self, *arguments):
        self._line += arguments
        self.start()

    def check(self):
        if self._process.poll() is not None:
            log = (self.folder / "server.log").read_text(errors="replace")
            raise RuntimeError(f"{self._line[0]} exited:\n{log[-4000:]}")

    def _command(self):
        return self._line


def _find(name):
    found = shutil.which(name, path=os.pathsep.join([str(TOOLS), *os.get_exec_path()]))
    if not found:
        unavailable(
            f"{name} is not installed"
            " (micromamba create -p .tools/kubernetes -c conda-forge kubernetes-server etcd)"
        )
    return found
