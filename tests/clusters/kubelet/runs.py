"""Helpers for tests that send a run's files and collect them, as a worker does."""

from dataclasses import replace

from pcm.domain.transfers.outputs import Folder
from pcm.platforms import Inbound, Work
from tests.clusters.kubelet import images
from tests.clusters.kubelet.stage import SMALL
from tests.support.folder_contents import contents
from tests.support.staged_runs import when_ready
from tests.support.waiting import eventually


def launch_of(rig, command="true", image=images.DASH, **fields):
    launch = rig.launch(Work(image=image, command=command, **SMALL | fields))
    return replace(launch, run=0, run_name=f"{launch.name}f")


def next_run(launch, **fields):
    """Return the launch of the same replica's retry."""
    name = f"{launch.name[:-1]}{launch.run + 1}"
    changes = {"name": name, "run": launch.run + 1, "run_name": f"{name}f", "staged": None}
    return replace(launch, work=replace(launch.work, **fields), **changes)


def staged(rig, launch, **folders):
    return replace(launch, staged=when_ready(lambda: rig.adapter.stage(launch, Inbound(**folders))))


def collected(rig, job, launch, folder=Folder.OUTPUT):
    return when_ready(lambda: contents(rig.adapter.collect(job, launch, folder)))


def await_no_helpers(stage):
    eventually(lambda: not stage.listed("jobs", "pcm/helper") + stage.listed("pods", "pcm/helper"))
