"""The kubelet's part, played through the API. No container runs."""

import ssl
import threading
from collections import defaultdict
from datetime import UTC, datetime
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

from tests.support.kubelet_rules import ContainerLog
from tests.support.servers import HOST
from tests.support.waiting import eventually


class Kubelet:
    """Use it with `with`. Pods are known by their Job's name, and their rank if it has several.

    `logs` has a pod's log under the Job's name, or under `NAME-RANK`.
    """

    def __init__(self, plane):
        self._plane = plane
        self.logs = defaultdict(ContainerLog)
        self.slow_to_die = set()
        """Jobs whose deleted pods stay, as if they ignored SIGTERM."""
        self.broken_logs = set()
        self._closing = threading.Event()

    def __enter__(self):
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.load_cert_chain(self._plane.certificate, self._plane.key)
        self._server = ThreadingHTTPServer((HOST, 0), _LogHandler)
        self._server.socket = context.wrap_socket(self._server.socket, server_side=True)
        self._server.kubelet = self
        self._threads = [
            threading.Thread(target=self._server.serve_forever, args=(0.05,), daemon=True),
            threading.Thread(target=self._reap, daemon=True),
        ]
        for thread in self._threads:
            thread.start()
        return self

    def __exit__(self, *exception):
        self._closing.set()
        self._server.shutdown()
        for thread in self._threads:
            thread.join()
        self._server.server_close()

    def add_node(self, name, resources, labels=None, taints=()):
        amounts = {"pods": "110", **resources}
        node = {
            "metadata": {
                "name": name,
                "labels": {"kubernetes.io/hostname": name, **(labels or {})},
            },
            "spec": {"taints": [{"key": key, "effect": "NoSchedule"} for key in taints]},
            "status": {
                "capacity": amounts,
                "allocatable": amounts,
                "conditions": [{"type": "Ready", "status": "True"}],
                "addresses": [{"type": "InternalIP", "address": HOST}],
                "daemonEndpoints": {"kubeletEndpoint": {"Port": self._server.server_port}},
            },
        }
        self._plane.call("POST", "/api/v1/nodes", node)

    def pods(self, job):
        return self._plane.call("GET", "/api/v1/pods", labelSelector=f"job-name={job}")["items"]

    def placed(self, job, rank=0):
        """The Job's pod of this rank, once the scheduler has given it a node."""
        (pod,) = eventually(
            lambda: [x for x in self.pods(job) if "nodeName" in x["spec"] and _rank(x) == rank]
        )
        return pod

    def hold_up(self, job, reason, message):
        self._report(self.placed(job), "Pending", waiting={"reason": reason, "message": message})

    def start(self, job, at=None, rank=0):
        self._report(self.placed(job, rank), "Running", running={"startedAt": _time(at)})

    def finish(self, job, exit_code=0, reason=None, at=None, rank=0):
        self._end(self.placed(job, rank), exit_code, reason, at)

    def _end(self, pod, exit_code, reason=None, at=None):
        states = [each["state"] for each in pod["status"].get("containerStatuses", [])]
        end = {
            "exitCode": exit_code,
            "reason": reason or ("Error" if exit_code else "Completed"),
            "startedAt": states[0].get("running", {}).get("startedAt") if states else None,
            "finishedAt": _time(at),
        }
        self._report(pod, "Failed" if exit_code else "Succeeded", terminated=end)

    def _report(self, pod, phase, **state):
        container = {"name": pod["spec"]["containers"][0]["name"], "state": state}
        status = {"phase": phase, "containerStatuses": [container]}
        reply = self._plane.request("PATCH", f"{_route(pod)}/status", {"status": status})
        assert reply.status_code in (200, 404), reply.text

    def _reap(self):
        """A deleted pod that has a node stays until that node's kubelet has killed it."""
        while not self._closing.wait(0.1):
            for pod in self._plane.call("GET", "/api/v1/pods")["items"]:
                metadata = pod["metadata"]
                spared = metadata["labels"].get("job-name") in self.slow_to_die
                if metadata.get("deletionGracePeriodSeconds") and not spared:
                    self._end(pod, 137)
                    self._plane.request("DELETE", _route(pod), gracePeriodSeconds=0)


class _LogHandler(BaseHTTPRequestHandler):
    """Answers the API server's `GET /containerLogs/NAMESPACE/POD/CONTAINER`."""

    def do_GET(self):
        url, kubelet = urlsplit(self.path), self.server.kubelet
        job, query = url.path.split("/")[3].rpartition("-")[0], dict(parse_qsl(url.query))
        if job in kubelet.broken_logs:
            self.send_error(500)
            return
        assert query["timestamps"] == "true"
        since = datetime.fromisoformat(query["sinceTime"]) if "sinceTime" in query else None
        last = int(query.get("tailLines", 0))
        body = kubelet.logs[job].read(since, last)[: int(query["limitBytes"])]
        self.send_response(200)
        self.send_header("Content-Type", "text/plain")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *arguments):
        pass


def _rank(pod):
    annotations = pod["metadata"].get("annotations", {})
    return int(annotations.get("batch.kubernetes.io/job-completion-index", 0))


def _route(pod):
    return "/api/v1/namespaces/{namespace}/pods/{name}".format(**pod["metadata"])


def _time(moment):
    return (moment or datetime.now(UTC)).strftime("%Y-%m-%dT%H:%M:%SZ")
