"""Tests whose jobs run in real containers, on one node with a kubelet, containerd and runc.

    pytestmark = pytest.mark.cluster

    def test_a_job_reads_its_dataset(rig, stage):
        (stage.claim("data") / "words").write_text("hello")
        command = 'cat "$PCM_DATASET/words"; sleep 1'
        work = Work(image=images.DASH, command=command, datasets=("data",), **SMALL)
        job = rig.create(rig.launch(work))
        rig.wait_for(job, AttemptState.SUCCEEDED)

- `node` is the cluster, which a run starts once. `node.call`, `node.request` and `node.create`
  act as its administrator. Pods reach each other, and CoreDNS answers for headless Services.
  Nothing routes a Service's cluster address, and nothing outside the node can be reached.
- `stage` is a new namespace with the job runner's account. It makes volume claims, webhooks that
  inject containers, and further namespaces. `stage.settings()` is the platform's configuration.
- `rig` is an adapter that is connected to the stage. `connect(**settings)` gives another.
- `images.py` lists the images. Give each job `SMALL`, or only one or two will fit on the node.

This containerd may drop what a container writes just before it exits, so end a command with a
short sleep if the test reads its log.

The node needs root and version 1 cgroups. On other hosts these tests are skipped, in CI too.
`keeper.py` and `isolation.py` say how the host is protected.
"""

from contextlib import closing

import pytest

from pcm.domain.kinds import BATCH_KINDS
from pcm.platforms import Work
from tests.clusters.kubelet import images
from tests.clusters.kubelet.node import Node
from tests.clusters.kubelet.stage import SMALL, NodeStage
from tests.clusters.kubernetes.fixtures import connect, rig  # noqa: F401
from tests.support.contract import Subject

_WORKS = {kind: Work(kind=kind, image=images.DASH, command="true", **SMALL) for kind in BATCH_KINDS}


def pytest_configure(config):
    config.addinivalue_line("markers", "needs(*features): the node has all that these cases need")


@pytest.fixture(scope="session")
def node(tmp_path_factory):
    with Node(writable=tmp_path_factory.getbasetemp()) as node:
        yield node


@pytest.fixture
def stage(node, tmp_path):
    with closing(NodeStage(tmp_path, node)) as stage:
        yield stage


@pytest.fixture
def subject():
    return Subject(stage=NodeStage, works=_WORKS)
