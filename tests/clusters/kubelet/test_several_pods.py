"""The pods of a job with several nodes find each other. Here they share the one real node."""

from dataclasses import replace

import pytest

from pcm.platforms import AttemptState
from tests.clusters.kubelet.jobs import ended, log_of, start

pytestmark = pytest.mark.cluster

# The listener does the sending, because `echo hello | nc` may end before `echo` has written.
RENDEZVOUS = """
echo "rank $PCM_NODE_RANK of $PCM_NUM_NODES"
if [ $PCM_NODE_RANK = 0 ]; then
    nc -l -p $PCM_MASTER_PORT -e echo hello
else
    for turn in $(seq 100); do
        nc $PCM_MASTER_ADDR $PCM_MASTER_PORT 2>/dev/null && break
        sleep 0.5
    done
fi
sleep 1"""


def test_the_second_node_reaches_the_first_at_the_master_address(rig):
    job = replace(start(rig, RENDEZVOUS, nodes=2), nodes=2)
    assert ended(rig, job).state == AttemptState.SUCCEEDED
    assert log_of(rig, job) == (
        "==> node 0 <==\nrank 0 of 2\n\n==> node 1 <==\nrank 1 of 2\nhello\n"
    )


def test_one_node_that_fails_behind_a_sidecar_ends_the_other(rig, stage):
    stage.inject({"name": "proxy"})
    command = "[ $PCM_NODE_RANK = 0 ] || { echo Traceback; sleep 1; exit 4; }; sleep 300"
    job = replace(start(rig, command, nodes=2), nodes=2)
    seen = ended(rig, job)
    assert (seen.state, seen.message) == (AttemptState.FAILED, "node 1: exit code 4")
    assert stage.pods(job) == []
    assert "==> node 1 <==\nTraceback\n" in log_of(rig, job)
