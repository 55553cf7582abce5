"""Drives an adapter's `stage` and `collect` against an emulated site, as the workers would."""

from dataclasses import replace

from pcm.platforms import Folder, NotReady
from tests.support.folder_contents import contents
from tests.support.waiting import eventually


def launch_of(rig, work, **fields):
    launch = rig.launch(work)
    return replace(launch, run=0, run_name=launch.name + "f", **fields)


def once_ready(call):
    """Repeat a call for as long as it raises `NotReady`, and return its result."""
    results = []

    def returned():
        try:
            results.append(call())
        except NotReady:
            return False
        return True

    eventually(returned)
    return results[0]


def staged(rig, launch, files):
    return replace(launch, staged=once_ready(lambda: rig.adapter.stage(launch, files)))


def collect(rig, job, launch):
    return contents(rig.adapter.collect(job, launch, Folder.OUTPUT))
