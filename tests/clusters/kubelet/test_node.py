"""The node itself gives what the other tests rely on."""

import pytest

from tests.clusters.kubelet import images
from tests.support.waiting import eventually

pytestmark = pytest.mark.cluster


def start_pod(stage, name, command, image=images.BUSYBOX, **fields):
    container = {"name": "main", "image": image, "command": ["sh", "-c", f"{command}; sleep 600"]}
    pod = {"metadata": {"name": name, "labels": {"app": "test"}}}
    pod["spec"] = {"containers": [container], **fields}
    return stage.node.call("POST", f"/api/v1/namespaces/{stage.namespace}/pods", pod)


def first_line(stage, name):
    def read():
        route = f"/api/v1/namespaces/{stage.namespace}/pods/{name}/log"
        reply = stage.node.request("GET", route, container="main")
        return reply.ok and reply.text.partition("\n")[0]

    return eventually(read)


def test_each_image_has_its_shells(stage):
    expected = {
        images.BUSYBOX: "busybox",
        images.DASH: "dash",
        images.BASH: "dash /bin/bash",
        images.BASH_AS_SH: "bash /bin/bash",
    }
    command = (
        "shell=dash; cmp -s /bin/sh /bin/busybox && shell=busybox; "
        '[ "$BASH_VERSION" ] && shell=bash; echo $shell $(command -v bash)'
    )
    for number, image in enumerate(expected):
        start_pod(stage, f"pod{number}", command, image)
    found = {image: first_line(stage, f"pod{number}") for number, image in enumerate(expected)}
    assert found == expected


def test_a_pod_reaches_another_by_its_name_in_a_headless_service(stage):
    service = {"metadata": {"name": "peers"}, "spec": {"clusterIP": "None"}}
    service["spec"]["selector"] = {"app": "test"}
    stage.node.call("POST", f"/api/v1/namespaces/{stage.namespace}/services", service)
    start_pod(stage, "server", "nc -ll -p 29500 -e echo hello", hostname="first", subdomain="peers")
    start_pod(stage, "client", "until nc first.peers 29500 2>/dev/null; do sleep 0.2; done")
    assert first_line(stage, "client") == "hello"


def test_a_webhook_injects_containers(stage):
    stage.inject({"name": "proxy"}, at="containers/0")
    stage.inject({"name": "mesh", "restartPolicy": "Always"}, at="initContainers/0")
    spec = start_pod(stage, "pod", "echo started")["spec"]
    names = [each["name"] for each in spec["initContainers"] + spec["containers"]]
    assert names == ["mesh", "proxy", "main"]
    assert first_line(stage, "pod") == "started"
