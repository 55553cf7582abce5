"""One test's part of the real node: a namespace, the job runner's account in it, and claims."""

import base64
import secrets
from contextlib import ExitStack
from dataclasses import replace

from tests.clusters.kubelet import images, webhook
from tests.clusters.kubernetes.stage import ACCOUNT, NAMESPACE, shipped_manifests
from tests.support.stages import Stage
from tests.support.waiting import eventually

SMALL = {"cpu": 0.05, "memory_bytes": 64 * 2**20}
"""Fields of a `Work`. The node has only the host's cores, and a job asks for one by default."""
# The loop is bounded, so that a job that a test forgets ends by itself.
_STEERED = """
trap "exit 143" TERM; turn=0
while [ $((turn += 1)) -lt 3000 ]; do
    [ -e "$PCM_OUTPUT/log" ] && cat "$PCM_OUTPUT/log" && rm "$PCM_OUTPUT/log"
    [ -e "$PCM_OUTPUT/succeeded" ] && exit 0
    [ -e "$PCM_OUTPUT/failed" ] && exit 3
    sleep 0.1
done"""


class NodeStage(Stage):
    """Its account has the rights of `job-runner-role.yaml` and no others."""

    def __init__(self, folder, node):
        super().__init__(folder)
        self.node = node
        self._cleanup = ExitStack()
        self._controls = None
        self.namespace = self.new_namespace()

    def settings(self, namespace=None):
        namespace = namespace or self.namespace
        return {
            "type": "kubernetes",
            "url": self.node.url,
            "token": self.node.token_of(namespace, ACCOUNT),
            "namespace": namespace,
            "ca_file": str(self.node.certificate),
            "helper_image": images.BUSYBOX,
        }

    def new_namespace(self, labels=None):
        """Make a namespace with the job runner's account in it, and return its name."""
        name = f"test-{secrets.token_hex(4)}"
        self._create("v1", "Namespace", {"name": name, "labels": labels or {}})
        self._cleanup.callback(self._empty, name)
        for manifest in shipped_manifests():
            if manifest["metadata"].get("namespace") == NAMESPACE:
                manifest["metadata"]["namespace"] = name
            elif manifest["kind"] in ("ClusterRole", "ClusterRoleBinding"):
                manifest["metadata"]["name"] += f"-{name}"
                if "roleRef" in manifest:
                    manifest["roleRef"]["name"] += f"-{name}"
            else:
                continue
            for subject in manifest.get("subjects", ()):
                subject["namespace"] = name
            self.node.create(manifest)
        default_account = f"/api/v1/namespaces/{name}/serviceaccounts/default"
        eventually(lambda: self.node.request("GET", default_account).ok)
        return name

    def label_namespace(self, labels):
        route = f"/api/v1/namespaces/{self.namespace}"
        self.node.call("PATCH", route, {"metadata": {"labels": labels}})

    def withdraw_rights(self, resource):
        """Take all rights on a resource from the account, and wait until that has taken effect."""
        route = f"/apis/rbac.authorization.k8s.io/v1/namespaces/{self.namespace}/roles/{ACCOUNT}"
        rules = self.node.call("GET", route)["rules"]
        kept = [rule for rule in rules if rule["resources"] != [resource]]
        self.node.call("PATCH", route, {"rules": kept})
        kind, _, part = resource.partition("/")
        question = {
            "user": f"system:serviceaccount:{self.namespace}:{ACCOUNT}",
            "resourceAttributes": {"namespace": self.namespace, "verb": "create"}
            | {"resource": kind, "subresource": part},
        }
        reviews = "/apis/authorization.k8s.io/v1/subjectaccessreviews"
        eventually(
            lambda: not self.node.call("POST", reviews, {"spec": question})["status"]["allowed"]
        )

    def add(self, kind, name, **spec):
        """Add an object such as a ResourceQuota to the namespace."""
        self._create("v1", kind, {"name": name, "namespace": self.namespace}, spec=spec)

    def listed(self, resource, labels=None):
        root = "/apis/batch/v1" if resource == "jobs" else "/api/v1"
        route = f"{root}/namespaces/{self.namespace}/{resource}"
        return self.node.call("GET", route, labelSelector=labels)["items"]

    def claim(self, name, namespace=None, mode="ReadWriteMany"):
        """Make a volume claim, and return the folder behind it, to which any user may write."""
        namespace = namespace or self.namespace
        volume = f"{namespace}-{name}"
        folder = self.folder / volume
        folder.mkdir()
        folder.chmod(0o777)
        size, shared = {"storage": "1Gi"}, {"accessModes": [mode]}
        source = {
            "capacity": size,
            "hostPath": {"path": str(folder)},
            "claimRef": {"namespace": namespace, "name": name},
        }
        self._create("v1", "PersistentVolume", {"name": volume}, spec=shared | source)
        request = {"resources": {"requests": size}, "volumeName": volume}
        metadata = {"name": name, "namespace": namespace}
        self._create("v1", "PersistentVolumeClaim", metadata, spec=shared | request)
        route = f"/api/v1/namespaces/{namespace}/persistentvolumeclaims/{name}"
        eventually(lambda: self.node.call("GET", route)["status"]["phase"] == "Bound")
        return folder

    def inject(self, container, at="containers/-"):
        """Have a webhook add a container to each new pod. By default it idles until SIGTERM.

        `at` may also be `containers/0`, `initContainers/0` or `initContainers/-`.
        """
        container = {"image": images.BUSYBOX, **container}
        self.mutate([{"op": "add", "path": f"/spec/{at}", "value": container}])

    def mutate(self, patch):
        """Have a webhook apply this JSON patch to each new pod in the namespace."""
        name = f"{secrets.token_hex(4)}.pcm.test"
        hook = {
            "name": name,
            "clientConfig": {
                "url": webhook.url_for(name, patch),
                "caBundle": base64.b64encode(self.node.certificate.read_bytes()).decode(),
            },
            "rules": [
                {"operations": ["CREATE"], "apiGroups": [""], "apiVersions": ["v1"]}
                | {"resources": ["pods"]}
            ],
            "namespaceSelector": {"matchLabels": {"kubernetes.io/metadata.name": self.namespace}},
            "admissionReviewVersions": ["v1"],
            "sideEffects": "None",
        }
        group = "admissionregistration.k8s.io/v1"
        self._create(group, "MutatingWebhookConfiguration", {"name": name}, webhooks=[hook])
        route = f"/apis/{group}/mutatingwebhookconfigurations/{name}"
        self._cleanup.callback(self.node.call, "DELETE", route)
        # The API server takes a moment to learn of a webhook. It warns whenever it calls this one.
        trial = {
            "metadata": {"name": "trial"},
            "spec": {"containers": [{"name": "trial", "image": images.BUSYBOX}]},
        }
        pods = f"/api/v1/namespaces/{self.namespace}/pods"
        eventually(
            lambda: (
                name
                in self.node.request("POST", pods, trial, dryRun="All").headers.get("Warning", "")
            )
        )

    def pods(self, job):
        selector = f"job-name={job.name}"
        return self.node.call("GET", "/api/v1/pods", labelSelector=selector)["items"]

    def evict(self, job):
        (pod,) = self.pods(job)
        name = pod["metadata"]["name"]
        eviction = {"apiVersion": "policy/v1", "kind": "Eviction", "metadata": {"name": name}}
        route = f"/api/v1/namespaces/{self.namespace}/pods/{name}/eviction"
        self.node.call("POST", route, eviction)

    def long_running(self, work):
        """Files in the job's output folder steer it. They steer all such jobs of a test at once."""
        self._controls = self._controls or self.claim("controls")
        return replace(work, script=None, command=_STEERED, params=(), output="controls")

    def start(self, job):
        """The kubelet does this by itself."""

    def finish(self, job, ending):
        (self._controls / ending).touch()

    def write_log(self, job, data):
        (self._controls / "new").write_bytes(data)
        (self._controls / "new").rename(self._controls / "log")
        eventually(lambda: not (self._controls / "log").exists())

    def close(self):
        self._cleanup.close()

    def _create(self, version, kind, metadata, **fields):
        self.node.create({"apiVersion": version, "kind": kind, "metadata": metadata, **fields})

    def _empty(self, namespace):
        """Free the node for the next test at once. Deleting a namespace takes several seconds."""
        jobs = f"/apis/batch/v1/namespaces/{namespace}/jobs"
        self.node.call("DELETE", jobs, propagationPolicy="Background")
        self.node.call("DELETE", f"/api/v1/namespaces/{namespace}/pods", gracePeriodSeconds=0)
