"""Helpers for tests that run a command in a real container."""

from pcm.platforms import Work
from tests.clusters.kubelet import images
from tests.clusters.kubelet.stage import SMALL
from tests.support.waiting import eventually

# It stands in for a trainer that needs a while to save when it is told to stop.
TRAINER = """
trap 'echo saving; sleep 1; echo saved > /output/checkpoint; exit 0' TERM
echo > /output/ready
turn=0
while [ $((turn += 1)) -lt 3000 ]; do sleep 0.1; done
"""


def start(rig, command, image=images.DASH, **fields):
    return rig.create(rig.launch(Work(image=image, command=command, **SMALL | fields)))


def start_trainer(rig, command="sh /output/train.sh", **fields):
    """Return the job once its trainer runs, and the folder to which it saves."""
    folder = rig.stage.claim("runs")
    (folder / "train.sh").write_text(TRAINER)
    job = start(rig, command, output="runs", **fields)
    eventually((folder / "ready").exists)
    return job, folder


def ended(rig, job):
    """Poll as a worker does until the job is over, and return its last status."""
    return eventually(lambda: (seen := rig.poll([job])[job.id]).over and seen, timeout=90)


def why_it_waits(rig, job, about):
    return eventually(lambda: about in (why := rig.poll([job])[job.id].message or "") and why)


def log_of(rig, job):
    return rig.adapter.logs(job, None).data.decode()
