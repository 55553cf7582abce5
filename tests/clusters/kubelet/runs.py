"""Helpers for tests that send a run's files and collect them, as a worker does."""

from dataclasses import replace
from io import BytesIO

from pcm.domain.transfers.files import File, Skipped, chunks
from pcm.domain.transfers.outputs import Folder
from pcm.platforms import Inbound, NotReady, Work
from tests.clusters.kubelet import images
from tests.clusters.kubelet.stage import SMALL
from tests.support.waiting import eventually


def launch_of(rig, command="true", image=images.DASH, **fields):
    launch = rig.launch(Work(image=image, command=command, **SMALL | fields))
    return replace(launch, run=0, run_name=f"{launch.name}f")


def next_run(launch, **fields):
    """Return the launch of the same replica's retry."""
    name = f"{launch.name[:-1]}{launch.run + 1}"
    changes = {"name": name, "run": launch.run + 1, "run_name": f"{name}f", "staged": None}
    return replace(launch, work=replace(launch.work, **fields), **changes)


def files(contents):
    """Return `Files` for a map of paths to bytes, or to None for a folder. Scripts are runnable."""
    return lambda: (
        File(path, BytesIO(data or b""), len(data or b""), path.endswith(".sh"), data is None)
        for path, data in contents.items()
    )


def when_ready(call):
    """Return the call's result, repeating it for as long as its helper pod is starting."""

    def result():
        try:
            return [call()]
        except NotReady:
            return None

    return eventually(result, timeout=120)[0]


def staged(rig, launch, **folders):
    return replace(launch, staged=when_ready(lambda: rig.adapter.stage(launch, Inbound(**folders))))


def collected(rig, job, launch, folder=Folder.OUTPUT):
    """Return a map of each path to its bytes, to None for a folder, or to why it was skipped."""
    return when_ready(lambda: dict(map(_contents, rig.adapter.collect(job, launch, folder))))


def await_no_helpers(stage):
    eventually(lambda: not stage.listed("jobs", "pcm/helper") + stage.listed("pods", "pcm/helper"))


def _contents(entry):
    if isinstance(entry, Skipped):
        return entry.path, entry.why
    return entry.path, None if entry.is_folder else b"".join(chunks(entry.data))
